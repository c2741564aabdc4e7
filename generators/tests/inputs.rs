//! Inputs vary in all that a signature leaves open, and in nothing else.

use std::collections::BTreeSet;

use plumbline_generators::{Inputs, allows_aliasing, inputs};
use plumbline_ir::{Attr, Module, Pass, Placement, parse};
use plumbline_oracle::Interpreter;

fn inputs_for(parameters: &str) -> (Module, Inputs) {
    let module = parse(&format!("func.func @f({parameters}) {{ return }}")).unwrap();
    let inputs = inputs(&module, "f", &[], 0, 200, 256);
    (module, inputs)
}

fn dims(input: &Attr) -> &[i64] {
    Placement::split(input).0.ty().unwrap().dims().unwrap()
}

#[test]
fn dynamic_sizes_differ_and_often_fit_a_matmul() {
    let (_, inputs) = inputs_for("%a: tensor<?x?xi32>, %b: tensor<?x?xi32>, %c: tensor<?x?xi32>");
    let shapes = || inputs.sets.iter().map(|set| [0, 1, 2].map(|position| dims(&set[position])));
    assert!(shapes().any(|[a, b, _]| a[0] != a[1] && a == b));
    assert!(shapes().any(|[a, b, _]| a[0] != b[0]));
    assert!(shapes().any(|[a, b, c]| a[1] == b[0] && c == [a[0], b[1]] && a != b));
}

#[test]
fn an_unranked_argument_has_several_ranks() {
    let (_, inputs) = inputs_for("%a: tensor<*xi32>");
    assert_eq!(inputs.sets.iter().map(|set| dims(&set[0]).len()).collect::<BTreeSet<_>>(), [0, 1, 2, 3].into());
}

#[test]
fn open_strides_vary_and_keep_the_elements_apart() {
    let (module, inputs) = inputs_for("%a: memref<?x2x3xi32, strided<[?, ?, 2], offset: ?>>");
    let layouts: Vec<_> = inputs.sets.iter().filter_map(|set| Placement::split(&set[0]).1.layout).collect();
    assert!(layouts.iter().any(|(strides, offset)| strides[0] < strides[1] && *offset > 0));
    assert!(layouts.iter().any(|(strides, _)| strides[0] > strides[1]));
    for set in &inputs.sets {
        let held = Interpreter::new(&module).run("f", set).unwrap().outputs.remove(0);
        assert_eq!(held.datum.to_attr(&held.ty).as_ref(), Some(Placement::split(&set[0]).0));
    }
}

#[test]
fn only_memrefs_that_may_alias_do() {
    let aliases = |parameters| {
        let (_, inputs) = inputs_for(parameters);
        (inputs.sets.iter().any(|set| Placement::any_alias(set)), inputs.exhaustive)
    };
    assert_eq!(aliases("%a: memref<i2>, %b: memref<2xi2>"), (true, false));
    assert_eq!(aliases("%a: memref<i2>, %b: memref<i3>"), (false, true));
    assert_eq!(aliases("%a: memref<i2>, %b: memref<i2, 1>"), (false, true));
    assert_eq!(aliases("%a: memref<i2> {llvm.noalias}, %b: memref<i2>"), (false, true));
}

#[test]
fn affine_and_unknown_passes_get_no_aliases() {
    let allowed = ["cse", "affine-scalrep", "my-own-pass"].map(|name| allows_aliasing(&Pass::new(name, "")));
    assert_eq!(allowed, [true, false, false]);
}
