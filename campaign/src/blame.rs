//! Confirms a failure, and finds the one pass that causes it.

use plumbline_generators::{follows_data_flow, looks_for};
use plumbline_ir::{Module, Pass, Pipeline, Type};
use plumbline_reducer::Case;
use plumbline_reports::Kind;

use crate::Result;
use crate::failure::Failure;
use crate::judge::{Judge, Judgement};

/// Runs every folder and pattern, so it shows the bugs that other passes only meet by folding as they go.
pub(crate) const FOLDER: &str = "canonicalize";

/// Does nothing but act on the range analysis, which other passes use too.
const ANALYSIS: &str = "int-range-optimizations";
/// `convert-to-llvm` runs the patterns of each of these.
const CONVERSIONS: [&str; 6] = [
    "convert-arith-to-llvm",
    "convert-index-to-llvm",
    "convert-math-to-llvm",
    "convert-vector-to-llvm",
    "convert-cf-to-llvm",
    "convert-func-to-llvm",
];

/// Whether `pass` runs the code of `other`, which then takes the blame if it shows the same bug alone.
pub(crate) fn shares_code(pass: &Pass, other: &str) -> bool {
    match other {
        FOLDER => true,
        ANALYSIS => follows_data_flow(pass),
        _ => pass.name == "convert-to-llvm" && CONVERSIONS.contains(&other),
    }
}

/// A case, and how it fails.
#[derive(Clone, Debug)]
pub(crate) struct Failing {
    pub case: Case,
    pub failure: Failure,
}

impl Failing {
    /// Of a program's calls and inputs, only the one that went wrong is kept.
    pub fn new(module: &Module, pipeline: &Pipeline, failure: Failure) -> Failing {
        let (entry, args) = failure.wrong.as_ref().map(|wrong| (wrong.entry.clone(), wrong.input.clone())).unzip();
        let verifies_only = matches!(failure.kind, Kind::RejectsValid) || failure.is_native();
        let pipeline = if verifies_only { Pipeline::default() } else { pipeline.clone() };
        Failing { case: Case { module: module.clone(), entry, args: args.unwrap_or_default(), pipeline }, failure }
    }

    /// The blamed pass: the last of a pipeline that has been cut short after it.
    pub fn pass(&self) -> Option<&Pass> {
        self.case.pipeline.passes.last()
    }
}

impl Judge<'_> {
    /// Judges cases that have one pipeline, in the way that `like` was found.
    pub fn again(&self, cases: &[Case], like: &Failure) -> Result<Vec<Judgement>> {
        let subjects = cases.iter().map(|case| self.subject_of(case)).collect::<Result<Vec<_>>>()?;
        match cases.first() {
            Some(first) if !like.is_native() => self.all(&subjects, &first.pipeline),
            _ => self.natively(&subjects),
        }
    }

    /// The case with its failure, if it fails like `like` when it runs alone.
    pub fn confirm(&self, case: Case, like: &Failure) -> Result<Option<Failing>> {
        let failures =
            self.again(std::slice::from_ref(&case), like)?.into_iter().flat_map(|judgement| judgement.failures);
        Ok(failures.into_iter().find(|failure| like.is_like(failure)).map(|failure| Failing { case, failure }))
    }

    /// Cuts the pipeline short after the first pass that fails and, where that is enough, starts from that pass's input.
    pub fn blame(&self, failing: Failing) -> Result<Failing> {
        if failing.failure.is_native() {
            return self.blame_lowering(failing);
        }
        let passes = failing.case.pipeline.passes.clone();
        let with = |module: &Module, passes: &[Pass]| Case {
            module: module.clone(),
            pipeline: passes.to_vec().into(),
            ..failing.case.clone()
        };
        let (mut shortest, mut input) = (None, Some(failing.case.module.clone()));
        // With no passes at all, a crash is the parser's or the verifier's.
        let first = usize::from(
            !matches!(failing.failure.kind, Kind::Crash | Kind::AcceptsInvalid) || self.target.info().fixed_pipeline,
        );
        for length in first..passes.len() {
            let case = with(&failing.case.module, &passes[..length]);
            let judgement = self.again(std::slice::from_ref(&case), &failing.failure)?.pop().unwrap_or_default();
            if let Some(failure) = judgement.failures.into_iter().find(|failure| failure.kind == failing.failure.kind) {
                shortest = Some(Failing { case, failure });
                break;
            }
            input = judgement.output.or(input);
        }
        let shortest = shortest.unwrap_or_else(|| failing.clone());
        // Halfway through its lowering a kernel carries layouts, which the reducer cannot keep consistent.
        let input = input.filter(|input| !input.has_kernel());
        match (input, shortest.case.pipeline.passes.as_slice()) {
            (Some(input), [_, .., last]) => {
                Ok(self.confirm(with(&input, std::slice::from_ref(last)), &shortest.failure)?.unwrap_or(shortest))
            }
            _ => Ok(shortest),
        }
    }

    /// Looks for the step of the native lowering at which the interpreter sees the program go wrong.
    fn blame_lowering(&self, failing: Failing) -> Result<Failing> {
        let judge = Judge { named: true, ..*self };
        let mut case = failing.case.clone();
        for pass in self.target.native_pipeline(&case.module).unwrap_or_default().passes {
            // Each step costs a process. Passes on tensors go by types as well as by ops.
            let mut idle = true;
            case.module.walk(&mut |op| idle &= !looks_for(&pass, op.name()) && !op.types().any(Type::is_tensor));
            if idle {
                continue;
            }
            case.pipeline = vec![pass].into();
            let mut judgement = judge.alone(&judge.subject_of(&case)?, &case.pipeline)?;
            if let Some(failure) = judgement.failures.pop() {
                return Ok(Failing { case, failure });
            }
            case.module = judgement.output.unwrap_or(case.module);
        }
        Ok(failing)
    }

    /// The same case under a pass whose code the blamed one shares, if that fails in the same way.
    pub fn blame_folder(&self, failing: &Failing) -> Result<Option<Failing>> {
        let Some(pass) = failing.pass().filter(|_| !self.named) else { return Ok(None) };
        let before = [FOLDER, ANALYSIS].into_iter().chain(CONVERSIONS).take_while(|&name| name != pass.name);
        for name in before.filter(|name| shares_code(pass, name)) {
            let case = Case { pipeline: vec![Pass::new(name, "")].into(), ..failing.case.clone() };
            if self.target.info().passes.contains_key(name)
                && let Some(failing) = self.confirm(case, &failing.failure)?
            {
                return Ok(Some(failing));
            }
        }
        Ok(None)
    }
}
