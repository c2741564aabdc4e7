//! Ops that are described at run time, and functions of other dialects.

use plumbline_ir::dialects::func::{is_public, update_signature};
use plumbline_ir::registry::{
    Arity, AttrConstraint, Attribute, Blocks, Body, Description, Group, Registry, Relation, RelationKind, Terminator,
    Traits, TypeConstraint, breaches,
};
use plumbline_ir::{Attr, Container, OpName, Type, parse, parse_type, verify};

fn registry() -> Registry {
    let signal = TypeConstraint::AllOf(vec![
        TypeConstraint::shaped(Container::Tensor, TypeConstraint::Float),
        TypeConstraint::Rank(1..=1),
    ]);
    let mut registry = Registry::default();
    registry.add(Description {
        operands: vec![
            Group::one("signal", signal),
            Group::new("gain", Arity::Optional, TypeConstraint::Any),
            Group::new("taps", Arity::Variadic, TypeConstraint::Named("!dsp.tap".to_owned())),
        ],
        operand_segments: Some("operandSegmentSizes".to_owned()),
        results: vec![Group::one("out", TypeConstraint::Any)],
        attrs: vec![Attribute::required("edge", AttrConstraint::one_of([Attr::dialect("dsp.edge", "wrap")]))],
        relations: vec![
            Relation::new("out", RelationKind::SameType, "signal"),
            Relation::new("gain", RelationKind::ElementTypeOf, "signal"),
        ],
        ..Description::new("dsp.fir")
    });
    registry.add(Description {
        regions: vec![Body {
            blocks: Blocks::One,
            args: Some(vec![Group::one("tick", TypeConstraint::Exact(Type::Index))]),
            terminator: Terminator::Named("dsp.done".to_owned()),
            ..Body::new("body")
        }],
        traits: Traits { isolated: true, ..Traits::default() },
        ..Description::new("dsp.task")
    });
    registry.add(Description {
        parents: vec!["dsp.task".to_owned()],
        traits: Traits { terminator: true, ..Traits::default() },
        ..Description::new("dsp.done")
    });
    registry
}

const PROGRAM: &str = r#"func.func @f(%0: tensor<8xf32>, %1: f32, %2: !dsp.tap<3, "a>b">, %3: f16) {
  %4 = "dsp.fir"(%0, %1, %2) <{edge = #dsp.edge<wrap>, operandSegmentSizes = array<i32: 1, 1, 1>}> : (tensor<8xf32>, f32, !dsp.tap<3, "a>b">) -> tensor<8xf32>
  "dsp.task"() ({
  ^bb0(%5: index):
    %6 = "arith.addi"(%5, %5) : (index, index) -> index
    "dsp.done"() : () -> ()
  }) {dsp.note = #dsp.odd<[1, {a}], -> x>} : () -> ()
  return
}
"#;

/// The breaches of the program after a replacement. The reference verifier must be blind to them.
fn breached(from: &str, to: &str) -> Vec<String> {
    assert!(PROGRAM.contains(from), "{from}");
    let text = PROGRAM.replace(from, to);
    let module = registry().parse(&text).unwrap();
    assert_eq!(verify(&module), verify(&parse(&text).unwrap()));
    assert_eq!(verify(&module).violations, []);
    breaches(&module).iter().map(|breach| breach.name()).collect()
}

#[test]
fn a_described_op_is_read_and_printed_as_it_was() {
    let module = registry().parse(PROGRAM).unwrap();
    assert_eq!(module.to_string(), PROGRAM);
    assert_eq!(module, parse(PROGRAM).unwrap());
    assert_eq!(breaches(&module), []);
    assert_eq!(verify(&module).unchecked.len(), 3);
    let sizes: Vec<usize> = module.counted_ops()[0].groups().unwrap().iter().map(Vec::len).collect();
    assert_eq!(sizes, [1, 1, 1]);
}

#[test]
fn each_kind_of_constraint_is_checked() {
    assert_eq!(breached("8xf32", "2x4xf32"), ["dsp.fir.signal-type"]);
    assert_eq!(breached("dsp.tap<", "dsp.tapestry<"), ["dsp.fir.taps-type"]);
    assert_eq!(breached("8xf32", "8xf64"), ["dsp.fir.gain-element-type"]);
    assert_eq!(breached("-> tensor<8xf32>", "-> tensor<?xf32>"), ["dsp.fir.out-same-type"]);
    assert_eq!(breached("1, 1, 1", "1, 2, 0"), ["dsp.fir.operand-count"]);
    assert_eq!(breached("<wrap>", "<clamp>"), ["dsp.fir.edge-attribute"]);
    assert_eq!(breached("index", "i8"), ["dsp.task.tick-type"]);
    assert_eq!(breached("dsp.done", "dsp.other"), ["dsp.task.body-terminator"]);
    assert_eq!(breached("  return", r#""dsp.done"() : () -> ()"#), ["dsp.done.parent"]);
    assert_eq!(breached("(%5, %5)", "(%5, %6)"), ["ssa.dominance"]);
    let sum = r#""arith.addi"(%5, %5) : (index, index) -> index"#;
    assert_eq!(breached(sum, "arith.negf %1 : f32"), ["ssa.dominance"]);
}

#[test]
fn an_unknown_condition_refuses_nothing() {
    let unknown = TypeConstraint::Unknown("isNice($_self)".to_owned());
    let negated = TypeConstraint::Not(Box::new(unknown.clone()));
    let nice_float = TypeConstraint::AllOf(vec![unknown, TypeConstraint::Float]);
    assert_eq!(negated.test(&Type::I8), None);
    assert_eq!(nice_float.test(&parse_type("f8E5M2").unwrap()), None);
    assert_eq!(nice_float.test(&Type::I8), Some(false));
}

#[test]
fn registries_share_nothing_and_declarations_win() {
    let mut module = registry().parse(PROGRAM).unwrap();
    let mut other = Registry::default();
    assert!(!other.add(Description::new("arith.addi")));
    assert!(matches!(other.lookup("arith.addi"), OpName::Known(_)));
    assert!(module.has_described_ops());
    other.bind(&mut module);
    assert!(!module.has_described_ops());
}

#[test]
fn a_function_is_known_by_what_it_has() {
    let mut module = parse(
        r#""my.func"() <{function_type = (i8) -> i8, sym_name = "f", sym_visibility = "private"}> ({
        ^bb0(%x: i8):
          "my.return"(%x) : (i8) -> ()
        }) : () -> ()
        "my.table"() <{sym_name = "g"}> ({ "my.entry"() : () -> () }) : () -> ()
        "llvm.func"() <{function_type = !llvm.func<void ()>, sym_name = "h"}> ({ "llvm.return"() : () -> () }) : () -> ()"#,
    )
    .unwrap();
    assert_eq!(module.functions().map(|op| op.symbol().unwrap()).collect::<Vec<_>>(), ["f", "h"]);
    let function = module.function_mut("f").unwrap();
    assert!(!is_public(function));
    assert_eq!(function.new_return(&[]).unwrap().name(), "my.return");
    function.returns_mut().for_each(|exit| exit.operands.clear());
    assert_eq!(breaches(&module)[0].name(), "my.func.result-types");
    update_signature(module.function_mut("f").unwrap());
    assert_eq!(breaches(&module), []);
    assert!(module.to_string().starts_with(r#""my.func"() <{function_type = (i8) -> (), sym_name"#));
}

#[test]
fn a_kernel_is_known_by_its_declaration_or_description() {
    let launched = "func.func @k() attributes {dimension_semantics = []} { return }";
    assert!(parse(launched).unwrap().has_kernel());
    assert!(!parse("func.func @f() { return }").unwrap().has_kernel());

    let mut registry = Registry::default();
    let traits = Traits { function: true, kernel: true, ..Traits::default() };
    registry.add(Description { traits, ..Description::new("my.kernel") });
    let text = r#""my.kernel"() ({ "my.end"() : () -> () }) {sym_name = "k"} : () -> ()"#;
    assert!(registry.parse(text).unwrap().has_kernel());
    assert!(!parse(text).unwrap().has_kernel());
}
