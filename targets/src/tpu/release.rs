//! What the name of a TPU target stands for: a way into Mosaic, the packages that provide it, and a chip.

use crate::TargetError;
use crate::catalog::Spec;
use crate::python::Environment;

/// The jaxlib releases that hold Mosaic's passes.
const WITH_PASSES: [&str; 15] = [
    "0.4.34", "0.4.35", "0.4.36", "0.4.38", "0.5.0", "0.5.1", "0.5.3", "0.6.0", "0.6.1", "0.6.2", "0.7.0", "0.7.1",
    "0.7.2", "0.8.0", "0.8.1",
];
/// Releases of libtpu, each with the jax that drives it, oldest first.
const LIBTPUS: [(&str, &str); 2] = [("0.0.53.3", "0.12.1"), ("0.0.55", "0.12.1")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Chip {
    pub name: &'static str,
    pub generation: u32,
    /// The smallest slice that libtpu can describe.
    pub topology: &'static str,
}

/// The first is the default.
const CHIPS: [Chip; 4] = [
    Chip { name: "v5e", generation: 5, topology: "v5e:2x2" },
    Chip { name: "v4", generation: 4, topology: "v4:2x2x1" },
    Chip { name: "v5p", generation: 5, topology: "v5p:2x2x1" },
    Chip { name: "v6e", generation: 6, topology: "v6e:2x2" },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    /// jaxlib's own passes.
    Mosaic,
    /// libtpu, given Mosaic text.
    Libtpu,
    /// libtpu, given what Pallas makes of Python.
    Pallas,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Release {
    pub route: Route,
    /// The version of jax and of jaxlib.
    pub jax: &'static str,
    pub libtpu: Option<&'static str>,
    pub chip: Chip,
}

impl Release {
    /// Oldest first within each route, on the default chip.
    pub fn all() -> Vec<Release> {
        let release = |route, jax, libtpu| Release { route, jax, libtpu, chip: CHIPS[0] };
        let mosaic = WITH_PASSES.map(|jax| release(Route::Mosaic, jax, None));
        let libtpu = LIBTPUS.map(|(libtpu, jax)| release(Route::Libtpu, jax, Some(libtpu)));
        // Each jax is paired with the newest libtpu that it drives.
        let newest = libtpu.chunk_by(|a, b| a.jax == b.jax).filter_map(<[Release]>::last);
        let pallas = newest.map(|&release| Release { route: Route::Pallas, ..release });
        mosaic.into_iter().chain(libtpu).chain(pallas).collect()
    }

    /// Without a version, a name means the newest release that is installed, or else the newest.
    pub fn named(spec: Spec<'_>) -> Result<Release, TargetError> {
        let mut releases = Release::all();
        releases.retain(|release| release.family() == spec.name);
        let release = match spec.version {
            Some(version) => releases.iter().find(|release| release.version() == version),
            None => releases.iter().max_by_key(|release| release.environment().python().is_some()),
        };
        let unknown = |what: &str, known: Vec<&str>| {
            TargetError::Usage(format!("there is no target {}; the {what} are {}", spec.text, known.join(", ")))
        };
        let release = release.ok_or_else(|| unknown("versions", releases.iter().map(Release::version).collect()))?;
        let chip = CHIPS.iter().find(|chip| spec.variant.is_none_or(|variant| variant == chip.name));
        let chip = *chip.ok_or_else(|| unknown("variants", CHIPS.map(|chip| chip.name).to_vec()))?;
        Ok(Release { chip, ..*release })
    }

    fn family(&self) -> &'static str {
        match self.route {
            Route::Mosaic => "mosaic",
            Route::Libtpu => "libtpu",
            Route::Pallas => "pallas",
        }
    }

    pub fn version(&self) -> &'static str {
        self.libtpu.filter(|_| self.route == Route::Libtpu).unwrap_or(self.jax)
    }

    pub fn name(&self) -> String {
        let variant = if self.chip == CHIPS[0] { String::new() } else { format!(":{}", self.chip.name) };
        format!("{}@{}{variant}", self.family(), self.version())
    }

    /// jaxlib's version as one number: 436 for 0.4.36, and 1201 for 0.12.1.
    pub fn number(&self) -> u32 {
        self.jax.split('.').skip(1).take(2).fold(0, |number, part| number * 100 + part.parse().unwrap_or(0))
    }

    /// The major version of the MLIR that jaxlib was built from.
    pub fn mlir_version(&self) -> u32 {
        match self.number() {
            ..=500 => 20,
            501..700 => 21,
            _ => 22,
        }
    }

    pub fn environment(&self) -> Environment {
        let jaxlib = format!("jaxlib=={}", self.jax);
        let pythons = match self.number() {
            ..700 => 10..=13,
            700..1200 => 11..=14,
            _ => 12..=14,
        };
        match self.libtpu {
            None => Environment { name: format!("jaxlib-{}", self.jax), packages: vec![jaxlib], pythons },
            Some(libtpu) => Environment {
                name: format!("libtpu-{libtpu}"),
                packages: vec![format!("libtpu=={libtpu}"), format!("jax=={}", self.jax), jaxlib, "absl-py".to_owned()],
                pythons,
            },
        }
    }
}
