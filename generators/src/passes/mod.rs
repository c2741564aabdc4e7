//! The passes that plumbline picks, one table for each dialect.

mod affine;
mod bufferization;
mod builtin;
mod complex;
mod linalg;
mod llvm;
mod low_level;
mod memref;
mod menu;
mod names;
mod scalar;
mod scheduler;
mod stablehlo;
mod tensor;
mod tosa;
mod vector;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

pub use self::bufferization::bufferization;
pub use menu::PassMenu;
pub use names::{Likelihood, leads_to, lowering_likelihood};
use plumbline_ir::{Module, Pass, Pipeline, Violation};
pub use scheduler::PassScheduler;

use crate::config;

/// Runs every folder and pattern, so it shows the bugs that other passes only meet by folding as they go.
pub const CANONICALIZE: &str = "canonicalize";
/// What a file is checked under when nobody names passes.
pub const USUAL_PASSES: [&str; 3] = [CANONICALIZE, "cse", "sccp"];
/// Does nothing but act on the range analysis, which other passes use too.
const RANGE_ANALYSIS: &str = "int-range-optimizations";

/// Each pass of a target, with the names of its options.
type Offered = BTreeMap<String, BTreeSet<String>>;
/// The rule of a specification for which a pipeline has to refuse a program.
type Enforces = fn(&Pipeline, &Offered, &Module) -> Option<Violation>;

/// A pass may have several rows, for sets of options that behave differently. Passes and options that the target lacks
/// are left out, so old and new names can both be listed.
#[derive(Clone)]
pub(crate) struct PassDef {
    name: &'static str,
    /// It is worth running where an op's name starts with one of these.
    triggers: &'static [&'static str],
    /// The ops that the ids of its findings are made of, in the same form. Ids are stored, so this must not change.
    acts_on: &'static [&'static str],
    options: Vec<PassOption>,
    /// Passes that must run just before it, as a pipeline would write them: `name` or `name{options}`.
    after: &'static [&'static str],
    weight: usize,
    /// No other pass is drawn into its pipeline, nor it into another's.
    alone: bool,
    lowers: bool,
    follows_data_flow: bool,
    assumes_no_aliasing: bool,
    rewrites_comparisons: bool,
    /// Passes whose patterns or analysis it runs too.
    includes: &'static [&'static str],
    only_checks: bool,
    enforces: Enforces,
    /// The switch under which it regroups float sums and products on purpose.
    reassociates_with: Option<&'static str>,
    preserves: fn(&Module, &Pass) -> bool,
    /// Programs that it must not be given, because it documents that it assumes otherwise.
    suits: fn(&Module) -> bool,
    /// Ops that would only make a case unjudged, so programs that are made for it leave them out.
    avoids: &'static [&'static str],
}

#[derive(Clone)]
struct PassOption {
    name: &'static str,
    values: &'static [&'static str],
    required: bool,
}

/// A pass that preserves meaning, and stays at the same level of abstraction.
pub(crate) fn optimises(name: &'static str, triggers: &'static [&'static str]) -> PassDef {
    let (options, after) = (Vec::new(), &[][..]);
    PassDef {
        name,
        triggers,
        acts_on: triggers,
        options,
        after,
        weight: config::PASS_WEIGHT,
        alone: false,
        lowers: false,
        follows_data_flow: false,
        assumes_no_aliasing: false,
        rewrites_comparisons: false,
        includes: &[],
        only_checks: false,
        enforces: |_, _, _| None,
        reassociates_with: None,
        preserves: |_, _| true,
        suits: |_| true,
        avoids: &[],
    }
}

/// A pass that preserves meaning, and is a step on the way to machine code. Its output is tested further.
pub(crate) fn lowers(name: &'static str, triggers: &'static [&'static str]) -> PassDef {
    PassDef { lowers: true, ..optimises(name, triggers) }
}

/// A pass that changes meaning on purpose, or whose output the interpreter cannot run. It can only crash, hang or give
/// invalid IR. It runs alone, so that it does not keep other passes from being judged.
pub(crate) fn unjudged(name: &'static str, triggers: &'static [&'static str]) -> PassDef {
    PassDef { preserves: |_, _| false, alone: true, ..optimises(name, triggers) }.weight(config::UNJUDGED_PASS_WEIGHT)
}

impl PassDef {
    fn wants(&self, op: &str) -> bool {
        self.triggers.iter().any(|trigger| op.starts_with(trigger))
    }

    /// Whether it looks for some ops more than for others.
    fn is_choosy(&self) -> bool {
        !self.triggers.iter().all(|trigger| trigger.is_empty())
    }

    /// An option that is set about half of the time.
    pub fn option(mut self, name: &'static str, values: &'static [&'static str]) -> PassDef {
        self.options.push(PassOption { name, values, required: false });
        self
    }

    /// An option that is always set, where the target has it.
    pub fn always(mut self, name: &'static str, values: &'static [&'static str]) -> PassDef {
        self.options.push(PassOption { name, values, required: true });
        self
    }

    pub fn switch(self, name: &'static str) -> PassDef {
        self.option(name, &["true", "false"])
    }

    pub fn after(self, after: &'static [&'static str]) -> PassDef {
        PassDef { after, ..self }
    }

    pub fn weight(self, weight: usize) -> PassDef {
        PassDef { weight, ..self }
    }

    /// It seldom changes a program, so it is not worth a place beside other passes.
    pub fn alone(self) -> PassDef {
        PassDef { alone: true, ..self }
    }

    /// For an unjudged pass: what other passes leave is worth giving to it all the same.
    pub fn with_others(self) -> PassDef {
        PassDef { alone: false, ..self }
    }

    /// It rewrites by what an analysis says of a whole chain of ops, so many chains show one bug.
    pub fn data_flow(self) -> PassDef {
        PassDef { follows_data_flow: true, includes: &[RANGE_ANALYSIS], ..self }
    }

    /// For a data-flow pass: a comparison is not only where a wrong range shows, but may itself be rewritten wrongly.
    pub fn rewriting_comparisons(self) -> PassDef {
        PassDef { rewrites_comparisons: true, ..self }
    }

    pub fn including(self, includes: &'static [&'static str]) -> PassDef {
        PassDef { includes, ..self }
    }

    pub fn enforcing(self, enforces: Enforces) -> PassDef {
        PassDef { enforces, ..self }
    }

    /// It accepts or refuses a program, and is not meant to change it.
    pub fn checker(self) -> PassDef {
        PassDef { only_checks: true, ..self }
    }

    /// It takes different memref arguments for different memory.
    pub fn assuming_no_aliasing(self) -> PassDef {
        PassDef { assumes_no_aliasing: true, ..self }
    }

    /// A switch that lets it regroup float sums and products.
    pub fn reassociating_switch(self, name: &'static str) -> PassDef {
        PassDef { reassociates_with: Some(name), ..self.switch(name) }
    }

    /// It preserves meaning only for some programs or options.
    pub fn preserving_if(self, preserves: fn(&Module, &Pass) -> bool) -> PassDef {
        PassDef { preserves, ..self }
    }

    pub fn only_on(self, suits: fn(&Module) -> bool) -> PassDef {
        PassDef { suits, ..self }
    }

    pub fn avoiding(self, avoids: &'static [&'static str]) -> PassDef {
        PassDef { avoids, ..self }
    }
}

fn table() -> &'static [PassDef] {
    static ALL: LazyLock<Vec<PassDef>> = LazyLock::new(|| {
        let tables = [
            scalar::passes,
            affine::passes,
            bufferization::passes,
            builtin::passes,
            complex::passes,
            linalg::passes,
            llvm::passes,
            low_level::passes,
            memref::passes,
            stablehlo::passes,
            tensor::passes,
            tosa::passes,
            vector::passes,
        ];
        tables.into_iter().flat_map(|passes| passes()).collect()
    });
    &ALL
}

fn rows(name: &str) -> impl Iterator<Item = &'static PassDef> {
    table().iter().filter(move |def| def.name == name)
}

pub fn is_listed(pass: &Pass) -> bool {
    rows(&pass.name).next().is_some()
}

/// Whether the pass is listed as preserving this program's meaning.
pub fn preserves_meaning(pass: &Pass, program: &Module) -> bool {
    rows(&pass.name).next().is_some()
        && rows(&pass.name).all(|def| (def.preserves)(program, pass) && (def.suits)(program))
}

/// Whether a listed pass has an option that no row names, and that may therefore change what the pass promises.
pub fn has_unlisted_options(pass: &Pass) -> bool {
    let is_named = |name: &str| rows(&pass.name).flat_map(|def| &def.options).any(|option| option.name == name);
    is_listed(pass) && !pass.options.iter().all(|option| is_named(&option.name))
}

/// Whether the pass has to be right when memref arguments share a buffer. One that is not listed may assume otherwise.
pub fn allows_aliasing(pass: &Pass) -> bool {
    rows(&pass.name).next().is_some() && rows(&pass.name).all(|def| !def.assumes_no_aliasing)
}

/// Whether the pass looks for this op. A pass that is not listed may look for any.
pub fn looks_for(pass: &Pass, op: &str) -> bool {
    rows(&pass.name).next().is_none() || rows(&pass.name).any(|def| def.wants(op))
}

pub fn follows_data_flow(pass: &Pass) -> bool {
    rows(&pass.name).any(|def| def.follows_data_flow)
}

/// Whether the op is one that a bug in the pass could be about. For a pass that is not listed, any is.
pub fn acts_on(pass: &Pass, op: &str) -> bool {
    rows(&pass.name).next().is_none()
        || rows(&pass.name).any(|def| def.acts_on.iter().any(|start| op.starts_with(start)))
}

pub fn rewrites_comparisons(pass: &Pass) -> bool {
    rows(&pass.name).any(|def| def.rewrites_comparisons)
}

/// The other passes whose code this one runs. One that shows the same bug alone takes the blame, the first foremost.
pub fn runs_code_of(pass: &Pass) -> Vec<&'static str> {
    let included = rows(&pass.name).next().map_or(&[][..], |def| def.includes);
    [CANONICALIZE].into_iter().chain(included.iter().copied()).filter(|&name| name != pass.name).collect()
}

/// The rule of a specification for which the pipeline has to refuse this well-typed program, if there is one.
pub fn must_refuse(pipeline: &Pipeline, offered: &Offered, program: &Module) -> Option<Violation> {
    let mut defs = pipeline.passes.iter().filter_map(|pass| rows(&pass.name).next());
    defs.find_map(|def| (def.enforces)(pipeline, offered, program))
}

/// Such a pass only serves the compiler's own tests, and is not meant to be robust.
pub fn is_test_pass(name: &str) -> bool {
    name.starts_with("test-") || name.contains("-test-")
}

/// Whether the pass was asked to regroup float arithmetic.
pub fn reassociates(pass: &Pass) -> bool {
    let is_on = |switch: &str| {
        pass.options
            .iter()
            .any(|option| option.name == switch && !matches!(option.value.as_deref(), Some("false" | "0")))
    };
    rows(&pass.name).filter_map(|def| def.reassociates_with).any(is_on)
}

pub fn only_checks(pass: &Pass) -> bool {
    rows(&pass.name).any(|def| def.only_checks)
}

/// Whether some op in the program passes `test`.
pub(crate) fn has_op(program: &Module, test: impl Fn(&plumbline_ir::Op) -> bool) -> bool {
    let mut found = false;
    program.walk(&mut |op| found |= test(op));
    found
}
