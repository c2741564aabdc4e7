//! Any tool that works like `mlir-opt`.

mod batch;
mod compile;
mod crash;
mod hazards;
mod help;
mod native;
mod passes;
mod pieces;
mod reading;
mod releases;
mod rewrites;
mod round_trip;
mod schedules;
mod spelling;
pub(crate) mod tool;
mod trace;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use plumbline_ir::versions::Spelling;
use plumbline_ir::{Dialect, Module, Pass, Pipeline};
use rustc_hash::FxHashSet;

pub(crate) use self::crash::died;
pub use self::help::{OptionValues, PassHelp};
pub(crate) use self::releases::Releases;
pub use self::releases::{open_neighbours, open_stock};
use self::round_trip::VERIFY_ROUNDTRIP;
pub(crate) use self::spelling::spelling_from;
use self::tool::{Answer, GENERIC, NO_THREADS, PROBE_TIME, Tool};
use crate::process::{BIND_NOW, Limits};
use crate::tables::NEWEST_LLVM;
use crate::{
    Batch, Capabilities, Crash, CrashSearch, Dialects, Info, Lineage, OptTool, Outcome, PipelineCheck, Reproducer,
    Settings, Syntax, Target, TargetError,
};

struct Mlir {
    tool: Tool,
    /// How a reproducer names the tool.
    command: String,
    runner: Option<Tool>,
    info: Info,
    /// `u32::MAX` if the tool does not say.
    major: u32,
    verifies_round_trips: bool,
    logs_rewrites: bool,
    hazards: hazards::Hazards,
    anchors: Mutex<BTreeMap<String, passes::Anchor>>,
    /// The passes whose options and anchors the tool has accepted.
    checked: Mutex<FxHashSet<Pass>>,
    probed: Mutex<spelling::Probed>,
}

/// Opens the tool that the user called `name`.
pub(crate) fn open_tool(name: &str, path: &Path, settings: &Settings) -> Result<Box<dyn Target>, TargetError> {
    // A reproducer runs in another folder.
    let path = std::path::absolute(path).map_err(TargetError::io("cannot find the current folder"))?;
    let command = if name.contains('/') { path.display().to_string() } else { name.to_owned() };
    Ok(Box::new(Mlir::new(name, &path, &command, settings)?))
}

/// An argument that is a file, or that sets a flag to one, with the file's whole path.
fn with_absolute_path(arg: &str) -> String {
    let (flag, value) = arg.split_at(if arg.starts_with('-') { arg.find('=').map_or(0, |at| at + 1) } else { 0 });
    // A bare word is more likely a keyword that some file happens to be named like.
    let is_file = value.contains(['/', '.']) && Path::new(value).exists();
    match std::path::absolute(value) {
        Ok(path) if is_file => format!("{flag}{}", path.display()),
        _ => arg.to_owned(),
    }
}

/// Whether an error says that the tool does not know an op, type, attribute or dialect.
pub(crate) fn lacks(message: &str) -> bool {
    let phrases = ["unregistered operation", "unregistered dialect", "parsing hook", "not found for custom op"];
    phrases.iter().any(|phrase| message.contains(phrase))
        || (message.starts_with("custom op ") && message.contains(" is unknown"))
        || (message.starts_with("unknown ") && (message.contains("dialect") || message.contains(" type")))
}

impl Mlir {
    fn new(name: &str, path: &Path, command: &str, settings: &Settings) -> Result<Mlir, TargetError> {
        const SAMPLE: &str = "module attributes {plumbline.sample = 0x2A} {}";
        let (tool, bare) = (Tool::new(path, &settings.args, settings), Tool::new(path, &[], settings));
        let limits = Limits { output: 8 << 20, ..Limits::new(PROBE_TIME) };
        let sample = |tool: &Tool| tool.transform(&GENERIC, SAMPLE.as_bytes(), limits);
        let works = |ran: &tool::Ran| ran.succeeded && ran.stdout.contains("}) {plumbline.sample = 42 : i64}");
        let started = Instant::now();
        let (version, help, ran) = std::thread::scope(|scope| {
            let [version, help] = ["--version", "--help"].map(|flag| {
                let tool = &tool;
                std::thread::Builder::new().spawn_scoped(scope, move || tool.run(&[flag], b"", limits))
            });
            let ran = sample(&tool);
            let [version, help] = [version, help].map(|run| {
                let run = run.map_err(TargetError::io("cannot start a thread"))?;
                run.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            (version, help, ran)
        });
        let ran = ran?;
        if !works(&ran) {
            let why = if ran.succeeded { "it did not print a module back".to_owned() } else { ran.complaint() };
            return Err(match !settings.args.is_empty() && works(&sample(&bare)?) {
                true => TargetError::Usage(format!("{name} does not work with these --target-arg values: {why}")),
                false => TargetError::Broken(format!("{name} does not work like mlir-opt: {why}")),
            });
        }
        let (about, help) = (version?.stdout, help?.stdout);
        let passes = passes::listed(&help);
        if passes.is_empty() {
            return Err(TargetError::Broken(format!("{name} does not work like mlir-opt: its --help lists no passes")));
        }
        let verifies_round_trips = help.contains(VERIFY_ROUNDTRIP);
        let version = about.split_once("LLVM version ").and_then(|(_, rest)| rest.split_whitespace().next());
        let major = version.and_then(|version| version.split('.').next()?.parse().ok()).unwrap_or(u32::MAX);
        let runner = native::find_runner(path, major, settings);
        let patience = Duration::from_millis(400).max(started.elapsed() * 4);
        let hazards = hazards::Hazards::from_help(&help);
        let info = Info {
            name: name.to_owned(),
            version: version.unwrap_or("unknown").to_owned(),
            assertions: about.contains("with assertions"),
            lineage: Lineage::Downstream,
            passes,
            flags: passes::flags(&help),
            pass_help: help::passes(&help, |pass| !passes::is_unsafe(pass) && !hazards.concern(pass)),
            tool: Some(path.to_owned()),
            patience: Some(patience),
            newer_than_tables: major > NEWEST_LLVM,
            settings: settings.clone(),
            ..Info::default()
        };
        Ok(Mlir {
            tool,
            command: command.to_owned(),
            runner,
            info,
            major,
            verifies_round_trips,
            logs_rewrites: rewrites::are_offered(&help),
            hazards,
            anchors: Mutex::default(),
            checked: Mutex::default(),
            probed: Mutex::default(),
        })
    }

    /// The tool and the user's arguments, as they work from any folder.
    fn tool_words(&self) -> Vec<String> {
        std::iter::once(self.command.clone()).chain(self.tool.args.iter().map(|arg| with_absolute_path(arg))).collect()
    }

    /// Generic form in the tool's spelling, printed again in today's. `None` if plumbline cannot read it.
    fn decoded(&self, generic: &str) -> Result<Option<String>, TargetError> {
        let Ok(mut module) = plumbline_ir::parse(generic) else { return Ok(None) };
        self.decode(&mut module)?;
        Ok(Some(module.to_string()))
    }

    /// The program in the tool's custom syntax, if both the tool and plumbline read that back as the same program.
    /// One that `is_foreign` is read through the tool anyway.
    fn custom_syntax(&self, spelled: &str, is_foreign: bool) -> Result<Option<String>, TargetError> {
        let ran = self.tool.transform(&GENERIC[1..], spelled.as_bytes(), Limits::new(PROBE_TIME))?;
        let Answer::Printed(text) = ran.answer() else { return Ok(None) };
        let text = match text.trim_end().strip_prefix("module {\n").and_then(|body| body.strip_suffix('}')) {
            Some(body) => body.split_inclusive('\n').map(|line| line.strip_prefix("  ").unwrap_or(line)).collect(),
            None => format!("{}\n", text.trim_end()),
        };
        let Some(original) = self.decoded(spelled)? else { return Ok(None) };
        let same = plumbline_ir::parse(&text).map_or(is_foreign, |custom| custom.to_string() == original)
            && matches!(self.tool.alone(&[], &text, PROBE_TIME)?, Answer::Printed(again) if self.decoded(&again)? == Some(original));
        Ok(same.then_some(text))
    }
}

impl Target for Mlir {
    fn info(&self) -> &Info {
        &self.info
    }

    fn compile(&self, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
        self.outcomes(batch, &self.texts(batch)?, None)
    }

    fn reproducer(&self, _program: &Module, pipeline: &Pipeline) -> Result<Reproducer, TargetError> {
        let tool = self.tool_words();
        let mut command = [tool.clone(), self.flags(pipeline)?].concat();
        command.insert(1, "case.mlir".to_owned());
        let exact_flags = [NO_THREADS].iter().chain(&GENERIC).map(|&flag| flag.to_owned()).collect();
        let custom_flags = GENERIC[1..].iter().map(|&flag| flag.to_owned()).collect();
        let round_trip_flags = Vec::from_iter(self.verifies_round_trips.then(|| VERIFY_ROUNDTRIP.to_owned()));
        let exact_environment = vec![format!("{}={}", BIND_NOW.0, BIND_NOW.1)];
        Ok(Reproducer {
            command,
            opt: Some(OptTool { command: tool, exact_flags, exact_environment, custom_flags, round_trip_flags }),
            ..Reproducer::default()
        })
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities {
            dialects: Some(self),
            syntax: Some(self),
            round_trip: Some(self),
            bulk_reader: Some(self),
            pipeline_check: Some(self),
            crash_search: Some(self),
            stages: None,
            complaints: Some(self),
            rewrites: if self.logs_rewrites { Some(self) } else { None },
            instrument: Some(self),
            runner: if self.runner.is_some() { Some(self) } else { None },
        }
    }
}

impl CrashSearch for Mlir {
    fn first_crash(&self, batch: &Batch<'_>) -> Result<Option<(usize, Crash)>, TargetError> {
        self.earliest_crash(batch)
    }
}

impl Dialects for Mlir {
    fn spelling(&self, dialects: &[Dialect]) -> Result<Arc<Spelling>, TargetError> {
        self.probe_spelling(dialects, true)
    }
}

impl PipelineCheck for Mlir {
    fn check_pipeline(&self, pipeline: &Pipeline) -> Result<(), TargetError> {
        self.check_names(pipeline)?;
        self.check_schedule(pipeline)
    }
}

impl Syntax for Mlir {
    fn to_generic(&self, file: &[u8]) -> Result<Result<String, String>, TargetError> {
        let holds = |text: &str| file.windows(text.len()).any(|window| window == text.as_bytes());
        let is_bytecode = file.starts_with(b"ML\xefR");
        if self.major < 17 && holds(if is_bytecode { "mlir_reproducer" } else { "external_resources" }) {
            return Ok(Err(format!("{} would run the pipeline that the file holds", self.info.name)));
        }
        let split = (!is_bytecode && holds("// -----")).then_some("--split-input-file");
        let ran = self.tool.transform(&[&GENERIC, split.as_slice()].concat(), file, Limits::new(PROBE_TIME))?;
        if !ran.succeeded {
            return Ok(Err(ran.complaint()));
        }
        // Printing again would lose the pipeline of a crash reproducer.
        let decoded = |piece: &str| {
            let decoded = if piece.contains("mlir_reproducer") { None } else { self.decoded(piece)? };
            Ok(decoded.unwrap_or_else(|| piece.to_owned()))
        };
        let pieces: Result<Vec<String>, TargetError> = ran.stdout.split("\n// -----\n").map(decoded).collect();
        Ok(Ok(pieces?.join("\n// -----\n")))
    }

    fn print(&self, program: &Module) -> Result<String, TargetError> {
        let Some(Ok(spelled)) = self.spell(&[program])?.pop() else { return Ok(program.to_string()) };
        Ok(self.custom_syntax(&spelled, !plumbline_ir::verify(program).unchecked.is_empty())?.unwrap_or(spelled))
    }
}
