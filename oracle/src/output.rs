//! The values that a run shows, and how they are written.

use std::fmt;

use plumbline_ir::{Attr, Literal, Type};

use crate::{Datum, Lane, State};

/// A value that can be seen from outside: a result, what a memref holds, or what is printed or passed on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    pub ty: Type,
    /// The argument's position, if it is one.
    pub argument: Option<usize>,
    #[doc(hidden)]
    pub datum: Datum,
}

fn write_lanes(f: &mut fmt::Formatter<'_>, lanes: &[Lane], dims: &[usize], elem: &Type) -> fmt::Result {
    let Some((&dim, inner)) = dims.split_first() else {
        return lanes.iter().try_for_each(|lane| {
            let literal = Attr::Scalar(lane.bits, elem.clone());
            match lane.state {
                State::Exact | State::Bounded | State::Inexact => write!(f, "{}", Literal(&literal)),
                State::Unknown => f.write_str("unknown"),
                State::Unspecified => f.write_str("unspecified"),
                State::Uninitialised => f.write_str("uninitialised"),
                State::Poison => f.write_str("poison"),
            }
        });
    };
    f.write_str("[")?;
    for (i, row) in lanes.chunks((lanes.len() / dim.max(1)).max(1)).enumerate() {
        f.write_str(if i > 0 { ", " } else { "" })?;
        write_lanes(f, row, inner, elem)?;
    }
    f.write_str("]")
}

fn write_datum(f: &mut fmt::Formatter<'_>, datum: &Datum, ty: &Type) -> fmt::Result {
    match (datum, ty) {
        (Datum::Scalar(lane), _) => write_lanes(f, &[*lane], &[], ty),
        (Datum::Array(array), _) => {
            f.write_str("dense<")?;
            if !array.lanes.is_empty() {
                write_lanes(f, &array.lanes, &array.dims, ty.elem())?;
            }
            f.write_str(">")
        }
        (Datum::Function(name), _) => write!(f, "@{name}"),
        (Datum::Tuple(items), Type::Tuple(types)) => {
            f.write_str("(")?;
            for (i, (item, ty)) in items.iter().zip(types.iter()).enumerate() {
                f.write_str(if i > 0 { ", " } else { "" })?;
                write_datum(f, item, ty)?;
            }
            f.write_str(")")
        }
        _ => f.write_str("opaque"),
    }
}

/// An MLIR literal without its type, with words in place of the lanes that have no value.
impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_datum(f, &self.datum, &self.ty.stored())
    }
}

impl Output {
    pub(crate) fn new(ty: &Type, datum: Datum) -> Output {
        Output { ty: ty.clone(), argument: None, datum }
    }

    /// Its type, with the sizes that it had at run time.
    pub fn runtime_type(&self) -> Type {
        self.ty.with_dims(&self.datum.dims().iter().map(|&dim| dim as i64).collect::<Vec<_>>())
    }

    /// The literal, followed by its run-time type if it has a shape.
    pub fn with_shape(&self) -> String {
        if self.ty.shaped().is_some() { format!("{self} : {}", self.runtime_type()) } else { self.to_string() }
    }
}
