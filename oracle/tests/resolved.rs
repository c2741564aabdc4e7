//! Resolved code, shortcuts and contractions must give what the ops give when they are run one by one.

use plumbline_ir::{Attr, Float, Module, Type, parse, verify};
use plumbline_oracle::{Evaluation, Interpreter, State, Stop};

fn module(text: &str) -> Module {
    let module = parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert!(verify(&module).violations.is_empty(), "{:?}\n{text}", verify(&module));
    module
}

/// All that can be seen of a run but its steps.
fn seen(interpreter: &Interpreter<'_>, inputs: &[Attr]) -> String {
    match interpreter.run_explained("f", inputs) {
        Ok(run) => format!("{:?} {:?} {}", run.outputs, run.effects, run.saw_poison),
        Err(stopped) => stopped.to_string(),
    }
}

fn assert_resolves_alike(text: &str, inputs: impl IntoIterator<Item = Vec<Attr>>) {
    let module = module(text);
    let (resolved, unresolved) = (Interpreter::new(&module), Interpreter::new(&module).unresolved());
    for input in inputs {
        assert_eq!(seen(&resolved, &input), seen(&unresolved, &input), "{input:?}\n{text}");
    }
}

fn pairs(values: &[Attr]) -> Vec<Vec<Attr>> {
    values.iter().flat_map(|a| values.iter().map(move |b| vec![a.clone(), b.clone()])).collect()
}

fn integers(ty: &Type) -> Vec<Attr> {
    let least = 1 << (ty.width().unwrap() - 1);
    [0, 1, 3, -1, -3, least, least - 1, least / 2].map(|value| Attr::int(value, ty.clone())).to_vec()
}

#[test]
fn integer_ops_agree_at_the_ends_of_their_range() {
    let arith = "addi subi muli divsi divui remsi remui andi ori xori shli shrsi shrui maxsi minsi maxui minui";
    let llvm = "add sub mul sdiv udiv srem urem and or xor shl ashr lshr intr.smax intr.smin intr.umax intr.umin";
    let mut bodies: Vec<(String, &str)> = Vec::new();
    bodies.extend(arith.split(' ').map(|op| (format!("arith.{op} %a, %b : T"), "T")));
    bodies.extend(llvm.split(' ').map(|op| (format!("\"llvm.{op}\"(%a, %b) : (T, T) -> T"), "T")));
    for (bit, flag) in [(1, "nsw"), (2, "nuw")] {
        for op in ["add", "sub", "mul", "shl"] {
            bodies.push((format!("arith.{op}i %a, %b overflow<{flag}> : T"), "T"));
            bodies.push((format!("\"llvm.{op}\"(%a, %b) <{{overflowFlags = {bit} : i32}}> : (T, T) -> T"), "T"));
        }
    }
    for predicate in "eq ne slt sle sgt sge ult ule ugt uge".split(' ') {
        bodies.push((format!("arith.cmpi {predicate}, %a, %b : T"), "i1"));
    }
    bodies.extend(["index_cast", "index_castui"].map(|op| (format!("arith.{op} %a : T to index"), "index")));
    for ty in [Type::I1, Type::I8, Type::I64] {
        for (body, result) in &bodies {
            let text = format!("func.func @f(%a: T, %b: T) -> {result} {{ %r = {body}  return %r : {result} }}");
            assert_resolves_alike(&text.replace('T', &ty.to_string()), pairs(&integers(&ty)));
        }
    }
    let casts = "func.func @f(%a: i8, %b: i8) -> (i16, i16, i4, i4, i4) {
      %0 = arith.extsi %a : i8 to i16  %1 = arith.extui %a : i8 to i16  %2 = arith.trunci %a : i8 to i4
      %3 = arith.trunci %a overflow<nsw> : i8 to i4  %4 = arith.trunci %a overflow<nuw> : i8 to i4
      return %0, %1, %2, %3, %4 : i16, i16, i4, i4, i4 }";
    assert_resolves_alike(casts, (0..256).map(|value| vec![Attr::int(value, Type::I8); 2]));
    for op in "add sub mul divs divu rems remu and or xor shl shrs shru maxs mins maxu minu".split(' ') {
        let text =
            format!("func.func @f(%a: index, %b: index) -> index {{ %r = index.{op} %a, %b  return %r : index }}");
        assert_resolves_alike(&text, pairs(&integers(&Type::Index)));
    }
}

const FLOATS: [f64; 9] = [0.0, -0.0, 1.0, -0.1, 3e38, -1e-40, 1e300, f64::INFINITY, f64::NAN];

#[test]
fn float_ops_agree_on_exact_and_bounded_operands() {
    let ops = "arith.addf arith.subf arith.mulf arith.divf arith.maximumf arith.minimumf";
    let llvm = ["fadd", "fsub", "fmul", "fdiv", "intr.maximum", "intr.minimum"];
    let mut bodies: Vec<String> = llvm.map(|op| format!("\"llvm.{op}\"(%x, %b) : (T, T) -> T")).to_vec();
    for flags in ["", "fastmath<nnan>", "fastmath<contract>", "fastmath<fast>"] {
        bodies.extend(ops.split(' ').map(|op| format!("{op} %x, %b {flags} : T")));
    }
    bodies.push("arith.negf %x : T".to_owned());
    for (format, body) in [Float::F32, Float::F64].iter().flat_map(|it| bodies.iter().map(move |body| (*it, body))) {
        for first in ["math.floor", "math.sin"] {
            let text = format!("func.func @f(%a: T, %b: T) -> T {{ %x = {first} %a : T  %r = {body}  return %r : T }}");
            assert_resolves_alike(&text.replace('T', format.name()), pairs(&FLOATS.map(|it| Attr::float(it, format))));
        }
    }
}

#[test]
fn accesses_agree_in_and_out_of_bounds() {
    let bodies = [
        "%r = memref.load %m[%i, %j] : memref<2x3xindex>",
        "memref.store %i, %m[%i, %j] : memref<2x3xindex>  %r = memref.load %m[%j, %i] : memref<2x3xindex>",
        "%r = affine.load %m[%i, %j] : memref<2x3xindex>",
        "%r = affine.load %m[%i floordiv 2, (%i + %j) mod 4] : memref<2x3xindex>",
        "affine.store %i, %m[%j - 1, %i] : memref<2x3xindex>  %r = affine.load %m[0, 1] : memref<2x3xindex>",
        "%r = tensor.extract %t[%i, %j] : tensor<2x3xindex>",
        "%r = affine.apply affine_map<(d)[s] -> (d * 3 + d ceildiv s)>(%i)[%j]",
        "%r = affine.min affine_map<(d)[s] -> (2, d - s)>(%i)[%j]",
        "%r = affine.max affine_map<(d)[s] -> (2, d - s)>(%i)[%j]",
    ];
    let contents = Attr::dense(Type::tensor(&[2, 3], Type::Index), (10..16).collect());
    let indices = pairs(&[0, 1, 2, 3, -1, i64::MAX].map(Attr::index));
    for body in bodies {
        let arguments = "%i: index, %j: index, %m: memref<2x3xindex>, %t: tensor<2x3xindex>";
        let text = format!("func.func @f({arguments}) -> index {{ {body}  return %r : index }}");
        assert_resolves_alike(&text, indices.iter().map(|at| [at.clone(), vec![contents.clone(); 2]].concat()));
    }
}

/// A matmul whose body also does `extra`. Any op there keeps it from being run as a contraction.
fn matmul(from: &str, to: &str, [prepare, widen, multiply, add]: [&str; 4], extra: &str) -> Module {
    let (lhs, rhs, out) = (format!("tensor<5x3x{from}>"), format!("tensor<3x7x{from}>"), format!("tensor<5x7x{to}>"));
    let (factors, casts) = match widen {
        "" => ("%x, %y", String::new()),
        _ => ("%u, %v", format!("%u = {widen} %x : {from} to {to}  %v = {widen} %y : {from} to {to}")),
    };
    module(&format!(
        "func.func @f(%a: {lhs}, %b: {rhs}, %c: {out}) -> {out} {{
          %l = {prepare} : {lhs}
          %r = linalg.generic {{iterator_types = [\"parallel\", \"parallel\", \"reduction\"], indexing_maps = [
              affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (2 - k, j)>, affine_map<(i, j, k) -> (i, j)>]}}
              ins(%l, %b : {lhs}, {rhs}) outs(%c : {out}) {{
            ^bb0(%x: {from}, %y: {from}, %z: {to}):
              {extra} {casts}  %p = {multiply} {factors} : {to}  %s = {add} %z, %p : {to}
              linalg.yield %s : {to}
          }} -> {out}
          return %r : {out}
        }}"
    ))
}

#[test]
fn a_contraction_gives_the_lanes_and_bounds_of_its_body() {
    let floats = |prepare, widen| [prepare, widen, "arith.mulf", "arith.addf"];
    let ints = |widen| ["arith.addi %a, %a overflow<nsw>", widen, "arith.muli", "arith.addi"];
    let kinds = [
        ("f32", "f32", floats("arith.negf %a", "")),
        ("f32", "f32", floats("math.sin %a", "")),
        ("f64", "f64", floats("math.sin %a", "")),
        ("f16", "f32", floats("arith.negf %a", "arith.extf")),
        ("bf16", "bf16", floats("arith.negf %a", "")),
        ("i8", "i8", ints("")),
        ("i8", "i32", ints("arith.extsi")),
        ("i8", "i32", ints("arith.extui")),
    ];
    let mut state = 1u64;
    for (from, to, ops) in kinds {
        let (plain, stepped) = (matmul(from, to, ops, ""), matmul(from, to, ops, "%n = linalg.index 0 : index"));
        for round in 0..6 {
            let mut input = |ty: &Type| {
                let mut lane = || {
                    state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                    let (number, is_special) =
                        ((state >> 58) as f64 - 32.0, round >= 4 && (state >> 40).is_multiple_of(8));
                    match ty.float() {
                        Some(format) if is_special => format.encode(FLOATS[(state >> 50) as usize % FLOATS.len()]),
                        Some(format) => format.encode(if round % 2 == 0 { number } else { number / 7.0 }),
                        None => (number as i128 * if is_special { 4 } else { 1 }) as u128 & 0xFF,
                    }
                };
                Attr::dense(ty.clone(), (0..ty.element_count().unwrap()).map(|_| lane()).collect())
            };
            let inputs: Vec<Attr> = plain.signature("f").unwrap().inputs.iter().map(&mut input).collect();
            let (plain, stepped) = (Interpreter::new(&plain), Interpreter::new(&stepped).unresolved());
            assert_eq!(seen(&plain, &inputs), seen(&stepped, &inputs), "{from} {ops:?} {round}");
        }
    }
}

fn run(text: &str, steps: u64) -> Result<Evaluation, Stop> {
    Interpreter::new(&module(text)).with_step_limit(steps).run("f", &[])
}

#[test]
fn an_update_in_place_spares_a_tensor_that_is_still_used() {
    let text = "func.func @f() -> (tensor<4xindex>, tensor<4xindex>, tensor<4xindex>) {
      %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c4 = arith.constant 4 : index
      %zeros = arith.constant dense<0> : tensor<4xindex>
      %nines = arith.constant dense<9> : tensor<4xindex>
      %r:3 = scf.for %i = %c0 to %c4 step %c1 iter_args(%a = %zeros, %b = %zeros, %c = %zeros)
          -> (tensor<4xindex>, tensor<4xindex>, tensor<4xindex>) {
        %grown = tensor.insert %i into %a[%i] : tensor<4xindex>
        %again = tensor.insert %c4 into %grown[%c0] : tensor<4xindex>
        %fresh = tensor.insert %i into %nines[%i] : tensor<4xindex>
        scf.yield %grown, %again, %fresh : tensor<4xindex>, tensor<4xindex>, tensor<4xindex>
      }
      return %r#0, %r#1, %r#2 : tensor<4xindex>, tensor<4xindex>, tensor<4xindex>
    }";
    let outputs: Vec<String> = run(text, 1000).unwrap().outputs.iter().map(ToString::to_string).collect();
    assert_eq!(outputs, ["dense<[0, 1, 2, 3]>", "dense<[4, 1, 2, 3]>", "dense<[9, 9, 9, 3]>"]);
}

#[test]
fn filling_a_tensor_takes_steps_in_proportion_to_its_size() {
    let loops = [
        "%r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %empty) -> tensor<4096xindex> {
           %next = tensor.insert %i into %t[%i] : tensor<4096xindex>
           scf.yield %next : tensor<4096xindex> }",
        "%r = scf.forall (%i) in (4096) shared_outs(%t = %empty) -> tensor<4096xindex> {
           %one = tensor.from_elements %i : tensor<1xindex>
           scf.forall.in_parallel {
             tensor.parallel_insert_slice %one into %t[%i] [1] [1] : tensor<1xindex> into tensor<4096xindex> } }",
    ];
    for body in loops {
        let text = format!(
            "func.func @f() -> tensor<4096xindex> {{
              %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %n = arith.constant 4096 : index
              %empty = tensor.empty() : tensor<4096xindex>
              {body}
              return %r : tensor<4096xindex> }}"
        );
        let filled = run(&text, 16 * 4096).unwrap();
        assert!(filled.outputs[0].datum.lanes().iter().map(|lane| lane.bits).eq(0..4096));
    }
}

#[test]
fn a_matmul_may_have_more_iterations_than_a_value_has_lanes() {
    let text = "func.func @f() -> tensor<128x256xi32> {
      %a = arith.constant dense<2> : tensor<128x129xi32>
      %b = arith.constant dense<3> : tensor<129x256xi32>
      %c = arith.constant dense<1> : tensor<128x256xi32>
      %r = linalg.matmul ins(%a, %b : tensor<128x129xi32>, tensor<129x256xi32>) outs(%c : tensor<128x256xi32>) -> tensor<128x256xi32>
      return %r : tensor<128x256xi32>
    }";
    let product = run(text, 2_000_000).unwrap();
    assert!(product.outputs[0].datum.lanes().iter().all(|lane| (lane.bits, lane.state) == (775, State::Exact)));
    assert_eq!(run(text, 1_000_000), Err(Stop::Limit("steps")));
}

#[test]
fn accesses_through_pointers_agree_at_any_width_and_offset() {
    let types = ["i8", "i32", "f32", "i64"];
    for (written, read) in types.iter().flat_map(|written| types.iter().map(move |read| (written, read))) {
        let element = |name: &str, base: &str, index: &str, ty: &str| {
            let attrs = format!("<{{elem_type = {ty}, rawConstantIndices = array<i32: -2147483648>}}>");
            format!("{name} = \"llvm.getelementptr\"({base}, {index}) {attrs} : (!llvm.ptr, i32) -> !llvm.ptr")
        };
        let text = format!(
            r#"func.func @f(%i: i32, %j: i32) -> {read} {{
              %two = arith.constant 2 : i32
              %value = arith.constant {} : {written}
              %base = "llvm.alloca"(%two) <{{elem_type = i64}}> : (i32) -> !llvm.ptr
              %none = "llvm.mlir.undef"() : () -> !llvm.struct<(ptr, i64)>
              %held = "llvm.insertvalue"(%none, %base) <{{position = array<i64: 0>}}>
                : (!llvm.struct<(ptr, i64)>, !llvm.ptr) -> !llvm.struct<(ptr, i64)>
              %same = "llvm.extractvalue"(%held) <{{position = array<i64: 0>}}> : (!llvm.struct<(ptr, i64)>) -> !llvm.ptr
              "llvm.store"(%value, %base) : ({written}, !llvm.ptr) -> ()
              {}
              "llvm.store"(%value, %p) : ({written}, !llvm.ptr) -> ()
              {}
              %r = "llvm.load"(%q) : (!llvm.ptr) -> {read}
              return %r : {read}
            }}"#,
            if *written == "f32" { "0x7FC00000" } else { "-3" },
            element("%p", "%same", "%i", written),
            element("%q", "%base", "%j", "i8"),
        );
        assert!(Interpreter::new(&module(&text)).run("f", &[Attr::i32(1), Attr::i32(0)]).is_ok());
        assert_resolves_alike(&text, pairs(&[0, 1, 2, 4, 8, 15, 16, -1, i32::MAX.into()].map(Attr::i32)));
    }
}
