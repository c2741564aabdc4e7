//! MHLO: the ops of StableHLO, as the dialect that it was forked from spells them.

use super::Change::{AttrRenamed, Lacks, Renamed, Respelled};
use super::When::Mhlo;
use super::{Difference, Rewriter, When, row};
use crate::decl::{AttrKind, EnumForm};
use crate::dialects::func::Func;
use crate::dialects::stablehlo::Stablehlo::{self, *};
use crate::dialects::stablehlo::{Indexing, is_promotable};
use crate::{Attr, Float, Op, OpName, Type};

const EVERY: When = Mhlo(u32::MAX);
/// The releases from before StableHLO's specification, and the oldest of them.
const EARLY: When = Mhlo(20220901);
const EARLIEST: When = Mhlo(20220301);
const ENUMS: &[Stablehlo] = &[Compare, Convolution, DotGeneral, DynamicConv];

pub(super) fn differences() -> Vec<Difference> {
    let writes = |write| Respelled { read: |_, _| Some(()), write };
    vec![
        row(&[Func::Func], EARLIEST, Renamed("builtin.func")),
        row(&[Func::Func], EARLIEST, AttrRenamed { now: "function_type", then: "type" }),
        row(&[Func::Return], EARLIEST, Renamed("std.return")),
        row(&[Func::Call], EARLIEST, Renamed("std.call")),
        row(&[DynamicSlice], EARLY, Renamed("mhlo.dynamic-slice")),
        row(&[DynamicUpdateSlice], EARLY, Renamed("mhlo.dynamic-update-slice")),
        row(ENUMS, EARLIEST, writes(|op, _| respell_enums(op, |body| Some(Attr::str(body.split(' ').nth(1)?))))),
        row(
            ENUMS,
            EARLY,
            writes(|op, _| respell_enums(op, |body| Some(Attr::dialect("mhlo", &format!("\"{body}\""))))),
        ),
        row(Stablehlo::ALL, EVERY, Respelled { read, write }),
        // Their branches took operands.
        row(&[Case, If], EARLIEST, Lacks(|_| true)),
        row(&[Gather, DynamicGather, Scatter], EARLY, Lacks(has_batching)),
        row(&[Scatter], EARLY, Lacks(|op| op.operands.len() != 3 || op.results.len() != 1)),
        row(&[Reduce, ReduceWindow, Scatter, SelectAndScatter], EARLY, Lacks(promotes)),
        row(&[DotGeneral], EARLY, Lacks(|op| op.attr("algorithm").is_some())),
        row(Stablehlo::ALL, EVERY, Lacks(|op| op.types().any(|ty| ty.rank().is_none()))),
        row(Stablehlo::ALL, EARLY, Lacks(|op| op.types().any(has_narrow_elements))),
    ]
}

fn has_batching(op: &Op) -> bool {
    Indexing::of(op).is_some_and(|numbers| !(numbers.batching.is_empty() && numbers.index_batching.is_empty()))
}

/// Whether the op's last region works on wider elements than its inputs have.
fn promotes(op: &Op) -> bool {
    let args = op.blocks().last().map_or(&[][..], |block| &block.args[..block.args.len() / 2]);
    op.operands
        .iter()
        .zip(args)
        .any(|(input, arg)| input.ty.elem() != arg.ty.elem() && is_promotable(input.ty.elem(), arg.ty.elem()))
}

fn has_narrow_elements(ty: &Type) -> bool {
    match ty {
        Type::Tuple(items) => items.iter().any(has_narrow_elements),
        _ => matches!(ty.elem(), Type::Int(2 | 4, _)) || ty.float().is_some_and(Float::is_narrow),
    }
}

/// Applies `change` to an attribute or, if it is an array, to its items.
fn each(attr: &mut Attr, change: &impl Fn(&Attr) -> Option<Attr>) {
    let changed = |attr: &Attr| change(attr).unwrap_or_else(|| attr.clone());
    *attr = attr.as_array().map_or_else(|| changed(attr), |items| Attr::array(items.iter().map(changed)));
}

/// Enums were strings, and then stood in quotes. `respell` gets `comparison_direction EQ`.
fn respell_enums(op: &mut Op, respell: fn(&str) -> Option<Attr>) -> Option<()> {
    let change = |attr: &Attr| match attr {
        Attr::Dialect(name, body) if &**name == "mhlo" => respell(body.trim_matches('"')),
        _ => None,
    };
    op.attrs.values_mut().for_each(|attr| each(attr, &change));
    Some(())
}

/// The attribute of the dialect `to` that this one of `from` corresponds to.
fn moved(attr: &Attr, from: &str, to: &str) -> Option<Attr> {
    match attr {
        Attr::Dialect(name, body) => {
            // For a while an enum's prefix and keyword stood in quotes.
            let is_plain = |text: &&str| text.split(' ').all(|word| Attr::str(word).as_word().is_some());
            let body = Some(body.trim_matches('"')).filter(is_plain).unwrap_or(body);
            Some(Attr::dialect(&format!("{to}{}", name.strip_prefix(from)?), body))
        }
        Attr::Opaque(text, None) => {
            Some(Attr::Opaque(format!("#{to}{}", text.strip_prefix('#')?.strip_prefix(from)?).into(), None))
        }
        _ => None,
    }
}

/// Old StableHLO also wrote its lists as tensors, so this serves it too.
fn read(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    for declared in &op.def()?.attrs {
        let Some(mut attr) = op.attrs.get(declared.name).cloned() else { continue };
        let list = |elem: &Type, attr: &Attr| {
            let fits = attr.as_dense().is_some_and(|dense| dense.ty.elem() == elem && dense.ty.rank() == Some(1));
            if !fits {
                return None;
            }
            Some(Attr::List(elem.clone(), attr.as_ints()?.into()))
        };
        let keyword =
            |prefix: &str, attr: &Attr| Some(Attr::dialect("stablehlo", &format!("{prefix} {}", attr.as_word()?)));
        each(&mut attr, &|attr| match &declared.kind {
            AttrKind::List(elem) => list(elem, attr),
            AttrKind::Enum(EnumForm::Dialect { prefix, .. }, _) if attr.as_str().is_some() => keyword(prefix, attr),
            _ if declared.name == "precision_config" && attr.as_str().is_some() => keyword("precision", attr),
            _ => moved(attr, "mhlo", "stablehlo"),
        });
        op.attrs.set(declared.name, attr);
    }
    Some(())
}

fn write(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let change = |attr: &Attr| match attr {
        Attr::List(elem, values) => {
            let bits = values.iter().map(|&value| crate::int::wrap(value.into(), elem.width().unwrap_or(64)));
            Some(Attr::dense(Type::tensor(&[values.len() as i64], elem.clone()), bits.collect()))
        }
        _ => moved(attr, "stablehlo", "mhlo"),
    };
    op.attrs.values_mut().for_each(|attr| each(attr, &change));
    op.name = OpName::Unknown(op.name().replacen("stablehlo.", "mhlo.", 1).into());
    Some(())
}
