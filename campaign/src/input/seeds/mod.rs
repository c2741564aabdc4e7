//! `--mutate`: the user's own files, as programs and pipelines to start from.

mod slices;

use std::collections::BTreeSet;
use std::path::PathBuf;

use plumbline_generators::{is_test_pass, learn_from_examples};
use plumbline_ir::registry::Registry;
use plumbline_ir::{Module, Piece, Pipeline, verify};
use plumbline_reports::SeedsRecord;
use plumbline_targets::{Batch, Goal, Outcome, Target};

use super::apart;
use super::files::{self, File};
use super::run_lines::{Objections, RunLines};
use super::suite::{READING_TIME, code, read_texts};
use crate::{Error, Result};

/// A variation of a larger program would mostly repeat the same work.
const MOST_OPS: usize = 2000;

pub(crate) struct SeedFile {
    /// Each function with what it needs, first and public. Also each whole piece that is more than that.
    pub programs: Vec<Module>,
    /// One for each of its `RUN` lines that names passes of the target.
    pub pipelines: Vec<Pipeline>,
}

/// A piece that the target reads.
struct Readable {
    file: usize,
    place: String,
    whole: Module,
    /// One for each function. `None` if the function cannot stand without the rest.
    slices: Vec<Option<Module>>,
}

/// Reads the files, and adds what they show of their ops to the registry. A test folder also holds files that are
/// invalid on purpose, so those are counted and left out.
pub(crate) fn load(
    target: &dyn Target,
    paths: &[PathBuf],
    registry: &mut Registry,
) -> Result<(Vec<SeedFile>, Option<SeedsRecord>)> {
    let Some(first) = paths.first() else { return Ok((Vec::new(), None)) };
    let files = files::cases_at(paths)?.iter().map(|path| File::read(path)).collect::<Result<Vec<_>>>()?;
    let mut record = SeedsRecord::default();
    let mut pieces = read(target, &files, &mut record)?;
    drop_refused_slices(target, &mut pieces)?;
    record.learned_ops = learn_from_examples(registry, &pieces.iter().map(|piece| &piece.whole).collect::<Vec<_>>());
    let mut programs = vec![Vec::new(); files.len()];
    for piece in pieces {
        programs[piece.file].extend(piece.programs(&mut record));
    }
    programs.iter_mut().flatten().for_each(|program| registry.bind(program));
    let (mut seeds, objections) = (Vec::new(), Objections::default());
    for (file, programs) in files.iter().zip(programs).filter(|(_, programs)| !programs.is_empty()) {
        seeds.push(SeedFile { programs, pipelines: pipelines(target, file, &objections, &mut record)? });
    }
    if seeds.is_empty() {
        let why: String = record.lines().iter().skip(1).map(|line| format!("\n{line}")).collect();
        return Err(Error::Usage(format!("{} holds no well-typed function to start from{why}", first.display())));
    }
    record.files = files.len();
    record.programs = seeds.iter().map(|file| file.programs.len()).sum();
    record.pipelines =
        seeds.iter().flat_map(|file| &file.pipelines).map(Pipeline::to_string).collect::<BTreeSet<_>>().len();
    Ok((seeds, Some(record)))
}

/// A pipeline ends before the first pass that cannot be run, because the later ones may need that.
fn pipelines(
    target: &dyn Target,
    file: &File,
    objections: &Objections,
    record: &mut SeedsRecord,
) -> Result<Vec<Pipeline>> {
    let mut pipelines = Vec::new();
    for mut run in RunLines::read(file.source.text(), target.info()).runs {
        let place = format!("{}:{}", file.source.name(), run.line);
        let unsuited = run.pipeline.passes.iter().enumerate().find_map(|(position, pass)| match &pass.name {
            name if is_test_pass(name) => Some((position, format!("`{name}` only serves tests"))),
            name if pass.runs_schedule() => Some((position, format!("`{name}` needs the test's own schedule"))),
            _ => None,
        });
        if let Some((position, why)) = unsuited.into_iter().chain(objections.to(&run, target)?).min_by_key(|it| it.0) {
            record.leave_out("RUN lines, from a pass that cannot be run", &place, &why);
            run.pipeline.passes.truncate(position);
        }
        if !run.pipeline.is_empty() && !pipelines.contains(&run.pipeline) {
            pipelines.push(run.pipeline);
        }
    }
    Ok(pipelines)
}

/// For bytecode, and for a target that reads no text.
fn read_alone(target: &dyn Target, file: &File, piece: &Piece<'_>) -> Result<Outcome> {
    match file.parse(piece, Some(target)) {
        Ok(module) => Ok(match verify(&module).violations.first() {
            Some(violation) => Outcome::Rejected(format!("it breaks {}", violation.name()).into()),
            None => Outcome::Compiled(module),
        }),
        Err(Error::Unreadable(why)) => Ok(Outcome::Unreadable(why)),
        Err(error) => Err(error),
    }
}

fn read(target: &dyn Target, files: &[File], record: &mut SeedsRecord) -> Result<Vec<Readable>> {
    let mut pieces = Vec::new();
    for (at, file) in files.iter().enumerate() {
        for piece in file.pieces() {
            match plumbline_ir::parse_piece(&piece) {
                Err(error) if error.is_over_limit() => {
                    record.leave_out("pieces that are too large", &file.place(&piece), &error.message);
                }
                _ => pieces.push((at, piece)),
            }
        }
    }
    let texts: Vec<String> = pieces.iter().map(|(_, piece)| code(piece)).collect();
    let mut outcomes = read_texts(target, &texts)?.into_iter();
    let (mut readable, mut parts) = (Vec::new(), Vec::new());
    for ((at, piece), text) in pieces.into_iter().zip(&texts) {
        let (file, place) = (&files[at], files[at].place(&piece));
        let outcome = match outcomes.next() {
            Some(outcome) if !file.is_bytecode() => outcome,
            _ => read_alone(target, file, &piece)?,
        };
        let (reason, message) = match outcome {
            Outcome::Compiled(whole) => {
                readable.push(Readable::new(at, place, whole));
                continue;
            }
            Outcome::Lacks(message) => ("pieces with an op or type that the target lacks", message),
            Outcome::Rejected(diagnostic) => ("pieces that the target rejects", diagnostic.message),
            Outcome::Crash(crash) => ("pieces that crash the target as it reads them", crash.signature()),
            Outcome::Hang(limit) => ("pieces that hang the target as it reads them", limit),
            Outcome::Unreadable(message) => ("pieces that plumbline cannot read", message),
            _ => ("pieces that the target rejects", "it gave no reason".to_owned()),
        };
        record.leave_out(reason, &place, &message);
        parts.extend(apart::functions(text).into_iter().map(|part| ((at, place.clone()), part)));
    }
    // One bad function need not lose the others of its piece.
    let (places, texts): (Vec<_>, Vec<String>) = parts.into_iter().unzip();
    for ((at, place), outcome) in places.into_iter().zip(read_texts(target, &texts)?) {
        if let Outcome::Compiled(whole) = outcome {
            readable.push(Readable::new(at, place, whole));
        }
    }
    Ok(readable)
}

/// An op may need more around it than the symbols that it names, and only the target can tell.
fn drop_refused_slices(target: &dyn Target, pieces: &mut [Readable]) -> Result<()> {
    let mut doubted = Vec::new();
    for Readable { whole, slices, .. } in pieces {
        doubted
            .extend(slices.iter_mut().filter(|slice| slice.as_ref().is_some_and(|it| slices::is_doubtful(it, whole))));
    }
    for slices in doubted.chunks_mut(1024) {
        let programs: Vec<&Module> = slices.iter().filter_map(|slice| slice.as_ref()).collect();
        let (pipeline, timeout) = (&Pipeline::default(), READING_TIME);
        let batch = Batch { programs: &programs, pipeline, goal: Goal::Verify, timeout, deadline: None };
        let outcomes = target.compile(&batch)?;
        for (slice, outcome) in slices.iter_mut().zip(outcomes) {
            if outcome != Outcome::Accepted {
                **slice = None;
            }
        }
    }
    Ok(())
}

impl Readable {
    fn new(file: usize, place: String, mut whole: Module) -> Readable {
        whole.pipeline = None;
        Readable { file, place, slices: slices::of_functions(&whole), whole }
    }

    fn programs(self, record: &mut SeedsRecord) -> Vec<Module> {
        let is_small = |module: &Module| module.counted_ops().len() <= MOST_OPS;
        let functions = self.slices.len();
        let mut programs: Vec<Module> = self.slices.into_iter().flatten().filter(is_small).collect();
        let used = if is_small(&self.whole) { functions } else { programs.len() };
        record.functions += functions;
        record.used_functions += used;
        for _ in used..functions {
            record.leave_out("functions that are too large", &self.place, &format!("it has over {MOST_OPS} ops"));
        }
        let adds_something = programs.len() < functions || !slices::is_only_its_slices(&self.whole, &programs);
        if is_small(&self.whole) && adds_something && !self.whole.ops.is_empty() {
            programs.push(slices::with_entry_first(self.whole));
        }
        programs
    }
}
