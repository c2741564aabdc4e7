//! Edits of the numbers that ops state: offsets, strides, paddings and shapes.

use plumbline_ir::decl::AttrKind;
use plumbline_ir::dialects::func::update_signature;
use plumbline_ir::dialects::tosa::{Tosa, infer};
use plumbline_ir::{Attr, DYNAMIC, Op, Type, ValueId};
use rustc_hash::FxHashMap;

use super::Edits;
use super::types::map_values;
use crate::draft::Draft;

impl Edits<'_> {
    /// Sets a whole list to 0 or to 1.
    pub(super) fn stated_numbers(&mut self) {
        for op in self.base.sites.iter().filter(|site| site.op.symbol().is_none()).map(|site| site.op) {
            let declared = op.def().into_iter().flat_map(|def| &def.attrs);
            let lists =
                declared.filter(|attr| matches!(attr.kind, AttrKind::List(Type::I64)) || op.is(Tosa::ConstShape));
            // Few verifiers refuse a stride of 0, but a report should not rest on one.
            let sensible = |&(name, number): &(&str, i64)| number != 0 || !name.contains("stride");
            for (name, number) in lists.flat_map(|attr| [(attr.name, 0), (attr.name, 1)]).filter(sensible) {
                self.add(("numbers", op.offset, name, number), move |draft| {
                    let value = match op.attrs.get(name)? {
                        Attr::List(_, old) => Attr::i64s(
                            &old.iter().map(|&old| if old == DYNAMIC { old } else { number }).collect::<Vec<_>>(),
                        ),
                        shape => Attr::splat(shape.ty()?, number as u128),
                    };
                    draft.op(op.offset)?.attrs.set(name, value);
                    follow_shapes(draft);
                    Some(())
                });
            }
        }
    }
}

/// Gives the results of TOSA ops the sizes that now follow from their operands. Dynamic sizes stay dynamic.
fn follow_shapes(draft: &mut Draft<'_>) {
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
