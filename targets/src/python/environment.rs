//! Virtual environments in the user's cache folder.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::catalog::Installer;
use crate::process::{self, End, Limits, Output, Process};
use crate::{Cancel, TargetError, cache};

const PYTHON: &str = "bin/python";
/// How long pip may be silent. It says nothing while it fetches a wheel of some hundred megabytes.
const PIP_PATIENCE: Duration = Duration::from_secs(3600);

pub(crate) struct Environment {
    /// The name of its folder. Targets that need the same packages share one.
    pub name: String,
    /// What pip installs.
    pub packages: Vec<String>,
    /// The minor versions of Python 3 that the packages have wheels for.
    pub pythons: RangeInclusive<u32>,
}

impl Environment {
    /// With the same version of each package.
    pub fn pinned(name: &str, packages: &[&str], version: &str, pythons: RangeInclusive<u32>) -> Environment {
        let packages = packages.iter().map(|package| format!("{package}=={version}")).collect();
        Environment { name: format!("{name}-{version}"), packages, pythons }
    }

    /// Its interpreter, if it is installed.
    pub fn python(&self) -> Option<PathBuf> {
        Some(cache::installed(&self.name)?.join(PYTHON))
    }

    pub fn install(&self, Installer { base_python, cancel, progress }: Installer<'_>) -> Result<(), TargetError> {
        let fill = |folder: &Path| {
            let base = self.base_python(base_python, cancel)?;
            progress(&format!("Creating {} with {}", folder.display(), base.display()));
            step(
                "creating the environment",
                Command::new(base).args(["-I", "-m", "venv"]).arg(folder),
                cancel,
                progress,
            )?;
            // pip's downloads go inside the folder, so that they are removed with it if the installation is stopped.
            let downloads = tempfile::tempdir_in(folder).map_err(TargetError::io("cannot make a folder for pip"))?;
            let mut pip = Command::new(folder.join(PYTHON));
            pip.args(["-I", "-u", "-m", "pip", "install", "--no-input", "--disable-pip-version-check", "--no-compile"]);
            pip.args(["--only-binary=:all:", "--progress-bar=off"])
                .args(&self.packages)
                .env("TMPDIR", downloads.path());
            step("pip", &mut pip, cancel, progress)
        };
        cache::install(&self.name, cancel, fill).map(drop)
    }

    fn base_python(&self, given: Option<&Path>, cancel: &Cancel) -> Result<PathBuf, TargetError> {
        let (oldest, newest) = (self.pythons.start(), self.pythons.end());
        let needs = format!("{} needs Python 3.{oldest} to 3.{newest}", self.packages.join(" "));
        let candidates = given.map_or_else(|| self.candidates(), |path| vec![path.to_owned()]);
        for python in candidates {
            match minor_version(&python, cancel)? {
                Some(minor) if self.pythons.contains(&minor) => return Ok(python),
                _ if given.is_none() => {}
                Some(minor) => {
                    return Err(TargetError::Usage(format!("{needs}, and {} is 3.{minor}", python.display())));
                }
                None => {
                    let python = python.display();
                    return Err(TargetError::Usage(format!("{python} is not a Python 3 with `venv` and `ensurepip`")));
                }
            }
        }
        Err(TargetError::Missing(format!(
            "{needs} with `venv` and `ensurepip`, and there is none on PATH; name one with --base-python"
        )))
    }

    /// Those on `PATH`, then pyenv's, whose shims on `PATH` only run the selected version.
    fn candidates(&self) -> Vec<PathBuf> {
        let versioned = self.pythons.clone().map(|minor| format!("python3.{minor}"));
        let names = ["python3".to_owned()].into_iter().chain(versioned);
        let on_path = names.flat_map(|name| which::which_all(name).into_iter().flatten());
        let pyenv = std::env::var_os("PYENV_ROOT").map(PathBuf::from);
        let pyenv = pyenv.or_else(|| Some(std::env::home_dir()?.join(".pyenv")));
        let versions = pyenv.and_then(|root| root.join("versions").read_dir().ok()).into_iter().flatten().flatten();
        let mut from_pyenv: Vec<PathBuf> = versions.map(|version| version.path().join(PYTHON)).collect();
        from_pyenv.sort();
        on_path.chain(from_pyenv).collect()
    }
}

/// `None` unless it is a Python 3 that can make an environment.
fn minor_version(python: &Path, cancel: &Cancel) -> Result<Option<u32>, TargetError> {
    let mut command = Command::new(python);
    command.args(["-I", "-c", "import ensurepip, sys, venv; print(sys.version_info[1])"]);
    match process::run(&mut command, b"", Limits::new(Duration::from_secs(60)), cancel) {
        Err(TargetError::Cancelled) => Err(TargetError::Cancelled),
        output => Ok(output.ok().and_then(|output| String::from_utf8_lossy(&output.stdout).trim().parse().ok())),
    }
}

/// Runs a command to its end, and shows each line that it prints.
fn step(what: &str, command: &mut Command, cancel: &Cancel, progress: &dyn Fn(&str)) -> Result<(), TargetError> {
    let mut shown = 0;
    let mut show = |stdout: &[u8]| {
        for line in stdout[shown..].split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
            progress(String::from_utf8_lossy(line).trim());
            shown += line.len();
        }
        false
    };
    let output = Process::spawn(command)?.exchange(b"", Limits::new(PIP_PATIENCE), cancel, &mut show)?;
    match &output {
        output if output.succeeded() => Ok(()),
        Output { end: End::Limit(limit), .. } => Err(TargetError::Broken(format!("{what} was stopped: {limit}"))),
        _ => Err(TargetError::Broken(format!("{what} failed:\n{}", String::from_utf8_lossy(&output.stderr).trim()))),
    }
}
