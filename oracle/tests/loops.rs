//! The meaning of `linalg` and `affine` ops, against values worked out by hand.

use plumbline_ir::{parse, parse_attr, verify};
use plumbline_oracle::{Evaluation, Interpreter, State, Stop};

/// Runs `body` on arguments `%a0`, `%a1`, .. given as a type and a constant. It returns `%r`, of type `result`.
fn evaluate(args: &[(&str, &str)], result: &str, body: &str) -> Result<Evaluation, Stop> {
    let parameters: Vec<_> = args.iter().enumerate().map(|(i, (ty, _))| format!("%a{i}: {ty}")).collect();
    let text = format!("func.func @f({}) -> {result} {{ {body}\n return %r : {result} }}", parameters.join(", "));
    let module = parse(&text).unwrap();
    assert!(verify(&module).violations.is_empty(), "{:?}", verify(&module));
    let constant = |(ty, value): &(&str, &str)| match value.contains(':') {
        true => parse_attr(value).unwrap(),
        false => parse_attr(&format!("{value} : {}", ty.replace("memref", "tensor"))).unwrap(),
    };
    Interpreter::new(&module).run("f", &args.iter().map(constant).collect::<Vec<_>>())
}

fn value(args: &[(&str, &str)], result: &str, body: &str) -> String {
    evaluate(args, result, body).unwrap().outputs[0].to_string()
}

#[test]
fn matmul_extends_its_inputs_as_told() {
    let args = [
        ("tensor<1x2xi8>", "dense<[[-1, 2]]>"),
        ("tensor<2x1xi8>", "dense<[[3], [4]]>"),
        ("tensor<1x1xi32>", "dense<10>"),
    ];
    let run = |cast: &str| {
        let operands = "ins(%a0, %a1 : tensor<1x2xi8>, tensor<2x1xi8>) outs(%a2 : tensor<1x1xi32>) -> tensor<1x1xi32>";
        value(&args, "tensor<1x1xi32>", &format!("%r = linalg.matmul {cast} {operands}"))
    };
    assert_eq!(run(""), "dense<[[15]]>");
    assert_eq!(run("{cast = #linalg.type_fn<cast_unsigned>}"), "dense<[[783]]>");
}

#[test]
fn a_window_strides_and_dilates() {
    let args = [
        ("tensor<1x6x1xi32>", "dense<[[[1], [2], [3], [4], [5], [6]]]>"),
        ("tensor<2x1xi32>", "dense<[[1], [10]]>"),
        ("tensor<1x2x1xi32>", "dense<0>"),
    ];
    let body = "%r = linalg.depthwise_conv_1d_nwc_wc {strides = dense<3> : tensor<1xi64>, dilations = dense<2> : tensor<1xi64>}
        ins(%a0, %a1 : tensor<1x6x1xi32>, tensor<2x1xi32>) outs(%a2 : tensor<1x2x1xi32>) -> tensor<1x2x1xi32>";
    assert_eq!(value(&args, "tensor<1x2x1xi32>", body), "dense<[[[31], [64]]]>");
}

#[test]
fn transpose_takes_each_dimension_from_the_permutation() {
    let args = [("tensor<1x2x3xi8>", "dense<[[[1, 2, 3], [4, 5, 6]]]>"), ("tensor<3x1x2xi8>", "dense<0>")];
    let body = "%r = linalg.transpose ins(%a0 : tensor<1x2x3xi8>) outs(%a1 : tensor<3x1x2xi8>) permutation = [2, 0, 1]";
    assert_eq!(value(&args, "tensor<3x1x2xi8>", body), "dense<[[[1, 4]], [[2, 5]], [[3, 6]]]>");
}

#[test]
fn pack_pads_and_unpack_drops_the_padding() {
    let args = [("tensor<3xi8>", "dense<[1, 2, 3]>"), ("tensor<2x2xi8>", "dense<0>"), ("i8", "9")];
    let tiles = "inner_dims_pos = [0] inner_tiles = [2]";
    let pack = format!("linalg.pack %a0 padding_value(%a2 : i8) {tiles} into %a1 : tensor<3xi8> -> tensor<2x2xi8>");
    assert_eq!(value(&args, "tensor<2x2xi8>", &format!("%r = {pack}")), "dense<[[1, 2], [3, 9]]>");
    let both = format!("%p = {pack} %r = linalg.unpack %p {tiles} into %a0 : tensor<2x2xi8> -> tensor<3xi8>");
    assert_eq!(value(&args, "tensor<3xi8>", &both), "dense<[1, 2, 3]>");
}

#[test]
fn a_float_sum_is_exact_only_for_small_whole_numbers() {
    let state = |terms: &str| {
        let body =
            "%r = linalg.reduce { arith.addf } ins(%a0 : tensor<3xf32>) outs(%a1 : tensor<f32>) dimensions = [0]";
        let run = evaluate(&[("tensor<3xf32>", terms), ("tensor<f32>", "dense<0.0>")], "tensor<f32>", body);
        run.unwrap().outputs[0].datum.lanes()[0].state
    };
    assert_eq!(state("dense<[1.0, -2.0, 3.0]>"), State::Exact);
    assert_eq!(state("dense<[0.1, 0.2, 0.3]>"), State::Bounded);
    assert_eq!(state("dense<[1.0e10, 1.0, -1.0e10]>"), State::Bounded);
}

#[test]
fn mismatched_sizes_and_races_have_no_value() {
    let args = [("tensor<?xi8>", "dense<1> : tensor<2xi8>"), ("tensor<?xi8>", "dense<1> : tensor<3xi8>")];
    let body = "%r = linalg.copy ins(%a0 : tensor<?xi8>) outs(%a1 : tensor<?xi8>) -> tensor<?xi8>";
    assert!(matches!(evaluate(&args, "tensor<?xi8>", body), Err(Stop::Undefined(_))));
    let body = "linalg.transpose ins(%a0 : memref<2x2xi8>) outs(%a0 : memref<2x2xi8>) permutation = [1, 0]
        %r = affine.load %a0[0, 1] : memref<2x2xi8>";
    assert!(matches!(evaluate(&[("memref<2x2xi8>", "dense<[[1, 2], [3, 4]]>")], "i8", body), Err(Stop::Unclear(_))));
}

#[test]
fn affine_loops_keep_within_all_their_bounds() {
    let sum = "%zero = arith.constant 0 : index
        %r = affine.for %i = max affine_map<() -> (-3, 1)>() to min affine_map<()[n] -> (n, 8)>()[%a0] step 2 iter_args(%s = %zero) -> index {
            %t = affine.apply affine_map<(i) -> ((i - 4) floordiv 2 + i * 10)>(%i)
            %next = arith.addi %s, %t : index
            affine.yield %next : index
        }";
    assert_eq!(value(&[("index", "4")], "index", sum), "37");
    assert_eq!(value(&[("index", "-4")], "index", sum), "0");
    let least = "%r = affine.parallel (%i) = (2) to (symbol(%a0)) reduce (\"mins\") -> i8 {
        %x = arith.index_cast %i : index to i8
        affine.yield %x : i8
    }";
    assert_eq!(value(&[("index", "5")], "i8", least), "2");
    assert_eq!(value(&[("index", "0")], "i8", least), "127");
}

#[test]
fn an_index_splits_by_floor_division() {
    let body = "%p:3 = affine.delinearize_index %a0 into (2, 3) : index, index, index
        %r = affine.linearize_index [%p#0, %p#1, %p#2] by (10, 10) : index";
    assert_eq!(value(&[("index", "23")], "index", body), "312");
    assert_eq!(value(&[("index", "-1")], "index", body), "-88");
    let body = "%r = affine.load %a0[symbol(%a1) + 1] : memref<2xi8>";
    assert!(matches!(evaluate(&[("memref<2xi8>", "dense<0>"), ("index", "1")], "i8", body), Err(Stop::Undefined(_))));
}
