//! From the name of a target to the target.

use std::path::Path;

use crate::{Cancel, Settings, Target, TargetError, builtin, hlo, mlir, tpu, triton};

/// A target's name, `NAME[@VERSION][:VARIANT]`, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spec<'a> {
    /// All of it.
    pub text: &'a str,
    pub name: &'a str,
    pub version: Option<&'a str>,
    pub variant: Option<&'a str>,
}

/// The targets that one adapter serves.
pub(crate) trait Family {
    /// Whether it serves the targets of this name, which has no version or variant.
    fn has(&self, name: &str) -> bool;

    fn open(&self, spec: Spec<'_>, settings: &Settings) -> Result<Box<dyn Target>, TargetError>;

    /// It starts no process.
    fn list(&self) -> Vec<Listing>;

    fn install(&self, spec: Spec<'_>, installer: Installer<'_>) -> Result<(), TargetError>;
}

const FAMILIES: &[&dyn Family] = &[
    &builtin::Releases,
    &mlir::Releases,
    &tpu::RELEASES,
    &triton::RELEASES,
    &hlo::dialect::RELEASES,
    &hlo::xla::RELEASES,
    &hlo::iree::RELEASES,
];

#[derive(Clone, Copy)]
pub(crate) struct Installer<'a> {
    /// The Python to build on, if the user named one.
    pub base_python: Option<&'a Path>,
    pub cancel: &'a Cancel,
    pub progress: &'a dyn Fn(&str),
}

/// One line of `plumbline targets`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    pub name: String,
    /// The package that the version names.
    pub package: String,
    /// The command that installs it. `None` when it is installed.
    pub install: Option<String>,
}

fn split(text: &str, at: char) -> (&str, Option<&str>) {
    text.split_once(at).map_or((text, None), |(before, after)| (before, Some(after)))
}

fn known(text: &str) -> Option<(Spec<'_>, &'static dyn Family)> {
    let (rest, variant) = split(text, ':');
    let (name, version) = split(rest, '@');
    let harmless = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.len() <= 64
            && part.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_'))
    };
    let family = *FAMILIES.iter().find(|family| family.has(name))?;
    version.into_iter().chain(variant).all(harmless).then_some((Spec { text, name, version, variant }, family))
}

/// Whether this names a target that plumbline knows, and so cannot name a program to run.
pub fn is_known_name(spec: &str) -> bool {
    known(spec).is_some()
}

/// Opens a known target by name, or else an `mlir-opt`-like tool by its path or its name on `PATH`.
pub fn open(spec: &str, settings: &Settings) -> Result<Box<dyn Target>, TargetError> {
    let known = known(spec);
    if !settings.faults.is_empty() && known.is_none_or(|(spec, _)| spec.name != "builtin") {
        return Err(TargetError::Usage(format!("--fault is for the built-in target, not for {spec}")));
    }
    if let Some((spec, family)) = known {
        return family.open(spec, settings);
    }
    match which::which(spec) {
        Ok(path) => mlir::open_tool(spec, &path, settings),
        Err(_) if spec.contains('/') => Err(TargetError::Missing(format!("{spec} is not a program that can be run"))),
        Err(_) => Err(TargetError::Missing(format!(
            "`{spec}` is neither a known target nor a tool on PATH; `plumbline targets` lists the known ones"
        ))),
    }
}

/// The known targets, installed or not. It starts no process.
pub fn list() -> Vec<Listing> {
    FAMILIES.iter().flat_map(|family| family.list()).collect()
}

/// Fetches a known target into the user's cache folder. Nothing else in plumbline uses the network.
pub fn install(
    spec: &str,
    base_python: Option<&Path>,
    cancel: &Cancel,
    progress: &dyn Fn(&str),
) -> Result<(), TargetError> {
    let unknown = || TargetError::Usage(format!("cannot install `{spec}`; `plumbline targets` lists what can be"));
    let (spec, family) = known(spec).ok_or_else(unknown)?;
    family.install(spec, Installer { base_python, cancel, progress })
}
