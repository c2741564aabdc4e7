//! Scalable vectors. Their length is a multiple, `vscale`, that the hardware chooses, so a program is run as the
//! fixed-length one that it is for one such multiple, and a pass has to be right for several.

use plumbline_ir::dialects::llvm::{self, Llvm};
use plumbline_ir::dialects::unverified::Unverified;
use plumbline_ir::dialects::unverified::llvm::LowLevel;
use plumbline_ir::dialects::vector::{Vector, int_array};
use plumbline_ir::{Attr, Op, OpKind, Type};

use crate::{Evaluation, Interpreter, Mismatch, Verdict};

/// Where a compiled program is tried, besides at 1.
const LARGER_VSCALES: [usize; 2] = [2, 4];

/// Whether the op, or one inside it, depends on `vscale`.
pub(crate) fn is_scalable(op: &Op) -> bool {
    let mut found = false;
    op.walk(&mut |op| {
        let mut types = op.types().chain(op.blocks().flat_map(|block| &block.args).map(|arg| &arg.ty));
        found |= op.is(Vector::VScale)
            || op.is_unverified(LowLevel::VScale)
            || types.any(|ty| ty.is_scalable() || ty.elem().is_scalable() || llvm::at_vscale(ty, 1).is_some());
    });
    found
}

/// What each dimension of the type is multiplied by.
fn factors(ty: &Type, vscale: usize) -> impl Iterator<Item = i64> + use<> {
    let scalable = ty.shaped().map_or(0, |shaped| shaped.scalable);
    (0..64).map(move |dim| if scalable >> dim & 1 == 1 { vscale as i64 } else { 1 })
}

fn scaled(sizes: &[i64], ty: &Type, vscale: usize) -> Vec<i64> {
    sizes.iter().zip(factors(ty, vscale)).map(|(size, factor)| size.saturating_mul(factor)).collect()
}

pub(crate) fn fixed_type(ty: &Type, vscale: usize) -> Type {
    let all = |types: &[Type]| types.iter().map(|ty| fixed_type(ty, vscale)).collect();
    match ty {
        Type::Function(signature) => Type::function(all(&signature.inputs), all(&signature.results)),
        _ if ty.is_scalable() => Type::vector(&scaled(ty.dims().unwrap_or_default(), ty, vscale), ty.elem().clone()),
        _ if ty.elem().is_scalable() => ty.with_elem(fixed_type(ty.elem(), vscale)),
        _ => llvm::at_vscale(ty, vscale).unwrap_or_else(|| ty.clone()),
    }
}

/// Changes the attributes that count lanes. `None` for an op of which it is not known how its lanes scale.
fn scale_attrs(op: &mut Op, vscale: usize) -> Option<()> {
    let (source, result) = (op.operands.first().map(|it| it.ty.clone()), op.results.first().map(|it| it.ty.clone()));
    match op.unverified() {
        Some(Unverified::LowLevel(LowLevel::VScale)) => {
            let constant = Op::new(Llvm::Constant, &[]).with_attr("value", Attr::index(vscale as i64));
            (op.name, op.attrs) = (constant.name, constant.attrs);
            return Some(());
        }
        Some(Unverified::LowLevel(_)) => return Some(()),
        _ => {}
    }
    match op.kind()? {
        // The only mask that LLVM allows there makes a splat.
        OpKind::Llvm(Llvm::ShuffleVector) if result.as_ref().is_some_and(Type::is_scalable) => {
            let (mask, length) = (op.ints("mask")?, fixed_type(&result?, vscale).element_count()?);
            if mask.iter().any(|&position| position != 0) || length > crate::datum::MAX_LANES {
                return None;
            }
            op.attrs.set("mask", Attr::i32s(&vec![0; length]));
        }
        OpKind::Vector(Vector::VScale) => {
            let constant = Op::new(OpKind::constant_for(None, &Type::Index), &[]);
            let constant = constant.with_attr("value", Attr::index(vscale as i64));
            (op.name, op.attrs) = (constant.name, constant.attrs);
        }
        OpKind::Vector(Vector::ConstantMask) => {
            let sizes = scaled(&op.ints("mask_dim_sizes")?, &result?, vscale);
            op.attrs.set("mask_dim_sizes", Attr::i64s(&sizes));
        }
        OpKind::Vector(Vector::ExtractStridedSlice) => {
            let sizes = scaled(&op.ints("sizes")?, &result?, vscale);
            op.attrs.set("sizes", int_array(&sizes));
        }
        OpKind::Vector(kind @ (Vector::ScalableExtract | Vector::ScalableInsert)) => {
            let part = if kind == Vector::ScalableExtract { result? } else { source? };
            let position = scaled(&[op.int("pos")?], &part, vscale)[0];
            op.attrs.set("pos", Attr::i64(position));
        }
        OpKind::Vector(Vector::ToElements | Vector::FromElements | Vector::Shuffle | Vector::TypeCast)
        | OpKind::Llvm(Llvm::ShuffleVector)
            if op.types().any(Type::is_scalable) =>
        {
            return None;
        }
        _ => {}
    }
    for attr in op.attrs.values_mut() {
        match attr {
            Attr::Type(ty) => *ty = fixed_type(ty, vscale),
            Attr::Dense(dense) if dense.ty.is_scalable() && dense.is_splat() => {
                *attr = Attr::splat(&fixed_type(&dense.ty, vscale), dense.bits[0]);
            }
            // Lowering keeps a splat's attribute at its least length.
            Attr::Dense(_) if op.results.iter().any(|result| result.ty.is_scalable()) => return None,
            _ => {}
        }
    }
    Some(())
}

/// The op as it is for one `vscale`. What cannot be fixed stays scalable, and stops a run that comes to it.
pub(crate) fn fixed(op: &Op, vscale: usize) -> Op {
    let mut op = op.clone();
    op.walk_mut(&mut |op| {
        if scale_attrs(op, vscale).is_some() {
            op.operands.iter_mut().chain(&mut op.results).for_each(|value| value.ty = fixed_type(&value.ty, vscale));
            op.blocks_mut().flat_map(|block| &mut block.args).for_each(|arg| arg.ty = fixed_type(&arg.ty, vscale));
        }
    });
    op
}

/// The input for an argument of type `ty`. That for a scalable vector holds the lanes for a `vscale` of 1. They are
/// repeated to fill it, rotated further each time so that no two parts are alike.
pub(crate) fn fixed_input(input: &Attr, ty: &Type, vscale: usize) -> Attr {
    let whole = fixed_type(ty, vscale);
    let count = whole.element_count().filter(|&count| ty.is_scalable() && count <= crate::datum::MAX_LANES);
    match (input.as_dense(), count) {
        (Some(given), Some(count)) if given.ty.dims() == ty.dims() && !given.bits.is_empty() => {
            let lane = |at: usize| given.bits[(at + at / given.bits.len()) % given.bits.len()];
            Attr::dense(whole.with_elem(given.ty.elem().clone()), (0..count).map(lane).collect())
        }
        _ => input.clone(),
    }
}

impl Interpreter<'_> {
    /// The first mismatch on longer vectors. `at_one` is what `original` gave on the shortest.
    pub(crate) fn mismatch_at_larger_vscale(
        &self,
        original: &Interpreter<'_>,
        entry: &str,
        inputs: &[Attr],
        at_one: &Evaluation,
    ) -> Option<Mismatch> {
        LARGER_VSCALES.into_iter().find_map(|vscale| {
            let original = original.at_vscale(vscale);
            let mut expected = original.run(entry, inputs).ok()?;
            // The caller may have left out arguments whose final contents do not matter.
            expected.outputs.retain(|output| at_one.outputs.iter().any(|kept| kept.argument == output.argument));
            let Verdict::Wrong(mismatch) = self.at_vscale(vscale).verdict(&original, entry, inputs, &expected) else {
                return None;
            };
            let listed = |outputs: &[crate::Output]| match outputs {
                [] => "returns".to_owned(),
                _ => outputs.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
            };
            let (expected, actual) = match mismatch {
                Mismatch::Output { actual, .. } => (listed(&expected.outputs), listed(&actual)),
                Mismatch::Stopped(reason) => (listed(&expected.outputs), reason),
                Mismatch::Effect { expected, actual } => (expected, actual),
            };
            Some(Mismatch::Effect { expected: format!("{expected} (with vscale {vscale})"), actual })
        })
    }
}
