//! What the name of one of these targets stands for: a product, the packages that provide it, and a back end.

use crate::TargetError;
use crate::catalog::Spec;
use crate::python::Environment;
use crate::tables::is_newer_jaxlib;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Product {
    Stablehlo,
    Mhlo,
    Xla,
    Iree,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Release {
    pub product: Product,
    /// The version of the package.
    pub version: &'static str,
    /// One of [`Release::variants`], or empty.
    pub variant: &'static str,
}

const JAX: &str = "0.12.1";
/// IREE's back ends that run on a CPU. The first is the default.
const BACK_ENDS: [&str; 2] = ["llvm-cpu", "vmvx"];

const fn release(product: Product, version: &'static str) -> Release {
    Release { product, version, variant: "" }
}

/// Oldest first within each product. A version that is a date is a release of `iree-compiler`, which held MHLO.
pub(super) const ALL: [Release; 6] = [
    release(Product::Stablehlo, JAX),
    release(Product::Mhlo, "20220109.9"),
    release(Product::Mhlo, "20220415.108"),
    release(Product::Mhlo, JAX),
    release(Product::Xla, JAX),
    Release { variant: BACK_ENDS[0], ..release(Product::Iree, "3.14.0") },
];

impl Release {
    /// Without a version, a name means the newest release that is installed, or else the newest.
    pub fn named(spec: Spec<'_>) -> Result<Release, TargetError> {
        let releases = || ALL.iter().filter(|release| release.family() == spec.name);
        let release = match spec.version {
            Some(version) => releases().find(|release| release.version == version),
            None => releases().max_by_key(|release| release.environment().python().is_some()),
        };
        let unknown = |why: String| TargetError::Usage(format!("there is no target {}; {why}", spec.text));
        let versions: Vec<&str> = releases().map(|release| release.version).collect();
        let release = *release.ok_or_else(|| unknown(format!("the versions are {}", versions.join(", "))))?;
        match (spec.variant, release.variants()) {
            (None, _) => Ok(release),
            (Some(_), []) => Err(unknown(format!("{} has no variants", spec.name))),
            (Some(asked), variants) => match variants.iter().find(|&&variant| variant == asked) {
                Some(variant) => Ok(Release { variant, ..release }),
                None => Err(unknown(format!("the variants are {}", variants.join(", ")))),
            },
        }
    }

    fn family(&self) -> &'static str {
        match self.product {
            Product::Stablehlo => "stablehlo",
            Product::Mhlo => "mhlo",
            Product::Xla => "xla",
            Product::Iree => "iree",
        }
    }

    fn variants(&self) -> &'static [&'static str] {
        if self.product == Product::Iree { &BACK_ENDS } else { &[] }
    }

    pub fn name(&self) -> String {
        let usual = self.variants().first().is_none_or(|&default| default == self.variant);
        let variant = if usual { String::new() } else { format!(":{}", self.variant) };
        format!("{}@{}{variant}", self.family(), self.version)
    }

    /// The date, as YYYYMMDD, of a release that is named by one.
    pub fn date(&self) -> Option<u32> {
        self.version.split('.').next().filter(|first| first.len() == 8)?.parse().ok()
    }

    pub fn is_newer_jaxlib(&self) -> bool {
        self.product != Product::Iree && self.date().is_none() && is_newer_jaxlib(self.version)
    }

    pub fn environment(&self) -> Environment {
        let (name, packages, pythons): (_, &[&str], _) = match (self.product, self.date()) {
            (Product::Iree, _) => ("iree", &["iree-base-compiler", "iree-base-runtime"], 10..=14),
            (_, Some(_)) => ("iree-compiler", &["iree-compiler"], 9..=9),
            (_, None) => ("jax", &["jax", "jaxlib"], 12..=14),
        };
        let mut packages: Vec<String> = packages.iter().map(|package| format!("{package}=={}", self.version)).collect();
        packages.extend((self.product == Product::Iree).then(|| "ml_dtypes".to_owned()));
        Environment { name: format!("{name}-{}", self.version), packages, pythons }
    }

    /// For a report: what a reader must install to run its script.
    pub fn needs(&self, script: &str) -> String {
        format!("`{script}` needs only `pip install {}`.", self.environment().packages.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(name: &str, version: &str, variant: Option<&str>) -> Result<String, String> {
        let spec = Spec { text: "T", name, version: Some(version), variant };
        Release::named(spec).map(|release| release.name()).map_err(|error| error.to_string())
    }

    #[test]
    fn the_default_back_end_is_left_out_of_a_name_and_a_wrong_one_lists_the_others() {
        assert_eq!(named("iree", "3.14.0", Some("llvm-cpu")).unwrap(), "iree@3.14.0");
        assert_eq!(named("iree", "3.14.0", Some("vmvx")).unwrap(), "iree@3.14.0:vmvx");
        assert!(named("iree", "3.14.0", Some("cuda")).unwrap_err().ends_with("llvm-cpu, vmvx"));
        assert!(named("xla", JAX, Some("gpu")).unwrap_err().ends_with("xla has no variants"));
        assert!(named("mhlo", "1", None).unwrap_err().contains("20220109.9"));
    }
}
