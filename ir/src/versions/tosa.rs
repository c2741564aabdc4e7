//! How releases differ in `tosa`.
//!
//! On the way to version 1.0 of the specification, shapes, zero points and shifts went from attributes to operands.

use super::Change::{AttrRenamed, Lacks, NoRule, Respelled};
use super::When::{Before, ProbeFails};
use super::{AFTER_22, Difference, Rewriter, When, renamed, row};
use crate::dialects::tosa::Tosa::{self, *};
use crate::{Attr, Float, Op, Type, Value};

/// A probe for one op in today's spelling, on constants that older releases know too.
macro_rules! probe {
    ($expect:literal, $($op:literal),+) => {
        ProbeFails {
            program: concat!(
                "func.func @f(%x: tensor<1xi32>, %b: tensor<1xi8>, %z: tensor<1xf32>) { ",
                $($op,)+
                " return }"
            ),
            expect: $expect,
        }
    };
}

const SHAPES: When =
    probe!("values", r#""tosa.const_shape"() {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>"#);
const AXES: &[Tosa] = &[ArgMax, Concat, Reverse, ReduceAll, ReduceAny, ReduceMax, ReduceMin, ReduceProduct, ReduceSum];
const NAN_MODES: &[Tosa] = &[ArgMax, Clamp, MaxPool2d, Maximum, Minimum, ReduceMax, ReduceMin];
const CONVOLUTIONS: &[Tosa] = &[Conv2d, Conv3d, DepthwiseConv2d, TransposeConv2d];
const QUANTIZATION: &str = "quantization_info";

pub(super) fn differences() -> Vec<Difference> {
    let axis = probe!("axis", r#""tosa.reverse"(%x) {axis = 0 : i32} : (tensor<1xi32>) -> tensor<1xi32>"#);
    let shift =
        probe!("mul", r#""tosa.mul"(%x, %x, %b) : (tensor<1xi32>, tensor<1xi32>, tensor<1xi8>) -> tensor<1xi32>"#);
    let values = probe!("values", r#""tosa.const"() {values = dense<1> : tensor<1xi8>} : () -> tensor<1xi8>"#);
    let bounds =
        probe!("min_val", r#""tosa.clamp"(%b) {min_val = 0 : i8, max_val = 1 : i8} : (tensor<1xi8>) -> tensor<1xi8>"#);
    let perms = probe!("perms", r#""tosa.transpose"(%x) {perms = array<i32: 0>} : (tensor<1xi32>) -> tensor<1xi32>"#);
    let zero_points =
        probe!("negate", r#""tosa.negate"(%b, %b, %b) : (tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1xi8>"#);
    let enums = probe!(
        "#tosa.nan_mode",
        r#""tosa.reduce_max"(%z) {axis = 0 : i32, nan_mode = #tosa.nan_mode<IGNORE>} : (tensor<1xf32>) -> tensor<1xf32>"#
    );
    let int64 = |op: &Op| op.ty("indices").or(op.ty("input2")).is_some_and(|ty| *ty.elem() == Type::I64);
    let mut rows = vec![
        renamed(IntDiv, "tosa.int_div"),
        renamed(IntDiv, "tosa.div"),
        renamed(ReduceProduct, "tosa.reduce_prod"),
        row(
            AXES,
            axis,
            Respelled { read: |op, _| retype(op, "axis", Type::I32), write: |op, _| retype(op, "axis", Type::I64) },
        ),
        row(&[Mul, Rescale], Before(18), Respelled { read: |_, _| Some(()), write: widen_shift }),
        row(&[AvgPool2d], Before(17), Respelled { read: add_accumulator, write: drop_accumulator }),
        row(CONVOLUTIONS, Before(20), Respelled { read: add_accumulator, write: drop_accumulator }),
        row(
            &[TransposeConv2d],
            zero_points,
            Respelled { read: |op, _| op.attrs.remove("out_shape").map(drop), write: state_shape },
        ),
        row(&[Const], values, AttrRenamed { now: "values", then: "value" }),
        // The ops that take shapes swallow these constants, so none is printed.
        renamed(ConstShape, "tosa.const"),
        row(
            &[ConstShape],
            SHAPES,
            Respelled { read: |_, _| Some(()), write: |op, to| Some(_ = to.constant(op.results.first()?)) },
        ),
        row(&[Reshape, Slice, Tile, Resize], SHAPES, Respelled { read: read_shapes, write: write_shapes }),
        row(&[Pad], SHAPES, Respelled { read: read_pad, write: write_pad }),
        row(&[Transpose], perms, Respelled { read: read_perms, write: write_perms }),
        row(&[Mul], shift, Respelled { read: read_shift, write: write_shift }),
        row(&[Clamp], bounds, Respelled { read: read_bounds, write: write_bounds }),
        row(
            &[CONVOLUTIONS, &[AvgPool2d, MatMul, Negate]].concat(),
            zero_points,
            Respelled { read: read_zero_points, write: write_zero_points },
        ),
        row(&[Rescale], zero_points, Respelled { read: read_rescale, write: write_rescale }),
        row(&[Rescale, ApplyScale], zero_points, Respelled { read: read_rounding, write: write_rounding }),
        row(
            &[NAN_MODES, &[Rescale, ApplyScale, Resize]].concat(),
            enums,
            Respelled { read: read_enums, write: write_enums },
        ),
        row(NAN_MODES, Before(20), Lacks(|op| op.keyword("nan_mode") == Some("IGNORE"))),
        row(&[IntDiv, Gather, Scatter], Before(22), Lacks(int64)),
        row(
            CONVOLUTIONS,
            Before(20),
            Lacks(|op| op.operands.iter().take(2).any(|value| value.ty.static_dims().is_none())),
        ),
        row(CONVOLUTIONS, Before(18), Lacks(|op| op.is_set("local_bound"))),
        row(&[Reshape, Pad], Before(21), Lacks(|op| op.types().any(|ty| ty.rank().is_none()))),
        row(
            &[AvgPool2d],
            Before(21),
            Lacks(|op| {
                op.ty("output").is_some_and(|ty| {
                    !matches!((ty.float(), ty.width()), (Some(_), Some(16 | 32)) | (None, Some(8 | 16)))
                })
            }),
        ),
        // These releases do not say where a NaN is in an arg max, or whether `true` is 1 or -1 beside an i64 bound.
        row(&[ArgMax], Before(20), Lacks(|op| op.ty("input").is_some_and(|ty| ty.float().is_some()))),
        row(&[Clamp], Before(20), Lacks(|op| op.types().any(|ty| *ty.elem() == Type::I1))),
        // Its lowering shifts by -1 and masks the result off, which was sound before such a shift was poison.
        row(&[ArithmeticRightShift], Before(17), Lacks(|op| op.is_set("round"))),
        row(
            &[AvgPool2d],
            Before(17),
            Lacks(|op| op.types().any(|ty| matches!(ty.float(), Some(Float::F16 | Float::BF16)))),
        ),
        row(Tosa::ALL, Before(17), Lacks(beyond_release_16)),
        row(&[Cast], Before(22), NoRule("same-shape")),
        // More types may accumulate, and only validation pairs them with the input's.
        row(&[CONVOLUTIONS, &[AvgPool2d]].concat(), AFTER_22, NoRule("acc_type-attribute")),
        row(CONVOLUTIONS, AFTER_22, NoRule("accumulator")),
        // These verifiers no longer look at the values of constant operands.
        row(&[Mul], AFTER_22, NoRule("float-shift")),
        row(&[Rescale], AFTER_22, NoRule("zero-point-values")),
        row(&[Pad, Resize], AFTER_22, NoRule("result-shape")),
        row(&[Pad], AFTER_22, NoRule("padding")),
        row(&[Resize], AFTER_22, NoRule("positive")),
        row(&[Resize], AFTER_22, NoRule("whole-steps")),
    ];
    // Before 21 the dialect left nearly every rule to the specification.
    for &kind in Tosa::ALL {
        let def = kind.def();
        let types = def.operands.iter().chain(&def.results).map(|group| format!("{}-type", group.name));
        let attrs = def.attrs.iter().map(|attr| format!("{}-attribute", attr.name));
        let declared = types.chain(attrs).map(|name| &*name.leak()).chain(["operand-count"]);
        let named = def.rules.iter().map(|rule| rule.name).filter(|&name| name != "broadcast");
        rows.extend(declared.chain(named).map(|rule| row(&[kind], Before(21), NoRule(rule))));
    }
    rows
}

/// Release 16 lists the element types and ranks that it takes, and does not say that a dynamic size can be broadcast.
fn beyond_release_16(op: &Op) -> bool {
    let most = match op.kind() {
        Some(kind) if [Slice, Transpose].map(Into::into).contains(&kind) => 6,
        _ if op.is(Tile) || (op.attr("axis").is_some() && !op.is(Concat)) => 4,
        _ => usize::MAX,
    };
    let broadcasts = op.def().is_some_and(|def| def.rules.iter().any(|rule| rule.name == "broadcast"));
    op.types().filter(|ty| ty.is_tensor()).any(|ty| {
        let known = match *ty.elem() {
            Type::Int(width, _) if ty.is_unsigned() => matches!(width, 8 | 16),
            Type::Int(width, _) => matches!(width, 1 | 8 | 16 | 32 | 48 | 64),
            _ => ty.float() != Some(Float::F64),
        };
        !known || (broadcasts && ty.static_dims().is_none()) || ty.rank().is_some_and(|rank| rank > most)
    })
}

fn retype(op: &mut Op, name: &'static str, ty: Type) -> Option<()> {
    let value = op.attr(name).filter(|attr| [Some(&Type::I32), Some(&Type::I64)].contains(&attr.ty()))?.as_int()?;
    op.attrs.set(name, Attr::int(i32::try_from(value).ok()?.into(), ty));
    Some(())
}

fn constant(to: &mut Rewriter<'_>, dims: &[i64], elem: &Type, values: &[i64]) -> Option<Value> {
    let bits = |&value: &i64| match elem.float() {
        Some(format) => Some(format.encode_signed(value.into())),
        None => Some(crate::int::wrap(value.into(), elem.width()?)),
    };
    let ty = Type::tensor(dims, elem.clone());
    let values = Attr::dense(ty.clone(), values.iter().map(bits).collect::<Option<_>>()?);
    Some(to.insert(Op::new(Const, &[]).with_attr("values", values), ty))
}

fn shape(to: &mut Rewriter<'_>, entries: &[i64]) -> Value {
    let ty = Type::tensor(&[entries.len() as i64], Type::Index);
    let values = Attr::dense(ty, entries.iter().map(|&entry| (entry as u64).into()).collect());
    to.insert(Op::new(ConstShape, &[]).with_attr("values", values), Type::TosaShape(entries.len() as u32))
}

/// Removes the last operand, which must be a constant, and returns its elements. Of floats, only zero has a value.
fn take_constant(op: &mut Op, from: &mut Rewriter<'_>) -> Option<Vec<i64>> {
    let operand = op.operands.last()?;
    let attr = from.constant(operand)?;
    let values = match operand.ty {
        Type::TosaShape(0) => Vec::new(),
        _ if operand.ty.float().is_some() => (attr.bits()? == [0]).then(|| vec![0])?,
        _ => attr.as_ints()?,
    };
    op.operands.pop().map(|_| values)
}

fn shape_names(op: &Op) -> &'static [&'static str] {
    match op.name() {
        "tosa.reshape" => &["new_shape"],
        "tosa.slice" => &["start", "size"],
        "tosa.tile" => &["multiples"],
        _ => &["scale", "offset", "border"],
    }
}

fn read_shapes(op: &mut Op, to: &mut Rewriter<'_>) -> Option<()> {
    let names = shape_names(op);
    if op.operands.len() != 1 {
        return None;
    }
    let lists: Vec<_> = names.iter().map(|name| op.ints(name)).collect::<Option<_>>()?;
    op.attrs.retain(|name, _| !names.contains(&name));
    // Shape inference used to copy the marker of a dynamic size into these lists.
    let open = |list: &Vec<i64>| {
        list.iter().map(|&entry| if entry == crate::DYNAMIC { -1 } else { entry }).collect::<Vec<_>>()
    };
    op.operands.extend(lists.iter().map(|list| shape(to, &open(list))));
    Some(())
}

fn write_shapes(op: &mut Op, from: &mut Rewriter<'_>) -> Option<()> {
    for name in shape_names(op).iter().rev() {
        let list = take_constant(op, from)?;
        op.attrs.set(*name, Attr::i64s(&list));
    }
    Some(())
}

/// A tensor of one element, under other dimensions.
fn reshaped(value: &Value, dims: &[i64], to: &mut Rewriter<'_>) -> Value {
    let ty = value.ty.with_dims(dims);
    let op = match to.constant(value).as_ref().and_then(Attr::bits) {
        Some(&[bits]) => Op::new(Const, &[]).with_attr("values", Attr::splat(&ty, bits)),
        _ => Op::new(Reshape, &[value.clone(), shape(to, dims)]),
    };
    to.insert(op, ty)
}

fn read_pad(op: &mut Op, to: &mut Rewriter<'_>) -> Option<()> {
    let padding = to.constant(op.operands.get(1).filter(|padding| padding.ty.is_tensor())?)?.as_ints()?;
    let filler = match op.operands.get(2) {
        Some(filler) => reshaped(filler, &[1], to),
        None => constant(to, &[1], op.operands[0].ty.elem(), &[quantization(op).first().copied().unwrap_or(0)])?,
    };
    op.attrs.remove(QUANTIZATION);
    op.operands.splice(1.., [shape(to, &padding), filler]);
    Some(())
}

fn write_pad(op: &mut Op, to: &mut Rewriter<'_>) -> Option<()> {
    let filler = op.operands.pop().filter(|filler| filler.ty.element_count() == Some(1))?;
    let padding = take_constant(op, to).filter(|padding| padding.len() % 2 == 0)?;
    op.operands.push(constant(to, &[padding.len() as i64 / 2, 2], &Type::I64, &padding)?);
    op.operands.push(reshaped(&filler, &[], to));
    Some(())
}

fn read_perms(op: &mut Op, from: &mut Rewriter<'_>) -> Option<()> {
    if op.operands.len() < 2 || op.attr("perms").is_some() {
        return None;
    }

    let perms = take_constant(op, from)?;
    op.attrs.set("perms", Attr::i32s(&perms));
    Some(())
}

fn write_perms(op: &mut Op, to: &mut Rewriter<'_>) -> Option<()> {
    let perms = op.attrs.remove("perms")?.as_ints()?;
    op.operands.push(constant(to, &[perms.len() as i64], &Type::I32, &perms)?);
    Some(())
}

fn read_shift(op: &mut Op, to: &mut Rewriter<'_>) -> Option<()> {
    if op.operands.len() != 2 {
        return None;
    }
    let shift = op.int("shift")?;
    op.attrs.remove("shift");
    op.operands.push(constant(to, &[1], &Type::I8, &[shift])?);
    Some(())
}

fn write_shift(op: &mut Op, from: &mut Rewriter<'_>) -> Option<()> {
    let shift = *take_constant(op, from)?.first()?;
    op.attrs.set("shift", Attr::int(shift.into(), Type::I8));
    Some(())
}

fn widen_shift(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let wide = op.int("shift").map(Attr::i32).or_else(|| op.ints("shift").map(|shifts| Attr::i32s(&shifts)))?;
    op.attrs.set("shift", wide);
    Some(())
}

/// There was one pair of bounds for integers and one for floats, of types that did not follow the input's.
const BOUNDS: [[&str; 3]; 2] = [["min_val", "min_int", "min_fp"], ["max_val", "max_int", "max_fp"]];

fn read_bounds(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let elem = op.operands.first()?.ty.elem().clone();
    for [name, int, float] in BOUNDS {
        let (int_bound, float_bound) = (i128::from(op.int(int)?), op.attr(float)?.as_float()?);
        let bound = match elem {
            Type::Float(format) => Attr::float(float_bound, format),
            Type::Int(width, _) if width == 1 || elem.is_unsigned() => {
                Attr::int(int_bound.clamp(0, crate::int::mask(width.min(64)) as i128), elem.clone())
            }
            Type::Int(width, _) => {
                Attr::int(int_bound.clamp(crate::int::min_signed(width), crate::int::max_signed(width)), elem.clone())
            }
            _ => return None,
        };
        op.attrs.retain(|other, _| other != int && other != float);
        op.attrs.set(name, bound);
    }
    Some(())
}

fn write_bounds(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    for [name, int, float] in BOUNDS {
        let bound = op.attrs.remove(name)?;
        let format = bound.ty()?.float().map_or(Float::F32, |format| format.max(Float::F32));
        op.attrs.set(int, Attr::i64(if bound.as_float().is_some() { 0 } else { bound.as_int()? }));
        op.attrs.set(float, Attr::float(bound.as_float().unwrap_or(0.0), format));
    }
    Some(())
}

/// The numbers in an attribute such as `#tosa.conv_quant<input_zp = 1, weight_zp = 2>`.
fn quantization(op: &Op) -> Vec<i64> {
    let body = op.attr(QUANTIZATION).and_then(Attr::body).unwrap_or_default();
    body.split(',').filter_map(|field| field.split_once('=')?.1.trim().parse().ok()).collect()
}

fn read_zero_points(op: &mut Op, to: &mut Rewriter<'_>) -> Option<()> {
    if op.operands.len() + 2 != op.def()?.operands.len() {
        return None;
    }

    let points = quantization(op);
    let owners =
        [op.operands.first()?, op.operands.get(1).or(op.results.first())?].map(|value| value.ty.elem().clone());
    for (i, elem) in owners.iter().enumerate() {
        op.operands.push(constant(to, &[1], elem, &[points.get(i).copied().unwrap_or(0)])?);
    }
    op.attrs.remove(QUANTIZATION).map(drop)
}

fn write_zero_points(op: &mut Op, from: &mut Rewriter<'_>) -> Option<()> {
    let (second, first) = (*take_constant(op, from)?.first()?, *take_constant(op, from)?.first()?);
    let info = match op.operands.len() {
        1 => Attr::dialect("tosa.unary_quant", &format!("input_zp = {first}, output_zp = {second}")),
        2 => Attr::dialect("tosa.matmul_quant", &format!("a_zp = {first}, b_zp = {second}")),
        _ => Attr::dialect("tosa.conv_quant", &format!("input_zp = {first}, weight_zp = {second}")),
    };
    if op.operands.first()?.ty.float().is_none() {
        op.attrs.set(QUANTIZATION, info);
    }
    Some(())
}

/// Only a release that has no zero point operands is without an accumulator type.
fn add_accumulator(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    if op.attr("acc_type").is_some() || op.operands.len() >= op.def()?.operands.len() {
        return None;
    }

    let sum = match op.operands.first()?.ty.elem() {
        Type::Float(_) => Type::F32,
        Type::Int(16, _) if !op.is(AvgPool2d) => Type::int(48),
        _ => Type::I32,
    };
    op.attrs.set("acc_type", Attr::Type(sum));
    Some(())
}

fn drop_accumulator(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    op.attrs.remove("acc_type").map(drop)
}

fn state_shape(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let dims: Vec<i64> = op.results.first()?.ty.dims()?.iter().map(|&dim| dim.max(-1)).collect();
    op.attrs.set("out_shape", Attr::i64s(&dims));
    Some(())
}

fn read_rescale(op: &mut Op, to: &mut Rewriter<'_>) -> Option<()> {
    let ([input], [output]) = (op.operands.as_slice(), op.results.as_slice()) else { return None };
    let (input, output) = (input.ty.elem().clone(), output.ty.elem().clone());
    let multiplier = if op.is_set("scale32") { Type::I32 } else { Type::I16 };
    for (name, elem) in
        [("multiplier", &multiplier), ("shift", &Type::I8), ("input_zp", &input), ("output_zp", &output)]
    {
        let attr = op.attrs.remove(name)?;
        let values = attr.as_ints().or(attr.as_int().map(|point| vec![point]))?;
        op.operands.push(constant(to, &[values.len() as i64], elem, &values)?);
    }
    op.attrs.set("input_unsigned", Attr::bool(input.is_unsigned()));
    op.attrs.set("output_unsigned", Attr::bool(output.is_unsigned()));
    Some(())
}

fn write_rescale(op: &mut Op, from: &mut Rewriter<'_>) -> Option<()> {
    // Only the types could say that a tensor is unsigned.
    for (flag, tensor) in [("input_unsigned", op.operands.first()?), ("output_unsigned", op.results.first()?)] {
        if op.attrs.remove(flag)? != Attr::bool(tensor.ty.is_unsigned()) {
            return None;
        }
    }
    for name in ["output_zp", "input_zp"] {
        let point = *take_constant(op, from)?.first()?;
        op.attrs.set(name, Attr::i32(point));
    }
    for (name, elem) in [("shift", Type::I8), ("multiplier", Type::I32)] {
        let list = take_constant(op, from)?;
        op.attrs.set(name, Attr::List(elem, list.into()));
    }
    Some(())
}

fn read_rounding(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let double = op.attrs.remove("double_round")?.as_int()? != 0;
    op.attrs.set("rounding_mode", Attr::str(if double { "DOUBLE_ROUND" } else { "SINGLE_ROUND" }));
    Some(())
}

fn write_rounding(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let mode = op.attrs.remove("rounding_mode")?;
    let mode = mode.as_str().filter(|&mode| mode != "INEXACT_ROUND")?;
    op.attrs.set("double_round", Attr::bool(mode == "DOUBLE_ROUND"));
    Some(())
}

fn read_enums(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    for declared in &op.def()?.attrs {
        if let Some(value) = op.attr(declared.name).and_then(|attr| declared.kind.encode_keyword(attr.as_str()?)) {
            op.attrs.set(declared.name, value);
        }
    }
    Some(())
}

fn write_enums(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    op.drop_defaults();
    for declared in &op.def()?.attrs {
        if let Some(keyword) = op.attrs.get(declared.name).and_then(|attr| declared.kind.decode_keyword(attr)) {
            op.attrs.set(declared.name, Attr::str(keyword));
        }
    }
    Some(())
}
