//! Edits of the steps of a transform schedule. Whole steps go as any other op does.

use plumbline_ir::{Attr, Op};

use super::Edits;

impl Edits<'_> {
    /// Makes one size of a step smaller. A size of 0 leaves a loop alone, and a step may have a result for each loop.
    pub(super) fn step_sizes(&mut self) {
        for op in self.base.sites.iter().map(|site| site.op).filter(|op| op.step_name().is_some()) {
            for (name, value) in op.all_attrs() {
                let Attr::List(plumbline_ir::Type::I64, sizes) = value else { continue };
                for (position, &size) in sizes.iter().enumerate() {
                    for (smaller, drops_result) in [(0, true), (0, false), (1, false)] {
                        if smaller < size && name.starts_with("static_") {
                            self.add(("step-size", op.offset, name, position, smaller, drops_result), move |draft| {
                                resize(draft.op(op.offset)?, name, position, smaller, drops_result)
                            });
                        }
                    }
                }
            }
        }
    }
}

fn resize(step: &mut Op, name: &str, position: usize, size: i64, drops_result: bool) -> Option<()> {
    let mut sizes = step.ints(name)?;
    *sizes.get_mut(position)? = size;
    if size == 0 && sizes.iter().all(|&size| size == 0) {
        return None;
    }
    step.set_attr(name.to_owned(), Attr::i64s(&sizes));
    if drops_result {
        step.results.pop()?;
    }
    Some(())
}
