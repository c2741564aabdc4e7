//! One kept case, and how much it promises.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use plumbline_generators::{cost, has_unlisted_options, is_stock_op, is_stock_pass, preserves_meaning};
use plumbline_ir::{Attr, Module, Op, Pipeline};

use crate::judge::{Call, Claim, Judgement, Subject};

/// A pipeline that rewrote a program has more to get wrong on its variants than one that only looked at it.
const REWRITTEN_BOOST: usize = 4;
/// Only those whose results are compared can show a wrong one.
const COMPARED_BOOST: usize = 4;
/// For a project's own ops, and again for its own passes.
const OWN_BOOST: usize = 8;
const MOST_DEATHS: usize = 2;

pub(crate) struct Entry {
    /// The function to call comes first.
    pub module: Module,
    /// Some on which it is defined. None if the interpreter cannot run it.
    pub inputs: Vec<Vec<Attr>>,
    /// Empty for a mere example of an op.
    pub pipeline: Pipeline,
    /// Roughly in ops.
    pub size: usize,
    worth: usize,
    was_rewritten: AtomicBool,
    was_lowered: AtomicBool,
    /// Its turns as a parent, and those of its variants that reached something new.
    picks: AtomicUsize,
    finds: AtomicUsize,
    /// The passes that crashed or hung on it.
    deaths: AtomicUsize,
}

/// What became of an entry under its pipeline.
#[derive(Clone, Copy, Default)]
pub(crate) struct Course {
    was_rewritten: bool,
    /// Its results were compared through a lowering.
    was_lowered: bool,
}

impl From<&Judgement> for Course {
    fn from(judgement: &Judgement) -> Course {
        Course { was_rewritten: judgement.changed, was_lowered: judgement.was_lowered }
    }
}

fn is_compared(module: &Module, pipeline: &Pipeline) -> bool {
    pipeline.passes.iter().all(|pass| preserves_meaning(pass, module) && !has_unlisted_options(pass))
}

/// A kept program or a variant of one, to be judged under `pipeline`. The compiler may refuse it.
pub(in crate::search) fn subject(module: Module, inputs: Vec<Vec<Attr>>, pipeline: &Pipeline, seed: u64) -> Subject {
    let (Some(entry), false) = (module.functions().next().and_then(Op::symbol), inputs.is_empty()) else {
        return Subject::learned(module, seed);
    };
    let claim = if is_compared(&module, pipeline) { Claim::Unknown } else { Claim::Learned };
    Subject { calls: vec![Call::new(entry, inputs).in_search(seed)], module, claim }
}

impl Entry {
    pub fn new(module: Module, inputs: Vec<Vec<Attr>>, pipeline: Pipeline) -> Entry {
        let boosts = [
            (!inputs.is_empty() && is_compared(&module, &pipeline), COMPARED_BOOST),
            (!module.op_names().into_iter().all(is_stock_op), OWN_BOOST),
            (!pipeline.passes.iter().all(|pass| is_stock_pass(&pass.name)), OWN_BOOST),
        ];
        let (size, boost) = (cost(&module), boosts.iter().filter(|it| it.0).map(|it| it.1).product::<usize>());
        let (was_rewritten, was_lowered, picks, finds, deaths) = Default::default();
        Entry {
            module,
            inputs,
            pipeline,
            size,
            worth: boost * 10_000 / (10 + size),
            was_rewritten,
            was_lowered,
            picks,
            finds,
            deaths,
        }
    }

    pub fn note(&self, course: Course) {
        self.was_rewritten.store(course.was_rewritten, Relaxed);
        self.was_lowered.store(course.was_lowered, Relaxed);
    }

    pub fn was_rewritten(&self) -> bool {
        self.was_rewritten.load(Relaxed)
    }

    /// Counts a turn as a parent, and says whether it is the first.
    pub fn pick(&self) -> bool {
        self.picks.fetch_add(1, Relaxed) == 0
    }

    pub fn count_find(&self) {
        self.finds.fetch_add(1, Relaxed);
    }

    pub fn count_death(&self) {
        self.deaths.fetch_add(1, Relaxed);
    }

    /// Whether it has a bug that most passes run into, so that it makes a dear example of its ops.
    pub(super) fn is_deadly(&self) -> bool {
        self.deaths.load(Relaxed) >= MOST_DEATHS
    }

    /// Falls with each turn in which no variant reaches anything new.
    pub(super) fn energy(&self) -> usize {
        let (picks, finds) = (1 + self.picks.load(Relaxed), 1 + self.finds.load(Relaxed));
        let boost = |flag: &AtomicBool, boost: usize| if flag.load(Relaxed) { boost } else { 1 };
        let worth = self.worth * boost(&self.was_rewritten, REWRITTEN_BOOST) * boost(&self.was_lowered, COMPARED_BOOST);
        worth * finds.min(picks) / (picks * picks)
    }
}
