use plumbline_ir::{Attr, Op, Type, parse, parse_attr};
use plumbline_reducer::{Case, Predicate, reduce};

struct Test<F> {
    fails: F,
    calls: usize,
    well_typed: bool,
}

impl<F: Fn(&Case) -> bool> Predicate for Test<F> {
    fn first_failing(&mut self, candidates: &[Case]) -> Option<usize> {
        self.calls += 1;
        for case in candidates {
            assert_eq!(case.pipeline, candidates[0].pipeline);
            assert!(!self.well_typed || plumbline_ir::verify(&case.module).violations.is_empty(), "{}", case.module);
            if let Some(entry) = &case.entry {
                assert_eq!(case.args.len(), case.module.signature(entry).unwrap().inputs.len());
            }
        }
        candidates.iter().position(&self.fails)
    }
}

fn case(text: &str, args: &[&str]) -> Case {
    let args: Vec<Attr> = args.iter().map(|arg| parse_attr(arg).unwrap()).collect();
    Case { module: parse(text).unwrap(), entry: (!args.is_empty()).then(|| "f".to_owned()), args, ..Case::default() }
}

/// The reduced case, and how many batches it took.
fn reduced(case: Case, fails: impl Fn(&Case) -> bool) -> (Case, usize) {
    assert!(fails(&case));
    let mut test = Test { fails, calls: 0, well_typed: plumbline_ir::verify(&case.module).violations.is_empty() };
    let case = reduce(case, &mut test);
    assert!((test.fails)(&case));
    (case, test.calls)
}

fn names(case: &Case) -> Vec<&str> {
    case.module.counted_ops().into_iter().map(Op::name).collect()
}

fn has(case: &Case, name: &str) -> bool {
    names(case).contains(&name)
}

/// Whether a result of some `first` is an operand of some `second`.
fn feeds(case: &Case, first: &str, second: &str) -> bool {
    let ops = case.module.counted_ops();
    let named = |name| ops.iter().filter(move |op| op.name() == name);
    named(first).any(|a| named(second).any(|b| b.operands.iter().any(|operand| a.results.contains(operand))))
}

/// A chain of `length` ops, with `arith.muli` feeding `arith.subi` in its middle.
fn chain(length: usize, ty: &str) -> String {
    let mut text = format!("func.func @f(%v0: {ty}, %y: {ty}) -> {ty} {{\n");
    for at in 0..length {
        let name =
            [(length / 2, "muli"), (length / 2 + 1, "subi")].iter().find(|row| row.0 == at).map_or("xori", |row| row.1);
        text += &format!("%v{} = arith.{name} %v{at}, %y : {ty}\n", at + 1);
    }
    text + &format!("return %v{length} : {ty}\n}}")
}

const NESTED: &str = "
func.func private @g(%a: i16, %b: i16) -> (i16, i16) {
  %d = arith.divui %a, %b : i16
  return %d, %a : i16, i16
}
func.func @f(%x: i16, %c: i1, %n: index) -> (i16, i16) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %x) -> (i16, i16) {
    %s = scf.if %c -> i16 {
      %p:2 = func.call @g(%a, %b) : (i16, i16) -> (i16, i16)
      scf.yield %p#0 : i16
    } else {
      %m = arith.muli %a, %b overflow<nsw, nuw> : i16
      scf.yield %m : i16
    }
    %t = arith.shli %s, %b : i16
    scf.yield %t, %a : i16, i16
  }
  %w = scf.index_switch %n -> i16
  case 2 { scf.yield %x : i16 }
  case 5 { scf.yield %r#1 : i16 }
  default { scf.yield %r#0 : i16 }
  cf.switch %w : i16, [default: ^a(%w : i16), 1: ^b(%x, %w : i16, i16), 2: ^a(%x : i16)]
^a(%u: i16):
  cf.cond_br %c, ^b(%u, %u : i16, i16), ^c
^c:
  cf.br ^b(%x, %u : i16, i16)
^b(%v: i16, %z: i16):
  return %v, %z : i16, i16
}";

fn nested() -> Case {
    case(NESTED, &["7 : i16", "true", "3 : index"])
}

#[test]
fn a_chain_becomes_its_two_scalar_ops_in_few_batches() {
    let original =
        case(&chain(30, "vector<4xi13>"), &["dense<[1, 20, 3, 4]> : vector<4xi13>", "dense<77> : vector<4xi13>"]);
    let (case, calls) = reduced(original, |case| feeds(case, "arith.muli", "arith.subi"));
    assert_eq!(names(&case), ["arith.muli", "arith.subi"]);
    assert!(case.args.iter().all(|arg| *arg == Attr::i32(0)), "{:?}", case.args);
    assert!(calls <= 15, "{calls}");
}

#[test]
fn a_long_program_takes_few_more_batches() {
    let (case, calls) = reduced(case(&chain(2000, "i32"), &[]), |case| feeds(case, "arith.muli", "arith.subi"));
    assert_eq!(names(&case), ["arith.muli", "arith.subi"]);
    assert!(calls <= 25, "{calls}");
}

#[test]
fn any_op_comes_out_of_its_loops_branches_and_calls() {
    for name in
        ["arith.divui", "arith.muli", "scf.for", "scf.if", "scf.index_switch", "cf.switch", "cf.cond_br", "func.call"]
    {
        let (case, _) = reduced(nested(), |case| has(case, name));
        assert_eq!(names(&case), [name], "{}", case.module);
        let op = case.module.counted_ops()[0];
        assert!(op.successors.len() <= 2 && op.regions.len() <= 2 && op.results.len() <= 1, "{}", case.module);
    }
}

#[test]
fn a_loop_keeps_only_what_the_failure_needs() {
    let wraps = |case: &Case| {
        let inside = |op: &&Op| op.name() == "scf.for" && op.to_string().contains("nuw");
        case.module.counted_ops().iter().any(inside)
    };
    let (case, _) = reduced(nested(), wraps);
    assert_eq!(names(&case), ["scf.for", "arith.muli"]);
    assert!(!case.module.to_string().contains("nsw"));
}

#[test]
fn an_op_that_only_has_to_be_there_becomes_an_addition() {
    let fed = |case: &Case| names(case).iter().any(|name| feeds(case, name, "arith.subi"));
    assert_eq!(names(&reduced(case(&chain(6, "i8"), &[]), fed).0), ["arith.addi", "arith.subi"]);
}

#[test]
fn the_lane_that_matters_survives() {
    let original = case(&chain(4, "tensor<?x3xi8>"), &["dense<[[1, 2, 3], [4, 99, 6]]> : tensor<2x3xi8>"; 2]);
    let (case, _) = reduced(original, |case| case.args.iter().any(|arg| arg.bits().unwrap().contains(&99)));
    assert_eq!(case.args, [Attr::i32(99)]);
}

#[test]
fn unknown_ops_and_broken_rules_survive() {
    let text = r#"func.func @f(%x: !other.thing, %n: i8) -> i8 {
      %a = "other.first"(%x) {note = 1} : (!other.thing) -> !other.thing
      %b = "other.second"(%a, %n) {note = 2} : (!other.thing, i8) -> i8
      %c = arith.extsi %b : i8 to i4
      return %b : i8
    }"#;
    let (second, _) = reduced(case(text, &[]), |case| has(case, "other.second"));
    assert_eq!(names(&second), ["other.second"]);
    assert!(second.module.counted_ops()[0].attrs.is_empty());
    let (broken, _) = reduced(case(text, &[]), |case| !plumbline_ir::verify(&case.module).violations.is_empty());
    assert_eq!(names(&broken), ["arith.extsi"]);
}

#[test]
fn passes_and_options_that_do_not_matter_go() {
    let pipeline = "--a --b='x=1 y={p q} z=3' --c --d --e".parse().unwrap();
    let (case, _) = reduced(Case { pipeline, ..nested() }, |case| {
        let text = case.pipeline.textual();
        text.contains("y={p q}") && text.contains(",d")
    });
    assert_eq!(case.pipeline.textual(), "builtin.module(b{y={p q}},d)");
}

#[test]
fn a_kernel_still_takes_only_buffers() {
    let text = r#"func.func @f(%i: i32, %in: memref<8xi32>, %unused: memref<8xi32>, %out: memref<8xi32>)
        attributes {dimension_semantics = ["parallel"], iteration_bounds = array<i64: 2>} {
      %x = "other.load"(%in, %i) : (memref<8xi32>, i32) -> vector<8xi32>
      %y = arith.xori %x, %x : vector<8xi32>
      %z = arith.muli %x, %y : vector<8xi32>
      "other.store"(%z, %out) : (vector<8xi32>, memref<8xi32>) -> ()
      return
    }"#;
    let (case, _) = reduced(case(text, &[]), |case| feeds(case, "arith.muli", "other.store"));
    assert_eq!(names(&case), ["arith.muli", "other.store"]);
    let signature = case.module.signature("f").unwrap();
    assert!(
        signature.inputs.len() <= 1 && signature.inputs.iter().all(Type::is_memref) && signature.results.is_empty()
    );
}

#[test]
fn a_block_that_never_runs_stays_while_the_branches_around_it_go() {
    let text = NESTED.replace("^c:", "^dead:\n cf.br ^a(%x : i16)\n^also_dead:\n cf.br ^dead\n^c:");
    let branches_in_dead_code = |case: &Case| {
        let blocks = &case.module.function("f").map_or(&[][..], |function| &function.regions[0].blocks);
        let targets = |at: usize| &blocks[at].ops.last().unwrap().successors;
        (1..blocks.len())
            .any(|at| !targets(at).is_empty() && (0..blocks.len()).all(|from| !targets(from).contains(&at)))
    };
    let (case, _) = reduced(case(&text, &[]), branches_in_dead_code);
    assert_eq!(names(&case), ["cf.br"], "{}", case.module);
}

#[test]
fn a_result_shrinks_with_the_padding_that_made_it() {
    let text = r#"func.func @f(%x: tensor<1x1xf32>, %fill: tensor<1xf32>) -> tensor<5x7xf32> {
      %by = tosa.const_shape {values = dense<[1, 3, 2, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
      %y = tosa.pad %x, %by, %fill : (tensor<1x1xf32>, !tosa.shape<4>, tensor<1xf32>) -> tensor<5x7xf32>
      return %y : tensor<5x7xf32>
    }"#;
    let (case, _) = reduced(case(text, &[]), |case| has(case, "tosa.pad"));
    assert_eq!(case.module.counted_ops()[0].results[0].ty.element_count(), Some(1), "{}", case.module);
}

#[test]
fn a_kernel_loads_and_stores_around_the_op_that_matters() {
    let text = r#"func.func @f(%in: memref<8xi32>, %out: memref<8xi32>) attributes {dimension_semantics = []} {
      %c0 = arith.constant 0 : index
      %x = vector.load %in[%c0] : memref<8xi32>, vector<8xi32>
      %y = arith.sitofp %x : vector<8xi32> to vector<8xf32>
      %z = arith.negf %y : vector<8xf32>
      %w = arith.fptosi %z : vector<8xf32> to vector<8xi32>
      vector.store %w, %out[%c0] : memref<8xi32>, vector<8xi32>
      return
    }"#;
    let at_run_time = |case: &Case| {
        let converted = feeds(case, "vector.load", "arith.sitofp") && feeds(case, "arith.sitofp", "arith.negf");
        let loaded = converted || feeds(case, "vector.load", "arith.negf");
        loaded && has(case, "vector.store") && names(case).iter().any(|name| feeds(case, "arith.negf", name))
    };
    let (case, _) = reduced(case(text, &["dense<1> : tensor<8xi32>"; 2]), at_run_time);
    assert_eq!(names(&case), ["vector.load", "arith.negf", "vector.store"], "{}", case.module);
}

#[test]
fn a_placed_input_keeps_only_the_placement_that_matters() {
    let ty = "memref<4xi32, strided<[?], offset: ?>>";
    let text = format!("func.func @f(%a: {ty}, %b: {ty}) {{ memref.copy %a, %b : {ty} to {ty}  return }}");
    let placed = r#"{contents = dense<[5, 6, 7, 8]> : tensor<4xi32>, layout = strided<[2], offset: 1>, buffer = "p"}"#;
    let aliases = |case: &Case| has(case, "memref.copy") && plumbline_ir::Placement::any_alias(&case.args);
    let (case, _) = reduced(case(&text, &[placed, placed]), aliases);
    let plainest = r#"{buffer = "p", contents = dense<0> : tensor<i32>}"#;
    assert_eq!(case.args.iter().map(Attr::to_string).collect::<Vec<_>>(), [plainest, plainest], "{}", case.module);
}

fn most_elements(case: &Case) -> usize {
    let ops = case.module.counted_ops();
    ops.iter().flat_map(|op| op.types()).filter_map(Type::element_count).max().unwrap_or(0)
}

#[test]
fn a_model_is_made_small_before_anything_else_is_tried() {
    let text = "func.func @f(%x: tensor<1x34x34x8xf32>, %w: tensor<3x3x8x16xf32>) -> tensor<1024x16xf32> {
      %zero = arith.constant dense<0.0> : tensor<1x32x32x16xf32>
      %y = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x34x34x8xf32>, tensor<3x3x8x16xf32>)
        outs(%zero : tensor<1x32x32x16xf32>) -> tensor<1x32x32x16xf32>
      %flat = tensor.collapse_shape %y [[0, 1, 2], [3]] : tensor<1x32x32x16xf32> into tensor<1024x16xf32>
      return %flat : tensor<1024x16xf32>
    }";
    let original = case(text, &["dense<1.0> : tensor<1x34x34x8xf32>", "dense<1.0> : tensor<3x3x8x16xf32>"]);
    let large_runs = std::cell::Cell::new(0);
    let (case, _) = reduced(original, |case| {
        large_runs.set(large_runs.get() + usize::from(most_elements(case) >= 4096));
        feeds(case, "linalg.conv_2d_nhwc_hwcf", "tensor.collapse_shape")
    });
    assert!(most_elements(&case) <= 16, "{}", case.module);
    assert!(large_runs.get() <= 4, "{}", large_runs.get());
}

#[test]
fn weights_keep_the_corner_that_matters_as_they_shrink() {
    let ty = Type::tensor(&[64, 128], Type::I32);
    let weights = Attr::dense(ty.clone(), (0..64 * 128).collect());
    let original = Case { args: vec![weights; 2], entry: Some("f".into()), ..case(&chain(2, &ty.to_string()), &[]) };
    let (case, _) = reduced(original, |case| case.args.iter().any(|arg| arg.bits().unwrap().contains(&(64 * 128 - 1))));
    assert_eq!(case.args, [Attr::i32(64 * 128 - 1)]);
}

#[test]
fn long_chains_of_blocks_and_of_calls_go_in_few_batches() {
    let kind = |at: usize| [(50, "muli"), (100, "subi")].iter().find(|row| row.0 == at).map_or("xori", |row| row.1);
    let work = |at: usize| format!("%y{at} = arith.{} %x{at}, %x{at} : i32", kind(at));
    let block = |at: usize| {
        let (work, next) = (work(at), at + 1);
        format!("{work}  cf.cond_br %c, ^b{next}(%x{at} : i32), ^b{next}(%y{at} : i32)\n^b{next}(%x{next}: i32):\n")
    };
    let function = |at: usize| {
        let call = format!("%r = call @g{}(%y{at}) : (i32) -> i32", at + 1);
        format!("func.func private @g{at}(%x{at}: i32) -> i32 {{ {}  {call}  return %r : i32 }}\n", work(at))
    };
    let head = "func.func @f(%x0: i32, %c: i1) -> i32";
    let blocks = format!("{head} {{ {} return %x150 : i32 }}", (0..150).map(block).collect::<String>());
    let calls = format!(
        "{} func.func private @g150(i32) -> i32  {head} {{ %r = call @g0(%x0) : (i32) -> i32  return %r : i32 }}",
        (0..150).map(function).collect::<String>()
    );
    for text in [blocks, calls] {
        let (case, batches) =
            reduced(case(&text, &["1 : i32", "true"]), |case| has(case, "arith.muli") && has(case, "arith.subi"));
        assert_eq!(names(&case), ["arith.muli", "arith.subi"]);
        assert!(batches <= 30, "{batches}");
    }
}
