//! Which transform schedules may be run. A schedule is a program for the compiler, and a file is data, so all that is
//! not listed here is refused.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use plumbline_ir::{Attr, Module, Op, Pass, schedule};

/// The ops of upstream's `transform` dialect that only look at IR or rewrite it. `print` would write among the output,
/// and `structured.replace` could put any op into the schedule itself.
const STEPS: &str = "affine.simplify_bounded_affine_ops affine.simplify_min_max_affine_ops alternatives annotate \
    apply_conversion_patterns apply_cse apply_dce apply_licm apply_patterns \
    bufferization.buffer_loop_hoisting bufferization.eliminate_empty_tensors \
    bufferization.empty_tensor_to_alloc_tensor bufferization.one_shot_bufferize cast collect_matching \
    debug.emit_param_as_remark debug.emit_remark_at dlti.query foreach foreach_match func.cast_and_call \
    func.deduplicate_func_args func.replace_func_signature get_closest_isolated_parent \
    get_consumers_of_result get_defining_op get_operand get_parent_op get_producer_of_operand get_result \
    get_type gpu.map_forall_to_blocks gpu.map_nested_forall_to_threads include loop.coalesce \
    loop.forall_to_for loop.forall_to_parallel loop.fuse_sibling loop.get_parent_for \
    loop.hoist_loop_invariant_subsets loop.outline loop.parallel_for_to_nested_fors loop.peel \
    loop.pipeline loop.promote_if_one_iteration loop.unroll loop.unroll_and_jam match.operation_empty \
    match.operation_name match.param.cmpi match.structured match.structured.body \
    match.structured.classify_contraction_dims match.structured.classify_convolution_dims \
    match.structured.dim match.structured.elemental_bitwidth match.structured.init \
    match.structured.input match.structured.num_inits match.structured.num_inputs match.structured.rank \
    match.structured.result match.structured.yield memref.alloca_to_global \
    memref.erase_dead_alloc_and_stores memref.make_loop_independent memref.multibuffer merge_handles \
    named_sequence num_associations nvgpu.create_async_groups nvgpu.pipeline_shared_memory_copies \
    nvgpu.rewrite_copy_as_tma nvgpu.rewrite_matmul_as_mma_sync param.constant pdl_match replicate \
    scf.take_assumed_branch select sequence sparse_tensor.match.sparse_inout split_handle split_handles \
    structured.bufferize_to_allocation structured.continuous_tile_sizes \
    structured.convert_conv2d_to_img2col structured.convert_to_loops structured.decompose \
    structured.decompose_interface structured.decompose_winograd_op structured.eliminate_empty_tensors \
    structured.flatten_elementwise structured.fuse structured.fuse_into_containing_op \
    structured.generalize structured.gpu.map_copy_to_threads structured.hoist_pad \
    structured.hoist_pad.build_packing_loop_nest structured.hoist_redundant_vector_broadcasts \
    structured.hoist_redundant_vector_transfers structured.insert_slice_to_copy structured.interchange \
    structured.linalg_copy_to_memref structured.lower_pack structured.lower_unpack \
    structured.masked_vectorize structured.match structured.multitile_sizes structured.pack \
    structured.pack_greedily structured.pack_transpose structured.pad structured.pad_tiling_interface \
    structured.promote structured.promote_tensor structured.rewrite_in_destination_passing_style \
    structured.scalarize structured.specialize structured.split structured.split_reduction \
    structured.tile structured.tile_reduction_using_for structured.tile_reduction_using_forall \
    structured.tile_reduction_using_scf structured.tile_to_forall_op \
    structured.tile_to_foreach_thread_op structured.tile_to_scf_for structured.tile_using_for \
    structured.tile_using_forall structured.transpose_conv2d structured.transpose_matmul \
    structured.vectorize structured.vectorize_children_and_apply_patterns structured.winograd_conv2d \
    tensor.make_loop_independent tune.alternatives tune.knob \
    type_conversion.tensor.cast_shape_dynamic_dims verify with_pdl_patterns xegpu.convert_layout \
    xegpu.get_desc_op xegpu.insert_prefetch xegpu.set_desc_layout xegpu.set_gpu_launch_threads \
    xegpu.set_op_layout_attr yield";
/// The dialects whose sets of patterns may be applied. A pattern only rewrites.
const PATTERNS: &str = "canonicalization dialect_to_llvm arm_neon arm_sve func gpu linalg memref nvgpu scf tensor vector \
    x86 x86vector";
/// Old schedules find their ops with these.
const MATCHERS: &str = "pdl.attribute pdl.operand pdl.operands pdl.operation pdl.pattern pdl.result pdl.results \
    pdl.rewrite pdl.type pdl.types";
/// The attributes of `apply_registered_pass`.
const PASS_ATTRIBUTES: [&str; 2] = ["pass_name", "options"];

fn lists(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

/// The pass that an `apply_registered_pass` runs. `None` if that is not plain from its attributes.
fn registered_pass(op: &Op) -> Option<Pass> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " -_=,.".contains(c);
    let value = |value: &Attr| match value {
        Attr::Str(text) => Some(text.to_string()),
        Attr::Scalar(..) => Some(plumbline_ir::Literal(value).to_string()),
        _ => None,
    };
    let options = match op.attr("options") {
        None => String::new(),
        Some(Attr::Dict(options)) => {
            let each = options.iter().map(|(name, setting)| Some(format!("{name}={}", value(setting)?)));
            each.collect::<Option<Vec<_>>>()?.join(" ")
        }
        Some(text) => value(text)?,
    };
    let name = op.attr("pass_name")?.as_str()?;
    // An attribute that is written twice could be read one way here, and the other way there.
    let is_single = |name: &&str| op.all_attrs().filter(|(other, _)| other == name).count() <= 1;
    let is_sure = op.operands.len() == 1 && PASS_ATTRIBUTES.iter().all(is_single) && options.chars().all(is_plain);
    is_sure.then(|| Pass::new(name, &options))
}

fn is_listed(op: &Op, may_run: &dyn Fn(&Pass) -> bool) -> bool {
    static LISTED: LazyLock<BTreeSet<&str>> = LazyLock::new(|| STEPS.split_whitespace().collect());
    let Some(step) = op.step_name() else { return lists(MATCHERS, op.name()) };
    let mut parts = step.split('.');
    match (parts.next(), parts.next()) {
        (Some("apply_patterns" | "apply_conversion_patterns"), Some(dialect)) => lists(PATTERNS, dialect),
        (Some("apply_registered_pass"), None) => {
            registered_pass(op).is_some_and(|pass| !pass.runs_schedule() && may_run(&pass))
        }
        // The schedule is among the ops that it can reach, so it could give a step another pass to run.
        (Some("annotate"), None) => {
            op.all_attrs().all(|(_, value)| value.as_str().is_none_or(|name| !PASS_ATTRIBUTES.contains(&name)))
        }
        _ => LISTED.contains(step),
    }
}

/// Why the program's schedule must not be run. `may_run` says the same of a pass.
pub(super) fn objection(program: &Module, may_run: &dyn Fn(&Pass) -> bool) -> Option<String> {
    let unlisted = schedule::all_ops(program).into_iter().find(|op| !is_listed(op, may_run))?;
    Some(format!("plumbline runs no schedule with this {}, which is not known to be harmless", unlisted.name()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_run(step: &str) -> bool {
        let text = format!(
            r#"module {{ "transform.named_sequence"() ({{ ^bb0(%h: !transform.any_op):
                 {step} : (!transform.any_op) -> () }}) {{sym_name = "s"}} : () -> () }} func.func private @f()"#
        );
        objection(&plumbline_ir::parse(&text).unwrap(), &|pass| !super::super::passes::is_unsafe(pass)).is_none()
    }

    #[test]
    fn only_listed_steps_and_safe_passes_are_run() {
        let pass = |attrs: &str| format!(r#""transform.apply_registered_pass"(%h) {attrs}"#);
        let patterns = |set: &str| format!(r#""transform.apply_patterns"(%h) ({{ "{set}"() : () -> () }})"#);
        for step in [
            r#""transform.structured.vectorize"(%h)"#.to_owned(),
            r#""transform.annotate"(%h) {name = "seen"}"#.to_owned(),
            pass(r#"<{pass_name = "canonicalize", options = {"top-down" = false}}>"#),
            patterns("transform.apply_patterns.vector.lower_scan"),
        ] {
            assert!(is_run(&step), "{step}");
        }
        for step in [
            r#""transform.print"(%h)"#.to_owned(),
            r#""transform.my.save"(%h)"#.to_owned(),
            r#""transform.annotate"(%h) <{name = "pass_name"}>"#.to_owned(),
            pass(r#"{pass_name = "snapshot-op-locations"}"#),
            pass(r#"{pass_name = "transform-interpreter"}"#),
            pass(r#"{pass_name = "tidy", options = {"file" = "x"}}"#),
            pass(r#"{pass_name = "inline", options = "default-pipeline=snapshot-op-locations"}"#),
            pass(r#"<{pass_name = "snapshot-op-locations"}> {pass_name = "cse"}"#),
            patterns("my.step"),
        ] {
            assert!(!is_run(&step), "{step}");
        }
    }
}
