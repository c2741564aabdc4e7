//! Making constants and inputs.

use plumbline_ir::{Attr, DYNAMIC, Dialect, Op, OpKind, Type, Value, int};

/// The lanes that a reader takes in at a glance, simplest first.
pub(crate) fn simple(ty: &Type) -> Vec<u128> {
    if let Some(format) = ty.float() {
        let values = [0.0, 1.0, -1.0, 2.0, 0.5, -0.0, f64::INFINITY, f64::NEG_INFINITY];
        return values.iter().map(|&value| format.encode(value)).chain([format.quiet_nan()]).collect();
    }
    if let Some(format) = ty.complex() {
        let parts = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0], [-1.0, 0.0], [2.0, 0.0], [1.0, 2.0]];
        return parts.iter().map(|parts| format.join(parts.map(|part| format.encode(part)))).collect();
    }
    let Some(width) = ty.stored_width() else { return Vec::new() };
    let (min, max) = (int::min_signed(width), int::max_signed(width));
    let mut lanes = Vec::new();
    for bits in [0, 1, -1, 2, -2, 3, 4, 8, min, max].map(|value| int::wrap(value, width)) {
        if !lanes.contains(&bits) {
            lanes.push(bits);
        }
    }
    lanes
}

/// An input for an argument of type `ty` about which nothing is known. Ones divide, shift and step safely.
pub(crate) fn placeholder(ty: &Type) -> Option<Attr> {
    let ty = &*ty.stored();
    let dims: Vec<i64> =
        ty.dims().unwrap_or_default().iter().map(|&dim| if dim == DYNAMIC { 1 } else { dim }).collect();
    let held = if ty.is_memref() { Type::tensor(&dims, ty.elem().clone()) } else { ty.with_dims(&dims) };
    Some(Attr::splat(&held, *simple(ty).get(1)?))
}

/// The same type around other lanes.
pub(crate) fn with_lanes(ty: &Type, lanes: Vec<u128>) -> Attr {
    if let [bits] = lanes[..] { Attr::splat(ty, bits) } else { Attr::dense(ty.clone(), lanes) }
}

/// An op that defines `value` as a constant, to suit the ops of `dialect`.
pub(crate) fn define(value: &Value, content: &Attr, dialect: Option<Dialect>) -> Option<Op> {
    if value.ty.is_memref() || value.ty.is_opaque() || value.ty.static_dims()? != content.ty()?.static_dims()? {
        return None;
    }
    let kind = OpKind::constant_for(dialect, &value.ty);
    let content = with_lanes(&value.ty, content.bits()?.to_vec());
    Some(Op::new(kind, &[]).with_attr(kind.def().constant?, content).with_results(vec![value.clone()]))
}
