//! Guesses at what unknown ops mean, from their form alone.
//!
//! Passes often wrap known ops in a region of their own, or send a tensor through an op that only labels it. A guess
//! may be wrong, so a result that differs under one proves nothing by itself.

use std::borrow::Cow;

use crate::dialects::scf::Scf;
use crate::dialects::tensor::Tensor;
use crate::{Module, Op, Type, Value, types_of};

fn are_sizes(values: &[Value]) -> bool {
    values.iter().all(|value| value.ty == Type::Index)
}

/// Its first region takes nothing and hands back its results, so it may well run that region once.
fn only_wraps(op: &Op) -> bool {
    let Some([body]) = op.regions.first().map(|region| region.blocks.as_slice()) else { return false };
    let hands_back = |end: &Op| end.kind().is_none() && types_of(&end.operands) == types_of(&op.results);
    body.args.is_empty() && are_sizes(&op.operands) && body.ops.last().is_some_and(hands_back)
}

/// It gives a tensor like the one that it takes, but for the encoding, so it may well give that tensor.
fn only_labels(op: &Op) -> bool {
    let ([result], [source, sizes @ ..]) = (op.results.as_slice(), op.operands.as_slice()) else { return false };
    let form = |ty: &Type| (ty.is_tensor(), ty.dims().map(<[i64]>::to_vec), ty.elem().clone());
    op.regions.is_empty() && result.ty.is_tensor() && form(&result.ty) == form(&source.ty) && are_sizes(sizes)
}

/// Whether [`with_guesses`] gives the op a meaning.
pub fn is_guessed(op: &Op) -> bool {
    op.kind().is_none() && !op.results.is_empty() && (only_wraps(op) || only_labels(op))
}

/// The module with a known op in the place of each op that [`is_guessed`].
pub fn with_guesses(module: Cow<'_, Module>) -> Cow<'_, Module> {
    let mut has_any = false;
    module.walk(&mut |op| has_any |= is_guessed(op));
    if !has_any {
        return module;
    }
    let mut module = module.into_owned();
    module.walk_mut(&mut |op| {
        if !is_guessed(op) {
            return;
        }
        let results = std::mem::take(&mut op.results);
        let known = match std::mem::take(&mut op.regions).into_iter().next() {
            None => Op::new(Tensor::Cast, &op.operands[..1]),
            Some(mut region) => {
                let ends = region.blocks.iter_mut().filter_map(|block| block.ops.last_mut());
                ends.for_each(|end| *end = Op::new(Scf::Yield, &end.operands));
                Op::new(Scf::ExecuteRegion, &[]).with_region(region)
            }
        };
        *op = known.with_results(results);
    });
    Cow::Owned(module)
}
