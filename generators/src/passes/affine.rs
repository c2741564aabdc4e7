//! The passes that work on `affine`.

use std::collections::BTreeSet;

use plumbline_ir::dialects::func::Func;
use plumbline_ir::dialects::memref::MemRef;
use plumbline_ir::{Module, Pass, Value};

use super::{PassDef, has_op, lowers, optimises, unjudged};

const ANY: &[&str] = &["affine."];
const FOR: &[&str] = &["affine.for"];
const MEMORY: &[&str] = &["affine.for", "affine.load", "affine.store", "affine.vector_"];
const REINDEXING: &[&str] = &["affine.delinearize_index", "affine.linearize_index"];
const FACTORS: &[&str] = &["2", "3", "4"];

/// Affine dependence analysis takes different memref values for different memory.
fn is_free_of_aliases(program: &Module, _: &Pass) -> bool {
    let any_memref = |values: &[Value]| values.iter().any(|value| value.ty.is_memref());
    let (mut globals, mut repeats) = (BTreeSet::new(), false);
    program.walk(&mut |op| {
        repeats |= op.is(MemRef::GetGlobal) && !globals.insert(op.attr("name").and_then(|name| name.as_str()))
    });
    !repeats
        && !has_op(program, |op| {
            let fresh = [MemRef::Alloc, MemRef::Alloca, MemRef::GetGlobal].iter().any(|&kind| op.is(kind));
            let passes_on =
                op.is(Func::Call) || op.is(Func::CallIndirect) || !op.successors.is_empty() || !op.regions.is_empty();
            let structured = op.kind().is_some_and(|kind| kind.dialect() == plumbline_ir::Dialect::Linalg);
            (any_memref(&op.results) && !fresh) || (any_memref(&op.operands) && passes_on && !structured)
        })
}

/// A pass that reorders or removes memory accesses.
fn reorders(name: &'static str, triggers: &'static [&'static str]) -> PassDef {
    optimises(name, triggers).preserving_if(is_free_of_aliases).assuming_no_aliasing()
}

pub(super) fn passes() -> Vec<PassDef> {
    vec![
        reorders("affine-loop-invariant-code-motion", FOR).weight(15),
        reorders("affine-scalrep", MEMORY).weight(15),
        reorders("affine-loop-fusion", FOR)
            .option("mode", &["greedy", "producer", "sibling"])
            .switch("maximal")
            .switch("fusion-maximal")
            .weight(20),
        reorders("affine-loop-tile", FOR).always("tile-size", FACTORS).switch("separate"),
        reorders("affine-loop-tile", FOR).option("tile-sizes", &["2,3", "1,2", "3,2,2"]).weight(4),
        reorders("affine-loop-unroll-jam", FOR).always("unroll-jam-factor", FACTORS).weight(6),
        reorders("affine-parallelize", FOR)
            .option("max-nested", &["1", "2"])
            .reassociating_switch("parallel-reductions"),
        reorders("affine-super-vectorize", FOR)
            .always("virtual-vector-size", &["2", "4", "2,2"])
            .reassociating_switch("vectorize-reductions")
            .weight(6),
        reorders("affine-data-copy-generate", FOR)
            .always("generate-dma", &["false"])
            .always("fast-mem-space", &["0"])
            .switch("skip-non-unit-stride-loops")
            .weight(6),
        unjudged("affine-pipeline-data-transfer", FOR).assuming_no_aliasing().weight(1),
        optimises("affine-loop-unroll", FOR)
            .always("unroll-factor", FACTORS)
            .switch("cleanup-unroll")
            .switch("unroll-full")
            .switch("unroll-up-to-factor")
            .option("unroll-num-reps", &["2"]),
        optimises("affine-loop-normalize", &["affine.for", "affine.parallel"]).switch("promote-single-iter"),
        optimises("affine-loop-coalescing", &["affine.for", "scf.for"]),
        optimises("affine-simplify-structures", ANY),
        optimises("affine-simplify-min-max", &["affine.min", "affine.max", "affine.apply"]).weight(8),
        optimises("affine-fold-memref-alias-ops", &["affine.load", "affine.store"]).weight(3),
        optimises("affine-raise-from-memref", &["memref.load", "memref.store"]).weight(4),
        lowers("affine-expand-index-ops", REINDEXING).weight(8),
        optimises("affine-expand-index-ops-as-affine", REINDEXING).weight(8),
        lowers("lower-affine", ANY).weight(15),
    ]
}
