//! Edits of constants and other attributes.

use plumbline_ir::{Attr, Op, Type};

use super::Editor;
use super::retype::other_parameter;
use super::site::{edit_list, refers_to_a_symbol};
use super::typed::any_constant;
use crate::draw::Draw;
use crate::mutants::other_attr;

/// Those that only repeat what the op's operands and regions say, or that name it.
fn is_structural(name: &str) -> bool {
    name.contains("egment") || ["sym_name", "function_type"].contains(&name)
}

fn free_attrs(op: &Op) -> Vec<(String, Attr)> {
    let free = op.all_attrs().filter(|(name, value)| !is_structural(name) && !matches!(value, Attr::Symbol(_)));
    free.map(|(name, value)| (name.to_owned(), value.clone())).collect()
}

pub(super) fn is_constant(op: &Op) -> bool {
    op.operands.is_empty() && op.regions.is_empty() && op.results.len() == 1 && !refers_to_a_symbol(op)
}

impl Editor<'_, '_> {
    /// A number or elements of this type. An index is mostly a position or a size, so it is mostly small.
    pub fn any_number(&mut self, ty: &Type) -> Option<Attr> {
        if *ty.elem() == Type::Index && ty.element_count().is_some() && self.u.chance(70) {
            let number = Attr::index(self.u.one_of([0, 0, 1, 1, 2, 3, 4, 7, 8, -1]));
            return Some(Attr::splat(ty, *number.bits()?.first()?));
        }
        any_constant(self.u, ty)
    }

    /// Another value for an attribute of a constant.
    pub fn other_value(&mut self, op: &mut Op) -> Option<()> {
        let (name, old) = self.u.any_of(&free_attrs(op))?.clone();
        let new = match old.ty() {
            Some(ty) if old.bits().is_some() => self.any_number(ty)?,
            _ => self.other_attribute(&old)?,
        };
        op.set_attr(name, new);
        Some(())
    }

    fn other_attribute(&mut self, old: &Attr) -> Option<Attr> {
        match old {
            Attr::Scalar(bits, Type::I1) => Some(Attr::bool(*bits == 0)),
            Attr::Scalar(_, ty @ Type::Float(_)) => self.any_number(ty),
            Attr::Scalar(_, ty) => {
                let old = i128::from(old.as_int()?);
                Some(Attr::int(self.u.one_of([0, 1, -1, 2, old + 1, old - 1, old * 2, old / 2, -old]), ty.clone()))
            }
            Attr::Dialect(name, body) => Some(other_parameter(self, &format!("#{name}<{body}>"))?.attr(old, false)),
            Attr::Opaque(text, _) => Some(other_parameter(self, text)?.attr(old, false)),
            Attr::List(ty, items) if self.u.chance(30) => {
                let mut items = items.to_vec();
                self.u.shuffle(&mut items);
                Some(Attr::List(ty.clone(), items.into()))
            }
            // A list often has an item for each operand or result, so it keeps its length.
            Attr::Array(items) => {
                let (mut items, at) = (items.to_vec(), self.u.below(items.len()));
                items[at] = self.other_attribute(items.get(at)?)?;
                Some(Attr::array(items))
            }
            Attr::Dict(entries) => {
                let (name, item) = *self.u.any_of(&entries.iter().collect::<Vec<_>>())?;
                let mut entries = entries.clone();
                entries.set(name.to_owned(), self.other_attribute(item)?);
                Some(Attr::Dict(entries))
            }
            // A string may name a file, so only those that the tests have are used.
            Attr::Str(_) => None,
            _ => other_attr(self.u, old),
        }
    }

    /// Edits an op that is no constant. It may be a function or a global.
    fn edit_any_op(&mut self, edit: impl FnOnce(&mut Self, &mut Op) -> Option<()>) -> Option<()> {
        if self.u.chance(20) {
            let at = self.u.below(self.module.ops.len());
            let mut op = self.module.ops.get(at)?.clone();
            edit(self, &mut op)?;
            self.module.ops[at] = op;
        } else {
            let (site, mut op) = self.pick(|op| !op.is_terminator() && op.constant().is_none())?;
            edit(self, &mut op)?;
            *site.op_mut(&mut self.module)? = op;
        }
        Some(())
    }
}

pub(super) fn constant(e: &mut Editor<'_, '_>) -> Option<()> {
    let (site, mut op) = e.pick(is_constant)?;
    e.other_value(&mut op)?;
    *site.op_mut(&mut e.module)? = op;
    Some(())
}

pub(super) fn vary(e: &mut Editor<'_, '_>) -> Option<()> {
    e.edit_any_op(|e, op| {
        let (name, old) = e.u.any_of(&free_attrs(op))?.clone();
        op.set_attr(name, e.other_attribute(&old)?);
        Some(())
    })
}

/// Sets an attribute as another instance of the op has it.
pub(super) fn as_seen(e: &mut Editor<'_, '_>) -> Option<()> {
    e.edit_any_op(|e, op| {
        let seen: Vec<_> = e.corpus.attrs.get(op.name())?.iter().filter(|(name, _)| !is_structural(name)).collect();
        let (name, values) = *e.u.any_of(&seen)?;
        match e.u.any_of(values)? {
            Attr::Symbol(_) => return None,
            Attr::Array(items) if name == "arg_attrs" => {
                let (item, count) = (e.u.any_of(items)?, op.block(0)?.args.len());
                let mut list = op.attr(name).and_then(Attr::as_array).map(<[Attr]>::to_vec).unwrap_or_default();
                list.resize(count, Attr::Dict(Default::default()));
                *list.get_mut(e.u.below(count))? = item.clone();
                op.set_attr(name.clone(), Attr::array(list));
            }
            Attr::Array(items) if op.attr(name).and_then(Attr::as_array).map(<[Attr]>::len) != Some(items.len()) => {
                return None;
            }
            value => op.set_attr(name.clone(), value.clone()),
        }
        Some(())
    })
}

pub(super) fn remove(e: &mut Editor<'_, '_>) -> Option<()> {
    e.edit_any_op(|e, op| {
        let mut attrs = free_attrs(op);
        // An inherent attribute that every instance has is probably required.
        let is_required = |name: &str| op.description().and_then(|it| it.attr(name)).is_some_and(|attr| !attr.optional);
        attrs.retain(|(name, _)| !is_required(name));
        let (name, old) = e.u.any_of(&attrs)?;
        match old.as_array() {
            Some(items @ [_, _, ..]) if name == "arg_attrs" => {
                let at = e.u.below(items.len());
                edit_list(op, name, |list| list[at] = Attr::Dict(Default::default()));
            }
            _ => _ = op.remove_attr(name),
        }
        Some(())
    })
}
