//! The targets of StableHLO and MHLO: the verifiers and passes `stablehlo` and `mhlo`, and the compilers `xla` and `iree`.

mod bindings;
mod bundle;
mod dialect;
mod iree;
mod reach;
mod release;
mod script;
mod verdict;
mod wire;
mod xla;

use std::path::Path;

use self::release::{Product, Release};
use crate::catalog::Spec;
use crate::{Cancel, Listing, Settings, Target, TargetError};

pub(crate) fn open(spec: Spec<'_>, settings: &Settings) -> Result<Box<dyn Target>, TargetError> {
    let release = Release::named(spec)?;
    let missing =
        || TargetError::Missing(format!("{} is not installed; run `{}`", release.name(), install_command(&release)));
    let python = release.environment().python().ok_or_else(missing)?;
    Ok(match release.product {
        Product::Stablehlo | Product::Mhlo => Box::new(dialect::DialectTarget::open(release, python, settings)?),
        Product::Xla => Box::new(xla::Xla::open(release, python, settings)?),
        Product::Iree => Box::new(iree::Iree::open(release, python, settings)?),
    })
}

fn install_command(release: &Release) -> String {
    format!("plumbline targets install {}", release.name())
}

pub(crate) fn list() -> Vec<Listing> {
    let listing = |release: &Release| {
        let environment = release.environment();
        let install = environment.python().is_none().then(|| install_command(release));
        Listing { name: release.name(), package: format!("{} from PyPI", environment.packages.join(" ")), install }
    };
    release::ALL.iter().map(listing).collect()
}

pub(crate) fn install(
    spec: Spec<'_>,
    base_python: Option<&Path>,
    cancel: &Cancel,
    progress: &dyn Fn(&str),
) -> Result<(), TargetError> {
    Release::named(spec)?.environment().install(base_python, cancel, progress)
}
