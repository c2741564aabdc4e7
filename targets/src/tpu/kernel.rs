//! A kernel as JAX calls it: arrays in, arrays out.

use plumbline_ir::dialects::tpu::kernel::{grid, is_kernel, scratch_count};
use plumbline_ir::{Block, Float, Module, Op, Sign, Type, Value, ValueId};
use rustc_hash::FxHashMap;

/// The function that Mosaic compiles.
pub(super) fn entry(module: &Module) -> Option<&Op> {
    module.functions().find(|function| is_kernel(function)).or_else(|| module.functions().next())
}

/// The kernel's arguments, by role.
pub(super) struct Kernel<'m> {
    pub name: &'m str,
    pub body: &'m Block,
    pub grid: Vec<i64>,
    pub grid_indices: &'m [Value],
    pub inputs: &'m [Value],
    /// Mosaic's text does not say which these are. They start at the first reference that is written to.
    pub outputs: &'m [Value],
    pub scratch: &'m [Value],
}

impl<'m> Kernel<'m> {
    /// Fails with what JAX has no way to call.
    pub fn of(module: &'m Module) -> Result<Kernel<'m>, String> {
        let function = entry(module).ok_or("a program without a function")?;
        if function.attrs.get("window_params").is_some() || function.int("scalar_prefetch").unwrap_or(0) != 0 {
            return Err("a kernel with windows or scalar prefetch".to_owned());
        }
        Kernel::split(function).ok_or_else(|| "a function that is not a kernel with an output".to_owned())
    }

    fn split(function: &'m Op) -> Option<Kernel<'m>> {
        let (body, grid) = (function.block(0)?, grid(function));
        let (grid_indices, references) = body.args.split_at_checked(grid.len())?;
        let (arrays, scratch) = references.split_at(references.len().checked_sub(scratch_count(function))?);
        let written = written_references(function);
        let first_output = arrays.iter().position(|array| written.contains(&array.id));
        let (inputs, outputs) = arrays.split_at(first_output.or(arrays.len().checked_sub(1))?);
        let callable = references.iter().all(|reference| reference.ty.is_memref())
            && grid_indices.iter().all(|index| index.ty == Type::I32)
            && body.yielded().is_some_and(<[Value]>::is_empty);
        callable.then_some(Kernel { name: function.symbol()?, body, grid, grid_indices, inputs, outputs, scratch })
    }
}

/// The references that are stored to, directly or through a view.
fn written_references(function: &Op) -> Vec<ValueId> {
    let (mut roots, mut written) = (FxHashMap::default(), Vec::new());
    function.walk(&mut |op| {
        let Some(reference) = op.operands.iter().find(|operand| operand.ty.is_memref()) else { return };
        let root = roots.get(&reference.id).copied().unwrap_or(reference.id);
        match op.results.first() {
            Some(view) if view.ty.is_memref() => _ = roots.insert(view.id, root),
            Some(_) => {}
            None => written.push(root),
        }
    });
    written
}

/// The `jax.numpy` type of the elements.
pub(super) fn dtype(ty: &Type) -> Option<&'static str> {
    Some(match ty.elem() {
        Type::Int(1, Sign::Signless) => "jnp.bool_",
        Type::Int(8, Sign::Signless) => "jnp.int8",
        Type::Int(16, Sign::Signless) => "jnp.int16",
        Type::Int(32, Sign::Signless) | Type::Index => "jnp.int32",
        Type::Float(Float::BF16) => "jnp.bfloat16",
        Type::Float(Float::F16) => "jnp.float16",
        Type::Float(Float::F32) => "jnp.float32",
        _ => return None,
    })
}

pub(super) fn tuple<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}

/// A Python list with `constructor(shape, dtype)` for each reference.
pub(super) fn described(
    references: &[Value],
    constructor: fn(&Type) -> Option<&'static str>,
) -> Result<String, String> {
    let describe = |ty: &Type| {
        // XLA keeps neither of these in memory the way Mosaic's text would say.
        let dtype = dtype(ty).filter(|_| !matches!(ty.elem(), &Type::I1 | Type::Index))?;
        Some(format!("{}({}, {dtype})", constructor(ty)?, tuple(ty.static_dims()?)))
    };
    let each =
        references.iter().map(|Value { ty, .. }| describe(ty).ok_or_else(|| format!("an argument of type {ty}")));
    Ok(format!("[{}]", each.collect::<Result<Vec<_>, _>>()?.join(", ")))
}

pub(super) fn arrays(references: &[Value]) -> Result<String, String> {
    described(references, |_| Some("jax.ShapeDtypeStruct"))
}
