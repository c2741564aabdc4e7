//! How large a case is. Every step makes it smaller, so reduction ends.

use plumbline_ir::affine::AffineExpr;
use plumbline_ir::{Attr, DYNAMIC, Float, Op, Placement, Type};

use crate::edits::{is_plain, layout_cost};
use crate::{Case, constants};

/// Compared field by field, in this order.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Size {
    ops: usize,
    /// Functions, blocks, operands, results, successors and the arguments of inner blocks.
    structure: usize,
    unusual_ops: usize,
    types: u64,
    attributes: usize,
    /// An argument is simpler than a constant: it shows that the compiler need not know the value.
    constants: usize,
    data: u64,
}

impl Size {
    pub fn of(case: &Case) -> Size {
        let module = &case.module;
        let mut size = Size {
            ops: module.counted_ops().len(),
            attributes: module.attrs.iter().count() + module.resources.len(),
            data: case.args.iter().map(input).sum(),
            ..Size::default()
        };
        module.walk(&mut |op| size.add(op));
        size
    }

    fn add(&mut self, op: &Op) {
        let args = || op.blocks().flat_map(|block| &block.args);
        self.types += args().chain(&op.results).map(|value| type_cost(&value.ty) + layout_cost(&value.ty)).sum::<u64>();
        self.attributes +=
            op.all_attrs().map(|(_, attr)| attr.body().map_or(1, |body| body.split(',').count())).sum::<usize>();
        if let Some(value) = op.constant() {
            self.constants += 1;
            self.data += data(value);
            return;
        }
        self.data += op.all_attrs().map(|(_, attr)| stated(attr)).sum::<u64>();
        let parameters = if op.symbol().is_some() { op.block(0).map_or(0, |entry| entry.args.len()) } else { 0 };
        self.structure += 1 + op.blocks().count() + op.operands.len() + op.results.len() + args().count() - parameters;
        self.structure += op.successors.len();
        self.unusual_ops += usize::from(!is_plain(op));
    }
}

fn type_cost(ty: &Type) -> u64 {
    let element = match ty.elem() {
        Type::Int(1 | 32, _) | Type::Index | Type::Float(Float::F32) => 1,
        Type::Int(8, _) | Type::Float(Float::F64) => 2,
        Type::Int(64, _) => 3,
        _ => 4,
    };
    let Some(shaped) = ty.shaped() else { return element };
    /// Above any static size that is counted, and small enough never to overflow a sum.
    const UNKNOWN: i64 = 1 << 24;
    let dim = |&dim: &i64| if dim == DYNAMIC { UNKNOWN } else { 1 + (dim - 1).abs().min(UNKNOWN - 2) } as u64;
    let dims = shaped.dims.as_ref().map_or(64 * UNKNOWN as u64, |dims| dims.iter().map(dim).sum());
    let extras = [&shaped.encoding, &shaped.layout, &shaped.space].into_iter().flatten().count() as u64;
    element + 1 + dims + extras + u64::from(shaped.scalable.count_ones())
}

/// What an attribute that is not a constant's value costs to read.
fn stated(attr: &Attr) -> u64 {
    match attr {
        Attr::List(_, numbers) => numbers.iter().map(|number| number.unsigned_abs().min(2)).sum(),
        Attr::Str(text) => text.len() as u64,
        Attr::Map(map) => map.results.iter().map(terms).sum(),
        Attr::Set(set) => set.map.results.iter().map(terms).sum(),
        _ => 0,
    }
}

fn terms(expr: &AffineExpr) -> u64 {
    if let AffineExpr::Binary(_, lhs, rhs) = expr { terms(lhs) + terms(rhs) } else { 1 }
}

fn input(input: &Attr) -> u64 {
    let (contents, placement) = Placement::split(input);
    data(contents) + u64::from(placement.layout.is_some()) + u64::from(placement.buffer.is_some())
}

fn data(value: &Attr) -> u64 {
    let Some((ty, lanes)) = value.ty().zip(value.bits()) else { return 0 };
    let simple = constants::simple(ty);
    let cost = |lane| simple.iter().position(|bits| bits == lane).unwrap_or(simple.len()) as u64;
    // The shape of an input counts where the argument's type leaves it open.
    type_cost(ty) + lanes.iter().map(|lane| 1 + cost(lane)).sum::<u64>()
}
