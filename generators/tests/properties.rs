use arbitrary::Unstructured;
use plumbline_generators::{Generator, Profile, Program, Selection, entropy};
use plumbline_ir::{parse, verify};
use plumbline_oracle::{Interpreter, Stop};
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

fn dialects() -> impl Strategy<Value = &'static str> {
    proptest::sample::select(Selection::names())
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

    #[test]
    fn programs_verify_and_are_defined(dialect in dialects(), seed: u64) {
        let (generator, profile) = setup(dialect, seed);
        let program = generator.persist(&[seed], &profile, Generator::program).unwrap();
        prop_assert!(verify(&program.module).is_well_typed());
        let scalable = program.module.counted_ops().iter().any(|op| op.types().any(|ty| ty.is_scalable()));
        for input in &program.inputs {
            match Interpreter::new(&program.module).run(Program::ENTRY, input) {
                Err(Stop::Unsupported(_)) if scalable => {}
                outcome => prop_assert!(outcome.is_ok(), "{:?} on\n{}", outcome, program.module),
            }
        }
    }

    #[test]
    fn mutants_break_the_rule_they_name(dialect in dialects(), seed: u64) {
        // `ub.poison` takes nothing and may give any type, so it has no rule to break.
        prop_assume!(dialect != "ub");
        let (generator, profile) = setup(dialect, seed);
        let mutant = generator.persist(&[seed], &profile.for_verifiers(), Generator::mutant).unwrap();
        let broken: Vec<_> = verify(&parse(&mutant.module.to_string()).unwrap()).violations.iter().map(|v| v.name()).collect();
        prop_assert_eq!(broken, [mutant.violation.name()]);
        prop_assert!(verify(&mutant.twin).is_well_typed());
    }

    #[test]
    fn any_bytes_give_a_program_or_none(dialect in dialects(), bytes in proptest::collection::vec(any::<u8>(), 0..300)) {
        let (generator, _) = setup(dialect, 0);
        let mut u = Unstructured::new(&bytes);
        let profile = generator.profile(&mut u);
        if let Ok(program) = generator.program(&mut u, &profile) {
            prop_assert!(verify(&program.module).is_well_typed());
        }
    }
}
