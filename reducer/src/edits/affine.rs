//! Edits of the affine maps and integer sets that ops hold.

use plumbline_ir::Attr;
use plumbline_ir::affine::{AffineExpr, AffineMap, IntegerSet};

use super::Edits;

impl Edits<'_> {
    pub(super) fn affine_expressions(&mut self) {
        for op in self.base.sites.iter().map(|site| site.op) {
            for (name, attr) in op
                .def()
                .into_iter()
                .flat_map(|def| &def.attrs)
                .filter_map(|attr| Some((attr.name, op.attrs.get(attr.name)?)))
            {
                for simpler in simpler_attrs(attr) {
                    self.add(("affine", op.offset, name, simpler.clone()), move |draft| {
                        draft.op(op.offset)?.attrs.set(name, simpler.clone());
                        Some(())
                    });
                }
            }
        }
    }
}

fn simpler_attrs(attr: &Attr) -> Vec<Attr> {
    match attr {
        Attr::Map(map) => {
            let shorter = droppable(map).map(|at| without(map, at));
            shorter.chain(simpler_maps(map)).map(|map| Attr::Map(map.into())).collect()
        }
        Attr::Set(set) => {
            let shorter = droppable(&set.map).map(|at| {
                let kept = set.equalities.iter().enumerate().filter(|&(other, _)| other != at);
                IntegerSet { map: without(&set.map, at), equalities: kept.map(|(_, &equal)| equal).collect() }
            });
            let simpler = simpler_maps(&set.map).map(|map| IntegerSet { map, equalities: set.equalities.clone() });
            shorter.chain(simpler).map(|set| Attr::Set(set.into())).collect()
        }
        _ => Vec::new(),
    }
}

fn droppable(map: &AffineMap) -> std::ops::Range<usize> {
    0..if map.results.len() > 1 { map.results.len() } else { 0 }
}

fn without(map: &AffineMap, at: usize) -> AffineMap {
    let mut map = map.clone();
    map.results.remove(at);
    map
}

fn simpler_maps(map: &AffineMap) -> impl Iterator<Item = AffineMap> {
    map.results.iter().enumerate().flat_map(move |(at, result)| {
        simpler(result, DEEPEST).into_iter().map(move |expr| {
            let mut map = map.clone();
            map.results[at] = expr;
            map
        })
    })
}

/// Deeper parts come into reach as those above them go.
const DEEPEST: usize = 4;

/// The expression with one operation replaced by one of its operands.
fn simpler(expr: &AffineExpr, depth: usize) -> Vec<AffineExpr> {
    let AffineExpr::Binary(operator, lhs, rhs) = expr else { return Vec::new() };
    let mut all = vec![(**lhs).clone(), (**rhs).clone()];
    if depth > 0 {
        all.extend(simpler(lhs, depth - 1).into_iter().map(|lhs| AffineExpr::binary(*operator, lhs, (**rhs).clone())));
        all.extend(simpler(rhs, depth - 1).into_iter().map(|rhs| AffineExpr::binary(*operator, (**lhs).clone(), rhs)));
    }
    all
}
