//! Edits of the numbers that ops state: offsets, strides, paddings and shapes.

use plumbline_ir::decl::{AttrKind, Role};
use plumbline_ir::{Attr, DYNAMIC, Type};

use super::Edits;
use super::tosa::follow_shapes;

impl Edits<'_> {
    /// Sets a whole list to 0 or to 1.
    pub(super) fn stated_numbers(&mut self) {
        for op in self.base.sites.iter().filter(|site| site.op.symbol().is_none()).map(|site| site.op) {
            let declared = op.def().into_iter().flat_map(|def| &def.attrs);
            let lists = declared
                .filter(|attr| matches!(attr.kind, AttrKind::List(Type::I64)) || op.has_role(Role::ShapeConstant));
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
