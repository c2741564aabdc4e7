//! Learning from tests, on an invented dialect.

use std::collections::BTreeSet;

use arbitrary::Unstructured;
use plumbline_generators::{Corpus, Variant, entropy, is_small, learn_from_examples};
use plumbline_ir::registry::{Arity, Description, Group, Registry, Terminator, TypeConstraint, breaches};
use plumbline_ir::{Module, Op, Type, parse, verify};

const TESTS: [&str; 3] = [
    r#"func.func @mix(%a: tensor<4x!dsp.fixed<8, wrap>>, %b: tensor<4x!dsp.fixed<8, wrap>>) -> tensor<4x!dsp.fixed<8, wrap>> {
      %0 = "dsp.mix"(%a, %b) <{gain = 2 : i32}> : (tensor<4x!dsp.fixed<8, wrap>>, tensor<4x!dsp.fixed<8, wrap>>) -> tensor<4x!dsp.fixed<8, wrap>>
      return %0 : tensor<4x!dsp.fixed<8, wrap>>
    }"#,
    r#"func.func @scalars(%a: !dsp.fixed<16, clamp>) -> !dsp.fixed<16, clamp> {
      %0 = "dsp.zero"() : () -> !dsp.fixed<16, clamp>
      %1 = "dsp.mix"(%a, %0) <{gain = 5 : i32, muted}> : (!dsp.fixed<16, clamp>, !dsp.fixed<16, clamp>) -> !dsp.fixed<16, clamp>
      return %1 : !dsp.fixed<16, clamp>
    }"#,
    r#""dsp.graph"() <{sym_name = "g", function_type = (tensor<512xf32>, index) -> f32}> ({
    ^bb0(%x: tensor<512xf32>, %at: index):
      %0 = "dsp.map"(%x) ({
      ^bb0(%sample: f32):
        %1 = arith.addf %sample, %sample : f32
        "dsp.yield"(%1) : (f32) -> ()
      }) : (tensor<512xf32>) -> tensor<512xf32>
      %2 = "dsp.tap"(%0, %at) : (tensor<512xf32>, index) -> f32
      "dsp.output"(%2) : (f32) -> ()
    }) : () -> ()"#,
];

fn learn(mut registry: Registry) -> (Registry, Vec<Module>) {
    let mut programs: Vec<Module> = TESTS.iter().map(|text| parse(text).unwrap()).collect();
    assert_eq!(learn_from_examples(&mut registry, &programs.iter().collect::<Vec<_>>()), 7);
    programs.iter_mut().for_each(|program| registry.bind(program));
    (registry, programs)
}

fn variants(test: usize, count: u64) -> Vec<Variant> {
    let programs = learn(Registry::default()).1;
    let corpus = Corpus::new(&programs);
    (0..count)
        .map(|seed| corpus.vary(&mut Unstructured::new(&entropy(&[seed], 4096)), &programs[test], &|_| 100))
        .collect()
}

fn ops_named<'m>(module: &'m Module, name: &str) -> Vec<&'m Op> {
    module.counted_ops().into_iter().filter(|op| op.name() == name).collect()
}

#[test]
fn the_tests_keep_what_was_learned_from_them_and_other_programs_do_not() {
    let (registry, programs) = learn(Registry::default());
    assert!(programs.iter().all(|program| breaches(program).is_empty()));
    let broken = |test: usize, old: &str, new: &str| -> Vec<String> {
        let module = registry.parse(&TESTS[test].replace(old, new)).unwrap();
        breaches(&module).iter().map(|breach| breach.name()).collect()
    };
    assert_eq!(broken(0, "4x", "7x"), [""; 0]);
    assert_eq!(broken(0, "<{gain = 2 : i32}>", ""), ["dsp.mix.gain-attribute"]);
    assert_eq!(broken(2, "dsp.yield", "dsp.output"), ["dsp.map.region#0-terminator", "dsp.output.parent"]);
    let unequal = r#"func.func @f(%a: !dsp.fixed<1>, %b: !dsp.fixed<2>) {
      %0 = "dsp.mix"(%a, %b) <{gain = 3 : i32}> : (!dsp.fixed<1>, !dsp.fixed<2>) -> !dsp.fixed<1>
      return
    }"#;
    assert_eq!(breaches(&registry.parse(unequal).unwrap())[0].name(), "dsp.mix.operand#1-same-type");
}

#[test]
fn functions_regions_and_optional_attributes_are_recognised() {
    let registry = learn(Registry::default()).0;
    let op = |name| registry.description(name).unwrap();
    assert!(op("dsp.graph").traits.function && op("dsp.yield").traits.terminator && !op("dsp.tap").traits.terminator);
    assert_eq!(op("dsp.map").regions[0].terminator, Terminator::Named("dsp.yield".to_owned()));
    assert_eq!(["gain", "muted"].map(|name| op("dsp.mix").attr(name).unwrap().optional), [false, true]);
    assert_eq!(registry.types.len(), 2);
}

#[test]
fn a_defined_op_keeps_its_constraints_and_gains_what_works() {
    let mut registry = Registry::default();
    let inputs = Group::new("inputs", Arity::Variadic, TypeConstraint::Any);
    registry.add(Description { operands: vec![inputs], ..Description::new("dsp.tap") });
    let registry = learn(registry).0;
    let tap = registry.description("dsp.tap").unwrap();
    assert_eq!((tap.operands.len(), &tap.operands[0].constraint), (1, &TypeConstraint::Any));
    assert_eq!(tap.operands[0].seen, [Type::tensor(&[512], Type::F32), Type::Index]);
    assert_eq!(tap.examples.len(), 1);
}

#[test]
fn variants_are_well_formed_and_no_larger_than_their_tests_need() {
    for test in 0..TESTS.len() {
        let variants = variants(test, 200);
        for Variant { module, edits } in &variants {
            let again = parse(&module.to_string()).unwrap_or_else(|error| panic!("{edits:?}: {error}\n{module}"));
            assert!(verify(&again).violations.is_empty() && is_small(&again), "{edits:?}\n{module}");
        }
        let different: BTreeSet<String> = variants.iter().map(|variant| variant.module.to_string()).collect();
        assert!(different.len() > 100, "{}", different.len());
    }
}

#[test]
fn variants_reach_what_no_test_has() {
    let variants = variants(1, 400);
    let some = |test: &dyn Fn(&Module) -> bool| variants.iter().any(|variant| test(&variant.module));
    let mixes = |module, test: &dyn Fn(&Op) -> bool| ops_named(module, "dsp.mix").into_iter().any(test);
    assert!(variants.iter().any(|it| mixes(&it.module, &|op| op.operands[0] == op.operands[1])));
    assert!(variants.iter().any(|it| mixes(&it.module, &|op| op.int("gain") == Some(0))));
    assert!(some(&|module| ops_named(module, "dsp.mix").len() > 1));
    assert!(some(&|module| module.functions().any(|function| function.block(0).unwrap().args.is_empty())));
    // A keyword of one test with a number of the other, and changed wherever the type appears.
    assert!(some(&|module| module.to_string().contains("<16, wrap>") && !module.to_string().contains("clamp")));
}
