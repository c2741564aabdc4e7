//! Ops that are described at run time are generated, varied, broken and reduced.

use std::collections::BTreeSet;
use std::sync::Arc;

use arbitrary::Unstructured;
use plumbline_generators::{Generator, Program, Selection, entropy, variation};
use plumbline_ir::registry::{
    Arity, AttrConstraint, Attribute, Blocks, Body, Description, Group, Registry, Relation, RelationKind, Terminator,
    Traits, TypeConstraint, breaches,
};
use plumbline_ir::{Attr, Container, Module, Op, OpKind, Type, parse, parse_type, verify};
use plumbline_oracle::Interpreter;
use plumbline_reducer::{Case, Predicate, reduce};

fn registry() -> Arc<Registry> {
    use RelationKind::{BoolOf, ElementTypeOf, Pairwise, SameType};
    let signal = || Group::one("signal", TypeConstraint::shaped(Container::Tensor, TypeConstraint::Float));
    let stream = || Group::one("stream", TypeConstraint::Named("!dsp.stream".to_owned()));
    let any = |name| Group::one(name, TypeConstraint::Any);
    let many = |name| Group::new(name, Arity::Variadic, TypeConstraint::Any);
    let pure = Traits { pure: true, ..Traits::default() };
    let terminator = |name, parent: &str| Description {
        operands: vec![many("values")],
        parents: vec![parent.to_owned()],
        traits: Traits { terminator: true, ..pure },
        ..Description::new(name)
    };
    let edges = ["wrap", "clamp"].map(|edge| Attr::dialect("dsp.edge", edge));
    let order = [AttrConstraint::Constant(TypeConstraint::Exact(Type::I32)), AttrConstraint::Within(5..=9)];
    let example = parse(
        r#"%x = "dsp.source"() : () -> tensor<6xi8>
        %y = "dsp.fold"(%x) {parts = 3} : (tensor<6xi8>) -> tensor<3x2xi8>"#,
    );
    let descriptions = [
        Description {
            operands: vec![signal(), Group::new("gain", Arity::Optional, TypeConstraint::Any), many("extra")],
            operand_segments: Some("operandSegmentSizes".to_owned()),
            results: vec![any("out"), any("clipped")],
            attrs: vec![
                Attribute::required("edge", AttrConstraint::one_of(edges)),
                Attribute::optional("order", AttrConstraint::AllOf(order.to_vec())),
            ],
            uses_properties: true,
            relations: vec![
                Relation::new("out", SameType, "signal"),
                Relation::new("gain", ElementTypeOf, "signal"),
                Relation::new("clipped", BoolOf, "signal"),
            ],
            traits: pure,
            ..Description::new("dsp.fir")
        },
        Description { operands: vec![signal()], results: vec![stream()], traits: pure, ..Description::new("dsp.open") },
        Description { operands: vec![stream()], ..Description::new("dsp.play") },
        Description {
            operands: vec![many("inits")],
            results: vec![many("finals")],
            regions: vec![Body {
                blocks: Blocks::One,
                args: Some(vec![many("state")]),
                terminator: Terminator::Named("dsp.yield".to_owned()),
                yields: Some(vec![many("next")]),
                ..Body::new("body")
            }],
            relations: ["finals", "state", "next"].map(|name| Relation::new(name, Pairwise, "inits")).to_vec(),
            ..Description::new("dsp.loop")
        },
        Description {
            results: vec![Group::one("tick", TypeConstraint::Exact(Type::Index))],
            parents: vec!["dsp.loop".to_owned()],
            ..Description::new("dsp.tick")
        },
        terminator("dsp.yield", "dsp.loop"),
        Description {
            regions: vec![Body::new("body")],
            uses_properties: true,
            traits: Traits { function: true, ..Traits::default() },
            ..Description::new("dsp.func")
        },
        terminator("dsp.return", "dsp.func"),
        Description { traits: Traits { symbol: true, ..Traits::default() }, ..Description::new("dsp.port") },
        Description {
            attrs: vec![Attribute::required("port", AttrConstraint::Symbol)],
            ..Description::new("dsp.ping")
        },
        Description {
            operands: vec![any("flat")],
            results: vec![any("folded")],
            attrs: vec![Attribute::required("parts", AttrConstraint::Unknown("divides the size".to_owned()))],
            examples: example.unwrap().ops.split_off(1),
            ..Description::new("dsp.fold")
        },
    ];
    let mut registry = Registry::default();
    registry.types.push(parse_type("!dsp.stream<44100, f32>").unwrap());
    for description in descriptions {
        registry.add(description);
    }
    Arc::new(registry)
}

fn generator(dialects: &[&str], ops: &[&str]) -> Generator {
    Generator::new(Selection::in_registry(registry(), dialects, ops).unwrap(), Default::default()).unwrap()
}

fn program(generator: &Generator, seed: u64) -> Module {
    let profile = generator.profile(&mut Unstructured::new(&entropy(&[seed], 4096)));
    generator.persist(&[seed], &profile, Generator::program).unwrap().module
}

fn all_ops(module: &Module) -> Vec<&Op> {
    let mut ops = Vec::new();
    module.walk(&mut |op| ops.push(op));
    ops
}

/// The pairs of ops of which the first gives the second an operand.
fn chains(module: &Module) -> BTreeSet<(String, String)> {
    let ops = all_ops(module);
    let pairs = ops.iter().flat_map(|first| ops.iter().map(move |second| (first, second)));
    let feeding = pairs.filter(|(first, second)| second.operands.iter().any(|value| first.results.contains(value)));
    feeding.map(|(first, second)| (first.name().to_owned(), second.name().to_owned())).collect()
}

#[track_caller]
fn assert_conforms_when_read_back(module: &Module) {
    let read = registry().parse(&module.to_string()).unwrap();
    assert_eq!((verify(&read).violations, breaches(&read)), (vec![], vec![]), "{module}");
}

#[test]
fn described_ops_are_chained_with_each_other_and_with_declared_ones() {
    let generator = generator(&["dsp", "arith", "scf"], &[]);
    let (mut names, mut links, mut nested, mut first_tries) = (BTreeSet::new(), BTreeSet::new(), false, 0);
    for seed in 0..60 {
        let module = program(&generator, seed);
        assert_conforms_when_read_back(&module);
        names.extend(module.op_names().into_iter().map(str::to_owned));
        links.extend(chains(&module));
        nested |= all_ops(&module).iter().any(|op| op.name.dialect() == "scf" && op.has_described_ops());
        let bytes = entropy(&[seed, 1], 8192);
        let mut u = Unstructured::new(&bytes);
        let profile = generator.profile(&mut u);
        first_tries += usize::from(generator.program(&mut u, &profile).is_ok());
    }
    assert!(first_tries >= 50, "only {first_tries} of 60 attempts gave a program");
    assert!(registry().descriptions().all(|op| names.contains(&op.name)), "{names:?}");
    assert!(links.contains(&("dsp.open".to_owned(), "dsp.play".to_owned())));
    assert!(links.iter().any(|(first, second)| first.starts_with("dsp.") && second.starts_with("arith.")));
    assert!(links.iter().any(|(first, second)| first == "arith.constant" && second.starts_with("dsp.")));
    assert!(nested);
    assert_eq!(program(&generator, 7), program(&self::generator(&["dsp", "arith", "scf"], &[]), 7));
}

#[test]
fn described_ops_mix_with_every_dialect_and_are_never_interpreted() {
    let generator = generator(&[], &[]);
    let mut partners = BTreeSet::new();
    for seed in 0..150 {
        let profile = generator.profile(&mut Unstructured::new(&entropy(&[seed], 4096)));
        let Program { module, inputs, .. } = generator.persist(&[seed], &profile, Generator::program).unwrap();
        assert_conforms_when_read_back(&module);
        let fed = chains(&module).into_iter().filter(|(first, _)| first.starts_with("dsp."));
        partners.extend(fed.filter_map(|(_, second)| Some(OpKind::named(&second)?.dialect().name())));
        let body = &module.function(Program::ENTRY).unwrap().block(0).unwrap().ops;
        if body.iter().any(|op| op.description().is_some()) {
            assert!(inputs.iter().all(|input| Interpreter::new(&module).run(Program::ENTRY, input).is_err()));
        }
    }
    assert!(partners.len() >= 4, "{partners:?}");
}

#[test]
fn any_described_op_can_be_asked_for() {
    for description in registry().descriptions() {
        let module = program(&generator(&[], &[&description.name]), 1);
        assert!(module.op_names().contains(description.name.as_str()), "{module}");
    }
}

#[test]
fn variations_keep_the_descriptions_and_mutants_break_one_constraint() {
    let generator = generator(&[], &["dsp.fir", "dsp.loop"]);
    let filters = |module: &Module| -> Vec<Op> {
        all_ops(module).into_iter().filter(|op| op.name() == "dsp.fir").cloned().collect()
    };
    let (mut edges_varied, mut broken) = (0, BTreeSet::new());
    for seed in 0..8 {
        let module = program(&generator, seed);
        for round in 0..16 {
            let bytes = entropy(&[seed, round], 4096);
            let mut u = Unstructured::new(&bytes);
            let varied = variation(&mut u, &module);
            assert_conforms_when_read_back(&varied);
            let differs = |(old, new): (&Op, &Op)| old.attr("edge") != new.attr("edge");
            edges_varied += filters(&module).iter().zip(&filters(&varied)).filter(|&pair| differs(pair)).count();

            let Ok(mutant) = plumbline_generators::learned_mutant(&mut u, &module) else { continue };
            let read = registry().parse(&mutant.module.to_string()).unwrap();
            assert_eq!(breaches(&read).iter().map(|breach| breach.name()).collect::<Vec<_>>(), [mutant.breach.name()]);
            assert_eq!(verify(&read).violations, []);
            broken.insert(mutant.breach.name());
        }
    }
    assert!(edges_varied > 0);
    for name in ["dsp.fir.edge-attribute", "dsp.fir.out-same-type", "dsp.fir.signal-type", "dsp.loop.state-same-types"]
    {
        assert!(broken.contains(name), "{name} is not among {broken:?}");
    }
}

#[test]
fn ill_typed_mutants_hold_declared_ops_only() {
    let generator = generator(&["dsp"], &[]);
    let profile = generator.profile(&mut Unstructured::new(&entropy(&[1], 4096)));
    let mutant = generator.persist(&[1], &profile, Generator::mutant).unwrap();
    assert!(verify(&mutant.twin).is_well_typed());
}

/// Fails on any program with a `dsp.fir`.
struct HasFilter;

impl Predicate for HasFilter {
    fn first_failing(&mut self, candidates: &[Case]) -> Option<usize> {
        candidates.iter().position(|case| case.module.op_names().contains("dsp.fir"))
    }
}

#[test]
fn a_program_is_reduced_to_the_described_op_that_matters() {
    let in_other_function = r#""dsp.func"() <{function_type = (tensor<4xf32>, f32, i8) -> i8, sym_name = "f"}> ({
    ^bb0(%x: tensor<4xf32>, %gain: f32, %n: i8):
      %y = arith.negf %x : tensor<4xf32>
      %out, %clipped = "dsp.fir"(%y, %gain, %n) <{edge = #dsp.edge<wrap>, operandSegmentSizes = array<i32: 1, 1, 1>,
        order = 5 : i32}> : (tensor<4xf32>, f32, i8) -> (tensor<4xf32>, tensor<4xi1>)
      %s = "dsp.open"(%out) : (tensor<4xf32>) -> !dsp.stream<8000, f32>
      "dsp.play"(%s) : (!dsp.stream<8000, f32>) -> ()
      "dsp.return"(%n) : (i8) -> ()
    }) : () -> ()"#;
    let generator = generator(&["dsp"], &["dsp.fir"]);
    for module in (0..3).map(|seed| program(&generator, seed)).chain([registry().parse(in_other_function).unwrap()]) {
        let reduced = reduce(Case { module, ..Case::default() }, &mut HasFilter).module;
        assert_conforms_when_read_back(&reduced);
        let [filter] = reduced.counted_ops()[..] else { panic!("{reduced}") };
        assert_eq!((filter.operands.len(), filter.attr("order")), (1, None), "{reduced}");
    }
}
