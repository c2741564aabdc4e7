//! The dialect's rules about element types, constants and regions.

use super::Tosa;
use crate::{Definition, Op, Scope, Type, Value};

pub(super) fn same_element_type(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let elem = op.results.first()?.ty.elem();
    let not_data = |position: usize| match position {
        0 => op.is(Tosa::Select),
        _ => op.is(Tosa::Negate) || op.range("indices").contains(&position),
    };
    let mut data = op.operands.iter().enumerate().filter(|(i, value)| value.ty.is_tensor() && !not_data(*i));
    Some(data.all(|(_, value)| value.ty.elem() == elem))
}

pub(super) fn same_operand_elements(op: &Op, _: &Scope<'_>) -> Option<bool> {
    Some(op.operands.first()?.ty.elem() == op.operands.get(1)?.ty.elem())
}

pub(super) fn product_types(op: &Op, scope: &Scope<'_>) -> Option<bool> {
    let (factor, product) = (op.ty("input1")?.elem(), op.ty("output")?.elem());
    let widens = matches!((factor, product), (Type::Int(from, _), Type::Int(to, _)) if from <= to);
    Some(same_operand_elements(op, scope)? && (widens || factor == product))
}

pub(super) fn convolution_types(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let float = |name| op.ty(name).and_then(Type::float);
    let bias_fits = float("bias").zip(float("output")).is_none_or(|(bias, output)| bias == output);
    Some(float("input").is_some() == float("weight").is_some() && bias_fits)
}

pub(super) fn accumulator(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let (input, sum) = (op.ty("input")?.elem(), op.attr("acc_type")?.as_type()?);
    Some(match *input {
        Type::Int(..) if op.is(Tosa::AvgPool2d) => *sum == Type::I32,
        Type::Int(8, _) => *sum == Type::I32,
        Type::Int(16, _) => *sum == Type::int(48),
        _ if *input == Type::F16 => sum.float().is_some(),
        _ if *input == Type::BF16 || *input == Type::F32 => *sum == Type::F32,
        _ => return None,
    })
}

pub(super) fn ordered_bounds(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let (low, high) = (op.attr("min_val")?, op.attr("max_val")?);
    match low.as_float() {
        Some(low) => Some(low <= high.as_float()?),
        None => Some(low.as_int()? <= high.as_int()?),
    }
}

pub(super) fn resolvable_shapes(op: &Op, scope: &Scope<'_>) -> Option<bool> {
    let mut shapes = op.operands.iter().filter(|value| matches!(value.ty, Type::TosaShape(_)));
    Some(shapes.all(|shape| !matches!(scope.definition(shape), Some(Definition::Argument(_)))))
}

/// The two zero points, which are the last operands, each with the tensor that it belongs to.
fn zero_points(op: &Op) -> Option<[(&Value, &Value); 2]> {
    let [first, second] = op.operands.last_chunk()?;
    let other = if op.group("output_zp").is_empty() { op.operands.get(1)? } else { op.results.first()? };
    Some([(first, op.operands.first()?), (second, other)])
}

pub(super) fn zero_point_types(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let fits = |(point, tensor): &(&Value, &Value)| match (point.ty.elem(), tensor.ty.elem()) {
        // `rescale` says by attributes what is unsigned, so MLIR compares only the widths.
        (Type::Int(one, _), Type::Int(other, _)) if op.is(Tosa::Rescale) => one == other,
        (one, other) => one == other,
    };
    Some(zero_points(op)?.iter().all(fits))
}

pub(super) fn zero_point_values(op: &Op, scope: &Scope<'_>) -> Option<bool> {
    let allowed = |(point, _): (&Value, &Value), unsigned: &str| {
        let bits = *scope.constant(point)?.bits()?.first()?;
        Some(match *point.ty.elem() {
            Type::Float(format) => format.decode(bits) == 0.0,
            Type::Int(8, _) => true,
            Type::Int(16, _) if op.is(Tosa::Rescale) && op.is_set(unsigned) => bits == 0 || bits == 32768,
            _ => bits == 0,
        })
    };
    let [first, second] = zero_points(op)?;
    Some(allowed(first, "input_unsigned") != Some(false) && allowed(second, "output_unsigned") != Some(false))
}

pub(super) fn mappable(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let result = op.ty("output")?;
    let shaped: Vec<&Type> = op.operands.iter().map(|value| &value.ty).filter(|ty| ty.shaped().is_some()).collect();
    let fits = |ty: &&Type| ty.container() == result.container() && ty.shape_fits(result);
    Some(shaped.is_empty() == result.shaped().is_none() && shaped.iter().all(fits))
}

/// Whether the lists agree in length, element types and whatever is known of their shapes.
pub(super) fn compatible(a: &[Value], b: &[Value]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.ty.elem() == b.ty.elem() && a.ty.shape_fits(&b.ty))
}

pub(super) fn region_arguments(op: &Op, _: &Scope<'_>) -> Option<bool> {
    Some(op.blocks().all(|block| compatible(&block.args, op.group("input_list"))))
}

pub(super) fn yield_types(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let yields = |region, values| Some(compatible(op.block(region)?.yielded()?, values));
    if op.is(Tosa::WhileLoop) {
        yields(1, &op.operands)
    } else {
        Some(yields(0, &op.results)? && yields(1, &op.results)?)
    }
}

pub(super) fn one_condition(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let condition = if op.is(Tosa::WhileLoop) { op.block(0)?.yielded()? } else { op.group("condition") };
    let single = |ty: &Type| *ty.elem() == Type::I1 && ty.element_count().is_none_or(|count| count == 1);
    Some(matches!(condition, [only] if single(&only.ty)))
}
