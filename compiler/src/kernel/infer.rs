//! Picks layouts in one walk. Each op takes its operands as they come if it can, and says what it wants if not.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::dialects::tpu::{DotDims, Tpu};
use plumbline_ir::dialects::vector::Vector;
use plumbline_ir::{Dialect, Op, OpKind, Type, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{GIVEN, Layout, WANTED, annotate, annotation, dims, is_mask, matrix, packing_of, split};
use super::memory::{Access, is_vector_memory, stored_layout};
use super::{Constants, Result, constants, list, refusal, support};
use crate::CompileError;
use crate::fault::{Fault, Faults};

/// Every op is unrolled over its registers, so a vector's size is limited.
const MOST_REGISTERS: i64 = 1024;

struct Inference {
    faults: Faults,
    constants: Constants,
    /// The arguments in vector memory.
    buffers: FxHashSet<ValueId>,
    layouts: FxHashMap<ValueId, Layout>,
}

pub(super) fn kernel(kernel: &mut Op, faults: Faults) -> Result<()> {
    let (buffers, layouts) = Default::default();
    let mut inference = Inference { faults, constants: constants(kernel), buffers, layouts };
    support(kernel.blocks().count() == 1, "a kernel with branches")?;
    let body = &mut kernel.regions[0].blocks[0];
    for argument in &body.args {
        support(!argument.ty.is_vector(), "a vector as a kernel's argument")?;
        if is_vector_memory(&argument.ty) {
            stored_layout(&argument.ty)?;
            inference.buffers.insert(argument.id);
        }
    }
    body.ops.iter_mut().try_for_each(|op| inference.op(op))
}

pub(super) fn vectors(values: &[Value]) -> impl Iterator<Item = &Value> {
    values.iter().filter(|value| value.ty.is_vector())
}

fn check_type(ty: &Type) -> Result<()> {
    let held = packing_of(ty).is_some() || is_mask(ty);
    support(held && !ty.is_scalable() && !dims(ty).is_empty(), "such a vector")?;
    // The first test keeps the second from overflowing.
    let small = ty.element_count().is_some_and(|count| (1..=1 << 24).contains(&count))
        && Layout::native(1).grid(ty).iter().product::<i64>() <= MOST_REGISTERS;
    support(small, &format!("a vector of more than {MOST_REGISTERS} registers"))
}

/// An `arith` op that turns elements into others of another width.
pub(super) fn changes_width(op: &Op) -> bool {
    matches!((&op.operands[..], &op.results[..]), ([from], [to]) if from.ty.width() != to.ty.width())
        && op.kind().is_some_and(|kind| kind.dialect() == Dialect::Arith)
}

impl Inference {
    fn layouts_of(&self, values: &[Value]) -> Result<Vec<Layout>> {
        let layout =
            |value: &Value| self.layouts.get(&value.id).copied().ok_or_else(|| refusal("a vector from outside"));
        vectors(values).map(layout).collect()
    }

    fn define(&mut self, values: &[Value], layouts: &[Layout]) {
        self.layouts.extend(vectors(values).map(|value| value.id).zip(layouts.iter().copied()));
    }

    fn want(&self, op: &mut Op, wanted: &[Layout]) -> Result<()> {
        let reaches = |((value, layout), &wanted): ((&Value, Layout), &Layout)| layout.can_become(wanted, &value.ty);
        if !vectors(&op.operands).zip(self.layouts_of(&op.operands)?).zip(wanted).all(reaches) {
            return Err(CompileError::Internal(
                "a layout is replicated along an axis where the data varies".to_owned(),
            ));
        }
        annotate(op, WANTED, wanted);
        Ok(())
    }

    fn op(&mut self, op: &mut Op) -> Result<()> {
        if op.regions.is_empty() && !op.types().any(|ty| ty.is_vector() || is_vector_memory(ty)) {
            return Ok(());
        }
        op.types().filter(|ty| ty.is_vector()).try_for_each(check_type)?;
        support(!crate::verify::is_foreign(op), "an op with an unknown type or attribute")?;
        let base = op.group("base").first().filter(|base| self.buffers.contains(&base.id));
        let memory = op.types().filter(|ty| is_vector_memory(ty)).count();
        support(
            memory == usize::from(base.is_some()),
            "vector memory other than an argument that is accessed directly",
        )?;
        let operands = self.layouts_of(&op.operands)?;
        let (wanted, given) = match op.kind() {
            Some(OpKind::Scf(Scf::For)) => {
                self.counted_loop(op, &operands).map(|carried| (carried.clone(), carried))?
            }
            Some(OpKind::Scf(Scf::If)) => (Vec::new(), self.conditional(op)?),
            _ => self.rule(op, &operands).map(|(wanted, given)| {
                (
                    wanted.map_or(operands.clone(), |all| vec![all; operands.len()]),
                    vec![given; vectors(&op.results).count()],
                )
            })?,
        };
        // A matmul and a bitcast have operands of several widths.
        let own_width =
            |(value, layout): (&Value, Layout)| layout.repacked(packing_of(&value.ty).unwrap_or(layout.packing));
        let wanted: Vec<Layout> = vectors(&op.operands).zip(wanted).map(own_width).collect();
        self.want(op, &wanted)?;
        annotate(op, GIVEN, &given);
        self.define(&op.results, &given);
        Ok(())
    }

    /// Infers all but the terminators, and gives the layouts that those are handed.
    fn bodies(&mut self, op: &mut Op) -> Result<Vec<Vec<Layout>>> {
        let body = |block: &mut plumbline_ir::Block| {
            let (end, ops) = block.ops.split_last_mut().ok_or_else(|| refusal("an empty block"))?;
            ops.iter_mut().try_for_each(|op| self.op(op))?;
            self.layouts_of(&end.operands)
        };
        op.blocks_mut().map(body).collect()
    }

    fn yields(&self, op: &mut Op, layouts: &[Layout]) -> Result<()> {
        op.blocks_mut().filter_map(|block| block.ops.last_mut()).try_for_each(|end| self.want(end, layouts))
    }

    fn counted_loop(&mut self, op: &mut Op, initial: &[Layout]) -> Result<Vec<Layout>> {
        // What starts out replicated seldom comes round so.
        let keeps = self.faults.has(Fault::LoopStaysReplicated);
        let carried: Vec<Layout> =
            initial.iter().map(|&layout| if keeps { layout } else { layout.unreplicated() }).collect();
        op.blocks().for_each(|body| self.define(&body.args, &carried));
        self.bodies(op)?;
        self.yields(op, &carried).map(|()| carried)
    }

    fn conditional(&mut self, op: &mut Op) -> Result<Vec<Layout>> {
        let joined: Vec<Layout> = match &self.bodies(op)?[..] {
            [yes, no] => yes.iter().zip(no).map(|(&yes, &no)| Layout::join(&[yes, no], yes.packing)).collect(),
            _ => Vec::new(),
        };
        self.yields(op, &joined).map(|()| joined)
    }

    /// The layout that the op wants for all its vectors, if it cares, and that of its result.
    fn rule(&self, op: &Op, operands: &[Layout]) -> Result<(Option<Layout>, Layout)> {
        let unknown = || refusal(&format!("`{}` in a kernel", op.name()));
        let result = &op.results.first().or(op.operands.first()).ok_or_else(unknown)?.ty;
        let source = op.operands.first().map_or(result, |source| &source.ty);
        let packing = packing_of(result).or(op.types().filter(|ty| ty.is_vector()).find_map(packing_of));
        let packing = packing.or(operands.first().map(|layout| layout.packing)).unwrap_or(1);
        let (first, native) =
            (operands.first().copied().unwrap_or(Layout::replicated(packing)), Layout::native(packing));
        let everywhere = |layout| Ok((Some(layout), layout));
        let given = match op.kind().ok_or_else(unknown)? {
            OpKind::Arith(Arith::Constant) => {
                support(
                    op.constant().and_then(|value| value.bits()).is_some_and(|bits| bits.len() == 1),
                    "a constant that is not a splat",
                )?;
                first
            }
            OpKind::Arith(kind) if changes_width(op) => {
                let rounds_twice = source.elem() == &Type::I32 && result.float().is_some();
                let plain = !is_mask(result) && op.attr("roundingmode").is_none() && kind != Arith::ScalingTruncF;
                support(plain && !rounds_twice, "such a conversion")?;
                first.repacked(packing)
            }
            OpKind::Arith(Arith::ScalingExtF | Arith::ScalingTruncF) => return Err(unknown()),
            OpKind::Arith(_) | OpKind::Math(_) => {
                let one_width = op.types().filter(|ty| ty.is_vector()).filter_map(packing_of).all(|own| own == packing);
                support(one_width && op.results.len() == 1, "such an elementwise op")?;
                return everywhere(Layout::join(operands, packing));
            }
            OpKind::Vector(Vector::Load | Vector::Store)
            | OpKind::Tpu(Tpu::VectorLoad | Tpu::VectorStore | Tpu::StridedLoad | Tpu::StridedStore) => {
                let (access, mask) = (Access::of(op, &self.constants)?, op.ty("mask"));
                support(mask.is_none_or(|mask| is_mask(mask) && op.results.is_empty()), "such a mask")?;
                check_type(&access.window)?;
                return everywhere(access.layout);
            }
            OpKind::Vector(Vector::Broadcast) => {
                let offset =
                    |axis: usize| if matrix(source)[axis] == matrix(result)[axis] { first.offsets[axis] } else { None };
                Layout { offsets: [offset(0), offset(1)], ..first }
            }
            OpKind::Vector(Vector::ExtractStridedSlice) => {
                let start = slice_start(op);
                let crashes = self.faults.has(Fault::SliceAssumesMatrix);
                first.shifted(if crashes {
                    [start[start.len().wrapping_sub(2)], start[start.len() - 1]]
                } else {
                    split(&start, 0).1
                })
            }
            OpKind::Vector(Vector::Extract) => {
                let position = list(op, "static_position");
                let plain = position.iter().all(|&at| at >= 0) && dims(source)[position.len()..] == *dims(result);
                support(plain, "such a position")?;
                first.shifted(split(&slice_start(op), 0).1)
            }
            OpKind::Vector(Vector::ShapeCast) | OpKind::Tpu(Tpu::Reshape) => {
                let stays = matrix(source) == matrix(result);
                if stays { first } else { Layout::compact(result, packing) }
            }
            OpKind::Vector(Vector::Transpose) | OpKind::Tpu(Tpu::Transpose) => {
                let stays =
                    (0..).zip(list(op, "permutation")).skip(dims(result).len().saturating_sub(2)).all(|(a, b)| a == b);
                if stays { first } else { native }
            }
            OpKind::Tpu(Tpu::Concatenate | Tpu::DynamicRotate) => {
                support(op.attr("dimensions").is_none(), "a rotation over several dimensions")?;
                first.unreplicated()
            }
            OpKind::Tpu(Tpu::Iota) => {
                let [along] = list(op, "dimensions")[..] else {
                    return Err(refusal("an iota over several dimensions"));
                };
                support(!is_mask(result), "an iota of booleans")?;
                let from_minor = dims(result).len() as i64 - 1 - along;
                Layout { offsets: [1, 0].map(|axis| (axis == from_minor).then_some(0)), ..native }
            }
            OpKind::Vector(Vector::MultiReduction) => {
                support(result.is_vector() && !is_mask(result), "such a reduction")?;
                Layout::compact(result, packing)
            }
            OpKind::Tpu(Tpu::Bitcast) => {
                support(!op.types().any(is_mask), "a bitcast of a mask")?;
                return everywhere(native);
            }
            OpKind::Tpu(Tpu::DynamicGather) => {
                let plain =
                    dims(source) == dims(result) && dims(result).len() == 2 && list(op, "dimensions").len() == 1;
                support(
                    plain && op.operands[1].ty.elem() == &Type::I32 && op.operands[1].ty.dims() == result.dims(),
                    "such a gather",
                )?;
                return everywhere(native);
            }
            OpKind::Tpu(Tpu::Matmul) => {
                support(is_plain_product(op), "such a matmul")?;
                return everywhere(native);
            }
            OpKind::Tpu(Tpu::Relayout) => {
                let asked = annotation(op, GIVEN)?[0];
                support(
                    first.can_become(asked, result) && (is_mask(result) || asked.packing == packing),
                    "such a relayout",
                )?;
                asked
            }
            _ => return Err(unknown()),
        };
        Ok((None, given))
    }
}

/// The index of the first element that an `extract` or an `extract_strided_slice` takes.
pub(super) fn slice_start(op: &Op) -> Vec<i64> {
    let mut start = list(op, if op.is(Vector::Extract) { "static_position" } else { "offsets" });
    start.resize(dims(&op.operands[0].ty).len(), 0);
    start
}

/// A product of two matrices, or of two stacks of them.
fn is_plain_product(op: &Op) -> bool {
    let (Some(dot), [lhs, rhs, acc]) = (DotDims::of(op), &op.operands[..]) else { return false };
    let (lhs, rhs) = (dims(&lhs.ty), dims(&rhs.ty));
    let matrices = [false, true].iter().any(|&a| [false, true].iter().any(|&b| dot == DotDims::matrices(a, b)));
    let shape = || dot.order.chunks(2).map(|from| [lhs, rhs][from[0] as usize][from[1] as usize]);
    (matrices || dot == DotDims::batched())
        && dot.fits(lhs, rhs)
        && shape().eq(dims(&acc.ty).iter().copied())
        && !op.types().any(is_mask)
}
