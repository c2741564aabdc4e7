//! TOSA's shape inference, which keeps a program well-typed after an edit of its numbers.

use plumbline_ir::dialects::tosa::{Tosa, infer};
use plumbline_ir::{Attr, DYNAMIC, Op, Type, ValueId, update_signature};
use rustc_hash::FxHashMap;

use super::types::map_values;
use crate::draft::Draft;

/// Gives the results of TOSA ops the sizes that now follow from their operands. Dynamic sizes stay dynamic.
pub(super) fn follow_shapes(draft: &mut Draft<'_>) {
    let (mut shapes, mut resized) = (FxHashMap::<ValueId, Vec<i64>>::default(), FxHashMap::<ValueId, Type>::default());
    draft.module.walk(&mut |op: &Op| {
        let [result] = &op.results[..] else { return };
        if op.is(Tosa::ConstShape) {
            shapes.extend(op.constant().and_then(Attr::as_ints).map(|sizes| (result.id, sizes)));
            return;
        }
        let operands = op.operands.iter().map(|operand| match resized.get(&operand.id).unwrap_or(&operand.ty) {
            Type::TosaShape(_) => shapes.get(&operand.id).cloned(),
            ty => ty.dims().map(<[i64]>::to_vec),
        });
        let inferred = infer(op, &operands.collect::<Vec<_>>()).dims;
        if let Some((old, new)) = result.ty.dims().zip(inferred).filter(|(old, new)| old.len() == new.len()) {
            let size = |(&old, new): (&i64, i64)| if old == DYNAMIC || new < 0 { old } else { new };
            resized.insert(result.id, result.ty.with_dims(&old.iter().zip(new).map(size).collect::<Vec<_>>()));
        }
    });
    if !resized.is_empty() {
        map_values(draft, |id, ty| resized.get(&id).unwrap_or(ty).clone());
        draft.module.ops.iter_mut().filter(|op| op.is_function()).for_each(update_signature);
    }
}
