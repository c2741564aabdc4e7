//! Edits within one op: its kind, its operands and its attributes.

use plumbline_ir::decl::{Arity, AttrKind, Role};
use plumbline_ir::{Attr, Dialect, Op, OpKind};

use super::Edits;
use crate::draft::Draft;
use crate::tree;

/// Where any op of a signature would do, it becomes one of these, so that one cause always leaves the same ops.
fn plain_kinds(op: &Op) -> &'static [OpKind] {
    OpKind::plain_for(op.kind().map(OpKind::dialect).or_else(|| Dialect::named(op.name.dialect())))
}

pub(crate) fn is_plain(op: &Op) -> bool {
    op.kind().is_some_and(|kind| plain_kinds(op).contains(&kind))
}

impl Edits<'_> {
    pub(super) fn plainer_ops(&mut self) {
        let simple = |op: &Op| op.regions.is_empty() && !op.results.is_empty() && !is_plain(op);
        // A kernel should stay one that a front end could emit, and none adds masks or sign-extends them.
        let sites = self.base.sites.iter().filter(|site| site.is_work() && !site.function.is_some_and(Op::is_kernel));
        for op in sites.map(|site| site.op).filter(|op| simple(op)) {
            for &kind in plain_kinds(op) {
                let Some(operands) = op.operands.get(op.operands.len().saturating_sub(kind.def().operands.len())..)
                else {
                    continue;
                };
                for result in &op.results {
                    let mut plain = Op::new(kind, operands).with_results(vec![result.clone()]);
                    plain.offset = op.offset;
                    if plumbline_ir::verify_op(&plain, &Default::default()).is_empty() {
                        self.add(("plain", result.id, kind), move |draft| {
                            draft.splice(op.offset, vec![plain.clone()]).map(drop)
                        });
                    }
                }
            }
        }
    }

    /// Drops an operand of a group that may be shorter.
    pub(super) fn operands(&mut self) {
        let sites = self.base.sites.iter().filter(|site| site.is_work() && site.op.step_name().is_none());
        for op in sites.map(|site| site.op) {
            let open = |position: &usize| {
                let groups = op.def().map(|def| def.operands.iter().filter(|group| group.arity != Arity::One));
                groups.is_none_or(|mut groups| groups.any(|group| op.range(group.name).contains(position)))
            };
            for position in (0..op.operands.len()).filter(open) {
                self.add(("drop-operand", op.offset, position), move |draft| drop_operand(draft, op, position));
            }
        }
    }

    pub(super) fn attributes(&mut self) {
        self.add("all-attributes", |draft| {
            draft.module.walk_mut(&mut |op| {
                let names: Vec<String> = optional_attributes(op).map(|(name, _)| name.to_owned()).collect();
                names.iter().for_each(|name| _ = op.remove_attr(name));
            });
            Some(())
        });
        self.add("resources", |draft| {
            draft.module.inline_resources();
            Some(())
        });
        // Those of a kernel's module say what it is compiled for.
        for (name, _) in self.base.case.module.attrs.iter().filter(|(name, _)| !super::triton::is_launch_attr(name)) {
            self.add(("module-attribute", name), move |draft| draft.module.attrs.remove(name).map(drop));
        }
        for op in self.base.sites.iter().map(|site| site.op) {
            if op.has_role(Role::Assertion) {
                self.add(("message", op.offset), move |draft| {
                    draft.op(op.offset)?.attrs.set("msg", Attr::str(""));
                    Some(())
                });
            }
            for (name, value) in optional_attributes(op) {
                self.add(("attribute", op.offset, name), move |draft| draft.op(op.offset)?.remove_attr(name).map(drop));
                let declared = op.def().and_then(|def| def.attr_def(name));
                let Some(flags) = declared.filter(|declared| matches!(declared.kind, AttrKind::Flags(..))) else {
                    continue;
                };
                for flag in value.body().into_iter().flat_map(|body| body.split(',')).map(str::trim) {
                    self.add(("flag", op.offset, flag), move |draft| {
                        draft.op(op.offset)?.attrs.set(flags.name, flags.kind.encode_keyword(flag)?);
                        Some(())
                    });
                }
            }
        }
    }
}

fn optional_attributes(op: &Op) -> impl Iterator<Item = (&str, &Attr)> {
    let required = |name| match op.description().and_then(|description| description.attr(name)) {
        Some(attr) => !attr.optional,
        None if op.is_function() && name == "function_type" => true,
        // A step without its sizes or its targets is another step, so only switches go.
        None if op.step_name().is_some() => name != "op_attrs" && op.attr(name) != Some(&Attr::Unit),
        None => op.def().and_then(|def| def.attr_def(name)).is_some_and(|attr| attr.required),
    };
    op.all_attrs().filter(move |&(name, _)| name != "sym_name" && !required(name) && !op.is_kernel())
}

/// Where the first block has an argument for each operand, that goes too.
fn drop_operand(draft: &mut Draft<'_>, original: &Op, position: usize) -> Option<()> {
    let op = draft.op(original.offset)?;
    let operand = tree::remove_operand(op, position)?;
    if original.block(0).is_none_or(|block| block.args.len() != original.operands.len()) {
        return Some(());
    }
    let arg = tree::entry_block(op, 0)?.args.remove(position);
    if op.has_role(Role::TwoPhaseLoop) {
        tree::remove_operand(tree::entry_block(op, 1)?.ops.last_mut()?, position)?;
    }
    draft.substitute(tree::matching(&[arg], &[operand]));
    Some(())
}
