//! Error bounds: every right answer lies within them, and wrong ones do not.

use plumbline_ir::{Attr, Float, Type, parse, verify};
use plumbline_oracle::{Comparison, Evaluation, Interpreter, Lane, State, Stop, Unjudged, Verdict, compare};

/// Runs `body`, which defines `%r` from the arguments `%a0`, `%a1` and so on.
fn run_on(loose: bool, args: &[Attr], ty: &str, body: &str) -> Evaluation {
    let parameters: Vec<String> =
        args.iter().enumerate().map(|(i, arg)| format!("%a{i}: {}", arg.ty().unwrap())).collect();
    let text = format!("func.func @f({}) -> {ty} {{ {body}\n return %r : {ty} }}", parameters.join(", "));
    let module = parse(&text).unwrap();
    assert!(verify(&module).is_well_typed(), "{text}");
    Interpreter::new(&module).with_loose_floats(loose).run("f", args).unwrap()
}

fn run(args: &[&str], ty: &str, body: &str) -> Evaluation {
    run_on(false, &args.iter().map(|arg| plumbline_ir::parse_attr(arg).unwrap()).collect::<Vec<_>>(), ty, body)
}

/// Whether `literal` is right in place of the result, if that can be told.
fn allows(expected: &Evaluation, literal: &str) -> Option<bool> {
    let ty = expected.outputs[0].ty.to_string();
    verdict(expected, &run(&[], &ty, &format!("%r = arith.constant {literal} : {ty}")))
}

fn verdict(expected: &Evaluation, actual: &Evaluation) -> Option<bool> {
    match compare(expected, actual) {
        Comparison::Refines => Some(true),
        Comparison::Differs { .. } => Some(false),
        _ => None,
    }
}

fn state(evaluation: &Evaluation) -> State {
    evaluation.outputs[0].datum.lanes()[0].state
}

#[test]
fn bounds_cost_a_lane_no_room() {
    assert_eq!(size_of::<Lane>(), 2 * size_of::<u128>());
}

#[test]
fn a_function_is_held_to_its_true_value_everywhere() {
    for (op, x, ty, right, wrong) in [
        ("asinh", "-30000.0", "f32", "-11.0021", &["0xFF800000", "11.0021", "-11.01"][..]),
        ("tanh", "90.0", "f32", "0.999999", &["0x7FC00000", "0.999"]),
        ("exp", "80.0", "f32", "5.5407e34", &["0x7F800000", "5.55e34"]),
        ("exp", "-200.0", "f32", "1.0e-38", &["-1.0e-38", "1.0e-30"]),
        ("erf", "0.75", "f16", "0.7114", &["0.635", "0.72"]),
        ("log", "1000.0", "bf16", "6.9375", &["7.5"]),
        ("expm1", "1.0e-10", "f32", "0.0", &["-1.0e-10", "1.0e-5"]),
        ("sin", "3.14159274", "f32", "1.0e-7", &["1.0e-4"]),
        ("acosh", "-7.0e7", "f32", "0x7FC00000", &["15.8", "0xFF800000"]),
        ("acos", "1.0", "f32", "0.0", &["0x7FC00000"]),
        ("cos", "0.5", "f64", "0.87758256189038", &["0.87758255"]),
    ] {
        let expected = run(&[&format!("{x} : {ty}")], ty, &format!("%r = math.{op} %a0 : {ty}"));
        assert_eq!(allows(&expected, right), Some(true), "{op}({x}) = {right}");
        for wrong in wrong {
            assert_eq!(allows(&expected, wrong), Some(false), "{op}({x}) = {wrong}");
        }
    }
}

#[test]
fn powers_keep_their_sign_and_their_domain() {
    let power = |x: &str, y: &str| run(&[x, y], "f32", "%r = math.powf %a0, %a1 : f32");
    let cube = power("-1.5 : f32", "3.0 : f32");
    assert_eq!(["-3.375001", "3.375", "0x7FC00000"].map(|value| allows(&cube, value)), [true, false, false].map(Some));
    assert_eq!(allows(&power("-1.5 : f32", "0.5 : f32"), "1.2247"), Some(false));
    let odd = run(&["-1.0 : f32", "9007199254740993 : i64"], "f32", "%r = math.fpowi %a0, %a1 : f32, i64");
    assert_eq!(["-1.0", "1.0"].map(|value| allows(&odd, value)), [Some(true), Some(false)]);
}

#[test]
fn bounds_too_wide_to_show_a_result_right_still_show_it_wrong() {
    let expected = run(&["1.0e20 : f32"], "f32", "%r = math.sin %a0 : f32");
    assert_eq!(["0.125", "1.5"].map(|value| allows(&expected, value)), [None, Some(false)]);
    assert_eq!(verdict(&expected, &expected), Some(true));
}

#[test]
fn bounds_decide_what_they_can() {
    let after_exp = |ty, rest| run(&["1.0 : f32", "2.7182817 : f32"], ty, &format!("%e = math.exp %a0 : f32\n{rest}"));
    for (ty, rest, shown) in [
        ("i1", "%r = arith.cmpf ogt, %e, %a0 : f32", "true"),
        ("i1", "%r = math.isnan %e : f32", "false"),
        ("i8", "%r = arith.fptosi %e : f32 to i8", "2"),
        ("f32", "%r = math.ceil %e : f32", "3.0"),
        ("f32", "%r = arith.minimumf %e, %a0 : f32", "1.0"),
        ("bf16", "%r = arith.truncf %e : f32 to bf16", "2.71875"),
    ] {
        let result = after_exp(ty, rest);
        assert_eq!((state(&result), result.outputs[0].to_string().as_str()), (State::Exact, shown), "{rest}");
    }
    let close = "%c = arith.cmpf ogt, %e, %a1 : f32";
    assert_eq!(state(&after_exp("i1", "%r = arith.cmpf ogt, %e, %a1 : f32")), State::Inexact);
    let either = after_exp("f32", &format!("{close} %r = arith.select %c, %e, %a1 : f32"));
    assert_eq!(["2.718285", "2.72"].map(|value| allows(&either, value)), [Some(true), Some(false)]);
}

/// Seeded numbers of mixed sizes and signs.
fn numbers(seed: u64, count: usize, format: Float) -> Vec<u128> {
    let mut state = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1;
    let mut next = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1u64 << 53) as f64
    };
    (0..count).map(|_| format.encode((next() - 0.4) * (next() * 6.0 - 3.0).exp2())).collect()
}

#[test]
fn every_order_of_a_dot_product_is_within_its_bounds() {
    const COUNT: usize = 9;
    for (format, seed) in Float::ALL.into_iter().flat_map(|format| (0..20).map(move |seed| (format, seed))) {
        let (ty, [x, y]) = (format.name(), [seed, seed + 100].map(|seed| numbers(seed, COUNT, format)));
        let vector = |bits: &[u128]| Attr::dense(Type::tensor(&[COUNT as i64], Type::Float(format)), bits.to_vec());
        let body = format!(
            "%z = arith.constant dense<0.0> : tensor<{ty}>
             %d = linalg.dot ins(%a0, %a1 : tensor<9x{ty}>, tensor<9x{ty}>) outs(%z : tensor<{ty}>) -> tensor<{ty}>
             %r = tensor.extract %d[] : tensor<{ty}>"
        );
        let expected = run_on(false, &[vector(&x), vector(&y)], ty, &body);
        assert_eq!(state(&expected), State::Bounded);
        let judge = |bits| {
            verdict(
                &expected,
                &run_on(
                    false,
                    &[Attr::Scalar(bits, Type::Float(format))],
                    ty,
                    &format!("%r = arith.bitcast %a0 : {ty} to {ty}"),
                ),
            )
        };
        for (stride, fuses) in [1, 2, 4, 5, 7, 8].into_iter().flat_map(|stride| [(stride, false), (stride, true)]) {
            let total = (0..COUNT).map(|i| i * stride % COUNT).fold(0, |total, i| match fuses {
                true => format.fused_multiply_add(x[i], y[i], total),
                false => {
                    let product = format.encode(format.decode(x[i]) * format.decode(y[i]));
                    format.encode(format.decode(total) + format.decode(product))
                }
            });
            assert_ne!(judge(total), Some(false), "{ty}, seed {seed}, stride {stride}");
        }
        if format.width() > 16 {
            let right = format.decode(expected.outputs[0].datum.lanes()[0].bits);
            assert_eq!(judge(format.encode(right + 0.001)), Some(false), "{ty}, seed {seed}");
        }
    }
}

#[test]
fn each_dialect_bounds_its_sums() {
    let terms = "dense<[0.1, 0.7, 0.3, 0.6]>";
    let first =
        |ty: &str, index: &str| format!("%c = arith.constant 0 : index  %r = tensor.extract %s[{index}] : {ty}");
    for (of, body) in [
        ("vector<4xf32>", "%r = vector.reduction <add>, %a0 : vector<4xf32> into f32".to_owned()),
        (
            "tensor<4xf32>",
            format!("%s = tosa.reduce_sum %a0 {{axis = 0 : i32}} : (tensor<4xf32>) -> tensor<1xf32> {}", first("tensor<1xf32>", "%c")),
        ),
        (
            "tensor<4xf32>",
            format!(
                "%o = stablehlo.constant dense<1.0> : tensor<4xf32>
                 %s = stablehlo.dot_general %a0, %o, contracting_dims = [0] x [0] : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32> {}",
                first("tensor<f32>", "")
            ),
        ),
        (
            "tensor<4xf32>",
            "%c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c4 = arith.constant 4 : index
             %z = arith.constant 0.0 : f32
             %r = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%z) -> f32 {
               %x = tensor.extract %a0[%i] : tensor<4xf32>
               scf.reduce(%x : f32) { ^bb0(%p: f32, %q: f32): %t = arith.addf %p, %q : f32  scf.reduce.return %t : f32 }
             }"
            .to_owned(),
        ),
    ] {
        let expected = run(&[&format!("{terms} : {of}")], "f32", &body);
        let verdicts = ["1.7000002", "1.6999999", "1.70001"].map(|value| allows(&expected, value));
        assert_eq!(verdicts, [true, true, false].map(Some), "{body}");
    }
}

#[test]
fn a_sum_may_overflow_only_if_some_order_does() {
    let sum = |terms: &str| run(&[terms], "f16", "%r = vector.reduction <add>, %a0 : vector<3xf16> into f16");
    assert_eq!(allows(&sum("dense<[60000.0, -60000.0, 60000.0]> : vector<3xf16>"), "0x7C00"), None);
    assert_eq!(allows(&sum("dense<[60000.0, -60000.0, 60000.0]> : vector<3xf16>"), "0x7E00"), Some(false));
    assert_eq!(allows(&sum("dense<[20000.0, -20000.0, 20001.0]> : vector<3xf16>"), "0x7C00"), Some(false));
}

#[test]
fn a_sloppy_compiled_program_is_allowed_no_more() {
    let args = ["0.3 : f32", "1.0e6 : f32"];
    let expected = run(&args, "f32", "%r = math.exp %a0 : f32");
    let sloppy = "%e = math.exp %a0 : f32  %u = arith.addf %e, %a1 fastmath<fast> : f32
                  %r = arith.subf %u, %a1 fastmath<fast> : f32";
    assert_eq!(verdict(&expected, &run(&args, "f32", sloppy)), Some(false));
}

#[test]
fn a_fused_product_may_be_split_and_only_a_flag_lets_a_split_one_be_fused() {
    let args = ["1.0000001 : f32", "-1.0000002 : f32"];
    let fused = run(&args, "f32", "%r = math.fma %a0, %a0, %a1 : f32");
    let split = |flags| {
        run(&args, "f32", &format!("%p = arith.mulf %a0, %a0 {flags} : f32  %r = arith.addf %p, %a1 {flags} : f32"))
    };
    assert_eq!(verdict(&fused, &split("")), Some(true));
    assert_eq!(verdict(&split("fastmath<contract>"), &fused), Some(true));
    assert_eq!(allows(&split(""), &fused.outputs[0].to_string()), Some(false));
}

#[test]
fn a_defined_value_must_not_become_unspecified() {
    let args = ["1.0e25 : f32"];
    let (exact, bounded) =
        (run(&args, "f32", "%r = math.floor %a0 : f32"), run(&args, "f32", "%r = math.log %a0 : f32"));
    let out_of_range = run(&args, "f32", "%i = arith.fptosi %a0 : f32 to i64  %r = arith.sitofp %i : i64 to f32");
    let empty = run(&args, "f32", "%t = tensor.empty() : tensor<f32>  %r = tensor.extract %t[] : tensor<f32>");
    let payload = run(&args, "f32", "%n = arith.constant 0x7FC00000 : f32  %r = math.copysign %a0, %n : f32");
    for expected in [&exact, &bounded] {
        assert_eq!(
            [&out_of_range, &empty, &payload].map(|actual| verdict(expected, actual)),
            [Some(false), Some(false), None]
        );
    }
}

#[test]
fn a_tie_in_a_tosa_cast_goes_to_even() {
    let cast = run(
        &["dense<[0.5, 1.5, -2.5]> : tensor<3xf32>"],
        "tensor<3xi8>",
        "%r = tosa.cast %a0 : (tensor<3xf32>) -> tensor<3xi8>",
    );
    assert_eq!(["dense<[0, 2, -2]>", "dense<[1, 2, -3]>"].map(|value| allows(&cast, value)), [Some(true), Some(false)]);
}

#[test]
fn a_compiler_with_loose_floats_may_regroup_and_flush_but_no_more() {
    let loosely = |a: f64, b: f64, op: &str| {
        let args = [a, b].map(|x| Attr::splat(&Type::tensor(&[], Type::Float(Float::F32)), Float::F32.encode(x)));
        run_on(true, &args, "tensor<f32>", &format!("%r = stablehlo.{op} %a0, %a1 : tensor<f32>"))
    };
    let quotient = loosely(1.0, 3.0, "divide");
    assert_eq!(["dense<0.3333334>", "dense<0.33334>"].map(|value| allows(&quotient, value)), [Some(true), Some(false)]);
    let tiny = loosely(1e-40, 0.0, "maximum");
    assert_eq!(["dense<0.0>", "dense<1.0e-30>"].map(|value| allows(&tiny, value)), [Some(true), Some(false)]);
}

#[test]
fn a_convolution_may_skip_its_padding() {
    let ty = "tensor<1x1x1xf32>";
    let body = format!(
        "%r = stablehlo.convolution(%a0, %a1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {{pad = [[1, 0]]}}
            {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}} : ({ty}, tensor<2x1x1xf32>) -> {ty}"
    );
    let with = |first| {
        run(&[&format!("dense<2.0> : {ty}"), &format!("dense<[[[{first}]], [[3.0]]]> : tensor<2x1x1xf32>")], ty, &body)
    };
    assert_eq!([allows(&with("0x7F800000"), "dense<6.0>"), allows(&with("1.0"), "dense<7.0>")], [None, Some(false)]);
}

#[test]
fn a_result_that_the_program_leaves_open_is_not_called_inexact() {
    let module = parse("func.func @f(%x: f32) -> i8 { %r = arith.fptosi %x : f32 to i8  return %r : i8 }").unwrap();
    let (interpreter, input) = (Interpreter::new(&module), [Attr::float(300.0, Float::F32)]);
    let verdict = interpreter.refines(&interpreter, "f", &input, &interpreter.run("f", &input).unwrap());
    assert!(matches!(verdict, Verdict::NotJudged(Unjudged::Stopped(Stop::Unclear(_)))), "{verdict:?}");
}
