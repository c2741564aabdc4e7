//! From the name of a target to the packages that provide it.

use std::path::PathBuf;

use super::Environment;
use crate::catalog::{Family, Installer, Spec};
use crate::{Info, Listing, Settings, Target, TargetError};

pub(crate) struct Release {
    /// What `--target` calls it, without version or variant.
    pub product: &'static str,
    pub version: &'static str,
    /// The first is the default.
    pub variants: Vec<&'static str>,
    /// The position of the one that was asked for.
    pub variant: usize,
    pub environment: Environment,
    /// Environments that hold its packages and more. The first that is installed takes the place of its own.
    pub supersets: Vec<Environment>,
}

impl Release {
    pub fn new(product: &'static str, version: &'static str, environment: Environment) -> Release {
        Release { product, version, variants: Vec::new(), variant: 0, environment, supersets: Vec::new() }
    }

    fn with_installed_superset(mut self) -> Release {
        if let Some(installed) = self.supersets.drain(..).find(|superset| superset.python().is_some()) {
            self.environment = installed;
        }
        self
    }

    pub fn name(&self) -> String {
        match self.variant {
            0 => format!("{}@{}", self.product, self.version),
            variant => format!("{}@{}:{}", self.product, self.version, self.variants[variant]),
        }
    }

    /// The start of a target's description.
    pub fn info(&self, settings: &Settings) -> Info {
        Info { name: self.name(), version: self.version.to_owned(), settings: settings.clone(), ..Info::default() }
    }

    /// For a report: what a reader must install to run its script.
    pub fn needs(&self, script: &str) -> String {
        format!("`{script}` needs only `pip install {}`.", self.environment.packages.join(" "))
    }

    /// For a target that has nothing to pass them to.
    pub fn refuse_args(&self, settings: &Settings) -> Result<(), TargetError> {
        if settings.args.is_empty() {
            return Ok(());
        }
        Err(TargetError::Usage(format!("{} takes no --target-arg", self.name())))
    }

    fn is_installed(&self) -> bool {
        self.environment.python().is_some()
    }

    fn install_command(&self) -> String {
        format!("plumbline targets install {}", self.name())
    }
}

/// Takes the interpreter of the release's environment.
type Open = fn(Release, PathBuf, &Settings) -> Result<Box<dyn Target>, TargetError>;

/// Targets that pip installs.
pub(crate) struct Packaged {
    /// Oldest first within each product.
    pub releases: fn() -> Vec<Release>,
    pub open: Open,
}

impl Packaged {
    fn on_this_machine(&self) -> impl Iterator<Item = Release> {
        (self.releases)().into_iter().map(Release::with_installed_superset)
    }

    /// Without a version, a name means the newest release that is installed, or else the newest.
    fn named(&self, spec: Spec<'_>) -> Result<Release, TargetError> {
        let unknown = |why: String| TargetError::Usage(format!("there is no target {}; {why}", spec.text));
        let releases: Vec<Release> = self.on_this_machine().filter(|release| release.product == spec.name).collect();
        let versions: Vec<&str> = releases.iter().map(|release| release.version).collect();
        let release = match spec.version {
            Some(version) => releases.into_iter().find(|release| release.version == version),
            None => releases.into_iter().max_by_key(Release::is_installed),
        };
        let release = release.ok_or_else(|| unknown(format!("the versions are {}", versions.join(", "))))?;
        let Some(asked) = spec.variant else { return Ok(release) };
        match release.variants.iter().position(|&variant| variant == asked) {
            Some(variant) => Ok(Release { variant, ..release }),
            None if release.variants.is_empty() => Err(unknown(format!("{} has no variants", spec.name))),
            None => Err(unknown(format!("the variants are {}", release.variants.join(", ")))),
        }
    }
}

impl Family for Packaged {
    fn has(&self, name: &str) -> bool {
        (self.releases)().iter().any(|release| release.product == name)
    }

    fn open(&self, spec: Spec<'_>, settings: &Settings) -> Result<Box<dyn Target>, TargetError> {
        let release = self.named(spec)?;
        let Some(python) = release.environment.python() else {
            let (name, command) = (release.name(), release.install_command());
            return Err(TargetError::Missing(format!("{name} is not installed; run `{command}`")));
        };
        (self.open)(release, python, settings)
    }

    fn list(&self) -> Vec<Listing> {
        let listing = |release: Release| Listing {
            name: release.name(),
            package: format!("{} from PyPI", release.environment.packages.join(" ")),
            install: (!release.is_installed()).then(|| release.install_command()),
        };
        self.on_this_machine().map(listing).collect()
    }

    fn install(&self, spec: Spec<'_>, installer: Installer<'_>) -> Result<(), TargetError> {
        self.named(spec)?.environment.install(installer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hlo::{dialect, iree, xla};

    fn named(family: &Packaged, name: &str, version: &str, variant: Option<&str>) -> Result<String, String> {
        let spec = Spec { text: "T", name, version: Some(version), variant };
        family.named(spec).map(|release| release.name()).map_err(|error| error.to_string())
    }

    #[test]
    fn the_default_variant_is_left_out_of_a_name_and_a_wrong_one_lists_the_others() {
        let iree = |variant| named(&iree::RELEASES, "iree", "3.14.0", Some(variant));
        assert_eq!(iree("llvm-cpu").unwrap(), "iree@3.14.0");
        assert_eq!(iree("vmvx").unwrap(), "iree@3.14.0:vmvx");
        assert!(iree("cuda").unwrap_err().ends_with("llvm-cpu, vmvx"));
        assert!(named(&xla::RELEASES, "xla", "0.12.1", Some("gpu")).unwrap_err().ends_with("xla has no variants"));
        assert!(named(&dialect::RELEASES, "mhlo", "1", None).unwrap_err().contains("20220109.9"));
    }
}
