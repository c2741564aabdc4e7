//! What is judged: a program, what the reference verifier says of it, and the calls to try.

use plumbline_generators::{Inputs, Program};
use plumbline_ir::{Attr, Module, Op, Violation, is_public, verify};
use plumbline_targets::Target;

use crate::Result;

/// What the reference verifier says of a program.
#[derive(Clone, Debug)]
pub(crate) enum Claim {
    WellTyped,
    Breaks(Box<Violation>),
    /// It has ops or types that plumbline does not know, or breaks a rule that the target never stated.
    Unknown,
    /// It was made from what was learned of the compiler, which may accept it or refuse it. It is judged for crashes,
    /// hangs and invalid output even where its results cannot be compared.
    Learned,
}

/// A function to run, and what to run it on.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub entry: String,
    pub inputs: Inputs,
    /// A seed for further inputs, made only when the passes changed something.
    pub more: Option<u64>,
    /// It is one of many in a search: it gets few steps and inputs, and one input settles an unchanged program.
    pub brief: bool,
    /// The user gave the inputs, so they hold for a lowered function too.
    pub is_given: bool,
    /// The arguments that a lowering has put into buffers. The function is free to overwrite them.
    pub scratch: Vec<usize>,
    /// The steps that both programs may take over all inputs, once one of them is judged.
    pub budget: Option<u64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub module: Module,
    pub claim: Claim,
    pub calls: Vec<Call>,
}

impl Subject {
    /// Asks the reference verifier about a program, under the rules that the target states.
    pub fn new(target: &dyn Target, module: Module, calls: Vec<Call>) -> Result<Subject> {
        let verdict = verify(&module);
        let claim = if verdict.is_well_typed() {
            Claim::WellTyped
        } else {
            let dialects: Vec<_> =
                verdict.violations.iter().filter_map(|violation| Some(violation.op?.dialect())).collect();
            let spelling = target.spelling(&dialects)?;
            let stated = verdict.violations.into_iter().find(|violation| spelling.has_rule(violation));
            stated.map_or(Claim::Unknown, |violation| Claim::Breaks(violation.into()))
        };
        Ok(Subject { module, claim, calls })
    }

    /// A program that the reference verifier cannot vouch for. Its first function is called; `seed` is for the inputs.
    pub fn learned(module: Module, seed: u64) -> Subject {
        const FIRST_INPUTS: usize = 6;
        let call = |(path, _): &(String, &Op)| {
            let (scope, name) = module.scope_of(path);
            Call::new(path, plumbline_generators::inputs(&scope, name, &[], seed, FIRST_INPUTS, 0).sets).in_search(seed)
        };
        let calls = module.all_functions().iter().take(1).map(call).collect();
        Subject { module, claim: Claim::Learned, calls }
    }

    /// A program for the verifier alone.
    pub fn uncalled(module: Module, claim: Claim) -> Subject {
        Subject { module, claim, calls: Vec::new() }
    }

    /// `seed` is for further inputs.
    pub fn generated(program: Program, seed: u64) -> Subject {
        // One run of a kernel costs as much as a hundred of a scalar program, and has thousands of lanes anyway.
        let call = Call::new(Program::ENTRY, program.inputs);
        let call = if program.module.has_kernel() { call } else { call.in_search(seed) };
        Subject { module: program.module, claim: Claim::WellTyped, calls: vec![call] }
    }
}

impl Call {
    pub fn new(entry: &str, sets: Vec<Vec<Attr>>) -> Call {
        let mut inputs = Inputs::default();
        inputs.sets = sets;
        Call {
            entry: entry.to_owned(),
            inputs,
            more: None,
            brief: false,
            is_given: false,
            scratch: Vec::new(),
            budget: None,
        }
    }

    /// A brief call that gets further inputs from `seed`.
    pub fn in_search(self, seed: u64) -> Call {
        Call { more: Some(seed), brief: true, ..self }
    }
}

/// The function that was asked for; else `@main`; else the only public one.
pub(crate) fn entry<'m>(module: &'m Module, asked: Option<&str>) -> Option<&'m Op> {
    if let Some(name) = asked {
        return module.function(name.trim_start_matches('@'));
    }
    let mut public = module.functions().filter(|function| is_public(function));
    match (module.function("main"), public.next(), public.next()) {
        (None, only, None) => only,
        (main, ..) => main,
    }
}
