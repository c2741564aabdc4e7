//! The inputs of the targets in `fuzz/`. `plumbline replay` decodes their artifacts with the same code.

use std::fmt;
use std::sync::LazyLock;

use arbitrary::{Arbitrary, Unstructured};
use plumbline_compiler::Compiler;
use plumbline_generators::{Generator, Program, Selection};
use plumbline_ir::{Pipeline, parse, verify};
use plumbline_targets::Settings;

use super::{Bug, Trial, Verdict};
use crate::input::artifact::DECODED;
use crate::judge::{Call, Claim, Subject};

static GENERATOR: LazyLock<Generator> = LazyLock::new(|| {
    let selection = Selection::new(plumbline_targets::builtin::DIALECTS, &[]);
    selection
        .and_then(|selection| Generator::new(selection, plumbline_targets::builtin::spelling()))
        .expect("the dialects are in the source")
});

/// A case of the fuzz target at this position in [`DECODED`].
pub struct Input<const TARGET: usize>(Trial);

pub type Verify = Input<0>;
pub type Lower = Input<1>;
pub type Relayout = Input<2>;

fn relayout(u: &mut Unstructured<'_>) -> Option<Subject> {
    let module = parse(&super::relayout::kernel(u).ok()?).ok()?;
    let inputs = plumbline_generators::inputs(&module, Program::ENTRY, &[], u.arbitrary().ok()?, 2, 2);
    Some(Subject { module, claim: Claim::WellTyped, calls: vec![Call::new(Program::ENTRY, inputs.sets)] })
}

pub(crate) fn decode(target: &str, u: &mut Unstructured<'_>) -> Trial {
    match target {
        "verify" => Trial::for_verifier(u, &GENERATOR),
        "lower" => {
            let pipeline = u.choose(&plumbline_compiler::usual_pipelines()).cloned().unwrap_or_default();
            Trial::well_typed(u, &GENERATOR, pipeline)
        }
        _ => {
            let pipeline: Option<Pipeline> = "--infer-layout --insert-relayout --apply-layout".parse().ok();
            Trial { subject: relayout(u), pipeline: pipeline.unwrap_or_default() }
        }
    }
}

impl<'a, const TARGET: usize> Arbitrary<'a> for Input<TARGET> {
    fn arbitrary(u: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Input(decode(DECODED[TARGET], u)))
    }
}

impl<const TARGET: usize> fmt::Debug for Input<TARGET> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<const TARGET: usize> Input<TARGET> {
    /// Judges the built-in compiler, with these faults switched on.
    pub fn check(&self, faults: &[&str]) -> Result<Verdict, Bug> {
        let mut settings = Settings::default();
        settings.faults = faults.iter().map(|&fault| fault.to_owned()).collect();
        self.0.judge(&*plumbline_targets::open("builtin", &settings).map_err(|error| Bug(error.to_string()))?)
    }
}

/// Any bytes, read as a user's file is.
pub struct Text(String);

impl<'a> Arbitrary<'a> for Text {
    fn arbitrary(u: &mut Unstructured<'a>) -> arbitrary::Result<Text> {
        Ok(Text(String::from_utf8_lossy(u.bytes(u.len())?).into_owned()))
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Text {
    /// What parses must survive printing and parsing again, and must not make a verifier panic.
    pub fn check(&self) -> Result<Verdict, Bug> {
        let module = match parse(&self.0) {
            Ok(module) => module,
            Err(error) => return Ok(Verdict::Skipped(error.message)),
        };
        _ = (verify(&module), Compiler::default().verify(&module));
        let printed = module.to_string();
        match parse(&printed).map(|again| again.to_string()) {
            Ok(again) if again == printed => Ok(Verdict::Passed),
            Ok(again) => Err(Bug(format!("this:\n{printed}\nreads back as this:\n{again}"))),
            Err(error) => Err(Bug(format!("this does not parse ({}):\n{printed}", error.message))),
        }
    }
}
