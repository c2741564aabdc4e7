//! The steps for loops, and for what they allocate.

use plumbline_ir::Attr;
use plumbline_ir::dialects::scf::Scf;

use super::{Recipe, recipe};
use crate::config;
use crate::draw::Draw;

/// As the start of a name, this takes in `scf.forall`.
const LOOPS: &[&str] = &["scf.for"];
const FORALL: &[&str] = &["scf.forall"];

pub(super) fn recipes() -> Vec<Recipe> {
    vec![
        recipe("loop.peel", 12, LOOPS, |u, site, step| {
            // A loop that is known to end on a whole step is refused.
            let bound = |position: usize| site.definition(site.op.operands.get(position)?)?.constant()?.as_int();
            let rest = || bound(1)?.checked_sub(bound(0)?)?.checked_rem(bound(2)?);
            let is_worth_it = bound(2) != Some(1) && rest() != Some(0);
            (site.op.is(Scf::For) && is_worth_it)
                .then(|| step.typed().sometimes_with(u, "peel_front", Attr::bool(true)).giving(2))
        }),
        recipe("loop.unroll", 10, LOOPS, |u, site, step| {
            site.op.is(Scf::For).then(|| step.with("factor", Attr::i64(u.one_of(config::TILE_SIZES))))
        }),
        recipe("loop.coalesce", 8, LOOPS, |_, site, step| {
            let is_nest = matches!(site.op.block(0)?.ops.as_slice(), [inner, _] if inner.is(Scf::For));
            (site.op.is(Scf::For) && is_nest).then(|| step.giving(1))
        }),
        recipe("loop.promote_if_one_iteration", 1, LOOPS, |_, site, step| {
            (site.op.is(Scf::For) || site.op.is(Scf::Forall)).then_some(step)
        }),
        recipe("loop.hoist_loop_invariant_subsets", 6, LOOPS, |_, site, step| {
            (site.op.is(Scf::For) && !site.op.results.is_empty()).then_some(step)
        }),
        recipe("apply_licm", 2, LOOPS, |_, site, step| site.op.is(Scf::For).then_some(step)),
        recipe("loop.forall_to_for", 6, FORALL, |_, site, step| {
            let loops = site.op.block(0)?.args.len();
            (site.op.is(Scf::Forall) && site.op.results.is_empty()).then(|| step.giving(loops))
        }),
        recipe("loop.forall_to_parallel", 3, FORALL, |_, site, step| {
            (site.op.is(Scf::Forall) && site.op.results.is_empty()).then(|| step.giving(1))
        }),
        recipe("tensor.make_loop_independent", 4, &["tensor.pad", "tensor.empty"], |_, site, step| {
            site.is_directly_in(Scf::For).then(|| step.with("num_loops", Attr::i64(1)).giving(1))
        }),
        recipe("memref.multibuffer", 4, &["memref.alloc"], |u, site, step| {
            let factor = Attr::i64(u.one_of(config::TILE_SIZES));
            let suits = site.op.name() == "memref.alloc" && site.is_directly_in(Scf::For);
            suits.then(|| step.typed().with("factor", factor).giving(1))
        }),
        recipe("memref.erase_dead_alloc_and_stores", 3, &["vector.transfer_write", "memref.alloc"], |_, site, step| {
            step.on_function(site)
        }),
        recipe("structured.hoist_redundant_vector_broadcasts", 2, &["vector.broadcast"], |_, site, step| {
            if site.is_directly_in(Scf::For) { step.giving(1).on_function(site) } else { None }
        }),
    ]
}
