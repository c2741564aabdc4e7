use plumbline_ir::{Attr, Type, parse, verify};
use plumbline_oracle::{Comparison, Evaluation, Interpreter, Stop, compare};

const WORDS: &str = "vector<8x128xi32>";
const HALVES: &str = "vector<8x128x2xi16>";
const MASK: &str = "vector<8x128xi1>";
const ALL: &str = "sublanes [true, true, true, true, true, true, true, true]";

/// A kernel in which `%cN` is an `index` and `%nN` an `i32`.
fn kernel(args: &str, attrs: &str, body: &str) -> String {
    let constants = [0, 1, 2, 6, 7, 8, 100, 128]
        .map(|n| format!("%c{n} = arith.constant {n} : index %n{n} = arith.constant {n} : i32\n"));
    format!(
        "func.func @k({args}) attributes {{dimension_semantics = [] {attrs}}} {{\n{}{body}\nreturn }}",
        constants.concat()
    )
}

fn counting(dims: &[i64], elem: Type) -> Attr {
    Attr::dense(Type::tensor(dims, elem), (1..=dims.iter().product::<i64>() as u128).collect())
}

fn run(text: &str, inputs: &[Attr]) -> Result<Evaluation, Stop> {
    let module = parse(text).unwrap();
    assert_eq!(verify(&module).violations, []);
    Interpreter::new(&module).run("k", inputs)
}

/// What `body` makes of `%x`, which counts from 1, as `%y`.
fn value(from: &[i64], to: &str, body: &str) -> String {
    let (input, output) = (Type::memref(from, Type::I32), plumbline_ir::parse_type(&format!("memref<{to}>")).unwrap());
    let body = format!(
        "%x = tpu.vector_load %in[%c0, %c0] <strides = []> : {input}, {x},
         %y = {body} -> vector<{to}>
         tpu.vector_store %out[%c0, %c0], %y <strides = []> : {output}, vector<{to}>,",
        x = Type::vector(from, Type::I32)
    );
    let zeros = Attr::dense(Type::tensor(output.dims().unwrap(), output.elem().clone()), vec![0]);
    run(&kernel(&format!("%in: {input}, %out: {output}"), "", &body), &[counting(from, Type::I32), zeros])
        .unwrap()
        .outputs[1]
        .to_string()
}

#[test]
fn written_ops_have_their_values() {
    let x = "vector<2x3xi32>";
    let of = |to, body: String| value(&[2, 3], to, &body);
    assert_eq!(
        of("2x3xi32", format!("tpu.dynamic_rotate %x by %n1 dim 1 : {x}, i32")),
        "dense<[[3, 1, 2], [6, 4, 5]]>"
    );
    assert_eq!(
        of("2x6xi32", format!("tpu.concatenate %x, %x in 1 : {x}, {x}")),
        "dense<[[1, 2, 3, 1, 2, 3], [4, 5, 6, 4, 5, 6]]>"
    );
    assert_eq!(of("4x3xi16", format!("tpu.bitcast %x : {x}")), "dense<[[1, 2, 3], [0, 0, 0], [4, 5, 6], [0, 0, 0]]>");
    assert_eq!(of("2x3xi32", format!("tpu.dynamic_gather %x[%x] in [1] : {x}, {x}")), "dense<[[2, 3, 1], [5, 6, 4]]>");
    let x = "vector<2x2xi32>";
    assert_eq!(
        value(&[2, 2], "2x2xi32", &format!("tpu.matmul %x, %x, %x : {x}, {x}, {x}")),
        "dense<[[8, 12], [18, 26]]>"
    );
}

#[test]
fn a_kernel_runs_for_each_point_of_its_grid() {
    let (m, v) = ("memref<3x2xi32>", "vector<1x2xi32>");
    let body = format!(
        "%row = arith.index_cast %i : i32 to index
         %x = tpu.vector_load %out[%row, %c0] <strides = []> : {m}, {v},
         %y = arith.addi %x, %x : {v}
         tpu.vector_store %out[%row, %c0], %y <strides = []> : {m}, {v},"
    );
    let text = kernel(&format!("%i: i32, %j: i32, %out: {m}"), ", iteration_bounds = array<i64: 2, 3>", &body);
    let evaluation = run(&text, &[Attr::i32(0), Attr::i32(0), counting(&[3, 2], Type::I32)]).unwrap();
    assert_eq!(evaluation.outputs[0].to_string(), "dense<[[8, 16], [24, 32], [5, 6]]>");
}

#[test]
fn a_kernel_is_run_only_if_its_windows_stay_at_the_origin() {
    let with_origin = |origin: &str| {
        let attrs = ", iteration_bounds = array<i64: 2>, window_params = [{transform_indices = @origin}]";
        let kernel = kernel("%i: i32, %out: memref<2xi32>", attrs, "memref.store %n7, %out[%c1] : memref<2xi32>");
        let text = format!(
            "{kernel} func.func @origin(%i: i32) -> i32 {{ %zero = arith.constant 0 : i32 return {origin} : i32 }}"
        );
        run(&text, &[Attr::i32(0), counting(&[2], Type::I32)])
    };
    assert_eq!(with_origin("%zero").unwrap().outputs[0].to_string(), "dense<[1, 7]>");
    assert!(matches!(with_origin("%i"), Err(Stop::Unsupported(_))));
}

/// Narrows rows 1 to 15 of its input into the first 100 columns of its output.
fn written() -> String {
    let (input, output) = ("memref<16x100xi32>", "memref<15x128xi16>");
    let body = format!(
        "%x = tpu.vector_load %in[%c1, %c0] <strides = []> : {input}, vector<15x100xi32>,
         %y = arith.trunci %x : vector<15x100xi32> to vector<15x100xi16>
         tpu.vector_store %out[%c0, %c0], %y <strides = []> : {output}, vector<15x100xi16>,"
    );
    kernel(&format!("%in: {input}, %out: {output}"), "", &body)
}

fn lowered() -> String {
    let input = "memref<16x100xi32, #tpu.tiled<(8,128),[1,1]>>";
    let output = "memref<15x128xi16, #tpu.tiled<(16,128)(2,1),[1,1]>>";
    let body = format!(
        "%a = tpu.load %in[%c0, %c0] sublanes [false, true, true, true, true, true, true, true] : {input}, {WORDS}
         %b = tpu.load %in[%c8, %c0] {ALL} : {input}, {WORDS}
         %up = tpu.dynamic_rotate %a by %n7 dims [0] : {WORDS}, i32 -> {WORDS}
         %high = tpu.dynamic_rotate %b by %n7 dims [0] : {WORDS}, i32 -> {WORDS}
         %rows = tpu.create_mask[%c0, %c0] [%c7, %c128] : {MASK}
         %low = arith.select %rows, %up, %high : {MASK}, {WORDS}
         %y = tpu.pack_subelements %low, %high <positions = [0, 1], pack_format = compressed> : {WORDS}, {WORDS} -> {HALVES}
         %columns = tpu.create_mask[%c0, %c0] [%c8, %c100] : {MASK}
         tpu.store %out[%c0, %c0], %y masked %columns {ALL} : {output}, {HALVES}, {MASK}"
    );
    kernel(&format!("%in: {input}, %out: {output}"), "", &body)
}

fn judge(lowered: &str) -> Comparison {
    let inputs = [counting(&[16, 100], Type::I32), counting(&[15, 128], Type::I16)];
    compare(&run(&written(), &inputs).unwrap(), &run(lowered, &inputs).unwrap())
}

#[test]
fn a_corrupted_lowering_is_a_wrong_result() {
    assert_eq!(judge(&lowered()), Comparison::Refines);
    for (right, wrong, lanes) in [
        ("%a by %n7", "%a by %n6", 700),
        ("[%c7, %c128]", "[%c6, %c128]", 100),
        ("positions = [0, 1]", "positions = [1, 0]", 1400),
        ("compressed", "interleaved", 1400),
        // Padding is stored over the rest of each row.
        ("[%c8, %c100]", "[%c8, %c128]", 15 * 28),
        // A row is never loaded.
        ("[false, true,", "[false, false,", 100),
    ] {
        match judge(&lowered().replace(right, wrong)) {
            Comparison::Differs { output: 1, lanes: found } => assert_eq!(found.len(), lanes, "{wrong}"),
            other => panic!("{wrong}: {other:?}"),
        }
    }
}

#[test]
fn garbage_that_is_shifted_away_does_no_harm() {
    // The one row shares its words with a row of padding.
    let shifted = |op: &str| {
        let (input, output) =
            ("memref<1x2xi16, #tpu.tiled<(2,128)(2,1),[1,1]>>", "memref<1x2xi32, #tpu.tiled<(1,128),[1,1]>>");
        let first = "sublanes [true, false, false, false, false, false, false, false]";
        let body = format!(
            "%x = tpu.load %in[%c0, %c0] {first} : {input}, {HALVES}
             %words = tpu.bitcast_vreg %x : {HALVES} -> {WORDS}
             %half = arith.constant dense<16> : {WORDS}
             %y = arith.{op} %words, %half : {WORDS}
             tpu.store %out[%c0, %c0], %y {first} : {output}, {WORDS},"
        );
        let inputs = [counting(&[1, 2], Type::I16), counting(&[1, 2], Type::I32)];
        run(&kernel(&format!("%in: {input}, %out: {output}"), "", &body), &inputs).unwrap().outputs[1].to_string()
    };
    assert_eq!(shifted("shli"), "dense<[[65536, 131072]]>");
    assert!(!shifted("shrui").contains("[0,"), "padding must not read as zero");
}

#[test]
fn what_is_not_understood_is_skipped() {
    let inputs = [counting(&[16, 100], Type::I32), counting(&[15, 128], Type::I16)];
    let stop = |right, wrong| run(&lowered().replace(right, wrong), &inputs).unwrap_err();
    assert_eq!(stop("%out[%c0, %c0]", "%out[%c1, %c0]").skip_reason(), "unsupported");
    assert_eq!(stop("positions = [0, 1]", "positions = [0, 2]").skip_reason(), "unsupported");
    assert_eq!(stop("%out[%c0, %c0]", "%out[%c2, %c0]"), Stop::Undefined("an access is out of bounds"));
}

#[test]
fn a_register_can_be_shifted_by_its_width() {
    let memory = "memref<1x2xi32, #tpu.tiled<(1,128),[1,1]>>";
    let first = "sublanes [true, false, false, false, false, false, false, false]";
    for (op, amount, expected) in
        [("shli", 32, "0, 0"), ("shrui", 32, "0, 0"), ("shrsi", 32, "-1, 0"), ("shli", 1, "-16, 16")]
    {
        let body = format!(
            "%x = tpu.load %m[%c0, %c0] {first} : {memory}, {WORDS}
             %amount = arith.constant dense<{amount}> : {WORDS}
             %y = arith.{op} %x, %amount : {WORDS}
             tpu.store %m[%c0, %c0], %y {first} : {memory}, {WORDS},"
        );
        let input = plumbline_ir::parse_attr("dense<[[-8, 8]]> : tensor<1x2xi32>").unwrap();
        let evaluation = run(&kernel(&format!("%m: {memory}"), "", &body), &[input]).unwrap();
        assert_eq!(evaluation.outputs[0].to_string(), format!("dense<[[{expected}]]>"));
    }
}
