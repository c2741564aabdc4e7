//! What the name of a TPU target stands for: a way into Mosaic, the packages that provide it, and a chip.

use std::ops::RangeInclusive;

use crate::python::{Environment, Release};

/// The jaxlib releases that hold Mosaic's passes.
const WITH_PASSES: [&str; 15] = [
    "0.4.34", "0.4.35", "0.4.36", "0.4.38", "0.5.0", "0.5.1", "0.5.3", "0.6.0", "0.6.1", "0.6.2", "0.7.0", "0.7.1",
    "0.7.2", "0.8.0", "0.8.1",
];
/// The later releases of jax that `pallas` knows.
const WITHOUT_PASSES: [&str; 1] = ["0.12.1"];
/// Releases of libtpu, each with the jax that drives it, oldest first.
const LIBTPUS: [(&str, &str); 2] = [("0.0.53.3", "0.12.1"), ("0.0.55", "0.12.1")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Chip {
    pub name: &'static str,
    pub generation: u32,
    /// The smallest slice that libtpu can describe.
    pub topology: &'static str,
    /// As jax calls it.
    pub device_kind: &'static str,
}

/// The first is the default.
const CHIPS: [Chip; 4] = [
    Chip { name: "v5e", generation: 5, topology: "v5e:2x2", device_kind: "TPU v5 lite" },
    Chip { name: "v4", generation: 4, topology: "v4:2x2x1", device_kind: "TPU v4" },
    Chip { name: "v5p", generation: 5, topology: "v5p:2x2x1", device_kind: "TPU v5" },
    Chip { name: "v6e", generation: 6, topology: "v6e:2x2", device_kind: "TPU v6 lite" },
];

/// The form in which a compiler is given a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Mosaic,
    Pallas,
}

/// Oldest first within each product.
pub(super) fn releases() -> Vec<Release> {
    let release = |product, version, environment, supersets| Release {
        variants: CHIPS.map(|chip| chip.name).to_vec(),
        supersets,
        ..Release::new(product, version, environment)
    };
    let jaxlib = |jax| Environment::pinned("jaxlib", &["jaxlib"], jax, pythons(jax));
    let mosaic = WITH_PASSES.map(|jax| release("mosaic", jax, jaxlib(jax), vec![with_jax(jax)]));
    let libtpu = LIBTPUS.map(|(libtpu, jax)| release("libtpu", libtpu, with_libtpu(libtpu, jax), Vec::new()));
    let pallas = WITH_PASSES.into_iter().chain(WITHOUT_PASSES).map(|jax| {
        let newest_first = LIBTPUS.into_iter().rev().filter(|&(_, driver)| driver == jax);
        release("pallas", jax, with_jax(jax), newest_first.map(|(libtpu, _)| with_libtpu(libtpu, jax)).collect())
    });
    mosaic.into_iter().chain(libtpu).chain(pallas).collect()
}

/// `xla` and `stablehlo` of the same version run in it too.
fn with_jax(jax: &str) -> Environment {
    let mut environment = Environment::pinned("jax", &["jax", "jaxlib"], jax, pythons(jax));
    if WITH_PASSES.contains(&jax) {
        // Some of these import it in Pallas, and do not ask pip for it.
        environment.packages.push("absl-py".to_owned());
    }
    environment
}

fn with_libtpu(libtpu: &str, jax: &str) -> Environment {
    let mut environment = Environment::pinned("libtpu", &["libtpu"], libtpu, pythons(jax));
    environment.packages.extend([format!("jax=={jax}"), format!("jaxlib=={jax}"), "absl-py".to_owned()]);
    environment
}

fn pythons(jax: &str) -> RangeInclusive<u32> {
    match number(jax) {
        ..700 => 10..=13,
        700..1200 => 11..=14,
        _ => 12..=14,
    }
}

/// jaxlib's version as one number: 436 for 0.4.36, and 1201 for 0.12.1.
pub(super) fn number(jax: &str) -> u32 {
    jax.split('.').skip(1).take(2).fold(0, |number, part| number * 100 + part.parse().unwrap_or(0))
}

/// The major version of the MLIR that jaxlib was built from.
pub(super) fn mlir_version(jax: &str) -> u32 {
    match number(jax) {
        ..=500 => 20,
        501..700 => 21,
        _ => 22,
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Toolchain {
    pub language: Language,
    /// The version of jax and of jaxlib.
    pub jax: &'static str,
    /// The version of libtpu, if the environment has one.
    pub libtpu: Option<&'static str>,
    pub chip: Chip,
}

impl Toolchain {
    pub fn of(release: &Release) -> Toolchain {
        let pair = LIBTPUS.into_iter().find(|(libtpu, jax)| with_libtpu(libtpu, jax).name == release.environment.name);
        Toolchain {
            language: if release.product == "pallas" { Language::Pallas } else { Language::Mosaic },
            jax: pair.map_or(release.version, |(_, jax)| jax),
            libtpu: pair.map(|(libtpu, _)| libtpu),
            chip: CHIPS[release.variant],
        }
    }

    pub fn jaxlib_has_passes(&self) -> bool {
        WITH_PASSES.contains(&self.jax)
    }
}
