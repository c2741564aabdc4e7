//! The `ub` dialect.

use crate::Attr;
use crate::decl::{ANY, AttrKind, op};

dialect! {
    Ub "ub", docs: "UB dialect documentation (UBOps.td)";

    Poison "poison" => op()
        .result("result", ANY)
        .default_attr("value", AttrKind::Such("a poison attribute", |attr| matches!(attr, Attr::Dialect(..))), Attr::dialect("ub.poison", ""))
        .constant("value")
        .syntax("attrs (? < $value > ?) : type:result"),
    Unreachable "unreachable" => op().terminator().syntax("attrs"),
}
