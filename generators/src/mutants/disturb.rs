//! Small random changes to one op: to a type, an attribute, a count or a region.

use arbitrary::Unstructured;
use plumbline_ir::affine::{AffineExpr, AffineMap};
use plumbline_ir::decl::{Arity, AttrDef, AttrKind, EnumForm, SEGMENT_SIZES};

use plumbline_ir::{Attr, Container, DYNAMIC, Float, Module, Op, Shaped, Sign, Type, Value, update_signature};

use crate::Program;
use crate::config::{self, BlockEdit, OpEdit, TypeEdit, UNUSUAL_NUMBERS};
use crate::dialects::mutation;
use crate::draw::Draw;

/// A type that differs from `ty` in one respect. It may be one that cannot be written; the caller finds out.
pub(crate) fn other_type(u: &mut Unstructured<'_>, ty: &Type) -> Type {
    let Some(shaped) = ty.shaped() else {
        return if u.chance(config::WRAP_SCALAR_PERCENT) {
            u.one_of([Type::vector, Type::tensor])(&u.one_of([vec![1], vec![2], vec![]]), ty.clone())
        } else {
            other_elem(u, ty)
        };
    };
    let (mut other, mut dims) = (shaped.clone(), shaped.dims.clone().unwrap_or_default());
    match u.one_by_weight(config::TYPE_EDITS) {
        TypeEdit::Element => other.elem = other_elem(u, &shaped.elem),
        TypeEdit::ToScalar => return shaped.elem.clone(),
        TypeEdit::Container => {
            other = Shaped::new(
                u.one_of([Container::Vector, Container::Tensor, Container::MemRef]),
                Some(dims),
                shaped.elem.clone(),
            )
        }
        TypeEdit::Sizes => {
            other_list(u, &mut dims, &[1, 2, 3, DYNAMIC]);
            return if dims.iter().all(|&dim| dim >= 0 || dim == DYNAMIC) { ty.with_dims(&dims) } else { ty.clone() };
        }
        TypeEdit::Extra => match (shaped.container, &shaped.layout) {
            (Container::Tensor, _) => {
                other.encoding = mutation::other_encoding(u, ty.encoding())
                    .or_else(|| u.one_of([None, Some("b"), Some("c")]).map(Attr::str));
            }
            (Container::Vector, _) if !dims.is_empty() => other.scalable ^= 1 << u.below(dims.len()),
            (Container::MemRef, Some(layout)) if u.chance(config::ALTER_LAYOUT_PERCENT) => {
                other.layout = other_attr(u, layout)
            }
            (Container::MemRef, _) if u.coin() => other.layout = Some(Attr::Strided(vec![2; dims.len()].into(), 1)),
            _ => other.space = ty.is_memref().then(|| Attr::i64(1)),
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

pub(crate) fn other_number(u: &mut Unstructured<'_>, value: i64, unusual: &[i64]) -> i64 {
    match u.below(3) {
        _ if value == DYNAMIC => 2,
        0 => u.any_of(unusual).copied().unwrap_or(0),
        _ => value.saturating_add(u.one_of(config::NUMBER_STEPS)),
    }
}

pub(crate) fn other_list(u: &mut Unstructured<'_>, list: &mut Vec<i64>, unusual: &[i64]) {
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
    if let Some(other) = mutation::other_attr(u, attr) {
        return Some(other);
    }
    Some(match attr {
        Attr::Scalar(_, Type::Float(format)) => Attr::float(u.one_of([-1e4, 1e4, f64::NAN]), *format),
        Attr::Scalar(_, ty) if u.chance(config::RETYPE_NUMBER_PERCENT) => Attr::Scalar(0, other_elem(u, ty)),
        Attr::Scalar(_, ty) => Attr::int(other_number(u, attr.as_int()?, UNUSUAL_NUMBERS).into(), ty.clone()),
        Attr::List(ty, values) => {
            let mut values = values.to_vec();
            other_list(u, &mut values, UNUSUAL_NUMBERS);
            Attr::List(ty.clone(), values.into())
        }
        Attr::Strided(strides, offset) => {
            let mut numbers = [strides, &[*offset][..]].concat();
            let at = u.below(numbers.len());
            numbers[at] = other_number(u, numbers[at], &[DYNAMIC, 1]);
            Attr::Strided(numbers[..strides.len()].into(), numbers[strides.len()])
        }
        Attr::Dense(dense) if u.chance(config::RETYPE_CONSTANT_PERCENT) => Attr::splat(&other_type(u, &dense.ty), 0),
        Attr::Dense(dense) => {
            let mut values = attr.as_ints()?;
            let at = u.below(values.len());
            *values.get_mut(at)? = other_number(u, *values.get(at)?, UNUSUAL_NUMBERS);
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

        Attr::Dialect(name, body) => Attr::dialect(name, &other_body(u, body, UNUSUAL_NUMBERS)?),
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
    let mut edits = config::OP_EDITS.to_vec();
    if !op.regions.is_empty() {
        edits.extend(config::REGION_EDITS);
    }
    match *u.weighted(&edits)? {
        OpEdit::Retype => {
            let value = u.any_of(&values)?;
            aftermath.retyped.push(Value { ty: other_type(u, &value.ty), ..value.clone() });
        }
        OpEdit::RetypeAlike => {
            let ty = other_type(u, &model);
            let alike = values.into_iter().filter(|value| value.ty == model);
            aftermath.retyped.extend(alike.map(|value| Value { ty: ty.clone(), ..value }));
        }
        OpEdit::NewOperand => {
            let operand = u.below(op.operands.len());
            let ty = other_type(u, &op.operands.get(operand)?.ty);
            op.operands[operand] = argument(ty)?;
        }
        OpEdit::Attribute => {
            let declared =
                op.def()?.attrs.iter().filter(|attr| attr.name != SEGMENT_SIZES && op.attrs.get(attr.name).is_some());
            let AttrDef { name, kind, required, .. } = *u.any_of(&declared.collect::<Vec<_>>())?;
            let old = op.attrs.remove(name)?;
            match kind {
                _ if u.chance(config::DROP_ATTRIBUTE_PERCENT) => {}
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
        OpEdit::Constant => aftermath.constant = Some(u.any_of(&op.operands)?.clone()),
        OpEdit::OperandCount => {
            let mut groups = op.groups()?;
            let at = u.below(groups.len());
            // MLIR never holds the recorded size of a single operand to 1. That is one hole, not one for each op.
            let def = op.def()?;
            let group = groups.get_mut(at)?;
            if def.segments && def.operands[at].arity != Arity::Variadic {
                return None;
            }
            if u.coin() {
                group.pop()?;
            } else {
                group.push(argument(group.last().map_or(Type::Index, |last| last.ty.clone()))?);
            }
            op.set_groups(&groups);
        }
        OpEdit::Structure => match u.below(3) {
            0 => op.results.push(Value { ty: model, ..spare }),
            1 => op.regions.truncate(op.def()?.regions.iter().filter(|region| !region.variadic).count()),
            _ => {
                let mut groups = op.groups()?;
                let declared = groups.iter_mut().zip(&op.def()?.operands);
                declared.filter(|(_, group)| group.arity == Arity::Variadic).for_each(|(values, _)| values.clear());
                op.set_groups(&groups);
            }
        },
        OpEdit::Block(kind) => {
            let at = u.below(op.blocks().count());
            let block = op.blocks_mut().nth(at)?;
            let handed = &mut block.ops.last_mut()?.operands;
            let at = u.below(handed.len());
            match kind {
                BlockEdit::AddArgument => block.args.push(Value { ty: model, ..spare }),
                BlockEdit::DropArgument => drop(block.args.pop()?),
                BlockEdit::RetypeArgument => aftermath
                    .retyped
                    .extend(u.any_of(&block.args).map(|arg| Value { ty: other_type(u, &arg.ty), ..arg.clone() })),
                BlockEdit::DropYielded => drop(handed.pop()?),
                BlockEdit::AddYielded => handed.push(argument(model)?),
                BlockEdit::RetypeYielded => *handed.get_mut(at)? = argument(other_type(u, &handed.get(at)?.ty))?,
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
        if op.results.first() == aftermath.constant.as_ref()
            && let Some(name) = op.def().and_then(|def| def.constant)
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
    update_signature(entry);
    Some(())
}
