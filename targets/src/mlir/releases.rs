//! Where upstream releases are found, and how they are installed.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::Mlir;
use super::tool::gist;
use crate::catalog::{Family, Installer, Spec};
use crate::process::{self, Limits};
use crate::{Info, Lineage, Listing, Settings, Target, TargetError, cache};

/// The major versions that are looked for.
const SEARCHED: RangeInclusive<u32> = 16..=40;

struct Release {
    major: u32,
    /// Its version on conda-forge.
    conda: Option<&'static str>,
    /// Whether Debian 12 has it.
    debian: bool,
}

const RELEASES: [Release; 7] = [
    Release { major: 16, conda: None, debian: true },
    Release { major: 17, conda: Some("17.0.6"), debian: false },
    Release { major: 18, conda: Some("18.1.8"), debian: false },
    Release { major: 19, conda: Some("19.1.7"), debian: true },
    Release { major: 20, conda: Some("20.1.8"), debian: false },
    Release { major: 21, conda: Some("21.1.8"), debian: false },
    Release { major: 22, conda: Some("22.1.8"), debian: true },
];

fn folder(major: u32) -> String {
    format!("mlir-{major}")
}

/// The tool of a release, and how a command names it.
fn find(major: u32) -> Option<(PathBuf, String)> {
    let name = format!("mlir-opt-{major}");
    let installed = || {
        let folders = cache::installed(&folder(major)).into_iter().chain([format!("/usr/lib/llvm-{major}").into()]);
        let path = folders.map(|folder| folder.join("bin/mlir-opt")).find(|path| path.is_file())?;
        Some((path.clone(), path.display().to_string()))
    };
    which::which(&name).ok().map(|path| (path, name)).or_else(installed)
}

fn major(spec: Spec<'_>) -> Result<Option<u32>, TargetError> {
    let major = spec.version.map(|version| version.split('.').next().unwrap_or(version).parse::<u32>());
    match (major.transpose(), spec.variant) {
        (Ok(major), None) => Ok(major),
        _ => Err(TargetError::Usage(format!("`{}` is no release of MLIR; write it like mlir@22", spec.text))),
    }
}

fn how_to_install(major: u32) -> String {
    let (fetch, debian) =
        (format!("plumbline targets install mlir@{major}"), format!("apt install mlir-{major}-tools"));
    match RELEASES.iter().find(|release| release.major == major) {
        Some(Release { conda: Some(_), debian: true, .. }) => format!("run `{fetch}`, or on Debian `{debian}`"),
        Some(Release { conda: Some(_), .. }) => format!("run `{fetch}`"),
        Some(_) => format!("on Debian, run `{debian}`"),
        None => format!("put mlir-opt-{major} on PATH, or give the path of your build as the target"),
    }
}

pub(crate) struct Releases;

impl Family for Releases {
    fn has(&self, name: &str) -> bool {
        name == "mlir"
    }

    fn open(&self, spec: Spec<'_>, settings: &Settings) -> Result<Box<dyn Target>, TargetError> {
        let wanted = major(spec)?;
        let found = wanted.map_or(SEARCHED, |major| major..=major).rev().find_map(|major| Some((major, find(major)?)));
        let fits = |target: &Mlir| {
            spec.version.is_none_or(|v| {
                format!("{}.", target.info.version).starts_with(&format!("{v}.")) || v == target.major.to_string()
            })
        };
        let mut candidates = Vec::new();
        if let Some((major, (path, command))) = found {
            candidates.push(Mlir::new(&format!("mlir@{major}"), &path, &command, settings)?);
        }
        // Only running it tells the version of a plain `mlir-opt`.
        if let Some(path) = which::which("mlir-opt").ok().filter(|_| wanted.is_none() || !candidates.iter().any(fits)) {
            match Mlir::new("mlir", &path, "mlir-opt", settings) {
                Ok(mut target) if target.major != u32::MAX => {
                    target.info.name = format!("mlir@{}", target.major);
                    candidates.insert(0, target);
                }
                Err(error) if wanted.is_none() && candidates.is_empty() => return Err(error),
                other => candidates.extend(other.ok()),
            }
        }
        let mut newest = candidates.into_iter().filter(fits).max_by_key(|target| target.major).ok_or_else(|| {
            let advice = how_to_install(wanted.unwrap_or(RELEASES[RELEASES.len() - 1].major));
            TargetError::Missing(format!("{} is not installed; {advice}", spec.text))
        })?;
        newest.info.lineage = Lineage::Stock;
        Ok(Box::new(newest))
    }

    fn list(&self) -> Vec<Listing> {
        let listing = |major: u32| {
            let (name, release) = (format!("mlir@{major}"), RELEASES.iter().find(|release| release.major == major));
            if let Some((path, _)) = find(major) {
                return Some(Listing { name, package: path.display().to_string(), install: None });
            }
            let (package, install) = match release?.conda {
                Some(version) => (format!("conda-forge mlir={version}"), format!("plumbline targets install {name}")),
                None => (format!("Debian mlir-{major}-tools"), format!("apt install mlir-{major}-tools")),
            };
            Some(Listing { name, package, install: Some(install) })
        };
        SEARCHED.filter_map(listing).collect()
    }

    fn install(&self, spec: Spec<'_>, Installer { cancel, progress, .. }: Installer<'_>) -> Result<(), TargetError> {
        let major = major(spec)?.unwrap_or(RELEASES[RELEASES.len() - 1].major);
        if let Some((path, _)) = find(major) {
            progress(&format!("mlir@{major} is installed already: {}", path.display()));
            return Ok(());
        }
        let release = RELEASES.iter().find(|release| release.major == major);
        let version = release.and_then(|release| release.conda).ok_or_else(|| {
            TargetError::Missing(format!("plumbline cannot fetch mlir@{major}; {}", how_to_install(major)))
        })?;
        let conda =
            ["micromamba", "mamba", "conda"].iter().find_map(|name| which::which(name).ok()).ok_or_else(|| {
                let debian =
                    release.filter(|release| release.debian).map(|_| format!(", or Debian's mlir-{major}-tools"));
                let debian = debian.unwrap_or_default();
                TargetError::Missing(format!(
                    "mlir@{major} comes from conda-forge; first install micromamba, mamba or conda{debian}"
                ))
            })?;
        progress(&format!("fetching mlir={version} from conda-forge with {}", conda.display()));
        let installed = cache::install(&folder(major), cancel, |folder| {
            let mut command = Command::new(&conda);
            command.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
            command.arg(folder).arg(format!("mlir={version}"));
            let limits = Limits { memory: usize::MAX, ..Limits::new(Duration::from_secs(3600)) };
            let output = process::run(&mut command, b"", limits, cancel)?;
            if output.succeeded() && folder.join("bin/mlir-opt").is_file() {
                return Ok(());
            }
            let said = gist(&String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" "));
            Err(TargetError::Missing(format!("{} could not install mlir={version}: {said}", conda.display())))
        })?;
        progress(&format!("installed mlir@{major} in {}", installed.display()));
        Ok(())
    }
}

fn open_beside(target: &Info, major: u32) -> Option<Box<dyn Target>> {
    let (path, command) = find(major)?;
    let settings = Settings { cancel: target.settings.cancel.clone(), ..Settings::default() };
    Some(Box::new(Mlir::new(&format!("mlir@{major}"), &path, &command, &settings).ok()?))
}

fn major_of(target: &Info) -> Option<u32> {
    target.version.split('.').next()?.parse().ok()
}

/// An installed release to hold a downstream tool against: the one that it was built on, or else the newest.
pub fn open_stock(downstream: &Info) -> Option<Box<dyn Target>> {
    major_of(downstream).into_iter().chain(SEARCHED.rev()).find_map(|major| open_beside(downstream, major))
}

/// Of the installed releases: the last before the target's own, and the newest after it.
pub fn open_neighbours(target: &Info) -> [Option<Box<dyn Target>>; 2] {
    let Some(own) = major_of(target) else { return [None, None] };
    let newest = |wanted: &dyn Fn(&u32) -> bool| SEARCHED.rev().filter(wanted).find_map(|it| open_beside(target, it));
    [newest(&|&major| major < own), newest(&|&major| major > own)]
}
