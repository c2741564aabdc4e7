use plumbline_compiler::{CompileError, Compiler};
use plumbline_ir::{Attr, Module, parse, parse_attr};

fn compiler(faults: &[&str]) -> Compiler {
    Compiler::new(&faults.iter().map(|name| name.to_string()).collect::<Vec<_>>()).unwrap()
}

fn canonical(faults: &[&str], text: &str) -> Module {
    let compiled = compiler(faults).compile(&parse(text).unwrap(), &"--canonicalize".parse().unwrap()).unwrap();
    assert!(plumbline_ir::verify(&compiled).violations.is_empty(), "{compiled}");
    compiled
}

/// What `op` folds to, with `%a` and `%b` the given constants.
fn folded(faults: &[&str], a: &str, b: &str, op: &str, ty: &str) -> Option<Attr> {
    let body = format!("%a = arith.constant {a}\n%b = arith.constant {b}\n%r = {op}\nreturn %r : {ty}");
    let module = canonical(faults, &format!("func.func @f() -> {ty} {{\n{body}\n}}"));
    module.counted_ops().is_empty().then(|| module.ops[0].block(0).unwrap().ops[0].constant().unwrap().clone())
}

fn attr(text: &str) -> Option<Attr> {
    Some(parse_attr(text).unwrap())
}

#[test]
fn folds_defined_results_and_leaves_the_rest() {
    for (a, b, op, ty, expected) in [
        ("-7", "2", "floordivsi", "i8", Some("-4")),
        ("-128", "3", "ceildivsi", "i8", Some("-42")),
        ("-128", "-1", "divsi", "i8", None),
        ("1", "8", "shli", "i8", None),
        ("-1", "127", "shrui", "i128", Some("1")),
        ("dense<[4, 5]>", "dense<[2, 0]>", "divui", "vector<2xi8>", None),
        ("dense<[4, 5]>", "dense<2>", "muli", "tensor<2xi4>", Some("dense<[-8, -6]>")),
        ("2048.0", "1.0", "addf", "f16", Some("2048.0")),
        ("2050.0", "1.0", "addf", "f16", Some("2052.0")),
        ("65504.0", "16.0", "addf", "f16", Some("0x7C00")),
        ("0x0003", "0.5", "mulf", "bf16", Some("0x0002")),
        ("0.0", "-0.0", "minimumf", "f32", Some("-0.0")),
    ] {
        let typed = |value: &str| format!("{value} : {ty}");
        let result = folded(&[], &typed(a), &typed(b), &format!("arith.{op} %a, %b : {ty}"), ty);
        assert_eq!(result, expected.and_then(|value| attr(&typed(value))), "{op} {a}, {b}");
    }
}

#[test]
fn removes_known_control_flow_and_keeps_unknown_ops() {
    let module = canonical(
        &[],
        r#"func.func @f(%x: index) -> index {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %r = scf.for %i = %c0 to %c1 step %c1 iter_args(%a = %x) -> index {
            %same = arith.cmpi eq, %a, %a : index
            %s = scf.if %same -> index {
              %sum = arith.addi %a, %i : index
              %t = "other.op"(%sum) : (index) -> index
              scf.yield %t : index
            } else {
              scf.yield %c1 : index
            }
            scf.yield %s : index
          }
          return %r : index
        }"#,
    );
    let left = module.counted_ops();
    assert_eq!(left.iter().map(|op| op.name()).collect::<Vec<_>>(), ["other.op"]);
    assert_eq!(left[0].operands, module.ops[0].block(0).unwrap().args);
    assert!(matches!(compiler(&[]).verify(&module), Err(CompileError::Unsupported(_))));
}

#[test]
fn each_fault_shows_only_when_switched_on() {
    let extend = |faults| folded(faults, "true", "true", "arith.extui %a : i1 to i8", "i8");
    assert_eq!((extend(&[]), extend(&["bool-sign-extended"])), (attr("1 : i8"), attr("-1 : i8")));

    let divide = |a| folded(&["ceildiv-negates-min"], a, "2 : i8", "arith.ceildivsi %a, %b : i8", "i8");
    assert_eq!((divide("-127 : i8"), divide("-128 : i8")), (attr("-63 : i8"), attr("64 : i8")));

    let add = "func.func @f(%x: f32) -> f32 {
      %zero = arith.constant 0.0 : f32
      %r = arith.addf %x, %zero : f32
      return %r : f32
    }";
    assert_eq!(canonical(&[], add).counted_ops().len(), 1);
    assert_eq!(canonical(&["add-zero-drops-sign"], add).counted_ops().len(), 0);

    let cast = parse(
        r#"func.func @f(%x: tensor<2xi8, "a">) {
          %r = arith.extsi %x : tensor<2xi8, "a"> to tensor<2xi16>
          return
        }"#,
    )
    .unwrap();
    assert!(matches!(compiler(&[]).verify(&cast), Err(CompileError::Invalid(_))));
    assert_eq!(compiler(&["cast-ignores-encoding"]).verify(&cast), Ok(()));
    assert!(Compiler::new(&["no-such-fault".to_owned()]).is_err());
}
