//! Measures which of the compiler's code a campaign reaches, and tells the search which case reached it.

use std::sync::{Mutex, PoisonError};

use plumbline_ir::{Module, Pipeline};
use plumbline_reports::{CodeCoverage, CoverageSample, Entered};
use plumbline_targets::{
    Batch, BlockId, Capabilities, Goal, HookKind, Info, Instrumented, NoCoverage, Outcome, Reproducer, Target,
    TargetError,
};

use crate::Result;
use crate::judge::{Judge, Judgement, Route, Subject};

/// Past so many samples of coverage over time, every other one goes.
const MOST_SAMPLES: usize = 400;

pub(crate) struct Guide<'t> {
    instrumented: Box<dyn Instrumented + 't>,
    /// Without this, coverage is only measured.
    pub steers: bool,
}

/// The target, but with some subjects' runs under one pipeline traced.
struct Tracer<'a> {
    target: &'a dyn Target,
    instrumented: &'a dyn Instrumented,
    subjects: &'a [Subject],
    pipeline: &'a Pipeline,
    /// For each subject.
    new_blocks: Mutex<Vec<Vec<BlockId>>>,
}

#[deny(clippy::missing_trait_methods)]
impl Target for Tracer<'_> {
    fn info(&self) -> &Info {
        self.target.info()
    }

    fn compile(&self, batch: &Batch<'_>) -> std::result::Result<Vec<Outcome>, TargetError> {
        let position = |&program: &&Module| self.subjects.iter().position(|it| std::ptr::eq(&it.module, program));
        let positions: Option<Vec<usize>> = batch.programs.iter().map(position).collect();
        // A block traps only once, so it must not be spent on a run whose program cannot be kept.
        let (Some(positions), true) = (positions, batch.goal != Goal::Reject && batch.pipeline == self.pipeline) else {
            return self.target.compile(batch);
        };
        let (outcomes, blocks): (_, Vec<_>) = self.instrumented.compile(batch, &[])?.into_iter().unzip();
        let mut new_blocks = self.new_blocks.lock().unwrap_or_else(PoisonError::into_inner);
        positions.into_iter().zip(blocks).for_each(|(at, blocks)| new_blocks[at].extend(blocks));
        Ok(outcomes)
    }

    fn reproducer(&self, program: &Module, pipeline: &Pipeline) -> std::result::Result<Reproducer, TargetError> {
        self.target.reproducer(program, pipeline)
    }

    fn capabilities(&self) -> Capabilities<'_> {
        self.target.capabilities()
    }
}

impl<'t> Guide<'t> {
    /// `None` where coverage cannot be measured. If that is a tool like `mlir-opt`, `note` hears why.
    pub fn new(target: &'t dyn Target, steers: bool, note: fn(&str)) -> Result<Option<Guide<'t>>> {
        let Some(tool) = target.capabilities().instrument else { return Ok(None) };
        match tool.instrument() {
            Ok(instrumented) => Ok(Some(Guide { instrumented, steers })),
            Err(NoCoverage::Target(stop @ TargetError::Cancelled)) => Err(stop.into()),
            Err(why) => {
                note(&format!("the search is unguided, because code coverage cannot be measured: {why}"));
                Ok(None)
            }
        }
    }

    /// As [`Judge::all`], with each judgement's new blocks.
    pub fn judge(&self, judge: Judge<'_>, subjects: &[Subject], route: Route<'_>) -> Result<Vec<Judgement>> {
        let (instrumented, new_blocks) = (&*self.instrumented, vec![Vec::new(); subjects.len()].into());
        let tracer = Tracer { target: judge.target, instrumented, subjects, pipeline: route.pipeline(), new_blocks };
        let mut judgements = judge.of(&tracer).all(subjects, route)?;
        if self.steers {
            let new_blocks = tracer.new_blocks.into_inner().unwrap_or_else(PoisonError::into_inner);
            judgements.iter_mut().zip(new_blocks).for_each(|(judgement, blocks)| judgement.new_blocks = blocks);
        }
        Ok(judgements)
    }

    /// Each program's outcome, and which of these blocks it reaches.
    pub fn watch(&self, batch: &Batch<'_>, blocks: &[BlockId]) -> Result<Vec<(Outcome, Vec<BlockId>)>> {
        Ok(self.instrumented.compile(batch, blocks)?)
    }

    pub fn blocks(&self) -> u64 {
        self.instrumented.code().reached_blocks() as u64
    }

    /// Brings a summary's record up to date. The names are thousands, so only the last summary has them.
    pub fn record(&self, record: &mut CodeCoverage, (seconds, cases): (f64, u64), with_names: bool) {
        let code = self.instrumented.code();
        (record.blocks, record.total_blocks) = (self.blocks(), code.total_blocks() as u64);
        if record.over_time.len() >= MOST_SAMPLES {
            record.over_time = record.over_time.iter().copied().step_by(2).collect();
        }
        record.over_time.push(CoverageSample { seconds, cases, blocks: record.blocks });
        let entered = |kind| {
            let (entered, missed): (Vec<_>, Vec<_>) = code.hooks(kind).partition(|&(_, is_entered)| is_entered);
            let named = if with_names { &missed[..] } else { &[] };
            let never_entered = named.iter().map(|(name, _)| (*name).to_owned()).collect();
            Entered { entered: entered.len() as u64, total: (entered.len() + missed.len()) as u64, never_entered }
        };
        [record.patterns, record.folders, record.verifiers] =
            [HookKind::Pattern, HookKind::Folder, HookKind::Verifier].map(entered);
    }
}
