//! What is worth generating for a compiler that is judged by running its code.

use std::sync::LazyLock;

use plumbline_ir::dialects::tosa::specification_violations;
use plumbline_ir::versions::{Change, Difference, Spelling, When};
use plumbline_ir::{Module, Op, OpKind, Type};

use super::wire::dtype;

fn row(lacks: fn(&Op) -> bool) -> Difference {
    Difference { ops: OpKind::all().collect(), when: When::OpMissing, change: Change::Lacks(lacks) }
}

/// Any value may end up an argument or a result, and those must be tensors that numpy can hold.
fn is_passable(ty: &Type) -> bool {
    match ty {
        Type::TosaShape(_) => true,
        Type::Tuple(items) => items.iter().all(is_passable),
        _ => dtype(ty).is_some(),
    }
}

/// IREE holds TOSA to the types of its specification.
fn is_unspecified(op: &Op) -> bool {
    let mut alone = Module::default();
    alone.ops.extend((matches!(op.kind(), Some(OpKind::Tosa(_))) && op.regions.is_empty()).then(|| op.clone()));
    specification_violations(&alone).iter().any(|violation| violation.rule == "supported-types")
}

/// Only the ops of these dialects, on types that can be passed, and with static sizes unless `dynamic`.
pub(super) fn spelling(dialects: &[&str], dynamic: bool) -> Spelling {
    static UNPASSABLE: LazyLock<Difference> =
        LazyLock::new(|| row(|op| !op.types().all(is_passable) || is_unspecified(op)));
    static DYNAMIC: LazyLock<Difference> =
        LazyLock::new(|| row(|op| op.types().any(|ty| ty.element_count().is_none())));
    let foreign = |op: &OpKind| !["builtin", "func"].iter().chain(dialects).any(|&name| name == op.dialect().name());
    let rows = [&*UNPASSABLE].into_iter().chain((!dynamic).then_some(&*DYNAMIC));
    Spelling::new(rows, OpKind::all().filter(foreign))
}
