//! What a run does besides returning, and the verdict on a compiled program that does otherwise.

use plumbline_ir::{Attr, Module, parse, parse_literal, verify};
use plumbline_oracle::{Evaluation, Interpreter, Mismatch, Stop, Unjudged, Verdict};

fn program(text: &str, literals: &[&str]) -> (Module, Vec<Attr>) {
    let module = parse(text).unwrap_or_else(|error| panic!("{error}: {text}"));
    assert_eq!(verify(&module).violations, [], "{text}");
    let types = &module.signature("f").unwrap().inputs;
    let inputs = literals.iter().zip(types).map(|(literal, ty)| parse_literal(literal, ty).unwrap()).collect();
    (module, inputs)
}

fn run(text: &str, literals: &[&str]) -> Result<Evaluation, Stop> {
    let (module, inputs) = program(text, literals);
    Interpreter::new(&module).run("f", &inputs)
}

fn events(text: &str, literals: &[&str]) -> String {
    run(text, literals).unwrap().effects.events.iter().map(ToString::to_string).collect()
}

/// The verdict in words.
fn judge(before: &str, after: &str, literals: &[&str]) -> String {
    let ((before, inputs), (after, _)) = (program(before, literals), program(after, &[]));
    let original = Interpreter::new(&before);
    let expected = original.run("f", &inputs).unwrap();
    match Interpreter::new(&after).with_step_limit(50_000).refines(&original, "f", &inputs, &expected) {
        Verdict::Same => "same".to_owned(),
        Verdict::NotJudged(Unjudged::Stopped(stop)) => stop.skip_reason().to_owned(),
        Verdict::NotJudged(why) => format!("{why:?}"),
        Verdict::Wrong(Mismatch::Stopped(why)) => why,
        Verdict::Wrong(Mismatch::Effect { expected, actual }) => format!("{expected} | {actual}"),
        Verdict::Wrong(Mismatch::Output { actual, position }) => format!("gives {}", actual[position]),
    }
}

fn judge_edit(text: &str, from: &str, to: &str, literals: &[&str]) -> String {
    assert!(text.contains(from), "{from}");
    assert_eq!(judge(text, text, literals), "same");
    judge(text, &text.replace(from, to), literals)
}

#[test]
fn values_are_printed_as_the_runner_prints_them() {
    let text = r#"func.func @f(%m: vector<2x2xi8>, %b: i1, %u: ui8, %n: index, %z: vector<f32>) {
        vector.print %m : vector<2x2xi8>
        vector.print %b : i1 punctuation <comma>
        vector.print %u : ui8 punctuation <no_punctuation>
        vector.print str " and "
        vector.print %n : index
        vector.print %z : vector<f32>
        return }"#;
    let printed = events(text, &["dense<[[1, -2], [3, 4]]>", "true", "200", "-1", "dense<0.5>"]);
    assert_eq!(printed, "( ( 1, -2 ), ( 3, 4 ) )\n1, 200 and 18446744073709551615\n( 0.5 )\n");
}

#[test]
fn a_print_equals_its_lowering_and_no_other() {
    let before = "func.func @f(%x: i8) { %v = vector.broadcast %x : i8 to vector<1xi8>
        vector.print %v : vector<1xi8>  return }";
    let after = "func.func private @printI64(i64)  func.func private @printOpen()  func.func private @printClose()
        func.func @f(%x: i8) { %w = arith.extsi %x : i8 to i64
        call @printOpen() : () -> ()  call @printI64(%w) : (i64) -> ()  call @printClose() : () -> ()
        vector.print punctuation <newline>  return }";
    assert_eq!(judge(before, after, &["-3"]), "same");
    let wrong = judge(before, &after.replace("extsi", "extui"), &["-3"]);
    assert_eq!(wrong, r#"prints "( -3" (event 2) | prints "( 253" (event 2)"#);
}

#[test]
fn the_order_and_number_of_prints_count() {
    let text = "func.func @f(%x: i32, %y: i32) { vector.print %x : i32 vector.print %y : i32 return }";
    let swapped = judge_edit(text, "%x : i32 vector.print %y", "%y : i32 vector.print %x", &["1", "2"]);
    assert_eq!(swapped, "prints 1 | prints 2");
    let dropped = judge_edit(text, "vector.print %y : i32", "", &["1", "2"]);
    assert_eq!(dropped, "prints 2 (event 3) | returns with no further event");
}

const EXTERNAL: &str = "func.func private @sink(memref<2xi16>) -> i16
    func.func @f(%m: memref<2xi16>, %x: i16) -> (i16, i16) {
        %c0 = arith.constant 0 : index
        memref.store %x, %m[%c0] : memref<2xi16>
        %r = call @sink(%m) : (memref<2xi16>) -> i16
        %v = memref.load %m[%c0] : memref<2xi16>
        return %r, %v : i16, i16 }";

#[test]
fn an_external_function_reads_and_writes_its_memrefs() {
    let input = ["dense<[20, 21]>", "99"];
    let unseen = judge_edit(EXTERNAL, "memref.store %x, %m[%c0] : memref<2xi16>", "", &input);
    assert_eq!(unseen, "calls @sink(dense<[99, 21]> : memref<2xi16>) | calls @sink(dense<[20, 21]> : memref<2xi16>)");
    assert_eq!(judge_edit(EXTERNAL, "return %r, %v", "return %r, %x", &input), "gives 99");
}

#[test]
fn an_external_function_that_may_be_known_is_not_judged() {
    let input = ["dense<0>", "1"];
    assert_eq!(judge_edit(EXTERNAL, "@sink", "@other", &input), r#"CalleeChanged("other")"#);
    assert_eq!(judge_edit(EXTERNAL, "@sink", "@memset", &input), "unsupported");
    let promised = judge_edit(EXTERNAL, "-> i16\n    func", "-> i16 attributes {llvm.readnone}\n func", &input);
    assert_eq!(promised, "unsupported");
}

#[test]
fn a_printed_tensor_may_become_a_memref() {
    let printer = |kind: &str| {
        format!(
            "func.func private @printMemrefI32({kind}<*xi32>)
            func.func @f(%t: {kind}<2xi32>) {{ %u = {kind}.cast %t : {kind}<2xi32> to {kind}<*xi32>
            call @printMemrefI32(%u) : ({kind}<*xi32>) -> ()  return }}"
        )
    };
    assert_eq!(events(&printer("memref"), &["dense<[5, 6]>"]), "@printMemrefI32(dense<[5, 6]> : memref<2xi32>)");
    assert_eq!(judge(&printer("tensor"), &printer("memref"), &["dense<[5, 6]>"]), "same");
}

#[test]
fn the_runner_sorts_and_verifies() {
    let text = "func.func private @stdSortI64(index, memref<3xi64>)
        func.func private @verifyMemRefI64(memref<3xi64>, memref<3xi64>) -> i64
        func.func @f(%n: index, %a: memref<3xi64>, %b: memref<3xi64>) -> i64 {
            call @stdSortI64(%n, %a) : (index, memref<3xi64>) -> ()
            %r = call @verifyMemRefI64(%a, %b) : (memref<3xi64>, memref<3xi64>) -> i64
            return %r : i64 }";
    let outputs = run(text, &["2", "dense<[7, -1, 0]>", "dense<[-1, 0, 7]>"]).unwrap().outputs;
    assert_eq!([outputs[0].to_string(), outputs[1].to_string()], ["2", "dense<[-1, 7, 0]>"]);
}

#[test]
fn prints_of_parallel_iterations_are_not_judged() {
    let text = "func.func @f() { scf.forall (%i) in (2) { vector.print %i : index } return }";
    assert!(matches!(run(text, &[]), Err(Stop::Unclear(_))));
}

#[test]
fn a_failed_assertion_is_an_ending_that_must_be_kept() {
    let text = r#"func.func @f(%ok: i1, %x: i8) -> i8 { vector.print %x : i8
        cf.assert %ok, "bad"
        return %x : i8 }"#;
    let removed = |input| judge_edit(text, r#"cf.assert %ok, "bad""#, "", &[input, "4"]);
    assert_eq!([removed("true"), removed("false")], ["same", r#"an assertion fails: "bad" | returns"#]);
    let early = judge_edit(text, "vector.print", "cf.assert %ok, \"bad\"\n vector.print", &["false", "4"]);
    assert_eq!(early, r#"prints 4 | an assertion fails: "bad" with no further event"#);
    let added = judge(&text.replace(r#"cf.assert %ok, "bad""#, ""), text, &["false", "4"]);
    assert_eq!(added, r#"an assertion fails: "bad""#);
}

#[test]
fn public_globals_are_seen_and_private_ones_are_not() {
    let public = "memref.global @total : memref<2xi8> = dense<[1, 2]>
        func.func @f(%x: i8) { %c1 = arith.constant 1 : index
        %g = memref.get_global @total : memref<2xi8> memref.store %x, %g[%c1] : memref<2xi8>  return }";
    let store = "%g = memref.get_global @total : memref<2xi8> memref.store %x, %g[%c1] : memref<2xi8>";
    assert_eq!(judge_edit(public, store, "", &["9"]), "@total = dense<[1, 9]> | @total = dense<[1, 2]>");
    assert_eq!(judge_edit(public, store, "", &["2"]), "same");
    let private = public.replace("memref.global", r#"memref.global "private""#);
    assert_eq!(judge_edit(&private, store, "", &["9"]), "same");
    assert_eq!(judge(public, &private, &["9"]), "TypesChanged");
}

#[test]
fn the_callers_buffers_stay_alive_unless_the_original_frees_them() {
    let keeps = "func.func @f(%m: memref<2xf32>) { return }";
    let frees = "func.func @f(%m: memref<2xf32>) { memref.dealloc %m : memref<2xf32> return }";
    assert_eq!(judge(keeps, frees, &["dense<1.0>"]), "%arg0 stays alive | %arg0 is freed");
    assert_eq!(judge(frees, frees, &["dense<1.0>"]), "same");
}

#[test]
fn a_loop_that_repeats_its_state_is_wrong_and_a_long_one_is_not_judged() {
    // The counter is in no argument of the last block, so the state is more than those.
    let text = "func.func @f(%end: i32) -> i32 {
        %zero = arith.constant 0 : i32  %one = arith.constant 1 : i32  %mask = arith.constant -1 : i32
        cf.br ^head(%zero : i32)
      ^head(%i: i32):
        %done = arith.cmpi eq, %i, %end : i32
        cf.cond_br %done, ^exit, ^body
      ^body:
        %sum = arith.addi %i, %one : i32  %next = arith.andi %sum, %mask : i32
        cf.br ^head(%next : i32)
      ^exit:
        return %i : i32 }";
    assert_eq!(judge_edit(text, "constant -1", "constant 63", &["300"]), Stop::Endless.to_string());
    assert_eq!(judge_edit(text, "constant 1 ", "constant -3 ", &["300"]), "interpreter-limit");
}

#[test]
fn a_loop_that_counts_in_memory_does_not_repeat() {
    let text = "func.func private @tick(%m: memref<i32>) -> i1 { %one = arith.constant 1 : i32
            %old = memref.load %m[] : memref<i32>  %new = arith.subi %old, %one : i32
            memref.store %new, %m[] : memref<i32>
            %more = arith.cmpi sgt, %new, %one : i32  return %more : i1 }
        func.func @f(%m: memref<i32>) {
            scf.while : () -> () { %more = func.call @tick(%m) : (memref<i32>) -> i1  scf.condition(%more) }
            do { scf.yield }
            return }";
    let stuck = judge_edit(text, "store %new", "store %old", &["dense<200>"]);
    assert_eq!(stuck, Stop::Endless.to_string());
}

#[test]
fn a_branch_on_new_poison_is_wrong_beside_an_allocation() {
    let text = r#"func.func @f(%x: i8) -> i8 { %m = memref.alloc() : memref<i8>  %junk = memref.load %m[] : memref<i8>
        %d = arith.muli %x, %x : i8  %c = arith.cmpi eq, %d, %x : i8
        %r = scf.if %c -> i8 { scf.yield %d : i8 } else { scf.yield %x : i8 }  return %r : i8 }"#;
    let verdict = judge_edit(text, "muli %x, %x", "muli %x, %x overflow<nuw>", &["100"]);
    assert_eq!(verdict, "undefined behaviour: poison is used as a condition, in scf.if(poison)");
}

#[test]
fn undefined_behaviour_names_its_op_and_index() {
    let text = "func.func @f(%m: memref<?xi8>, %i: index) -> i8 {
        %v = affine.load %m[symbol(%i) + 1] : memref<?xi8>  return %v : i8 }";
    let verdict = judge_edit(text, "+ 1", "+ 2", &["dense<[1, 2, 3]>", "1"]);
    assert_eq!(
        verdict,
        "undefined behaviour: an access is out of bounds, in affine.load(memref<3xi8>, 1) at index [3]"
    );
}

#[test]
fn a_cast_asserts_the_stride_of_a_unit_dimension() {
    let text = "func.func @f(%m: memref<1xi8, strided<[?]>>) {
        %c = memref.cast %m : memref<1xi8, strided<[?]>> to memref<?xi8>  return }";
    let with_stride = |stride| run(text, &[&format!("{{contents = dense<0>, layout = strided<[{stride}]>}}")]);
    assert!(with_stride(1).is_ok());
    assert!(matches!(with_stride(4), Err(Stop::Undefined(_))));
}

#[test]
fn a_write_under_a_tensor_is_judged_as_the_finished_code_would_run() {
    let before = "func.func @f(%x: i8, %y: i8) -> i8 { return %x : i8 }";
    let after = |read: &str, write: &str| {
        format!(
            "func.func @f(%x: i8, %y: i8) -> i8 {{ %m = memref.alloc() : memref<i8>
            memref.store %x, %m[] : memref<i8>
            %t = bufferization.to_tensor %m : memref<i8> to tensor<i8>
            %u = scf.execute_region -> tensor<i8> {{ scf.yield %t : tensor<i8> }}
            {read} {write} return %r : i8 }}"
        )
    };
    let (read, write) = ("%r = tensor.extract %u[] : tensor<i8>", "memref.store %y, %m[] : memref<i8>");
    assert_eq!(judge(before, &after(read, write), &["1", "2"]), "same");
    assert_eq!(judge(before, &after(write, read), &["1", "2"]), "gives 2");
}

#[test]
fn placed_inputs_overlap_as_their_layouts_say() {
    let text = "func.func @f(%a: memref<4xi8>, %b: memref<2xi8, strided<[?], offset: ?>>, %x: i8) {
        linalg.fill ins(%x : i8) outs(%b : memref<2xi8, strided<[?], offset: ?>>)  return }";
    let a = r#"{contents = dense<[1, 2, 3, 4]>, buffer = "p"}"#;
    let first = |b: &str| run(text, &[a, b, "9"]).unwrap().outputs[0].to_string();
    let b = r#"{contents = dense<0>, layout = strided<[2], offset: 1>, buffer = "p"}"#;
    assert_eq!(first(b), "dense<[1, 9, 3, 9]>");
    assert_eq!(first(&b.replace("\"p\"", "\"q\"")), "dense<[1, 2, 3, 4]>");
}

#[test]
fn a_placed_input_reads_back_and_must_fit_its_type() {
    let ty = plumbline_ir::parse_type("memref<?xi8, strided<[2], offset: ?>>").unwrap();
    let input =
        parse_literal(r#"{contents = dense<[1, 2]>, layout = strided<[2], offset: 5>, buffer = "a"}"#, &ty).unwrap();
    assert_eq!(parse_literal(&input.to_string(), &ty), Ok(input));
    for wrong in [
        "{contents = dense<[1]>, layout = strided<[3]>}",
        "{contents = dense<[1]>, layout = strided<[2], offset: ?>}",
        "{contents = dense<[1]>, layout = strided<[2, 1]>}",
        "{contents = dense<[1]>, size = 3}",
        "{contents = {contents = dense<[1]>}}",
        "{layout = strided<[2]>}",
    ] {
        assert!(parse_literal(wrong, &ty).is_err(), "{wrong}");
    }
}

#[test]
fn a_transfer_arrives_at_its_wait() {
    let wait = r#""affine.dma_wait"(%tag, %n) {tag_map = affine_map<() -> ()>} : (memref<i32>, index) -> ()"#;
    let text = format!(
        r#"func.func @f(%a: memref<2x3xi8>, %b: memref<4xi8, 1>, %n: index, %stride: index, %chunk: index) {{
        %tag = memref.alloc() : memref<i32>
        "affine.dma_start"(%a, %b, %tag, %n, %stride, %chunk)
            {{src_map = affine_map<() -> (0, 1)>, dst_map = affine_map<() -> (0)>, tag_map = affine_map<() -> ()>}}
            : (memref<2x3xi8>, memref<4xi8, 1>, memref<i32>, index, index, index) -> ()
        {wait}
        return }}"#
    );
    let target = |text: &str, count| {
        let input = ["dense<[[1, 2, 3], [4, 5, 6]]>", "dense<0>", count, "3", "2"];
        run(text, &input).map(|evaluation| evaluation.outputs[1].to_string())
    };
    assert_eq!(target(&text, "4").unwrap(), "dense<[2, 3, 5, 6]>");
    assert_eq!(target(&text.replace(wait, ""), "2").unwrap(), "dense<[unspecified, unspecified, 0, 0]>");
    assert!(matches!(target(&text, "6"), Err(Stop::Undefined(_))));
}

#[test]
fn a_hoisted_cast_that_fails_is_wrong_only_where_it_is_used() {
    let cast = "%c = memref.cast %m : memref<?xi8> to memref<2xi8>";
    let text = |early: &str, condition: &str, late: &str| {
        format!(
            "func.func @f(%m: memref<?xi8>, %x: i8, %no: i1, %yes: i1) {{ {early}
            scf.if {condition} {{ {late} affine.store %x, %c[0] : memref<2xi8> }}  return }}"
        )
    };
    let verdict =
        |condition| judge(&text("", "%no", cast), &text(cast, condition, ""), &["dense<[4]>", "4", "false", "true"]);
    assert_eq!(verdict("%no"), "unspecified-behaviour");
    assert!(verdict("%yes").ends_with("in memref.cast(memref<1xi8>)"), "{}", verdict("%yes"));
}

#[test]
fn a_hoisted_slice_that_nothing_uses_is_not_judged() {
    let slice = "%s = tensor.extract_slice %t[1] [1] [1] : tensor<?xi8> to tensor<1xi8>";
    let text = |early: &str, late: &str| {
        format!("func.func @f(%t: tensor<?xi8>, %no: i1) {{ {early}  scf.if %no {{ {late} }}  return }}")
    };
    assert_eq!(judge(&text("", slice), &text(slice, ""), &["dense<[4]>", "false"]), "unspecified-behaviour");
}
