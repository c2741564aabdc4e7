//! The generator throws away what the reference verifier refuses, so asking that verifier again proves nothing. These
//! tests ask how much is thrown away, and what a parser, a whole run and another verifier make of the rest.

use arbitrary::Unstructured;
use plumbline_compiler::{CompileError, Compiler};
use plumbline_generators::{Discard, Generator, Profile, Program, Selection, entropy};
use plumbline_ir::{Module, parse, verify};
use plumbline_oracle::Interpreter;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn config() -> Config {
    Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

fn setup(dialect: &str, seed: u64) -> (Generator, Profile) {
    let generator = Generator::new(Selection::new(&[dialect], &[]).unwrap(), Default::default()).unwrap();
    let profile = generator.profile(&mut Unstructured::new(&entropy(&[seed], 4096)));
    (generator, profile)
}

/// `ub.poison` takes nothing and may give any type, so it has no rule to break.
fn has_rules(dialect: &str) -> bool {
    dialect != "ub"
}

fn dialects() -> impl Strategy<Value = &'static str> {
    proptest::sample::select(Selection::names())
}

/// The attempts that are thrown away on the way to `count` programs or mutants.
fn discards<T>(
    dialect: &str,
    count: u64,
    make: impl Fn(&Generator, &mut Unstructured<'_>, &Profile) -> Result<T, Discard>,
) -> Vec<Discard> {
    let mut discards = Vec::new();
    for seed in 0..count {
        let (generator, profile) = setup(dialect, seed);
        generator.persist_noting(&[seed], &profile, &make, |discard| discards.push(discard)).unwrap();
    }
    discards
}

#[test]
fn few_programs_are_discarded_and_none_as_ill_typed() {
    for dialect in Selection::names() {
        let discards = discards(dialect, 40, Generator::program);
        assert!(discards.len() <= 12 && !discards.contains(&Discard::IllTyped), "{dialect}: {discards:?}");
    }
}

#[test]
fn few_mutants_are_discarded() {
    for dialect in Selection::names().into_iter().filter(|&dialect| has_rules(dialect)) {
        let discards =
            discards(dialect, 20, |generator, u, profile| generator.mutant(u, &profile.clone().for_verifiers()));
        assert!(discards.len() <= 30, "{dialect}: {discards:?}");
    }
}

#[test]
fn each_attempt_that_comes_to_nothing_is_noted() {
    let (generator, profile) = setup("arith", 0);
    let mut noted = Vec::new();
    let made = generator.persist_noting::<()>(
        &[0],
        &profile,
        |_, _, _| Err(Discard::MissingOp),
        |discard| noted.push(discard),
    );
    assert_eq!((made, noted), (Err(Discard::MissingOp), vec![Discard::MissingOp; 200]));
}

/// The built-in compiler's verifier shares no rule with the reference. It has no answer for ops that it does not know.
#[test]
fn another_verifier_takes_programs_and_twins_and_refuses_mutants() {
    let accepts = |module: &Module| match Compiler::default().verify(module) {
        Err(CompileError::Unsupported(_)) => None,
        verdict => Some(verdict.is_ok()),
    };
    for dialect in ["arith", "index", "scf", "kernel"] {
        let mut answers = 0;
        for seed in 0..25 {
            let (generator, profile) = setup(dialect, seed);
            let program = generator.persist(&[seed], &profile, Generator::program).unwrap().module;
            let mutant = generator.persist(&[seed], &profile.for_verifiers(), Generator::mutant).unwrap();
            for (module, is_valid) in [(&program, true), (&mutant.twin, true), (&mutant.module, false)] {
                if let Some(accepted) = accepts(module) {
                    assert_eq!(accepted, is_valid, "{module}");
                    answers += 1;
                }
            }
        }
        assert!(answers >= 25, "{dialect}: {answers} of 75");
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn printing_then_parsing_is_the_identity(dialect in dialects(), seed: u64) {
        let (generator, profile) = setup(dialect, seed);
        let text = generator.persist(&[seed], &profile, Generator::program).unwrap().module.to_string();
        let read = parse(&text).unwrap();
        prop_assert_eq!(read.to_string(), text);
        prop_assert!(verify(&read).is_well_typed());
    }

    /// The builder runs one op at a time, and a region on samples.
    #[test]
    fn whole_programs_are_defined_on_their_inputs(dialect in dialects(), seed: u64) {
        let (generator, profile) = setup(dialect, seed);
        let program = generator.persist(&[seed], &profile, Generator::program).unwrap();
        prop_assert!(!program.inputs.is_empty());
        for input in &program.inputs {
            let outcome = Interpreter::new(&program.module).run(Program::ENTRY, input);
            prop_assert!(outcome.is_ok(), "{:?} on\n{}", outcome, program.module);
        }
    }

    #[test]
    fn a_twin_is_still_well_typed_when_it_is_read_back(dialect in dialects(), seed: u64) {
        prop_assume!(has_rules(dialect));
        let (generator, profile) = setup(dialect, seed);
        let twin = generator.persist(&[seed], &profile.for_verifiers(), Generator::mutant).unwrap().twin;
        prop_assert!(verify(&parse(&twin.to_string()).unwrap()).is_well_typed(), "{}", twin);
    }

    #[test]
    fn no_bytes_lead_the_builder_to_an_ill_typed_program(dialect in dialects(), bytes in proptest::collection::vec(any::<u8>(), 0..300)) {
        let (generator, _) = setup(dialect, 0);
        let mut u = Unstructured::new(&bytes);
        let profile = generator.profile(&mut u);
        prop_assert_ne!(generator.program(&mut u, &profile).err(), Some(Discard::IllTyped));
    }
}
