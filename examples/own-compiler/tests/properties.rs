use own_compiler::Commute;
use plumbline_campaign::harness::Case;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    // A bug comes with a reduced program, and a smaller seed is no simpler.
    #[test]
    fn commuting_keeps_the_meaning(case in any::<u64>().no_shrink().prop_map(Case::<Commute>::from_seed)) {
        case.check()?;
    }
}

#[test]
fn a_careless_rewrite_is_caught_and_reduced() {
    let bug = (0..2000).find_map(|seed| Case::<Commute<true>>::from_seed(seed).check().err()).unwrap().to_string();
    assert!(bug.starts_with("wrong-result") && bug.matches("arith.subi").count() == 1, "{bug}");
}
