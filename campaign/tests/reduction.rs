use arbitrary::Unstructured;
use plumbline_generators::{Generator, Program, Selection, entropy};
use plumbline_ir::{Attr, ValueId, parse, verify};
use plumbline_oracle::Interpreter;
use plumbline_reducer::{Case, Predicate, reduce};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Holds while the program has an op of this name, and is defined on its input.
struct Keeps(String);

impl Keeps {
    fn holds(&self, case: &Case) -> bool {
        let runs = || Interpreter::new(&case.module).with_step_limit(100_000).run(Program::ENTRY, &case.args).is_ok();
        case.module.op_names().contains(self.0.as_str()) && verify(&case.module).is_well_typed() && runs()
    }
}

impl Predicate for Keeps {
    fn first_failing(&mut self, candidates: &[Case]) -> Option<usize> {
        candidates.iter().position(|case| self.holds(case))
    }

    fn observe(&mut self, case: &Case) -> rustc_hash::FxHashMap<ValueId, Attr> {
        Interpreter::new(&case.module).with_step_limit(100_000).observe(Program::ENTRY, &case.args)
    }
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn a_reduced_case_is_small_and_still_fails_when_it_is_read_back(seed: u64, which: proptest::sample::Index) {
        let generator = Generator::new(Selection::new(&[], &[]).unwrap(), Default::default()).unwrap();
        let profile = generator.profile(&mut Unstructured::new(&entropy(&[seed], 4096)));
        let mut program = generator.persist(&[seed], &profile, Generator::program).unwrap();
        let mut keeps = Keeps(which.get(&program.module.counted_ops()).name().to_owned());
        let case = Case { module: program.module, entry: Some(Program::ENTRY.into()), args: program.inputs.remove(0), ..Case::default() };
        prop_assume!(keeps.holds(&case));
        let reduced = reduce(case.clone(), &mut keeps);
        let read = Case { module: parse(&reduced.module.to_string()).unwrap(), ..reduced };
        prop_assert!(keeps.holds(&read), "{}", read.module);
        prop_assert!(read.module.counted_ops().len() <= 4, "{}", read.module);
    }
}
