//! The entry point: profiles, programs and mutants for one target.

use std::sync::Arc;

use arbitrary::Unstructured;
use plumbline_ir::decl::OpDef;
use plumbline_ir::registry::breaches;
use plumbline_ir::versions::Spelling;
use plumbline_ir::{Attr, Module, OpKind};

use crate::builder::Builder;
use crate::dialects::Kernels;
use crate::draw::{Draw, entropy};
use crate::learned::Learned;
use crate::{Discard, LearnedMutant, Mutant, Profile, Selection, SelectionError, config, dialects, learned, mutants};

/// The choices made did not lead to anything usable. Trying again with other bytes is always safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no program came of these choices")]
pub struct NoCandidate;

pub(crate) type Result<T, E = NoCandidate> = std::result::Result<T, E>;

/// `option.candidate()?`
pub(crate) trait Candidate<T> {
    fn candidate(self) -> Result<T>;
}

impl<T> Candidate<T> for Option<T> {
    fn candidate(self) -> Result<T> {
        self.ok_or(NoCandidate)
    }
}

/// A well-typed program, with inputs on which it is defined.
///
/// Of a program with described ops it is only known that it keeps their descriptions. It has no inputs if an argument's
/// type has no constants.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Program {
    pub module: Module,
    pub inputs: Vec<Vec<Attr>>,
}

impl Program {
    /// The name of the function that the inputs are for.
    pub const ENTRY: &str = "main";
}

#[derive(Clone, Debug)]
pub struct Generator {
    pub(crate) selection: Selection,
    pub(crate) spelling: Arc<Spelling>,
    /// The selected ops, weighed by how many rules of their own they have.
    by_rules: Vec<(OpKind, usize)>,
}

impl Generator {
    /// Generates only what a compiler with this spelling has. The default spelling has everything.
    pub fn new(selection: Selection, spelling: Arc<Spelling>) -> Result<Generator, SelectionError> {
        let usable = |op: OpKind| spelling.has(op) && dialects::is_generated(op);
        if let Some(op) = selection.ops.iter().find(|&&op| !usable(op)) {
            return Err(SelectionError::Lacking(op.name().to_owned()));
        }
        if selection.kernels.is_empty() && !selection.dialects.iter().flat_map(|dialect| dialect.ops()).any(usable) {
            let names: Vec<_> = selection.dialects.iter().map(|dialect| dialect.name()).collect();
            return Err(SelectionError::Lacking(names.join("`, `")));
        }
        let ops = selection.dialects.iter().flat_map(|dialect| dialect.ops()).filter(|&op| usable(op));
        let weight = |def: &OpDef| {
            1 + config::SWEEP_RULE_WEIGHT * def.rules.len() + config::SWEEP_REGION_WEIGHT * def.regions.len()
        };
        let by_rules = ops.map(|op| (op, weight(op.def()))).collect();
        Ok(Generator { selection, spelling, by_rules })
    }

    pub fn makes_kernels(&self) -> bool {
        !self.selection.kernels.is_empty()
    }

    pub fn makes_only_kernels(&self) -> bool {
        self.makes_kernels() && self.selection.dialects.is_empty()
    }

    /// Whether the target can read a program. It may print ops that it has no parser for.
    #[doc(hidden)]
    pub fn can_spell(&self, module: &Module) -> bool {
        self.spelling.spell(module).is_ok()
    }

    /// A generated program as the target spells it.
    pub fn text(&self, module: &Module) -> String {
        self.spelling.spell(module).as_deref().unwrap_or(module).to_string()
    }

    pub fn profile(&self, u: &mut Unstructured<'_>) -> Profile {
        Profile::new(u, &self.selection, &self.spelling, &[])
    }

    pub fn program(&self, u: &mut Unstructured<'_>, profile: &Profile) -> Result<Program, Discard> {
        let one_of: Vec<OpKind> = self.selection.one_of.iter().copied().filter(|&op| self.spelling.has(op)).collect();
        let ops: Vec<OpKind> = self.selection.ops.iter().chain(u.any_of(&one_of)).copied().collect();
        self.program_with(u, profile, &ops)
    }

    pub(crate) fn program_with(
        &self,
        u: &mut Unstructured<'_>,
        profile: &Profile,
        ops: &[OpKind],
    ) -> Result<Program, Discard> {
        let program = if profile.kernel {
            u.any_of(&self.selection.kernels).unwrap_or(&Kernels::Mosaic).generate(u, &self.spelling, ops)?
        } else {
            Builder::new(u, profile, &self.spelling).program(ops)?
        };
        let described = profile.learned.required.iter().map(|op| op.name.as_str());
        let complete = ops.iter().map(|op| op.name()).chain(described).all(|op| program.module.op_names().contains(op));
        if !complete {
            return Err(Discard::MissingOp);
        }
        let verdict = plumbline_ir::verify(&program.module);
        let valid = if program.module.has_described_ops() {
            verdict.violations.is_empty() && breaches(&program.module).is_empty()
        } else {
            verdict.is_well_typed()
        };
        if !valid {
            return Err(Discard::IllTyped);
        }
        if !self.can_spell(&program.module) {
            return Err(Discard::Unspellable);
        }
        Ok(program)
    }

    /// A program that breaks exactly one constraint of a described op.
    pub fn learned_mutant(&self, u: &mut Unstructured<'_>, profile: &Profile) -> Result<LearnedMutant, Discard> {
        let program = self.program(u, profile)?;
        learned::learned_mutant(u, &program.module).or(Err(Discard::NoMutation))
    }

    /// An op that breaks exactly one rule, with its well-typed twin.
    pub fn mutant(&self, u: &mut Unstructured<'_>, profile: &Profile) -> Result<Mutant, Discard> {
        let sweeps = self.selection.ops.is_empty() && !profile.kernel && u.chance(config::SWEEP_PERCENT);
        let ops = match u.weighted(&self.by_rules) {
            Some(op) if sweeps => std::slice::from_ref(op),
            _ => &self.selection.ops,
        };
        // The reference verifier must be able to vouch for all the rest.
        let mut declared = profile.clone();
        declared.learned = Learned::default();
        let program = self.program_with(u, &declared, ops)?;
        let wanted = |op: OpKind| match ops {
            [] if profile.kernel => dialects::mutation::is_verified_by_its_compiler(op, &program.module),
            [] => self.selection.dialects.contains(&op.dialect()),
            ops => ops.contains(&op),
        };
        mutants::mutate(u, &program.module, &self.spelling, wanted).or(Err(Discard::NoMutation))
    }

    /// Calls `make` with fresh bytes, drawn from `path`, until something comes of them. The error is the last attempt's.
    pub fn persist<T>(
        &self,
        path: &[u64],
        profile: &Profile,
        make: impl Fn(&Generator, &mut Unstructured<'_>, &Profile) -> Result<T, Discard>,
    ) -> Result<T, Discard> {
        self.persist_noting(path, profile, make, |_| {})
    }

    /// The same, and tells `note` of each attempt that is thrown away.
    pub fn persist_noting<T>(
        &self,
        path: &[u64],
        profile: &Profile,
        make: impl Fn(&Generator, &mut Unstructured<'_>, &Profile) -> Result<T, Discard>,
        mut note: impl FnMut(Discard),
    ) -> Result<T, Discard> {
        let seed = Unstructured::new(&entropy(path, 8)).seed();
        let mut last = Discard::DeadEnd;
        for number in 0..config::ATTEMPTS {
            let bytes = entropy(&[seed, number], config::PROGRAM_BYTES);
            let mut u = Unstructured::new(&bytes);
            let other = (number >= config::ATTEMPTS_PER_PROFILE).then(|| self.profile(&mut u));
            match make(self, &mut u, other.as_ref().unwrap_or(profile)) {
                Ok(made) => return Ok(made),
                Err(discard) => last = discard,
            }
            note(last);
        }
        Err(last)
    }
}
