//! The meaning of `arith`, `math` and `scf` at their edges, and what counts as refinement.

use plumbline_ir::{parse, verify};
use plumbline_oracle::{Comparison, Evaluation, Interpreter, Stop, compare};

/// Runs `body`, which defines `%r` of type `ty` from the constants `%a` and `%b` of type `of`.
fn run(a: &str, b: &str, of: &str, body: &str, ty: &str) -> Result<Evaluation, Stop> {
    let text = format!(
        "func.func @f() -> {ty} {{ %a = arith.constant {a} : {of}  %b = arith.constant {b} : {of}  {body}  return %r : {ty} }}"
    );
    let module = parse(&text).unwrap();
    assert!(verify(&module).is_well_typed(), "{text}");
    Interpreter::new(&module).with_step_limit(10_000).run("f", &[])
}

fn binary(op: &str, a: &str, b: &str, ty: &str) -> Result<Evaluation, Stop> {
    let (name, flags) = op.split_once(' ').unwrap_or((op, ""));
    run(a, b, ty, &format!("%r = {name} %a, %b {flags} : {ty}"), ty)
}

fn shown(outcome: Result<Evaluation, Stop>) -> String {
    outcome.map_or_else(|stop| stop.skip_reason().to_owned(), |evaluation| evaluation.outputs[0].to_string())
}

#[test]
fn binary_ops_at_their_edges() {
    for (op, a, b, ty, expected) in [
        ("arith.ceildivsi", "-32768", "5", "i16", "-6553"),
        ("arith.floordivsi", "5", "-2", "i8", "-3"),
        ("arith.ceildivui", "-1", "2", "i8", "-128"),
        ("arith.remsi", "-7", "2", "i8", "-1"),
        ("arith.divsi", "-128", "-1", "i8", "undefined-behaviour"),
        ("arith.remsi", "-128", "-1", "i8", "unspecified-behaviour"),
        ("arith.divui", "1", "0", "i8", "undefined-behaviour"),
        ("arith.divui exact", "7", "2", "i8", "poison"),
        ("arith.shli", "1", "8", "i8", "poison"),
        ("arith.shli overflow<nsw>", "64", "1", "i8", "poison"),
        ("arith.shli overflow<nuw>", "64", "1", "i8", "-128"),
        ("arith.addi overflow<nuw>", "-1", "1", "i128", "poison"),
        ("arith.subi overflow<nsw>", "0", "-4", "i3", "poison"),
        ("math.ipowi", "3", "5", "i8", "-13"),
        ("math.ipowi", "3", "-1", "i8", "unspecified"),
        ("arith.maximumf", "-0.0", "0.0", "f32", "0.0"),
        ("arith.minimumf", "1.0", "0x7FC00000", "f32", "0x7FC00000"),
        ("arith.maxnumf", "0x7FC00000", "0xFF800000", "f32", "0xFF800000"),
        ("arith.remf", "-5.0", "3.0", "f64", "-2.0"),
        ("arith.addf", "2048.0", "1.0", "f16", "2048.0"),
        ("arith.addf", "256.0", "3.0", "bf16", "260.0"),
        ("arith.divf fastmath<ninf>", "1.0", "0.0", "f32", "poison"),
    ] {
        assert_eq!(shown(binary(op, a, b, ty)), expected, "{op} {a}, {b} : {ty}");
    }
}

#[test]
fn wide_products_casts_and_loops() {
    let min = "-170141183460469231731687303715884105728";
    for (a, b, of, body, ty, expected) in [
        ("-1", "-1", "i128", "%l, %r = arith.mului_extended %a, %b : i128", "i128", "-2"),
        (min, "-1", "i128", "%l, %r = arith.mulsi_extended %a, %b : i128", "i128", "0"),
        ("-3", "100", "i8", "%l, %r = arith.mulsi_extended %a, %b : i8", "i8", "-2"),
        ("-1", "1", "i8", "%s, %r = arith.addui_extended %a, %b : i8, i1", "i1", "true"),
        // Through f64 this would round twice, and down.
        ("9007199791611905", "0", "i64", "%r = arith.sitofp %a : i64 to f32", "f32", "9007200000000000.0"),
        ("128.0", "0.0", "f32", "%r = arith.fptosi %a : f32 to i8", "i8", "unspecified"),
        (
            "1.0",
            "2.0",
            "f32",
            "%c = arith.fptosi %a : f32 to i1  %r = arith.select %c, %b, %b : f32",
            "f32",
            "unspecified",
        ),
        ("1.0001", "0.0", "f32", "%r = arith.truncf %a upward : f32 to bf16", "bf16", "1.0078125"),
        (
            "1",
            "0",
            "i8",
            "%p = ub.poison : i8  %c = arith.cmpi ne, %a, %b : i8  %r = arith.select %c, %a, %p : i8",
            "i8",
            "1",
        ),
        (
            "-2",
            "1",
            "i8",
            "%r = scf.for %i = %a to %b step %b iter_args(%s = %b) -> i8 : i8 { %n = arith.addi %s, %i : i8  scf.yield %n : i8 }",
            "i8",
            "-2",
        ),
        (
            "-2",
            "1",
            "i8",
            "%r = scf.for unsigned %i = %a to %b step %b iter_args(%s = %b) -> i8 : i8 { scf.yield %i : i8 }",
            "i8",
            "1",
        ),
        ("1", "1", "i8", "cf.br ^spin ^spin: cf.br ^spin ^out: %r = arith.addi %a, %b : i8", "i8", "interpreter-limit"),
    ] {
        assert_eq!(shown(run(a, b, of, body, ty)), expected, "{body}");
    }
}

#[test]
fn comparison_is_refinement() {
    let int = |op, a, b| binary(op, a, b, "i8").unwrap();
    let (poison, two) = (int("arith.shli", "1", "9"), int("arith.addi", "1", "1"));
    assert_eq!(compare(&poison, &two), Comparison::NothingToCompare);
    assert!(matches!(compare(&two, &poison), Comparison::Differs { .. }));
    assert_eq!(compare(&two, &int("arith.muli", "1", "2")), Comparison::Refines);

    let float = |op, a, b| binary(op, a, b, "f32").unwrap();
    let value = |a| float("arith.mulf", a, "1.0");
    assert!(matches!(compare(&value("-0.0"), &value("0.0")), Comparison::Differs { .. }));
    assert_eq!(compare(&value("0x7FC00001"), &value("0xFFC00000")), Comparison::Refines);
    assert_eq!(compare(&float("arith.maxnumf", "0.0", "-0.0"), &value("-0.0")), Comparison::Refines);
    let power = float("math.powf", "2.0", "0.5");
    assert_eq!(compare(&power, &value("1.414215")), Comparison::Refines);
    assert!(matches!(compare(&power, &value("1.4143")), Comparison::Differs { .. }));
    assert!(matches!(compare(&float("math.powf", "2.0", "100.5"), &value("1.5")), Comparison::Differs { .. }));
}
