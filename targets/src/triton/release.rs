//! The releases of Triton that plumbline can drive.

use plumbline_ir::dialects::triton::{Arch, Gpu};

use crate::python::{Environment, Release};

const VERSIONS: [&str; 11] =
    ["3.2.0", "3.3.0", "3.3.1", "3.4.0", "3.5.0", "3.5.1", "3.6.0", "3.7.0", "3.7.1", "3.8.0", "3.9.0"];

pub(super) fn releases() -> Vec<Release> {
    let release = |version| {
        let mut environment = Environment::pinned("triton", &["triton"], version, 10..=13);
        if version == VERSIONS[0] {
            // It imports this without asking for it.
            environment.packages.push("setuptools".to_owned());
        }
        Release { variants: Arch::ALL.map(Arch::name).to_vec(), ..Release::new("triton", version, environment) }
    };
    VERSIONS.map(release).into()
}

pub(super) fn gpu(release: &Release) -> Gpu {
    let parts = release.version.split('.').take(2);
    let number = parts.fold(0, |number, part| 100 * number + part.parse().unwrap_or(0));
    Gpu { arch: Arch::ALL[release.variant], release: number }
}
