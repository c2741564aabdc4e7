//! Complex numbers, narrow floats, quantized types and scalable vectors: what is right, and what is caught.

use plumbline_ir::{Attr, Module, parse, parse_literal, verify};
use plumbline_oracle::{Interpreter, Mismatch, Verdict};

/// A function of `%x` that returns `%y`.
fn function(from: &str, to: &str, body: &str) -> Module {
    let module = parse(&format!("func.func @f(%x: {from}) -> {to} {{ {body} \n return %y : {to} }}")).unwrap();
    assert!(verify(&module).violations.is_empty(), "{module}");
    module
}

fn input(module: &Module, text: &str) -> [Attr; 1] {
    [parse_literal(text, &module.signature("f").unwrap().inputs[0]).unwrap()]
}

fn result(module: &Module, argument: &str) -> String {
    Interpreter::new(module).run("f", &input(module, argument)).unwrap().outputs[0].to_string()
}

fn verdict(before: &Module, after: &Module, argument: &str) -> Verdict {
    let (original, input) = (Interpreter::new(before), input(before, argument));
    Interpreter::new(after).refines(&original, "f", &input, &original.run("f", &input).unwrap())
}

/// Whether `after` is right for `before`. `None` when that is not judged.
fn is_right(before: &Module, after: &Module, argument: &str) -> Option<bool> {
    match verdict(before, after, argument) {
        Verdict::Same => Some(true),
        Verdict::Wrong(_) => Some(false),
        Verdict::NotJudged(_) => None,
    }
}

fn on_complex(body: &str) -> Module {
    function("complex<f32>", "complex<f32>", &body.replace('C', "complex<f32>"))
}

fn giving(re: &str, im: &str) -> Module {
    on_complex(&format!("%y = complex.constant [{re} : f32, {im} : f32] : C"))
}

#[test]
fn a_complex_function_may_be_off_by_ulps_of_its_norm() {
    let exp = on_complex("%y = complex.exp %x : C");
    assert_eq!(result(&exp, "(1.0, 2.0)"), "(-1.1312044, 2.4717267)");
    assert_eq!(is_right(&exp, &giving("-1.13121", "2.47172"), "(1.0, 2.0)"), Some(true));
    assert_eq!(is_right(&exp, &giving("-1.13121", "2.473"), "(1.0, 2.0)"), Some(false));
    assert_eq!(is_right(&exp, &giving("2.7182817", "1.0e-6"), "(1.0, 0.0)"), Some(true));
}

#[test]
fn bounds_go_through_a_chain_and_through_memory() {
    let chain = on_complex(
        "%e = complex.exp %x : C  %m = memref.alloca() : memref<C>  memref.store %e, %m[] : memref<C>
         %l = memref.load %m[] : memref<C>  %y = complex.log %l : C",
    );
    let identity = on_complex("%n = complex.neg %x : C  %y = complex.neg %n : C");
    assert_eq!(is_right(&chain, &identity, "(0.3, 2.0)"), Some(true));
    assert_eq!(is_right(&chain, &identity, "(0.3, 5.0)"), Some(false));
}

#[test]
fn nothing_is_promised_on_a_branch_cut_or_near_overflow() {
    let (root, quotient) = (on_complex("%y = complex.sqrt %x : C"), on_complex("%y = complex.div %x, %x : C"));
    assert_eq!(is_right(&root, &giving("0.0", "2.0"), "(-4.0, -0.0)"), None);
    assert_eq!(is_right(&root, &giving("0.0", "2.0"), "(-4.0, -0.001)"), Some(false));
    assert_eq!(is_right(&quotient, &giving("0x7fc00000", "0.0"), "(1.0e30, 1.0e30)"), None);
    assert_eq!(is_right(&quotient, &giving("0x7fc00000", "0.0"), "(3.0, 1.0)"), Some(false));
}

#[test]
fn complex_sums_and_small_products_are_exact() {
    let (sum, square) = (on_complex("%y = complex.add %x, %x : C"), on_complex("%y = complex.mul %x, %x : C"));
    assert_eq!(is_right(&sum, &giving("2.0", "0.0"), "(1.0, -0.0)"), Some(false));
    assert_eq!(is_right(&square, &giving("-5.0", "12.0"), "(2.0, 3.0)"), Some(true));
    assert_eq!(is_right(&square, &giving("-5.0", "12.000001"), "(2.0, 3.0)"), Some(false));
}

#[test]
fn each_part_keeps_its_own_state() {
    let body = "%p = ub.poison : f32  %z = complex.create %p, %x : complex<f32>  %y = complex.im %z : complex<f32>";
    assert_eq!(result(&function("f32", "f32", body), "1.5"), "1.5");
}

#[test]
fn a_format_without_infinity_may_saturate() {
    let narrow = |body: &str| function("f32", "f8E4M3FN", body);
    let (cast, saturated) =
        (narrow("%y = arith.truncf %x : f32 to f8E4M3FN"), narrow("%y = arith.constant 448.0 : f8E4M3FN"));
    let verdicts = ["464.0", "430.0", "1000.0"].map(|argument| is_right(&cast, &saturated, argument));
    assert_eq!(verdicts, [Some(true), Some(false), None]);
    assert_eq!(is_right(&narrow("%y = arith.truncf %x upward : f32 to f8E4M3FN"), &saturated, "450.0"), None);
    assert_eq!(result(&function("f8E4M3FNUZ", "f8E4M3FNUZ", "%y = arith.negf %x : f8E4M3FNUZ"), "0.0"), "0.0");
}

#[test]
fn quantizing_is_exact_only_where_no_rounding_matters() {
    let ty = "!quant.uniform<i8<-100:100>:f32, 0.5:3>";
    let cast = function("f32", "i8", &format!("%q = quant.qcast %x : f32 to {ty}  %y = quant.scast %q : {ty} to i8"));
    let giving = |stored: i8| function("f32", "i8", &format!("%y = arith.constant {stored} : i8"));
    let cases = [("2.0", 7), ("2.0", 8), ("2.2", 8), ("55.0", 100), ("55.0", 113)];
    let verdicts = cases.map(|(argument, stored)| is_right(&cast, &giving(stored), argument));
    assert_eq!(verdicts, [Some(true), Some(false), None, Some(true), Some(false)]);
    let channels = "tensor<2x!quant.uniform<u8:f32:0, {2.0:1, 0.5}>>";
    let back = function(channels, "tensor<2xf32>", &format!("%y = quant.dcast %x : {channels} to tensor<2xf32>"));
    assert_eq!(result(&back, "dense<[200, 3]>"), "dense<[398.0, 1.5]>");
}

#[test]
fn an_empty_tensor_still_needs_a_channel_for_each_scale() {
    let ty = "tensor<?x?x!quant.uniform<i8:f32:0, {2.0, 0.5}>>";
    let cast = function("tensor<?x?xf32>", ty, &format!("%y = quant.qcast %x : tensor<?x?xf32> to {ty}"));
    let run = Interpreter::new(&cast).run("f", &input(&cast, "dense<> : tensor<1x0xf32>"));
    assert_eq!(run.unwrap_err().skip_reason(), "undefined-behaviour");
}

#[test]
fn a_pass_has_to_be_right_for_longer_scalable_vectors_too() {
    let lanes = |body: &str| function("index", "index", body);
    let summed = lanes(
        "%v = vector.broadcast %x : index to vector<[2]xindex>
         %y = vector.reduction <add>, %v : vector<[2]xindex> into index",
    );
    let doubled = lanes("%y = arith.addi %x, %x : index");
    let scaled = lanes("%d = arith.addi %x, %x : index  %n = vector.vscale  %y = arith.muli %d, %n : index");
    assert_eq!(verdict(&summed, &scaled, "5"), Verdict::Same);
    let mismatch = Mismatch::Effect { expected: "20 (with vscale 2)".to_owned(), actual: "10".to_owned() };
    assert_eq!(verdict(&summed, &doubled, "5"), Verdict::Wrong(mismatch));
    assert_eq!(is_right(&doubled, &summed, "5"), Some(false));
}

#[test]
fn masks_and_parts_grow_with_vscale() {
    let body = "%m = vector.constant_mask [2] : vector<[2]xi1>  %s = vector.step : vector<[4]xindex>
        %p = vector.scalable.extract %s[2] : vector<[2]xindex> from vector<[4]xindex>
        %y = arith.select %m, %p, %x : vector<[2]xi1>, vector<[2]xindex>";
    let module = function("vector<[2]xindex>", "vector<[2]xindex>", body);
    let run = Interpreter::new(&module).at_vscale(2).run("f", &input(&module, "dense<[8, 9]>"));
    assert_eq!(run.unwrap().outputs[0].to_string(), "dense<[4, 5, 6, 7]>");
}

#[test]
fn a_transform_and_its_inverse_give_the_operand_back() {
    let (real, half) = ("tensor<2x5xf32>", "tensor<2x3xcomplex<f32>>");
    let body = format!(
        "%s = stablehlo.fft %x, type = RFFT, length = [2, 5] : ({real}) -> {half}
         %y = stablehlo.fft %s, type = IRFFT, length = [2, 5] : ({half}) -> {real}"
    );
    let (there_and_back, values) =
        (function(real, real, &body), "dense<[[1.0, 2.0, -3.0, 0.5, 4.0], [0.0, 7.0, 1.0, 1.0, -2.0]]>");
    let other = |op: &str| function(real, real, &format!("%y = stablehlo.{op} %x : {real}"));
    assert_eq!(is_right(&there_and_back, &other("real"), values), Some(true));
    assert_eq!(is_right(&there_and_back, &other("abs"), values), Some(false));
}

#[test]
fn a_triangular_solve_reads_one_triangle() {
    let body = r#"%a = stablehlo.constant dense<[[2.0, 9.0], [1.0, 4.0]]> : tensor<2x2xf32>
        %y = "stablehlo.triangular_solve"(%a, %x) {left_side = false, lower = true, unit_diagonal = false,
          transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<2x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>"#;
    assert_eq!(
        result(&function("tensor<1x2xf32>", "tensor<1x2xf32>", body), "dense<[[5.0, 12.0]]>"),
        "dense<[[1.0, 3.0]]>"
    );
}
