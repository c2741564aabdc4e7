//! Reductions and scans. Each combining function is associative, and those of reductions are commutative too.

use plumbline_ir::dialects::arith::Arith::*;
use plumbline_ir::dialects::triton::tt::Tt;
use plumbline_ir::dialects::triton::{layout_of, with_layout};
use plumbline_ir::{Attr, Op, Type, Value};

use super::draft::{Draft, dims};
use crate::config;
use crate::draw::Draw;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Combiner {
    /// So many operands, each under an op of its own.
    Separate(usize),
    /// The greatest value, with the least of the second operands that stand beside it.
    ArgMax,
    /// Composes the functions `x * a + b`.
    Affine,
    /// The last value that is not zero.
    Latest,
}

impl Draft<'_, '_> {
    fn combined(&mut self, combiner: Combiner, a: &[Value], b: &[Value]) -> Vec<Value> {
        let select = |draft: &mut Self, condition: &Value, a: &Value, b: &Value| {
            draft.out.emit(Op::new(Select, &[condition.clone(), a.clone(), b.clone()]), a.ty.clone())
        };
        match combiner {
            Combiner::Separate(_) => {
                let combine = |(a, b): (&Value, &Value)| {
                    let kind = match a.ty {
                        Type::I1 => self.u.one_of([XOrI, XOrI, OrI, AndI]),
                        Type::Float(_) => self.u.one_of([AddF, AddF, AddF, MaxNumF, MinNumF]),
                        _ if self.u.coin() => AddI,
                        _ => self.u.one_of([XOrI, XOrI, MaxSI, MinSI, MaxUI, MinUI, OrI, AndI, MulI]),
                    };
                    self.out.binary(kind, a, b)
                };
                a.iter().zip(b).map(combine).collect()
            }
            Combiner::ArgMax => {
                let [greater, equal, first] = [("sgt", 0), ("eq", 0), ("slt", 1)]
                    .map(|(predicate, at)| self.out.compare(predicate, &a[at], &b[at]));
                let tie = self.out.binary(AndI, &equal, &first);
                let wins = self.out.binary(OrI, &greater, &tie);
                vec![select(self, &wins, &a[0], &b[0]), select(self, &wins, &a[1], &b[1])]
            }
            Combiner::Affine => {
                let scaled = self.out.binary(MulI, &a[0], &b[1]);
                vec![self.out.binary(AddI, &scaled, &b[0]), self.out.binary(MulI, &a[1], &b[1])]
            }
            Combiner::Latest => {
                let zero = self.out.constant(&b[0].ty, 0);
                let is_set = self.out.compare("ne", &b[0], &zero);
                vec![select(self, &is_set, &b[0], &a[0])]
            }
        }
    }

    /// The op without its results, and its axis.
    fn combining(&mut self, kind: Tt, x: &Value) -> (Op, usize) {
        let integer = usize::from(x.ty.float().is_none() && *x.ty.elem() != Type::I1);
        let ordered = integer * usize::from(kind == Tt::Scan);
        let combiner = self.u.one_by_weight([
            (Combiner::Separate(1), 12),
            (Combiner::Separate(2), 3),
            (Combiner::Separate(3), 1),
            (Combiner::ArgMax, 3 * integer),
            (Combiner::Affine, 3 * ordered),
            (Combiner::Latest, 2 * ordered),
        ]);
        let others = match combiner {
            Combiner::Separate(count) => (1..count).map(|_| self.element()).collect(),
            Combiner::ArgMax => vec![Type::I32],
            Combiner::Affine => vec![x.ty.elem().clone()],
            Combiner::Latest => Vec::new(),
        };
        let mut operands = vec![x.clone()];
        operands.extend(others.into_iter().map(|elem| self.operand(&x.ty.with_elem(elem))));
        let elems = Vec::from_iter(operands.iter().map(|operand| operand.ty.elem().clone()));
        let [a, b] = [(); 2].map(|()| self.out.module.new_values(&elems));
        let end = if kind == Tt::Scan { Tt::ScanReturn } else { Tt::ReduceReturn };
        let block =
            self.block([a.clone(), b.clone()].concat(), |draft| Op::new(end, &draft.combined(combiner, &a, &b)));
        let axis = self.u.below(dims(x).len());
        (Op::new(kind, &operands).with_attr("axis", Attr::i32(axis as i64)).with_region(block), axis)
    }

    /// Gives the op results in the shape of `like`, and merges them into one.
    fn merged_results(&mut self, op: Op, like: &Type) -> Option<Value> {
        let types = Vec::from_iter(op.operands.iter().map(|operand| like.with_elem(operand.ty.elem().clone())));
        let results = self.out.module.new_values(&types);
        self.out.ops.push(op.with_results(results.clone()));
        results.into_iter().reduce(|x, y| self.merge(&x, &y))
    }

    pub fn scan(&mut self, x: &Value) -> Option<Value> {
        // Most releases scan only in blocked layouts.
        let x = if self.u.chance(config::ANY_SCAN_LAYOUT_PERCENT) { x.clone() } else { self.in_blocked(x).0 };
        let (op, _) = self.combining(Tt::Scan, &x);
        let reverse = Attr::bool(self.u.coin());
        self.merged_results(op.with_attr("reverse", reverse), &x.ty)
    }

    /// A scalar is spread over a tensor again, so that each thread's copy of it is seen.
    pub fn reduce(&mut self, x: &Value) -> Option<Value> {
        let ((op, axis), mut dims) = (self.combining(Tt::Reduce, x), dims(x));
        dims.remove(axis);
        if !dims.is_empty() {
            let layout = layout_of(&x.ty).map(|layout| layout.slice(axis));
            return self.merged_results(op, &with_layout(&x.ty.with_dims(&dims), layout.as_ref()));
        }
        let (scalar, dims) = (self.merged_results(op, x.ty.elem())?, self.shape());
        let ty = self.tensor(&dims, scalar.ty.clone());
        Some(self.out.splat(&scalar, &ty))
    }
}
