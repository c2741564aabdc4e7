//! Finds the `.td` files that define a tool's ops, and has `llvm-tblgen` turn them into JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use crate::normalise::regex;
use crate::process::{self, Limits};
use crate::{Cancel, TargetError, one_line};

/// A search for files goes no deeper, and looks at no more.
const DEEPEST: usize = 12;
const MOST_ENTRIES: usize = 200_000;
/// Of one definition file, and of one dump.
const LARGEST_FILE: u64 = 256 << 20;
const TBLGEN_TIME: Duration = Duration::from_secs(60);
/// The major versions of LLVM whose folders are looked in, for what the tool's own installation lacks.
const SYSTEM_VERSIONS: std::ops::RangeInclusive<u32> = 16..=40;
/// Every definition of an op includes it.
const OP_BASE: &str = "mlir/IR/OpBase.td";

/// Files of definitions, and what is needed to read them.
#[derive(Debug)]
pub struct DefinitionFiles {
    /// The folders and files that they were found in.
    pub places: Vec<PathBuf>,
    files: Vec<PathBuf>,
    includes: Vec<PathBuf>,
    tblgen: Option<PathBuf>,
}

/// Where a tool comes from.
#[derive(Default)]
struct Installation {
    /// The folders with its own definitions.
    sources: Vec<PathBuf>,
    /// Folders with `bin` and `include`: its own, and those of the LLVM that it was built with.
    prefixes: Vec<PathBuf>,
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension() == Some(OsStr::new(extension))
}

/// A project's tests, and other projects inside it, define ops that its tool does not have.
fn is_searched(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_foreign = ["llvm", "clang", "third_party", "third-party", "external"].iter().any(|it| name.starts_with(it));
    !(is_foreign || name.starts_with('.') || ["test", "tests", "unittests"].contains(&&*name))
}

fn td_files(folder: &Path) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(folder).max_depth(DEEPEST).sort_by_file_name().into_iter();
    let entries =
        walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_type().is_dir() || is_searched(entry.path()));
    let paths = entries.take(MOST_ENTRIES).flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| has_extension(path, "td") && path.is_file()).collect()
}

impl Installation {
    fn of(tool: &Path) -> Installation {
        let tool = fs::canonicalize(tool).unwrap_or_else(|_| tool.to_owned());
        let build = tool
            .ancestors()
            .skip(1)
            .take(4)
            .find_map(|folder| Some((folder, fs::read_to_string(folder.join("CMakeCache.txt")).ok()?)));
        let Some((build, cache)) = build else {
            let prefix = tool.parent().filter(|folder| folder.ends_with("bin")).and_then(Path::parent);
            let prefixes = Vec::from_iter(prefix.map(Path::to_owned));
            return Installation { sources: prefixes.iter().map(|prefix| prefix.join("include")).collect(), prefixes };
        };
        let entry = |name: &str| {
            let line = cache.lines().find(|line| line.strip_prefix(name).is_some_and(|rest| rest.starts_with(':')))?;
            Some(PathBuf::from(line.split_once('=')?.1))
        };
        // `MLIR_DIR` is `PREFIX/lib/cmake/mlir`.
        let packages =
            ["MLIR_DIR", "LLVM_DIR"].into_iter().filter_map(|name| Some(entry(name)?.ancestors().nth(3)?.into()));
        let prefixes: Vec<PathBuf> =
            [build.to_owned()].into_iter().chain(entry("MLIR_SOURCE_DIR")).chain(packages).collect();
        let mlir = prefixes.iter().map(|prefix| prefix.join("include")).find(|folder| folder.join(OP_BASE).is_file());
        Installation { sources: entry("CMAKE_HOME_DIRECTORY").into_iter().chain(mlir).collect(), prefixes }
    }
}

impl DefinitionFiles {
    /// Those that are installed beside the tool, or that its build tree was made from.
    pub fn beside(tool: &Path) -> Result<DefinitionFiles, TargetError> {
        let mut places = Installation::of(tool).sources;
        let mut files = Vec::new();
        places.retain(|folder| {
            let found = td_files(folder);
            files.extend_from_slice(&found);
            !found.is_empty()
        });
        if files.is_empty() {
            return Err(TargetError::Missing("no op definitions are installed beside the tool".to_owned()));
        }
        DefinitionFiles::new(places, files, tool)
    }

    /// Those at these paths: `.td` files, folders of them, or dumps.
    pub fn at(paths: &[PathBuf], tool: &Path) -> Result<DefinitionFiles, TargetError> {
        let (mut places, mut files) = (Vec::new(), Vec::new());
        for path in paths {
            let place = fs::canonicalize(path).map_err(TargetError::io(&format!("cannot read {}", path.display())))?;
            let found = if place.is_file() { vec![place.clone()] } else { td_files(&place) };
            if found.is_empty() {
                return Err(TargetError::Usage(format!("there is no .td file in {}", path.display())));
            }
            files.extend(found);
            places.push(place);
        }
        DefinitionFiles::new(places, files, tool)
    }

    fn new(places: Vec<PathBuf>, files: Vec<PathBuf>, tool: &Path) -> Result<DefinitionFiles, TargetError> {
        let system = SYSTEM_VERSIONS.rev().map(|major| PathBuf::from(format!("/usr/lib/llvm-{major}")));
        let on_path = which::which("llvm-tblgen")
            .ok()
            .and_then(|path| Some(fs::canonicalize(path).ok()?.parent()?.parent()?.into()));
        let mut prefixes = Installation::of(tool).prefixes;
        prefixes.extend(system.chain(on_path));
        let tblgen = prefixes.iter().map(|prefix| prefix.join("bin/llvm-tblgen")).find(|path| path.is_file());
        if tblgen.is_none() && files.iter().any(|file| has_extension(file, "td")) {
            let advice = "install LLVM's tools, or give --defs the output of `llvm-tblgen --dump-json`";
            return Err(TargetError::Missing(format!(
                "op definitions are read with llvm-tblgen, which was not found; {advice}"
            )));
        }
        let includes = prefixes.iter().map(|prefix| prefix.join("include")).filter(|folder| folder.is_dir()).collect();
        Ok(DefinitionFiles { places, files, includes, tblgen })
    }

    /// It changes when one of the files does, or one of `others`.
    pub fn fingerprint(&self, others: &[&Path]) -> u64 {
        let mut hasher = rustc_hash::FxHasher::default();
        for path in self.files.iter().chain(&self.tblgen).map(PathBuf::as_path).chain(others.iter().copied()) {
            (path, fs::metadata(path).ok().map(|file| (file.len(), file.modified().ok()))).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// Gives `each` the JSON of the files, or the reason why there is none. A file that another includes is read through
    /// that one, and alone only if that fails.
    pub fn dump(&self, cancel: &Cancel, each: &mut dyn FnMut(&Path, Result<&str, String>)) -> Result<(), TargetError> {
        let outlines: Vec<Outline> = self.files.iter().map(|file| Outline::of(file, &self.files)).collect();
        let closure = |root: usize| {
            let (mut reached, mut open) = (BTreeSet::new(), vec![root]);
            while let Some(at) = open.pop() {
                if reached.insert(at) {
                    open.extend(&outlines[at].includes);
                }
            }
            reached
        };
        let closures: BTreeMap<usize, BTreeSet<usize>> = (0..outlines.len()).map(|at| (at, closure(at))).collect();
        let mut order: Vec<usize> = closures.keys().copied().collect();
        order.sort_by_key(|at| std::cmp::Reverse(closures[at].len()));
        let is_named = |at: usize| self.places.contains(&self.files[at]);
        let mut unread: BTreeSet<usize> =
            order.iter().copied().filter(|&at| outlines[at].defines || is_named(at)).collect();
        for at in order {
            if !closures[&at].is_disjoint(&unread) {
                let json = self.json(&self.files[at], cancel)?;
                unread.retain(|other| json.is_err() || !closures[&at].contains(other));
                each(&self.files[at], json.as_deref().map_err(String::clone));
            }
        }
        Ok(())
    }

    fn json(&self, file: &Path, cancel: &Cancel) -> Result<Result<String, String>, TargetError> {
        let (Some(tblgen), true) = (&self.tblgen, has_extension(file, "td")) else { return Ok(read(file)) };
        // A project includes its files by their path from some folder above them.
        let above = file.ancestors().skip(1).flat_map(|folder| [folder.to_owned(), folder.join("include")]);
        let mut command = Command::new(tblgen);
        command.envs(process::QUIET_LLVM).arg("--dump-json").arg(file);
        for folder in above.filter(|folder| folder.is_dir()).chain(self.includes.iter().cloned()) {
            command.arg("-I").arg(folder);
        }
        let limits = Limits { output: LARGEST_FILE as usize, ..Limits::new(TBLGEN_TIME) };
        let output = process::run(&mut command, b"", limits, cancel)?;
        if output.succeeded() {
            return Ok(Ok(String::from_utf8_lossy(&output.stdout).into_owned()));
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let error = said.lines().find_map(|line| Some(line.split_once("error: ")?.1));
        Ok(Err(one_line(error.unwrap_or("llvm-tblgen failed"), 200)))
    }
}

fn read(file: &Path) -> Result<String, String> {
    match fs::metadata(file) {
        Ok(about) if about.len() > LARGEST_FILE => Err(format!("it is larger than {} MiB", LARGEST_FILE >> 20)),
        _ => fs::read_to_string(file).map_err(|error| error.to_string()),
    }
}

/// What a glance at a `.td` file shows.
struct Outline {
    /// It seems to define ops or types.
    defines: bool,
    /// Positions in the list of all files.
    includes: Vec<usize>,
}

impl Outline {
    fn of(file: &Path, all: &[PathBuf]) -> Outline {
        static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
            regex(r"(?m)^ *defm? +[0-9A-Za-z_]+[ \n]*:[ \n]*[0-9A-Za-z_]*(Op|Type|Op[A-HJ-Z][A-Za-z]*|TypeDef) *<")
        });
        let text = if has_extension(file, "td") { read(file).unwrap_or_default() } else { String::new() };
        let included = text.lines().filter_map(|line| line.strip_prefix("include")?.split('"').nth(1));
        let nearest = |name: &str| {
            let shared = |other: &Path| other.iter().zip(file).take_while(|(a, b)| a == b).count();
            let fitting =
                all.iter().enumerate().filter(|(_, other)| other.to_string_lossy().ends_with(&format!("/{name}")));
            fitting.max_by_key(|(_, other)| shared(other)).map(|(at, _)| at)
        };
        Outline { defines: DEFINITION.is_match(&text), includes: included.filter_map(nearest).collect() }
    }
}
