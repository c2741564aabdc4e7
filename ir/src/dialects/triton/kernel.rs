//! How a kernel is launched.
//!
//! Triton's IR does not say what the grid is, nor before `ttg` how many warps there are. plumbline keeps both in
//! discardable attributes of the module, which lowering keeps.

use rustc_hash::FxHashSet;

use super::tt::Tt;
use super::{Arch, pointee};
use crate::decl::Role;
use crate::{Attr, Attrs, Block, DYNAMIC, Module, Op, Type, types_of};

pub const GRID: &str = "plumbline.grid";
pub const WARPS: &str = "plumbline.warps";
/// The attributes of a module whose tensors have layouts.
pub const MODULE_WARPS: &str = "ttg.num-warps";
pub const MODULE_LANES: &str = "ttg.threads-per-warp";
pub const MODULE_TARGET: &str = "ttg.target";
/// What a loop may ask for: to be pipelined in so many stages, and to be unrolled so many times.
pub const LOOP_HINTS: [&str; 2] = ["tt.num_stages", "tt.loop_unroll_factor"];
/// Triton's own default.
const USUAL_WARPS: i64 = 4;

pub fn kernel(name: &str, body: Block) -> Op {
    Op::new(Tt::Func, &[])
        .with_attr("sym_name", Attr::str(name))
        .with_attr("sym_visibility", Attr::str("public"))
        .with_attr("function_type", Attr::Type(Type::function(types_of(&body.args), Vec::new())))
        .with_region(body)
}

/// The function that Triton compiles.
pub fn entry(module: &Module) -> Option<&Op> {
    module.functions().find(|function| is_kernel(function))
}

pub fn is_kernel(function: &Op) -> bool {
    function.is(Tt::Func) && function.is_kernel()
}

/// The programs along x, y and z. `None` if the attribute is no grid.
pub fn grid(module: &Attrs) -> Option<[usize; 3]> {
    let sizes = module.get(GRID).map_or(Some(vec![1; 3]), Attr::as_ints)?;
    let sizes = sizes.into_iter().map(|size| usize::try_from(size).ok()).collect::<Option<Vec<_>>>()?;
    sizes.try_into().ok()
}

pub fn has_layouts(module: &Module) -> bool {
    module.attrs.get(MODULE_WARPS).is_some()
}

pub fn warps(module: &Module) -> i64 {
    let stated = module.attrs.get(MODULE_WARPS).or_else(|| module.attrs.get(WARPS));
    stated.and_then(Attr::as_int).unwrap_or(USUAL_WARPS)
}

/// Makes it a module whose tensors have layouts.
pub fn set_threads(module: &mut Module, arch: Arch, warps: i64) {
    module.attrs.set("ttg.num-ctas", Attr::i32(1));
    module.attrs.set(MODULE_WARPS, Attr::i32(warps));
    module.attrs.set(MODULE_LANES, Attr::i32(arch.lanes()));
    module.attrs.set(MODULE_TARGET, Attr::str(arch.target()));
}

/// What a caller passes for a pointer: the buffer that it points to the start of. A boolean takes a byte there.
pub fn buffer_type(parameter: &Type) -> Option<Type> {
    let elem = pointee(parameter).filter(|_| parameter.shaped().is_none())?;
    Some(Type::memref(&[DYNAMIC], if elem == Type::I1 { Type::I8 } else { elem }))
}

impl Module {
    /// Its [counted ops](Module::counted_ops), without plain accesses through pointers, what only computes their
    /// addresses and masks, and the insides of combining functions.
    pub fn ops_beside_addressing(&self) -> Vec<&Op> {
        let (mut all, mut left_out, mut data) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        self.walk(&mut |op| all.push(op));
        if !all.iter().any(|op| op.has_role(Role::PointerAccess)) {
            return self.counted_ops();
        }
        for op in all.into_iter().rev() {
            let feeds_data = op.results.iter().any(|result| data.contains(&result.id));
            let has_pointer = op.def().is_some_and(|def| def.operand_group("ptr").is_some());
            if has_pointer {
                data.extend(op.group("value").iter().map(|value| value.id));
            } else if feeds_data || !op.is_pure() || op.is_terminator() {
                data.extend(op.operands.iter().map(|operand| operand.id));
            }
            if op.has_role(Role::PointerAccess) || (!feeds_data && op.is_pure()) {
                left_out.insert(std::ptr::from_ref(op));
            }
            if op.is(Tt::Reduce) || op.is(Tt::Scan) {
                left_out.extend(op.blocks().flat_map(|block| &block.ops).map(std::ptr::from_ref));
            }
        }
        self.counted_ops().into_iter().filter(|op| !left_out.contains(&std::ptr::from_ref(*op))).collect()
    }
}
