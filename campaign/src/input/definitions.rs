//! `--defs`, and the op definitions that are installed beside the tool.

use std::hash::{BuildHasher, BuildHasherDefault};
use std::path::Path;
use std::time::Duration;

use plumbline_generators::Definitions;
use plumbline_ir::Module;
use plumbline_ir::registry::Registry;
use plumbline_targets::{DefinitionFiles, Outcome, Target, TargetError, cached};
use rustc_hash::FxHasher;

use super::Wanted;
use crate::{Error, Result};

/// Raise it when what is stored changes.
const FORMAT: u32 = 1;
/// For the compiler, on one sample or example.
const READING_TIME: Duration = Duration::from_secs(5);

/// Adds the defined ops to the registry, and gives the examples of them that the target accepts. Nothing is read for a
/// campaign that names only what plumbline generates itself. `note` gets a line on what there is.
pub(crate) fn load(
    target: &dyn Target,
    wanted: &Wanted,
    registry: &mut Registry,
    note: fn(&str),
) -> Result<Vec<Module>> {
    let (info, asked) = (target.info(), !wanted.defs.is_empty());
    let Some(tool) = &info.tool else {
        let refusal = format!("--defs needs a tool like mlir-opt, and {} is none", info.name);
        return if asked { Err(Error::Usage(refusal)) } else { Ok(Vec::new()) };
    };
    if !asked && wanted.is_built_in() {
        return Ok(Vec::new());
    }
    let files = if asked { DefinitionFiles::at(&wanted.defs, tool) } else { DefinitionFiles::beside(tool) };
    let definitions = match files.map_err(Error::from).and_then(|files| stored(target, tool, &files, asked, note)) {
        Err(error) if !asked && !error.is_interruption() => {
            note(&format!("{error}; --defs takes them from elsewhere"));
            return Ok(Vec::new());
        }
        definitions => definitions?,
    };
    let major = info.version.split('.').next().and_then(|major| major.parse::<u32>().ok());
    definitions.register(registry, major.is_none_or(|major| major >= 17));
    note(&definitions.to_string());
    Ok(definitions.programs())
}

fn stored(
    target: &dyn Target,
    tool: &Path,
    files: &DefinitionFiles,
    asked: bool,
    note: fn(&str),
) -> Result<Definitions> {
    let info = target.info();
    let identity =
        BuildHasherDefault::<FxHasher>::default().hash_one((tool, &info.settings.args, &files.places, asked));
    // An argument may be a plugin, which brings ops.
    let named = info.settings.args.iter().map(|arg| Path::new(arg.rsplit('=').next().unwrap_or(arg)));
    let state = files.fingerprint(&named.chain([tool]).collect::<Vec<_>>());
    let fingerprint = format!("{} {FORMAT} {} {state:x}", env!("CARGO_PKG_VERSION"), info.version);
    let broken =
        |error: serde_json::Error| Error::Unreadable(format!("the cached op definitions are damaged: {error}"));
    let text = cached(&format!("definitions-{identity:016x}"), &fingerprint, &info.settings.cancel, || {
        let places: Vec<String> = files.places.iter().map(|place| place.display().to_string()).collect();
        note(&format!("reading the op definitions in {}; later starts will not have to", places.join(", ")));
        serde_json::to_string(&read(target, files, asked)?).map_err(broken)
    })?;
    serde_json::from_str(&text).map_err(broken)
}

fn read(target: &dyn Target, files: &DefinitionFiles, asked: bool) -> Result<Definitions> {
    let (mut definitions, mut failures) = (Definitions::default(), Vec::new());
    files.dump(&target.info().settings.cancel, &mut |file, json| {
        if let Err(why) = json.and_then(|json| definitions.add(json).map_err(|error| error.to_string())) {
            failures.push((files.places.iter().any(|place| place == file), format!("{}: {why}", file.display())));
        }
    })?;
    // A folder may hold fragments that make sense only inside another file.
    if let Some((_, failure)) = failures.iter().find(|(is_named, _)| *is_named || definitions.is_empty()) {
        return Err(Error::Unreadable(format!("cannot read the op definitions of {failure}")));
    }
    definitions.unreadable = failures.into_iter().map(|(_, failure)| failure).collect();
    definitions.confirm(&|texts| answers(target, texts), !asked)?;
    if asked && definitions.is_empty() {
        return Err(Error::Usage(format!("--defs defines no op that {} has and plumbline lacks", target.info().name)));
    }
    Ok(definitions)
}

/// What the target reads of each text, or its complaint.
fn answers(
    target: &dyn Target,
    texts: &[String],
) -> std::result::Result<Vec<std::result::Result<Module, String>>, TargetError> {
    let answer = |outcome| match outcome {
        Outcome::Compiled(module) => Ok(module),
        Outcome::Rejected(diagnostic) => Err(diagnostic.message),
        Outcome::Lacks(what) => Err(what),
        _ => Err(String::new()),
    };
    let Some(reader) = target.capabilities().bulk_reader else { return Ok(Vec::new()) };
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    Ok(reader.read(&texts, READING_TIME)?.into_iter().map(answer).collect())
}
