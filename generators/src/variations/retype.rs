//! Edits that change sizes, shapes, element types and the parameters of dialect types.

use std::collections::{BTreeMap, BTreeSet};

use plumbline_ir::int::max_signed;
use plumbline_ir::{Container, DYNAMIC, Float, Op, Shaped, Sign, Type, parse_type};

use super::Editor;
use super::corpus::{dialect_texts, family};
use super::site::{refit_signature, replace_uses};
use super::substitution::{Substitution, wrapped};
use super::text::{self, Token};
use crate::draw::Draw;
use crate::learned::distinct;

/// [`shrink`] leaves sizes up to this alone.
const SMALL_SIZE: i64 = 8;
/// A parameter that may be a size grows no further.
const LARGEST_PARAMETER: i64 = 64;

impl Editor<'_, '_> {
    /// The types of all values.
    fn types(&self) -> Vec<Type> {
        let mut types = Vec::new();
        self.module.walk(&mut |op| {
            types.extend(op.types().chain(op.blocks().flat_map(|block| &block.args).map(|arg| &arg.ty)));
        });
        distinct(types, usize::MAX).into_iter().cloned().collect()
    }

    /// Those, and the shaped types and scalars that stand inside a dialect's type.
    fn types_at_any_depth(&self) -> Vec<Type> {
        let mut types = self.types();
        let inside = |ty: &Type| match ty.elem() {
            Type::Opaque(text) => {
                let words = text::tokens(text).into_iter().filter_map(|token| parse_type(token.text).ok());
                let body = text.split_once('<').and_then(|(_, body)| body.strip_suffix('>'));
                let body = body.and_then(|body| parse_type(body.rsplit(':').next()?).ok());
                words.chain(body).collect::<Vec<_>>()
            }
            other => other.held().into_iter().collect(),
        };
        types.extend(types.iter().flat_map(inside).collect::<Vec<_>>());
        types
    }

    fn sizes(&self) -> Vec<i64> {
        let types = self.types_at_any_depth();
        types.iter().filter_map(Type::dims).flatten().copied().collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn substitute(&mut self, substitution: &Substitution) -> Option<()> {
        self.module.ops.iter_mut().for_each(|op| substitution.apply(op));
        self.module.attrs.values_mut().for_each(|attr| *attr = substitution.attr(attr, false));
        // Not every type can be written: a tensor cannot hold tensors, and a vector has no dynamic sizes.
        let shaped = self.types().into_iter().filter(|ty| ty.shaped().is_some());
        shaped.map(|ty| parse_type(&ty.to_string()).ok().map(drop)).collect()
    }
}

pub(super) fn size(e: &mut Editor<'_, '_>) -> Option<()> {
    let old = *e.u.any_of(&e.sizes())?;
    let near = [old.saturating_add(1), old.saturating_sub(1), old / 2, old.saturating_mul(2)].map(|size| size.max(1));
    let new = if old != DYNAMIC && e.u.chance(35) { e.u.one_of(near) } else { e.u.one_of([1, 1, 2, 3, 4, 5, 8, 0]) };
    // 0 and 1 are also offsets, strides and dimensions.
    let in_numbers = old > 1 && e.u.chance(70);
    e.substitute(&Substitution::Sizes { new: [(old, new)].into(), in_numbers })
}

pub(super) fn dynamic_size(e: &mut Editor<'_, '_>) -> Option<()> {
    let old = *e.u.any_of(&e.sizes())?;
    e.substitute(&Substitution::Sizes { new: [(old, DYNAMIC)].into(), in_numbers: false })
}

/// Gives every large size a small one, keeping their order as far as there is room.
pub(super) fn shrink(e: &mut Editor<'_, '_>) -> Option<()> {
    let mut large = e.sizes();
    large.retain(|&size| size > SMALL_SIZE);
    let small: &[i64] = match large.len() {
        0 => return None,
        1 => e.u.one_of([&[4], &[8], &[8]]),
        2 => &[4, 8],
        _ => &[2, 4, 8],
    };
    let new: BTreeMap<i64, i64> =
        large.iter().enumerate().map(|(at, &size)| (size, small[at * small.len() / large.len()])).collect();
    e.substitute(&Substitution::Sizes { new, in_numbers: true })
}

pub(super) fn rank(e: &mut Editor<'_, '_>) -> Option<()> {
    let mut types = e.types_at_any_depth();
    types.retain(|ty| ty.rank().is_some_and(|rank| rank > 0));
    let old = e.u.any_of(&types)?.dims()?.to_vec();
    let mut new = old.clone();
    match e.u.below(5) {
        0 | 1 => new.insert(e.u.below(old.len() + 1), e.u.one_of([1, 1, 2, 3])),
        2 | 3 => _ = new.remove(e.u.below(old.len())),
        _ => new[e.u.below(old.len())] = e.u.one_of([1, 2, 3]),
    }
    e.substitute(&Substitution::Shape { old, new })
}

pub(super) fn element(e: &mut Editor<'_, '_>) -> Option<()> {
    let mut elems: Vec<Type> = e.types_at_any_depth().iter().map(|ty| ty.elem().clone()).collect();
    elems.retain(|ty| matches!(ty, Type::Int(..) | Type::Float(_)));
    let old = e.u.any_of(&elems)?.clone();
    let new = match old {
        _ if e.u.chance(15) => {
            let unusual =
                [Type::Index, Type::F32, Type::I32, Type::Int(8, Sign::Unsigned), Type::Int(32, Sign::Signed)];
            e.u.one_of(unusual)
        }
        Type::Int(_, sign) => Type::Int(e.u.one_of([1, 3, 4, 8, 8, 16, 16, 32, 33, 64, 64, 128]), sign),
        _ => Type::Float(e.u.one_of([Float::F16, Float::BF16, Float::F32, Float::F64])),
    };
    e.substitute(&Substitution::Type { old, new })
}

/// The same elements in another container, in none, or in one of unknown rank.
fn other_container(e: &mut Editor<'_, '_>, old: &Type) -> Type {
    let elem = old.elem().clone();
    let Some(shaped) = old.shaped() else {
        let dims = e.u.one_of([&[4][..], &[2], &[1], &[2, 3], &[], &[DYNAMIC]]);
        return if e.u.chance(10) { Type::vector(&[4], elem) } else { Type::tensor(dims, elem) };
    };
    let container = e.u.one_of([Container::Tensor, Container::MemRef, Container::Vector]);
    match e.u.below(3) {
        0 => elem,
        1 => Shaped::new(shaped.container, None, elem).into(),
        _ => Shaped::new(container, shaped.dims.clone(), elem).into(),
    }
}

pub(super) fn container(e: &mut Editor<'_, '_>) -> Option<()> {
    let mut types = e.types();
    types.retain(|ty| *ty != Type::Index);
    let old = e.u.any_of(&types).map(|ty| wrapped(ty).unwrap_or_else(|| ty.clone()))?;
    let new = other_container(e, &old);
    e.substitute(&Substitution::Outermost { old, new })
}

/// A dialect's type as another test has it.
pub(super) fn dialect_type(e: &mut Editor<'_, '_>) -> Option<()> {
    let mut types: Vec<Type> = e.types().iter().map(|ty| ty.elem().clone()).collect();
    types.retain(|ty| matches!(ty, Type::Opaque(_)));
    let old = e.u.any_of(&types)?.clone();
    let new = e.u.any_of(e.corpus.types.get(&family(&old))?)?.clone();
    Substitution::between(&old, &new).iter().try_for_each(|step| e.substitute(step))
}

/// Another number or keyword for a parameter of `text`.
pub(super) fn other_parameter(e: &mut Editor<'_, '_>, text: &str) -> Option<Substitution> {
    let token: Token<'_> = e.u.any_of(&text::parameters(text))?.clone();
    let mut seen: Vec<&String> = e.corpus.parameters.get(token.key).into_iter().flatten().collect();
    seen.retain(|seen| *seen != token.text && seen.parse::<i64>().is_ok() == token.number().is_some());
    // A number that has a type is a value, and the others may be sizes.
    let typed = text[token.range.end..].strip_prefix(" : ").and_then(|rest| text::tokens(rest).into_iter().next());
    let width = typed.and_then(|ty| parse_type(ty.text).ok()?.width()).filter(|width| (3..=64).contains(width));
    // A type inside a type is left to the edits that change it everywhere.
    if token.is_size || parse_type(token.text).is_ok() {
        return None;
    }
    let new = match (token.text, token.number(), width) {
        ("true", ..) => "false".to_owned(),
        ("false", ..) => "true".to_owned(),
        (_, Some(_), Some(width)) if e.u.chance(40) => {
            let most = max_signed(width);
            e.u.one_of([most, most - 1, most / 2, most / 2 + 1, most / 2 + 2, most / 4]).to_string()
        }
        (_, Some(old), _) => {
            let seen = e.u.any_of(&seen).and_then(|seen| seen.parse().ok());
            let near = [0, 1, 2, 3, old - 1, old.saturating_add(1), old / 2, old.saturating_mul(2)];
            let new = if e.u.chance(35) { seen? } else { e.u.one_of(near) };
            if i128::from(new) > width.map_or(old.max(LARGEST_PARAMETER).into(), max_signed) {
                return None;
            }
            new.to_string()
        }
        _ => e.u.any_of(&seen)?.to_string(),
    };
    Some(Substitution::Parameter { key: token.key.to_owned(), old: token.text.to_owned(), new })
}

pub(super) fn parameter(e: &mut Editor<'_, '_>) -> Option<()> {
    let (_, op) = e.pick(|op| !dialect_texts(op).is_empty())?;
    let text = e.u.any_of(&dialect_texts(&op))?.clone();
    let substitution = other_parameter(e, &text)?;
    e.substitute(&substitution)
}

/// Changes the type of one argument or result alone, which finds what a verifier forgets to compare.
pub(super) fn one_value(e: &mut Editor<'_, '_>) -> Option<()> {
    let (site, op) = e.pick(|op| op.kind().is_none() && !op.is_terminator())?;
    let at = e.u.below(op.types().count());
    let old = op.operands.iter().chain(&op.results).nth(at)?;
    let whole = std::mem::take(&mut e.module);
    // In a program that has only this value, the edits of whole programs change nothing else.
    e.module.ops.push(Op::named(op.name.clone()).with_results(vec![old.clone()]));
    e.u.one_of([size, dynamic_size, rank, element, container, dialect_type])(e)?;
    let new = std::mem::replace(&mut e.module, whole).ops.pop()?.results.pop()?;
    if at < op.operands.len() {
        let argument = e.add_argument(&site, &new.ty)?;
        site.op_mut(&mut e.module)?.operands[at] = argument;
        return Some(());
    }
    site.op_mut(&mut e.module)?.results[at - op.operands.len()] = new.clone();
    replace_uses(&mut e.module.ops, old, &new);
    refit_signature(site.function(&e.module)?.parent_mut(&mut e.module)?)
}
