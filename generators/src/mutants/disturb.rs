//! Small random changes to one op: to a type, an attribute, a count or a region.

use arbitrary::Unstructured;
use plumbline_ir::affine::{AffineExpr, AffineMap};
use plumbline_ir::decl::{Arity, AttrDef, AttrKind, EnumForm, SEGMENT_SIZES};
use plumbline_ir::dialects::func;
use plumbline_ir::dialects::stablehlo::{Record, precision};
use plumbline_ir::{Attr, Container, DYNAMIC, Float, Module, Op, Shaped, Sign, Type, Value};

use crate::Program;
use crate::draw::Draw;

/// A type that differs from `ty` in one respect. It may be one that cannot be written; the caller finds out.
pub(crate) fn other_type(u: &mut Unstructured<'_>, ty: &Type) -> Type {
    let Some(shaped) = ty.shaped() else {
        return if u.chance(25) {
            u.one_of([Type::vector, Type::tensor])(&u.one_of([vec![1], vec![2], vec![]]), ty.clone())
        } else {
            other_elem(u, ty)
        };
    };
    let (mut other, mut dims) = (shaped.clone(), shaped.dims.clone().unwrap_or_default());
    match u.below(12) {
        0..=2 => other.elem = other_elem(u, &shaped.elem),
        3 => return shaped.elem.clone(),
        4 => {
            other = Shaped::new(
                u.one_of([Container::Vector, Container::Tensor, Container::MemRef]),
                Some(dims),
                shaped.elem.clone(),
            )
        }
        5..=8 => {
            other_list(u, &mut dims, &[1, 2, 3, DYNAMIC]);
            return if dims.iter().all(|&dim| dim >= 0 || dim == DYNAMIC) { ty.with_dims(&dims) } else { ty.clone() };
        }
        _ => match (shaped.container, &shaped.layout) {
            (Container::Tensor, _) => other.encoding = u.one_of([None, Some("b"), Some("c")]).map(Attr::str),
            (Container::Vector, _) if !dims.is_empty() => other.scalable ^= 1 << u.below(dims.len()),
            (Container::MemRef, Some(layout)) if u.chance(70) => other.layout = other_attr(u, layout),
            (Container::MemRef, _) if u.chance(50) => other.layout = Some(Attr::Strided(vec![2; dims.len()].into(), 1)),
            _ => other.space = Some(Attr::i64(1)).filter(|_| ty.is_memref()),
        },
    }
    other.into()
}

fn other_elem(u: &mut Unstructured<'_>, elem: &Type) -> Type {
    match (elem, u.below(4)) {
        (Type::TosaShape(rank), _) => Type::TosaShape(rank + 1),
        (Type::Int(width, _), 0) => Type::Int(*width, u.one_of([Sign::Unsigned, Sign::Signed, Sign::Signless])),
        (Type::Int(_, sign), 1 | 2) => Type::Int(u.one_of([1, 8, 16, 32, 64]), *sign),
        (Type::Float(_), 0 | 1) => Type::Float(u.one_of(Float::ALL)),
        _ => u.one_of([Type::I1, Type::I32, Type::I64, Type::Index, Type::F32, Type::F16]),
    }
}

fn other_number(u: &mut Unstructured<'_>, value: i64, unusual: &[i64]) -> i64 {
    match u.below(3) {
        _ if value == DYNAMIC => 2,
        0 => u.any_of(unusual).copied().unwrap_or(0),
        _ => value.saturating_add(u.one_of([1, -1, 2, 1, 16])),
    }
}

fn other_list(u: &mut Unstructured<'_>, list: &mut Vec<i64>, unusual: &[i64]) {
    let (at, other) = (u.below(list.len()), u.below(list.len()));
    match u.below(8) {
        _ if list.is_empty() => list.push(u.one_of([1, 2])),
        0 => list.insert(at, 1),
        1 => drop(list.remove(at)),
        2 => list.swap(at, other),
        3 => list[at] = list[other],
        _ => list[at] = other_number(u, list[at], unusual),
    }
}

fn other_map(u: &mut Unstructured<'_>, map: &AffineMap) -> AffineMap {
    let mut map = map.clone();
    let at = u.below(map.results.len());
    match u.below(5) {
        0 => map.dims += 1,
        1 => map.symbols += 1,
        2 if at < map.results.len() => drop(map.results.remove(at)),
        3 if at < map.results.len() && map.dims > 0 => map.results[at] = AffineExpr::Dim(u.below(map.dims)),
        _ => map.results.push(AffineExpr::Constant(0)),
    }
    map
}

/// Dimension numbers that differ in one field.
fn other_record(u: &mut Unstructured<'_>, mut record: Record, unusual: &[i64]) -> Attr {
    let (at, all) = (u.below(record.fields.len()), record.fields.concat());
    let (is_single, field) = (record.kind.is_single(at), &mut record.fields[at]);
    let (place, borrowed) = (u.below(field.len()), u.any_of(&all).copied().unwrap_or(0));
    match u.below(4) {
        0 if !is_single => field.insert(place, borrowed),
        1 if !field.is_empty() => field[place] = borrowed,
        _ if is_single => field[0] = other_number(u, field[0], unusual),
        _ => other_list(u, field, unusual),
    }
    record.to_attr()
}

/// The body of an attribute such as `#dialect.name<count = 1, ..>`, with one of its numbers changed.
fn other_body(u: &mut Unstructured<'_>, body: &str, unusual: &[i64]) -> Option<String> {
    let mut fields: Vec<String> = body.split(',').map(str::to_owned).collect();
    let at = u.below(fields.len());
    let (name, value) = fields[at].split_once('=')?;
    fields[at] = format!("{name}= {}", other_number(u, value.trim().parse().ok()?, unusual));
    Some(fields.join(","))
}

/// Another value of the same kind.
pub(crate) fn other_attr(u: &mut Unstructured<'_>, attr: &Attr) -> Option<Attr> {
    const UNUSUAL: &[i64] = &[0, -1, 1, 99];
    if let Some(record) = Record::read(attr) {
        return Some(other_record(u, record, UNUSUAL));
    }
    Some(match attr {
        Attr::Scalar(_, Type::Float(format)) => Attr::float(u.one_of([-1e4, 1e4, f64::NAN]), *format),
        Attr::Scalar(_, ty) if u.chance(15) => Attr::Scalar(0, other_elem(u, ty)),
        Attr::Scalar(_, ty) => Attr::int(other_number(u, attr.as_int()?, UNUSUAL).into(), ty.clone()),
        Attr::List(ty, values) => {
            let mut values = values.to_vec();
            other_list(u, &mut values, UNUSUAL);
            Attr::List(ty.clone(), values.into())
        }
        Attr::Strided(strides, offset) => {
            let mut numbers = [strides, &[*offset][..]].concat();
            let at = u.below(numbers.len());
            numbers[at] = other_number(u, numbers[at], &[DYNAMIC, 1]);
            Attr::Strided(numbers[..strides.len()].into(), numbers[strides.len()])
        }
        Attr::Dense(dense) if u.chance(25) => Attr::splat(&other_type(u, &dense.ty), 0),
        Attr::Dense(dense) => {
            let mut values = attr.as_ints()?;
            let at = u.below(values.len());
            *values.get_mut(at)? = other_number(u, *values.get(at)?, UNUSUAL);
            let width = dense.ty.width()?;
            Attr::dense(
                dense.ty.clone(),
                values.into_iter().map(|value| plumbline_ir::int::wrap(value.into(), width)).collect(),
            )
        }
        Attr::Array(items) => {
            let (mut items, at) = (items.to_vec(), u.below(items.len()));
            match u.below(4) {
                0 => items.push(items.get(at)?.clone()),
                1 => items.truncate(items.len().checked_sub(1)?),
                _ => *items.get_mut(at)? = other_attr(u, items.get(at)?)?,
            }
            Attr::array(items)
        }
        Attr::Map(map) => other_map(u, map).into(),
        Attr::Type(ty) => Attr::Type(other_type(u, ty)),
        Attr::Dialect(..) if Some(attr) == precision("DEFAULT").as_ref() => precision("HIGHEST")?,
        Attr::Dialect(name, body) => Attr::dialect(name, &other_body(u, body, UNUSUAL)?),
        Attr::Str(_) => Attr::str("other"),
        Attr::Symbol(_) => Attr::Symbol("missing".into()),
        _ => return None,
    })
}

/// What an edit asks of the rest of the program.
#[derive(Default)]
struct Aftermath {
    /// Values whose type changed, wherever they appear.
    retyped: Vec<Value>,
    /// New values that the entry function must supply.
    arguments: Vec<Value>,
    /// A value whose defining constant is to change.
    constant: Option<Value>,
}

fn edit(u: &mut Unstructured<'_>, op: &mut Op, spare: Value, aftermath: &mut Aftermath) -> Option<()> {
    let values: Vec<Value> = op.operands.iter().chain(&op.results).cloned().collect();
    let model = u.any_of(&values).map_or(Type::I32, |value| value.ty.clone());
    let mut argument = |ty: Type| {
        aftermath.arguments.push(Value { ty, ..spare.clone() });
        aftermath.arguments.last().cloned()
    };
    match u.below(if op.regions.is_empty() { 16 } else { 25 }) {
        0..=6 => {
            let value = u.any_of(&values)?;
            aftermath.retyped.push(Value { ty: other_type(u, &value.ty), ..value.clone() });
        }
        7 | 8 => {
            let ty = other_type(u, &model);
            let alike = values.into_iter().filter(|value| value.ty == model);
            aftermath.retyped.extend(alike.map(|value| Value { ty: ty.clone(), ..value }));
        }
        9 => {
            let operand = u.below(op.operands.len());
            let ty = other_type(u, &op.operands.get(operand)?.ty);
            op.operands[operand] = argument(ty)?;
        }
        10..=13 => {
            let declared =
                op.def()?.attrs.iter().filter(|attr| attr.name != SEGMENT_SIZES && op.attrs.get(attr.name).is_some());
            let AttrDef { name, kind, required, .. } = *u.any_of(&declared.collect::<Vec<_>>())?;
            let old = op.attrs.remove(name)?;
            match kind {
                _ if u.chance(4) => {}
                AttrKind::Enum(EnumForm::Dialect { .. }, keywords) => {
                    op.attrs.set(*name, kind.encode_keyword(u.any_of(keywords)?)?);
                }
                _ => {
                    // Verifiers take an optional list that is empty for one that is absent.
                    let is_empty = |attr: &Attr| matches!(attr, Attr::List(_, values) if values.is_empty());
                    op.attrs.set(*name, other_attr(u, &old).filter(|attr| *required || !is_empty(attr))?);
                }
            }
        }
        14 => aftermath.constant = Some(u.any_of(&op.operands)?.clone()),
        15 => {
            let mut groups = op.groups()?;
            let at = u.below(groups.len());
            // MLIR never holds the recorded size of a single operand to 1. That is one hole, not one for each op.
            let def = op.def()?;
            let group = groups.get_mut(at).filter(|_| !def.segments || def.operands[at].arity == Arity::Variadic)?;
            if u.chance(50) {
                group.pop()?;
            } else {
                group.push(argument(group.last().map_or(Type::Index, |last| last.ty.clone()))?);
            }
            op.set_groups(&groups);
        }
        24 => match u.below(3) {
            0 => op.results.push(Value { ty: model, ..spare }),
            1 => op.regions.truncate(op.def()?.regions.iter().filter(|region| !region.variadic).count()),
            _ => {
                let mut groups = op.groups()?;
                let declared = groups.iter_mut().zip(&op.def()?.operands);
                declared.filter(|(_, group)| group.arity == Arity::Variadic).for_each(|(values, _)| values.clear());
                op.set_groups(&groups);
            }
        },
        kind => {
            let at = u.below(op.blocks().count());
            let block = op.blocks_mut().nth(at)?;
            let handed = &mut block.ops.last_mut()?.operands;
            let at = u.below(handed.len());
            match kind {
                16 => block.args.push(Value { ty: model, ..spare }),
                17 => drop(block.args.pop()?),
                18 | 19 => aftermath
                    .retyped
                    .extend(u.any_of(&block.args).map(|arg| Value { ty: other_type(u, &arg.ty), ..arg.clone() })),
                20 => drop(handed.pop()?),
                21 => handed.push(argument(model)?),
                _ => *handed.get_mut(at)? = argument(other_type(u, &handed.get(at)?.ty))?,
            }
        }
    }
    Some(())
}

/// Changes the op at `position` in a walk of the module.
pub(super) fn disturb(u: &mut Unstructured<'_>, module: &mut Module, position: usize) -> Option<()> {
    let (spare, mut aftermath) = (module.new_value(Type::Index), Aftermath::default());
    let (mut seen, mut edited) = (0, None);
    module.walk_mut(&mut |op| {
        if seen == position {
            edited = edit(u, op, spare.clone(), &mut aftermath);
        }
        seen += 1;
    });
    edited?;
    module.walk_mut(&mut |op| {
        if let Some(name) =
            op.def().and_then(|def| def.constant).filter(|_| op.results.first() == aftermath.constant.as_ref())
            && let Some(other) = op.constant().and_then(|value| other_attr(u, value))
        {
            op.attrs.set(name, other);
        }
    });
    let entry = module.function_mut(Program::ENTRY)?;
    entry.blocks_mut().next()?.args.extend(aftermath.arguments);
    entry.walk_values_mut(&mut |value| {
        if let Some(new) = aftermath.retyped.iter().find(|new| new.id == value.id) {
            value.ty = new.ty.clone();
        }
    });
    func::update_signature(entry);
    Some(())
}
