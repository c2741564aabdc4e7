//! What steps leave to the author of a schedule. A wrong result counts only where all of that holds.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::cf::Cf;
use plumbline_ir::dialects::linalg::{Linalg, Nest};
use plumbline_ir::dialects::memref::MemRef;
use plumbline_ir::dialects::tensor::Tensor;
use plumbline_ir::{Attr, Block, Module, Op, OpKind, Pass, Type, Value, schedule};
use plumbline_oracle::Interpreter;

use super::loops_of;
use crate::preserves_meaning;

/// The steps that change results on purpose, or rest on a promise that plumbline does not check, by how their names start.
const UNCHECKED: [&str; 17] = [
    "affine.simplify_bounded_affine_ops",
    "apply_conversion_patterns",
    "apply_patterns.arm_",
    "apply_patterns.gpu.",
    "apply_patterns.x86",
    "func.",
    "gpu.",
    "loop.fuse_sibling",
    "loop.pipeline",
    "loop.unroll_and_jam",
    "memref.alloca_to_global",
    "nvgpu.",
    "scf.take_assumed_branch",
    "structured.decompose_winograd_op",
    "structured.hoist_redundant_vector_transfers",
    "structured.winograd",
    "xegpu.",
];
/// The switches with which the author of a step makes such a promise.
const PROMISES: [&str; 4] = [
    "assume_dynamic_dims_match_vec_sizes",
    "skip_analysis",
    "use_full_tiles_by_default",
    "use_prescribed_tensor_shapes",
];
/// The value of `split_transfer_strategy` that takes every access to be in bounds.
const FORCE_IN_BOUNDS: i64 = 3;
const TOO_SHORT: &str = "a loop is longer than its vector size";

/// Whether each index of each operand is a loop of its own.
pub(super) fn is_plain(nest: &Nest) -> bool {
    nest.maps.iter().all(|map| {
        let is_first = |(at, expr)| !map.results[..at].contains(expr);
        map.results.iter().all(|expr| expr.as_dim().is_some()) && map.results.iter().enumerate().all(is_first)
    })
}

/// Whether each output is only combined with a term, by an op that is commutative and associative.
pub(super) fn reduces_in_any_order(op: &Op) -> bool {
    use Arith::*;
    let Some((body, yielded)) = op.block(0).and_then(|body| Some((body, body.yielded()?))) else { return false };
    let uses = |value: &Value| {
        let mut count = 0;
        op.walk(&mut |op| count += op.operands.iter().filter(|operand| *operand == value).count());
        count
    };
    let combines = |(total, next): (&Value, &Value)| {
        let Some(combiner) = body.ops.iter().find(|op| op.results.contains(next)) else { return false };
        let kinds = [AddI, MulI, AndI, OrI, XOrI, MaxSI, MaxUI, MinSI, MinUI];
        let mut kinds = kinds.into_iter().chain([AddF, MulF, MaximumF, MinimumF, MaxNumF, MinNumF]);
        // Another order may overflow where this one does not.
        let may_wrap = !["nsw", "nuw"].iter().any(|flag| combiner.has_flag("overflowFlags", flag));
        kinds.any(|kind| combiner.is(kind))
            && may_wrap
            && combiner.operands.contains(total)
            && uses(total) + uses(next) == 2
    };
    body.args.iter().rev().zip(yielded.iter().rev()).all(combines)
}

/// Whether no iteration of a parallel loop writes what another reads or writes.
fn has_independent_iterations(op: &Op, nest: &Nest) -> bool {
    let outputs = op.range("outputs");
    let indexes = |output: usize, dim: usize| nest.maps[output].results.iter().any(|expr| expr.as_dim() == Some(dim));
    let is_shared = |output: usize| {
        let is_same =
            |other: &usize| op.operands[*other] == op.operands[output] && nest.maps[*other] != nest.maps[output];
        op.operands[output].ty.is_memref() && (0..op.operands.len()).any(|other| is_same(&other))
    };
    outputs.into_iter().all(|output| {
        !is_shared(output) && (0..nest.reduces.len()).all(|dim| nest.reduces[dim] || indexes(output, dim))
    }) && op.blocks().flat_map(|block| &block.ops).all(Op::is_pure)
}

fn is_unchecked(program: &Module, step: &Op) -> bool {
    let name = step.step_name().unwrap_or_default();
    let fills_tiles = step.attr("use_full_tile_buffers").and_then(Attr::as_ints).is_some_and(|it| it.contains(&1));
    let pass = step.attr("pass_name").and_then(Attr::as_str).map(|name| Pass::new(name, ""));
    UNCHECKED.iter().any(|start| name.starts_with(start))
        || PROMISES.iter().any(|switch| step.is_set(switch))
        || fills_tiles
        || step.int("split_transfer_strategy") == Some(FORCE_IN_BOUNDS)
        || pass.is_some_and(|pass| !preserves_meaning(&pass, program))
}

/// Whether the step's precondition is one on the ops that it is given.
fn depends_on_targets(step: &Op) -> bool {
    match step.step_name() {
        Some("structured.tile_using_forall" | "structured.pad" | "structured.pad_tiling_interface") => true,
        Some(
            "structured.tile_to_forall_op" | "structured.tile_to_foreach_thread_op" | "structured.masked_vectorize",
        ) => true,
        Some("structured.fuse") => step.is_set("use_forall"),
        Some("structured.vectorize") => step.ints("static_vector_sizes").is_some_and(|sizes| !sizes.is_empty()),
        _ => false,
    }
}

/// The positions of the [`schedule::steps`] that [`unmet_by_targets`] has to see.
pub fn steps_with_preconditions(program: &Module) -> Vec<usize> {
    let steps = schedule::steps(program);
    (0..steps.len()).filter(|&position| depends_on_targets(&steps[position])).collect()
}

/// Why the schedule need not preserve the meaning of this program, as far as that shows without running it.
pub fn unmet_by_program(program: &Module) -> Option<String> {
    let (all, outermost) = (schedule::all_ops(program), schedule::steps(program));
    let is_hidden = |step: &Op| depends_on_targets(step) && !outermost.iter().any(|other| std::ptr::eq(other, step));
    if let Some(step) = all.iter().find(|step| is_unchecked(program, step) || is_hidden(step)) {
        return Some(format!("{} may change results, or has a precondition that plumbline cannot check", step.name()));
    }
    let has = |words: &[&str]| {
        let mut names = all.iter().filter_map(|step| step.step_name()?.strip_prefix("structured."));
        names.any(|name| words.iter().any(|word| name.contains(word)))
    };
    let regroups = has(&["reduction", "vectorize"]);
    if !regroups && !has(&["tile", "fuse", "split", "interchange", "pack", "scalarize", "img2col", "promote"]) {
        return None;
    }
    let mut is_ordered = false;
    program.walk(&mut |op| {
        is_ordered |= op.is(Linalg::Softmax) && has(&["tile", "fuse"]);
        if let Some((nest, _)) = loops_of(op) {
            // Tiles keep the order along each loop, but not that of several.
            let reductions = nest.reduces.iter().filter(|&&reduces| reduces).count();
            let is_reordered = reductions > usize::from(!regroups);
            is_ordered |= !has_independent_iterations(op, &nest) || (is_reordered && !reduces_in_any_order(op));
        }
    });
    is_ordered.then(|| "the schedule reorders iterations, and the payload depends on their order".to_owned())
}

/// Whether the iterations that padding adds along these loops leave the results as they are.
pub(super) fn pads_harmlessly(op: &Op, padded: &[i64], values: Option<&Attr>) -> bool {
    let Some(((nest, _), body)) = loops_of(op).zip(op.block(0)) else { return false };
    let may_trap = |op: &Op| {
        ["div", "rem"].iter().any(|word| op.name().contains(word)) || op.types().any(|ty| ty.shaped().is_some())
    };
    if !is_plain(&nest) || body.ops.iter().any(|op| may_trap(op) || !op.regions.is_empty()) {
        return false;
    }
    let reduced = (0..nest.reduces.len()).filter(|&dim| nest.reduces[dim] && padded.contains(&(dim as i64)));
    let inputs = &nest.maps[..op.range("outputs").start];
    let is_zero = |value: &Attr| value.bits() == Some(&[0]);
    let adds_zero = |dim: usize| {
        inputs.iter().all(|map| map.results.iter().any(|expr| expr.as_dim() == Some(dim)))
            && values.and_then(Attr::as_array).is_some_and(|all| all.len() >= inputs.len() && all.iter().all(is_zero))
            && reduces_in_any_order(op)
            && is_sum_of_products(body)
    };
    reduced.into_iter().all(adds_zero)
}

/// Of integers. Among floats, adding 0 to -0 changes it.
fn is_sum_of_products(body: &Block) -> bool {
    use Arith::*;
    let [terms @ .., sum, _] = body.ops.as_slice() else { return false };
    let is_local = |value: &Value| body.args.contains(value) || terms.iter().any(|op| op.results.contains(value));
    let keeps_zero = |op: &Op| [MulI, ExtSI, ExtUI, TruncI].into_iter().any(|kind| op.is(kind));
    sum.is(AddI)
        && terms.iter().all(keeps_zero)
        && body.ops[..=terms.len()].iter().flat_map(|op| &op.operands).all(is_local)
}

/// The program with an assertion before each marked op that its loops are no longer than `sizes`.
fn asserting_sizes(payload: &Module, sizes: &[i64]) -> Module {
    let (mut module, mut ops) = (payload.clone(), payload.ops.clone());
    let mut bound = |ops: &mut Vec<Op>, value: &Value, axis: usize, size: i64| {
        let mut emit = |op: Op, ty: Type| {
            let result = module.new_value(ty);
            ops.push(op.with_results(vec![result.clone()]));
            result
        };
        let constant = |number: i64| Op::new(Arith::Constant, &[]).with_attr("value", Attr::index(number));
        let [axis, size] = [axis as i64, size].map(|number| emit(constant(number), Type::Index));
        let dim: OpKind = if value.ty.is_memref() { MemRef::Dim.into() } else { Tensor::Dim.into() };
        let length = emit(Op::new(dim, &[value.clone(), axis]), Type::Index);
        let fits = emit(Op::new(Arith::CmpI, &[length, size]).with_keyword("predicate", "sle"), Type::I1);
        ops.push(Op::new(Cf::Assert, &[fits]).with_attr("msg", Attr::str(TOO_SHORT)));
    };
    let mut guard = |block: &mut Block| {
        for op in std::mem::take(&mut block.ops) {
            let is_marked = schedule::is_marked(&op, 0);
            let nest = if is_marked { loops_of(&op) } else { None };
            for (value, map) in op.operands.iter().zip(nest.iter().flat_map(|(nest, _)| &nest.maps)) {
                let loops = map.results.iter().enumerate().filter_map(|(axis, expr)| Some((axis, expr.as_dim()?)));
                loops.for_each(|(axis, dim)| bound(&mut block.ops, value, axis, sizes.get(dim).copied().unwrap_or(0)));
            }
            // Without loops, the vector covers the result.
            let covered = if is_marked && nest.is_none() { op.results.first().cloned() } else { None };
            block.ops.push(op);
            if let Some(value) = covered {
                let axes = sizes.iter().enumerate().take(value.ty.rank().unwrap_or(0));
                axes.for_each(|(axis, &size)| bound(&mut block.ops, &value, axis, size));
            }
        }
    };
    ops.iter_mut().for_each(|op| op.walk_mut(&mut |op| op.blocks_mut().for_each(&mut guard)));
    module.ops = ops;
    module
}

/// Why a step need not preserve what `entry` gives for `input`. `payload` is as the step finds it, with its targets marked.
pub fn unmet_by_targets(step: &Op, payload: &Module, entry: &str, input: &[Attr]) -> Option<String> {
    let mut targets = Vec::new();
    payload.walk(&mut |op| targets.extend(schedule::is_marked(op, 0).then_some(op)));
    let list = |name: &str| step.ints(name).unwrap_or_default();
    let taken =
        |sizes: Vec<i64>| (0..).zip(sizes).filter(|(_, size)| *size != 0).map(|(dim, _)| dim).collect::<Vec<i64>>();
    let name = step.step_name()?;
    let (holds, why) = if name.contains("vectorize") {
        let asserting = asserting_sizes(payload, &list("static_vector_sizes"));
        let (scope, entry) = asserting.scope_of(entry);
        let run = Interpreter::new(&scope).run(entry, input);
        (run.is_ok_and(|run| run.effects.abort.is_none_or(|abort| abort.message != TOO_SHORT)), TOO_SHORT)
    } else if name.contains(".pad") {
        let padded = [list("padding_dimensions"), taken(list("static_padding_sizes"))].concat();
        let is_harmless = |op: &&Op| {
            let all: Vec<i64> = (0..loops_of(op).map_or(0, |(_, counts)| counts.len() as i64)).collect();
            pads_harmlessly(op, if padded.is_empty() { &all } else { &padded }, step.attr("padding_values"))
        };
        // Without `pad_to_multiple_of`, a size may be less than the loop that it is for.
        let grows = name == "structured.pad" || step.is_set("pad_to_multiple_of");
        (grows && targets.iter().all(is_harmless), "the padding is not neutral")
    } else {
        let tiled = [taken(list("static_tile_sizes")), taken(list("static_num_threads"))].concat();
        let is_parallel = |op: &&Op| {
            let reduces = loops_of(op).map(|(nest, _)| nest.reduces).unwrap_or_default();
            (0..).zip(reduces).all(|(dim, reduces)| !reduces || (!tiled.is_empty() && !tiled.contains(&dim)))
        };
        (targets.iter().all(is_parallel), "it runs a reduction in parallel")
    };
    (!holds).then(|| format!("a precondition of {} does not hold: {why}", step.name()))
}

#[cfg(test)]
mod tests {
    use plumbline_ir::{parse, parse_attr};

    use super::*;

    fn payload(combiner: &str) -> Module {
        let text = format!(
            r#"func.func @f(%x: tensor<?x4xi8>, %o: tensor<?xi8>) -> tensor<?xi8> {{
              %r = linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
                  iterator_types = ["parallel", "reduction"]}} ins(%x : tensor<?x4xi8>) outs(%o : tensor<?xi8>)
                  attrs = {{plumbline.operand0}} {{
                ^bb0(%a: i8, %b: i8): %c = arith.{combiner} %b, %a : i8  linalg.yield %c : i8 }} -> tensor<?xi8>
              return %r : tensor<?xi8> }}"#
        );
        parse(&text).unwrap()
    }

    fn holds(combiner: &str, step: &str, attrs: &str) -> bool {
        let mut op = schedule::op(step);
        let Ok(Attr::Dict(attrs)) = parse_attr(attrs) else { panic!("{attrs}") };
        op.attrs = attrs;
        let input = ["dense<1> : tensor<3x4xi8>", "dense<0> : tensor<3xi8>"].map(|text| parse_attr(text).unwrap());
        let program = schedule::with_step(payload(combiner), &op).unwrap();
        let unmet = |_: &usize| unmet_by_targets(&op, &payload(combiner), "f", &input).is_some();
        unmet_by_program(&program).is_none() && !steps_with_preconditions(&program).iter().any(unmet)
    }

    #[test]
    fn each_precondition_holds_in_one_case_and_not_in_its_twin() {
        let pad = "{padding_dimensions = [1], padding_values = [0 : i8, 0 : i8]}";
        assert!(holds("addi", "structured.pad", pad) && !holds("maxsi", "structured.pad", pad));
        assert!(
            holds("addi", "structured.split_reduction", "{}") && !holds("subi", "structured.split_reduction", "{}")
        );
        assert!(holds("subi", "structured.tile_using_for", "{}") && !holds("addi", "loop.fuse_sibling", "{}"));
        let sized = |step, name, sizes| holds("addi", step, &format!("{{{name} = array<i64: {sizes}>}}"));
        let forall = |sizes| sized("structured.tile_using_forall", "static_tile_sizes", sizes);
        let masked = |sizes| sized("structured.vectorize", "static_vector_sizes", sizes);
        assert_eq!([forall("2, 0"), forall("0, 2"), masked("3, 4"), masked("2, 4")], [true, false, true, false]);
    }
}
