//! The ops that are run but not verified.

use plumbline_ir::dialects::unverified::Unverified;
use plumbline_ir::source_signature::note_source_signatures;
use plumbline_ir::{Module, Source, parse_attr, parse_to_run, verify};
use plumbline_oracle::{Interpreter, Stop, Verdict};

fn module(text: &str) -> Module {
    let source = Source::new("test", text);
    let module = parse_to_run(&source.pieces()[0])
        .unwrap_or_else(|error| panic!("{}", source.message(error.offset, &error.message)));
    assert_eq!(verify(&module).violations, []);
    module
}

/// The events and the outputs of `@f`, or why there are none.
fn run(text: &str) -> String {
    match Interpreter::new(&module(text)).run("f", &[]) {
        Ok(run) => {
            let events = run.effects.events.iter().map(ToString::to_string);
            let abort = run.effects.abort.iter().map(|abort| format!("abort: {}", abort.message));
            events.chain(abort).chain(run.outputs.iter().map(ToString::to_string)).collect::<Vec<_>>().join("; ")
        }
        Err(stop) => stop.to_string(),
    }
}

fn verdict(before: &str, after: &str, inputs: &[&str]) -> Verdict {
    let (before, mut after) = (module(before), module(after));
    note_source_signatures(&before, &mut after);
    let (original, inputs) =
        (Interpreter::new(&before), Vec::from_iter(inputs.iter().map(|it| parse_attr(it).unwrap())));
    Interpreter::new(&after).refines(&original, "f", &inputs, &original.run("f", &inputs).unwrap())
}

/// Runs `body` with eight bytes from `malloc` at `%p`, which hold 0x0807060504030201.
fn on_heap(body: &str, result: &str) -> String {
    run(&format!(
        "llvm.func @malloc(i64) -> !llvm.ptr
         llvm.func @free(!llvm.ptr)
         llvm.func @f() -> {result} {{
           %n = llvm.mlir.constant(8 : i64) : i64
           %p = llvm.call @malloc(%n) : (i64) -> !llvm.ptr
           %bytes = llvm.mlir.constant(0x0807060504030201 : i64) : i64
           llvm.store %bytes, %p : i64, !llvm.ptr
           {body}
           llvm.return %r : {result}
         }}"
    ))
}

#[test]
fn memory_is_bytes_within_bounds() {
    let at = |offset: i64, ty: &str| {
        let body = format!(
            "%q = llvm.getelementptr %p[{offset}] : (!llvm.ptr) -> !llvm.ptr, i8  %r = llvm.load %q : !llvm.ptr -> {ty}"
        );
        on_heap(&body, ty)
    };
    assert_eq!([at(1, "i16"), at(4, "vector<2xi16>")], ["770", "dense<[1541, 2055]>"]);
    assert_eq!(at(0, "!llvm.struct<(i8, i32)>"), "(1, 134678021)");
    assert!(at(7, "i16").contains("out of bounds") && at(-1, "i8").contains("out of bounds"));
    let freed = on_heap("llvm.call @free(%p) : (!llvm.ptr) -> ()  %r = llvm.load %p : !llvm.ptr -> i8", "i8");
    assert!(freed.contains("after it was freed"), "{freed}");
}

#[test]
fn an_address_is_unknown_but_leads_back_to_its_buffer() {
    assert_eq!(on_heap("%r = llvm.ptrtoint %p : !llvm.ptr to i64", "i64"), "unknown");
    let round_trip = "%a = llvm.ptrtoint %p : !llvm.ptr to i64  %two = llvm.mlir.constant(2 : i64) : i64
        %b = llvm.add %a, %two : i64  %q = llvm.inttoptr %b : i64 to !llvm.ptr  %r = llvm.load %q : !llvm.ptr -> i8";
    assert_eq!(on_heap(round_trip, "i8"), "3");
    let size =
        "%z = llvm.mlir.zero : !llvm.ptr  %e = llvm.getelementptr %z[3] : (!llvm.ptr) -> !llvm.ptr, vector<3xf32>
        %r = llvm.ptrtoint %e : !llvm.ptr to i64";
    assert_eq!(on_heap(size, "i64"), "48");
    assert_eq!(on_heap(r#"%z = llvm.mlir.zero : !llvm.ptr  %r = llvm.icmp "eq" %p, %z : !llvm.ptr"#, "i1"), "false");
}

#[test]
fn masked_lanes_touch_no_memory() {
    let read = |name: &str, mask: &str| {
        let body = format!(
            r#"%m = llvm.mlir.constant(dense<{mask}> : vector<3xi1>) : vector<3xi1>
            %z = llvm.mlir.zero : vector<3xi32>
            %r = "llvm.intr.masked.{name}"(%p, %m, %z) : (!llvm.ptr, vector<3xi1>, vector<3xi32>) -> vector<3xi32>"#
        );
        on_heap(&body, "vector<3xi32>")
    };
    assert_eq!(read("load", "[false, true, false]"), "dense<[0, 134678021, 0]>");
    assert_eq!(read("expandload", "[false, false, true]"), "dense<[0, 0, 67305985]>");
    assert!(read("load", "[false, false, true]").contains("out of bounds"));
}

#[test]
fn a_lowered_assertion_fails_without_an_event() {
    let text = r#"llvm.mlir.global private constant @message("oh\00")
    llvm.func @puts(!llvm.ptr)
    llvm.func @abort()
    llvm.func @f() {
      %p = llvm.mlir.addressof @message : !llvm.ptr
      llvm.call @puts(%p) : (!llvm.ptr) -> ()
      llvm.call @puts(%p) : (!llvm.ptr) -> ()
      llvm.call @abort() : () -> ()
      llvm.unreachable
    }"#;
    assert_eq!(run(text), "oh\n; abort: oh");
}

#[test]
fn a_lowered_function_is_called_through_its_descriptors() {
    let before = "func.func @f(%m: memref<2xi32, strided<[3], offset: 1>>, %x: i32) {
      %i = arith.constant 1 : index
      memref.store %x, %m[%i] : memref<2xi32, strided<[3], offset: 1>>
      return
    }";
    let after = |element: i64| {
        format!(
            "llvm.func @f(%a: !llvm.ptr, %p: !llvm.ptr, %offset: i64, %size: i64, %stride: i64, %x: i32) {{
              %q = llvm.getelementptr %p[{element}] : (!llvm.ptr) -> !llvm.ptr, i32
              llvm.store %x, %q : i32, !llvm.ptr
              llvm.return
            }}"
        )
    };
    let inputs = ["dense<[1, 2]> : tensor<2xi32>", "7 : i32"];
    assert_eq!(verdict(before, &after(4), &inputs), Verdict::Same);
    assert!(matches!(verdict(before, &after(3), &inputs), Verdict::Wrong(_)));
}

#[test]
fn a_descriptor_and_its_memref_show_the_same_buffer() {
    let text = "!d = !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
    func.func @f() -> (memref<?xi16>, i64) {
      %m = memref.alloc() : memref<2xi16>
      %d = builtin.unrealized_conversion_cast %m : memref<2xi16> to !d
      %p = llvm.extractvalue %d[1] : !d
      %n = llvm.extractvalue %d[3, 0] : !d
      %x = arith.constant 5 : i16
      llvm.store %x, %p : i16, !llvm.ptr
      %back = builtin.unrealized_conversion_cast %d : !d to memref<?xi16>
      return %back, %n : memref<?xi16>, i64
    }";
    assert_eq!(run(text), "dense<[5, uninitialised]>; 2");
}

/// Launches three threads on `%m`, which they are to fill.
fn launch(body: &str) -> String {
    run(&format!(
        "func.func @f() -> memref<3xindex> {{
          %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c3 = arith.constant 3 : index
          %m = memref.alloc() : memref<3xindex>
          gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
              threads(%t, %ty, %tz) in (%n = %c3, %sy = %c1, %sz = %c1) workgroup(%shared : memref<3xindex, 3>) {{
            {body}
            gpu.terminator
          }}
          return %m : memref<3xindex>
        }}"
    ))
}

#[test]
fn threads_meet_at_barriers_and_races_are_not_judged() {
    let rotate = "%id = gpu.thread_id x  %next = arith.addi %id, %c1 : index  %other = arith.remui %next, %n : index
        %own = memref.alloca() : memref<index>
        memref.store %t, %own[] : memref<index>
        scf.for %round = %c1 to %c3 step %c1 {
          %x = memref.load %own[] : memref<index>
          memref.store %x, %shared[%t] : memref<3xindex, 3>
          gpu.barrier
          %y = memref.load %shared[%other] : memref<3xindex, 3>
          memref.store %y, %own[] : memref<index>
          gpu.barrier
        }
        %z = memref.load %own[] : memref<index>
        memref.store %z, %m[%t] : memref<3xindex>";
    assert_eq!(launch(rotate), "dense<[2, 0, 1]>");
    assert!(launch(&rotate.replace("gpu.barrier", "")).contains("uninitialised"));
    assert!(launch("memref.store %t, %m[%c0] : memref<3xindex>").contains("order of threads matters"));
}

#[test]
fn an_outlined_kernel_is_launched() {
    let text = "gpu.module @kernels {
      gpu.func @fill(%m: memref<4xindex>) kernel {
        %i = gpu.global_id x  %b = gpu.block_id x
        memref.store %b, %m[%i] : memref<4xindex>
        gpu.return
      }
    }
    func.func @f() -> memref<4xindex> {
      %c1 = arith.constant 1 : index  %c2 = arith.constant 2 : index
      %m, %t = gpu.alloc async () : memref<4xindex>
      %u = gpu.launch_func async [%t] @kernels::@fill blocks in (%c2, %c1, %c1) threads in (%c2, %c1, %c1) args(%m : memref<4xindex>)
      gpu.wait [%u]
      return %m : memref<4xindex>
    }";
    assert_eq!(run(text), "dense<[0, 0, 1, 1]>");
}

#[test]
fn tasks_are_judged_only_if_their_order_does_not_matter() {
    let tasks = |dependency: &str, wait: &str| {
        run(&format!(
            "func.func @f() -> (i32, i32) {{
              %one = arith.constant 1 : i32  %two = arith.constant 2 : i32
              %m = memref.alloc() : memref<i32>
              %a, %v = async.execute -> !async.value<i32> {{ memref.store %one, %m[] : memref<i32>  async.yield %two : i32 }}
              %b = async.execute {dependency} {{ memref.store %two, %m[] : memref<i32> }}
              %y = async.await %v : !async.value<i32>
              {wait}
              %x = memref.load %m[] : memref<i32>
              return %x, %y : i32, i32
            }}"
        ))
    };
    let wait = "async.await %b : !async.token";
    assert_eq!([tasks("[%a]", wait), tasks("(%v as %w: !async.value<i32>)", wait)], ["2; 2"; 2]);
    assert!(tasks("", wait).contains("order of tasks matters") && tasks("[%a]", "").contains("order of tasks matters"));
}

#[test]
fn shapes_broadcast_or_stop() {
    let broadcast = |other: &str| {
        run(&format!(
            "func.func @f() -> (!shape.shape, !shape.size) {{
              %t = tensor.empty() : tensor<3x1xf32>
              %a = shape.shape_of %t : tensor<3x1xf32> -> tensor<2xindex>
              %b = shape.const_shape {other} : !shape.shape
              %w = shape.cstr_broadcastable %a, %b : tensor<2xindex>, !shape.shape
              %c = shape.assuming %w -> (!shape.shape) {{
                %c = shape.broadcast %a, %b : tensor<2xindex>, !shape.shape -> !shape.shape
                shape.assuming_yield %c : !shape.shape
              }}
              %n = shape.num_elements %c : !shape.shape -> !shape.size
              return %c, %n : !shape.shape, !shape.size
            }}"
        ))
    };
    assert_eq!(broadcast("[2, 1, 4]"), "dense<[2, 3, 4]>; 24");
    assert!(broadcast("[2, 2]").contains("a constraint fails"));
}

#[test]
fn spirv_loops_and_computes() {
    let text = r#"spirv.func @f() -> i32 "None" {
      %one = spirv.Constant 1 : i32  %five = spirv.Constant 5 : i32  %modulus = spirv.Constant -7 : i32
      %total = spirv.Variable init(%one) : !spirv.ptr<i32, Function>
      spirv.mlir.loop {
        spirv.Branch ^header(%one : i32)
      ^header(%i: i32):
        %goes_on = spirv.SLessThan %i, %five : i32
        spirv.BranchConditional %goes_on, ^body, ^merge
      ^body:
        %old = spirv.Load "Function" %total : i32
        %new = spirv.IMul %old, %i : i32
        spirv.Store "Function" %total, %new : i32
        %next = spirv.IAdd %i, %one : i32
        spirv.Branch ^header(%next : i32)
      ^merge:
        spirv.mlir.merge
      }
      %product = spirv.Load "Function" %total : i32
      %rest = spirv.SMod %product, %modulus : i32
      spirv.ReturnValue %rest : i32
    }"#;
    assert_eq!(run(text), "-4");
}

#[test]
fn a_difference_is_no_alarm_where_spirv_has_narrowed_a_type() {
    let after = |shift: u32| {
        format!("func.func @f(%x: i32) -> i32 {{ %n = spirv.Constant {shift} : i32
          %y = spirv.ShiftLeftLogical %x, %n : i32, i32  %z = spirv.ShiftRightLogical %y, %n : i32, i32  return %z : i32 }}")
    };
    let through_index = "func.func @f(%x: i32) -> i32 { %i = arith.index_cast %x : i32 to index  %n = arith.constant 4 : index
      %y = arith.shli %i, %n : index  %z = arith.shrui %y, %n : index  %r = arith.index_cast %z : index to i32  return %r : i32 }";
    assert!(matches!(verdict(through_index, &after(4), &["-1 : i32"]), Verdict::NotJudged(_)));
    assert_eq!(verdict(through_index, &after(4), &["1 : i32"]), Verdict::Same);
    assert!(matches!(verdict(&after(0), &after(4), &["-1 : i32"]), Verdict::Wrong(_)));
}

#[test]
fn emitc_computes_as_c_does() {
    let doubled = |start: &str, ty: &str| {
        run(&format!(
            r#"emitc.func @f() -> {ty} {{
              %zero = arith.constant 0 : index  %one = arith.constant 1 : index  %two = arith.constant 2 : index
              %v = "emitc.variable"() {{value = {start} : {ty}}} : () -> !emitc.lvalue<{ty}>
              for %i = %zero to %two step %one {{
                %x = load %v : <{ty}>
                %y = add %x, %x : ({ty}, {ty}) -> {ty}
                assign %y : {ty} to %v : <{ty}>
              }}
              %r = load %v : <{ty}>
              return %r : {ty}
            }}"#
        ))
    };
    assert_eq!([doubled("3", "i32"), doubled("33", "i8")], ["12", "-124"]);
    assert_eq!([doubled("1073741825", "ui32"), doubled("1073741825", "i32")], ["4", "poison"]);
}

/// No verifier stands before these ops.
#[test]
fn no_form_of_an_unverified_op_panics() {
    let values = [("%i", "i8"), ("%x", "f32"), ("%v", "vector<2xi64>"), ("%m", "memref<i8>"), ("%p", "!llvm.ptr")];
    let prelude =
        "%i = arith.constant 0 : i8  %x = arith.constant 1.0 : f32  %v = arith.constant dense<256> : vector<2xi64>
        %m = memref.alloca() : memref<i8>  %p = llvm.mlir.zero : !llvm.ptr";
    let mut stopped = 0;
    for (kind, (first, other)) in Unverified::all().flat_map(|kind| (0..5).map(move |at| (kind, (at, at * 3 % 5)))) {
        for count in 0..4 {
            let (names, types): (Vec<_>, Vec<_>) =
                (0..count).map(|at| values[if at == 0 { first } else { other }]).unzip();
            let result = if kind.def().results.is_empty() { "()" } else { values[first].1 };
            let op = format!("\"{}\"({}) : ({}) -> {result}", kind.name(), names.join(", "), types.join(", "));
            let program = module(&format!("func.func @f() {{ {prelude}\n{op}\nreturn }}"));
            stopped += usize::from(matches!(Interpreter::new(&program).run("f", &[]), Err(Stop::Unsupported(_))));
        }
    }
    assert!(stopped > 1000, "{stopped}");
}

#[test]
fn a_race_that_a_pass_brings_in_is_wrong() {
    let program = |between: &str| {
        format!(
            "func.func @f(%a: memref<2xi32>, %b: memref<2xi32>, %x: i32) {{
              %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c2 = arith.constant 2 : index
              scf.parallel (%i) = (%c0) to (%c2) step (%c1) {{
                memref.store %x, %a[%i] : memref<2xi32>
                {between}
                %last = memref.load %a[%c1] : memref<2xi32>
                memref.store %last, %b[%i] : memref<2xi32>
              }}
              return
            }}"
        )
    };
    let (apart, zeros) = (program("} scf.parallel (%i) = (%c0) to (%c2) step (%c1) {"), "dense<0> : tensor<2xi32>");
    assert!(matches!(verdict(&apart, &program(""), &[zeros, zeros, "8 : i32"]), Verdict::Wrong(_)));
}

#[test]
fn a_test_with_a_schedule_prints_as_the_runner_does() {
    let program = module(
        r#"func.func private @printMemrefF32(memref<*xf32>)
        memref.global "private" constant @g : memref<2x3xf32> = dense<[[1.0, 2.5, 3.0], [4.0, 5.0e9, 6.0]]>
        func.func @f() {
          %g = memref.get_global @g : memref<2x3xf32>
          %v = memref.subview %g[0, 1] [2, 2] [1, 1] : memref<2x3xf32> to memref<2x2xf32, strided<[3, 1], offset: 1>>
          %u = memref.cast %v : memref<2x2xf32, strided<[3, 1], offset: 1>> to memref<*xf32>
          call @printMemrefF32(%u) : (memref<*xf32>) -> ()
          return
        }
        module attributes {transform.with_named_sequence} {
          transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) attributes {a} {
            %f = transform.structured.match ops{["}"]} in %root : (!transform.any_op) -> !transform.any_op // 1) }
            transform.yield
          }
        }"#,
    );
    assert_eq!(
        Interpreter::new(&program).run("f", &[]).unwrap().effects.events[0].printed().unwrap(),
        "Unranked Memref base@ = 0x1000 rank = 2 offset = 1 sizes = [2, 2] strides = [3, 1] data = \n\
         [[2.5,   3], \n [5e+09,   6]]\n"
    );
}

#[test]
fn a_memref_of_vectors_is_passed_on_and_matrices_lie_by_columns() {
    let text = "func.func @first(%m: memref<2xvector<4xi32>>) -> vector<4xi32> {
      %i = arith.constant 1 : index
      %v = memref.load %m[%i] : memref<2xvector<4xi32>>
      return %v : vector<4xi32>
    }
    func.func @f() -> (vector<2xi32>, vector<4xi32>) {
      %m = memref.alloc() : memref<2xvector<4xi32>>
      %i = arith.constant 1 : index
      %a = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
      %x = arith.constant dense<[1, 10]> : vector<2xi32>
      memref.store %a, %m[%i] : memref<2xvector<4xi32>>
      %b = call @first(%m) : (memref<2xvector<4xi32>>) -> vector<4xi32>
      memref.dealloc %m : memref<2xvector<4xi32>>
      %p = llvm.intr.matrix.multiply %b, %x {lhs_rows = 2, lhs_columns = 2, rhs_columns = 1} : (vector<4xi32>, vector<2xi32>) -> vector<2xi32>
      %t = llvm.intr.matrix.transpose %b {rows = 2, columns = 2} : vector<4xi32> into vector<4xi32>
      return %p, %t : vector<2xi32>, vector<4xi32>
    }";
    assert_eq!(run(text), "dense<[31, 42]>; dense<[1, 3, 2, 4]>");
}

#[test]
fn lowered_scalable_vectors_are_judged_at_several_lengths() {
    let before = "func.func @f() -> (index, vector<2x[1]xi8>) {
      %n = vector.vscale  %v = arith.constant dense<0> : vector<2x[1]xi8>
      return %n, %v : index, vector<2x[1]xi8>
    }";
    let after = |length: &str| {
        format!(
            "!pair = !llvm.struct<(i64, array<2 x vector<[1]xi8>>)>
            \"llvm.func\"() ({{
              %n = {length}
              %zero = llvm.mlir.zero : !pair
              %r = llvm.insertvalue %n, %zero[0] : !pair
              llvm.return %r : !pair
            }}) {{sym_name = \"f\", function_type = !llvm.func<!pair ()>}} : () -> ()"
        )
    };
    assert_eq!(verdict(before, &after(r#""llvm.intr.vscale"() : () -> i64"#), &[]), Verdict::Same);
    assert!(matches!(verdict(before, &after("llvm.mlir.constant(1 : i64) : i64"), &[]), Verdict::Wrong(_)));
}

#[test]
fn a_narrow_float_is_passed_as_its_bits() {
    let before = "func.func @f(%x: f8E5M2) -> f8E5M2 { %y = arith.negf %x : f8E5M2  return %y : f8E5M2 }";
    let after = |sign: i32| {
        format!(
            "llvm.func @f(%x: i8) -> i8 {{ %s = llvm.mlir.constant({sign} : i8) : i8  %y = llvm.xor %x, %s : i8  llvm.return %y : i8 }}"
        )
    };
    assert_eq!(verdict(before, &after(-128), &["1.5 : f8E5M2"]), Verdict::Same);
    assert!(matches!(verdict(before, &after(1), &["1.5 : f8E5M2"]), Verdict::Wrong(_)));
}

#[test]
fn members_and_elements_are_read_in_custom_syntax() {
    let body = "%all = llvm.mlir.zero : !llvm.struct<(i8, array<2 x array<1 x vector<2xi32>>>)>
        %rows = llvm.extractvalue %all[1, 0] : !llvm.struct<(i8, array<2 x array<1 x vector<2xi32>>>)>
        llvm.store %rows, %p : !llvm.array<1 x vector<2xi32>>, !llvm.ptr
        %one = llvm.mlir.constant(1 : i32) : i32
        %old = llvm.atomicrmw sub %p, %one acq_rel : !llvm.ptr, i32
        %v = llvm.load %p : !llvm.ptr -> vector<2xi32>
        %w = llvm.insertelement %one, %v[%one : i32] : vector<2xi32>
        %r = llvm.shufflevector %v, %w [3, 0, 1] : vector<2xi32>";
    assert_eq!(on_heap(body, "vector<3xi32>"), "dense<[1, -1, 0]>");
}

#[test]
fn a_descriptor_that_is_returned_for_a_memref_is_not_compared() {
    let head = "func.func @f(%m: memref<1xi8>) -> memref<1xi8>";
    let descriptor = "!llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>";
    let after = format!(
        "{head} {{ %d = builtin.unrealized_conversion_cast %m : memref<1xi8> to {descriptor}  llvm.return %d : {descriptor} }}"
    );
    let verdict = verdict(&format!("{head} {{ return %m : memref<1xi8> }}"), &after, &["dense<2> : tensor<1xi8>"]);
    assert_eq!(verdict, Verdict::NotJudged(plumbline_oracle::Unjudged::TypesChanged));
}

#[test]
fn a_mismatch_lists_only_the_outputs_that_were_compared() {
    let storing = |first: &str, value: u8| {
        format!(
            "func.func @f(%t: {first}<1xi8>, %m: memref<i8>) {{
               %c = arith.constant {value} : i8  memref.store %c, %m[] : memref<i8>  return }}"
        )
    };
    let inputs = ["dense<5> : tensor<1xi8>", "dense<0> : tensor<i8>"];
    let Verdict::Wrong(plumbline_oracle::Mismatch::Output { actual, position }) =
        verdict(&storing("tensor", 1), &storing("memref", 2), &inputs)
    else {
        panic!("the stored value differs");
    };
    assert_eq!((actual.len(), actual[position].argument), (1, Some(1)));
}
