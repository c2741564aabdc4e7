//! Loads and stores, at offsets that are seldom aligned.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::memref::MemRef;
use plumbline_ir::dialects::tpu::Tpu;
use plumbline_ir::dialects::vector::Vector;
use plumbline_ir::{Attr, Op, Type, Value};

use super::draft::{Draft, Role, dims, is_mask, is_packed, is_small};
use crate::config::{self, LoadSource};
use crate::draw::Draw;

impl Draft<'_, '_> {
    /// A new reference that holds a vector of this type, often with room to spare.
    fn roomy(&mut self, role: Role, ty: &Type) -> Option<Value> {
        let exact = ty.dims()?.to_vec();
        let mut dims = exact.clone();
        if self.chance(config::ROOMY_REFERENCE_PERCENT) {
            for (from_minor, size) in dims.iter_mut().rev().enumerate() {
                *size += if self.chance(config::RESIZED_DIMENSION_PERCENT) { self.size(from_minor)? } else { 0 };
            }
        }
        Some(self.reference(role, if is_small(&dims) { &dims } else { &exact }, ty.elem(), "vmem"))
    }

    /// An `i32` from 0 to `most` that is known only at run time.
    pub fn run_time_offset(&mut self, most: i64) -> Option<Value> {
        let counters = self.counters.clone();
        match self.pick(&counters) {
            Some((counter, count)) if count <= most + 1 => Some(counter),
            _ => {
                let (scalar, bits) = (self.load_scalar(&Type::I32)?, (1 << (most + 1).ilog2()) - 1);
                let bits = self.constant(&Type::I32, f64::from(bits))?;
                self.apply(Arith::AndI, &[&scalar, &bits])
            }
        }
    }

    fn offset(&mut self, room: i64, from_minor: usize) -> i64 {
        let (offset, tile) = (self.within(0..=room), [128, 8].get(from_minor).copied().unwrap_or(1));
        if self.chance(config::ALIGNED_OFFSET_PERCENT) { offset / tile * tile } else { offset }
    }

    /// Indices at which `extent` fits into the reference.
    fn indices(&mut self, reference: &Value, extent: &[i64]) -> Option<Vec<Value>> {
        let sizes = dims(reference);
        let mut indices = Vec::new();
        for (dim, (size, extent)) in sizes.iter().zip(extent).enumerate() {
            let (room, from_minor) = (size - extent, sizes.len() - 1 - dim);
            // Mosaic wants other dynamic offsets to be provably aligned.
            let free = from_minor > 1
                || from_minor == 1
                    && !is_packed(&reference.ty)
                    && (*extent == 1 && self.daring || sizes[dim + 1] <= 128);
            let chance =
                if self.counters.is_empty() { config::LOADED_OFFSET_PERCENT } else { config::COUNTED_OFFSET_PERCENT };
            indices.push(if room > 0 && free && self.chance(chance) {
                let offset = self.run_time_offset(room)?;
                self.turn(Arith::IndexCast, &offset, Type::Index)?
            } else {
                let offset = self.offset(room, from_minor);
                self.constant(&Type::Index, offset as f64)?
            });
        }
        Some(indices)
    }

    fn load_from(&mut self, reference: &Value, ty: &Type) -> Option<Value> {
        let operands = [vec![reference.clone()], self.indices(reference, ty.dims()?)?].concat();
        self.emit(Op::new(Vector::Load, &operands), ty.clone())
    }

    fn store_to(&mut self, reference: &Value, value: &Value) -> Option<()> {
        let indices = self.indices(reference, &dims(value))?;
        let groups: [&[Value]; 3] = [std::slice::from_ref(value), std::slice::from_ref(reference), &indices];
        let maskable = (self.daring || !is_packed(&value.ty)) && !self.spelling.lacks(&Op::new(Tpu::VectorStore, &[]));
        if !(maskable && self.chance_of(Tpu::VectorStore, config::PARTIAL_STORE_PERCENT)) {
            return self.push(Op::new(Vector::Store, &groups.concat()));
        }
        let mask = [self.operand(&value.ty.with_elem(Type::I1))?];
        self.push(
            Op::grouped(Tpu::VectorStore, &[groups[0], groups[1], groups[2], &mask])
                .with_attr("strides", Attr::i32s(&[])),
        )
    }

    /// A reference in which rows of this type lie some way apart, with indices and strides that reach them.
    fn strided(&mut self, role: Role, ty: &Type) -> Option<(Vec<Value>, Attr)> {
        let (mut sizes, rank) = (ty.dims()?.to_vec(), ty.rank()?);
        let suits = !is_packed(ty) && sizes[rank - 1] == 128 || self.daring && sizes[rank - 1] <= 128;
        if rank <= 1 || !suits {
            return None;
        }
        let (dim, mut strides) = (self.within(0..=rank as i64 - 2) as usize, vec![1; rank]);
        strides[dim] = self.within(2..=4);
        sizes[dim] = (sizes[dim] - 1) * strides[dim] + 1;
        let extent = sizes.clone();
        sizes[dim] += self.within(0..=3);
        sizes[rank - 1] = 128;
        if !is_small(&sizes) {
            return None;
        }
        let reference = self.reference(role, &sizes, ty.elem(), "vmem");
        let indices = self.indices(&reference, &[&extent[..rank - 1], &[128]].concat())?;
        Some(([vec![reference], indices].concat(), Attr::i32s(&strides)))
    }

    /// One layer of a new reference that has one more dimension.
    fn layer(&mut self, role: Role, ty: &Type) -> Option<Value> {
        let (inner, layers) = (ty.dims().filter(|dims| (2..4).contains(&dims.len()))?, self.within(2..=3));
        let whole = [self.reference(role, &[&[layers], inner].concat(), ty.elem(), "vmem")];
        let (at, zero) = (self.within(0..=layers - 1), self.constant(&Type::I32, 0.0)?);
        let mut start = vec![zero; inner.len() + 1];
        start[0] = if self.chance(config::RUN_TIME_AMOUNT_PERCENT) {
            self.run_time_offset(layers - 1)
        } else {
            self.constant(&Type::I32, at as f64)
        }?;
        let slice = self.emit(
            Op::grouped(Tpu::MemRefSlice, &[&whole, &start, &[]]),
            whole[0].ty.with_dims(&[&[1], inner].concat()),
        )?;
        self.turn(Tpu::MemRefSqueeze, &slice, slice.ty.with_dims(inner))
    }

    pub fn load(&mut self, ty: &Type) -> Option<Value> {
        if self.chance_of(Tpu::StridedLoad, config::STRIDED_LOAD_PERCENT)
            && let Some((operands, strides)) = self.attempt(|draft| draft.strided(Role::Input, ty))
        {
            return self.emit(Op::new(Tpu::StridedLoad, &operands).with_attr("strides", strides), ty.clone());
        }
        let holds = |input: &&Value| {
            let fits = input.ty.rank() == ty.rank()
                && dims(input).iter().zip(ty.dims().unwrap_or_default()).all(|(a, b)| a >= b);
            fits && input.ty.elem() == ty.elem() && !is_scalar_memory(input)
        };
        let known: Vec<Value> = self.references(Role::Input).filter(holds).cloned().collect();
        let reference = match self.one_by_weight(config::LOAD_SOURCES) {
            LoadSource::OldInput => self.pick(&known),
            LoadSource::Layer => self.attempt(|draft| draft.layer(Role::Input, ty)),
            LoadSource::NewInput => None,
        };
        let reference = reference.or_else(|| self.roomy(Role::Input, ty))?;
        self.load_from(&reference, ty)
    }

    /// A mask is stored as numbers.
    pub fn store(&mut self, value: &Value) -> Option<()> {
        let value = if is_mask(&value.ty) { self.use_mask(value)? } else { value.clone() };
        if self.chance_of(Tpu::StridedStore, config::PARTIAL_STORE_PERCENT)
            && let Some((operands, strides)) = self.attempt(|draft| draft.strided(Role::Output, &value.ty))
        {
            return self
                .push(Op::new(Tpu::StridedStore, &[vec![value], operands].concat()).with_attr("strides", strides));
        }
        let layer = if self.chance(config::LAYER_STORE_PERCENT) {
            self.attempt(|draft| draft.layer(Role::Output, &value.ty))
        } else {
            None
        };
        let reference = layer.or_else(|| self.roomy(Role::Output, &value.ty))?;
        self.store_to(&reference, &value)
    }

    /// Adds to what an output holds, as a kernel with a grid often does.
    pub fn accumulate(&mut self, value: &Value) -> Option<()> {
        if is_mask(&value.ty) {
            return None;
        }
        let output = self.reference(Role::Output, &dims(value), value.ty.elem(), "vmem");
        let old = self.load_from(&output, &value.ty)?;
        let new = self.combine(&old, value)?;
        self.store_to(&output, &new)
    }

    /// Fills scratch memory with a value, perhaps overwrites a part, and loads a part.
    pub fn through_scratch(&mut self, value: &Value) -> Option<Value> {
        if is_mask(&value.ty) {
            return None;
        }
        let scratch = self.reference(Role::Scratch, &dims(value), value.ty.elem(), "vmem");
        let origin = self.constant(&Type::Index, 0.0)?;
        self.push(Op::new(
            Vector::Store,
            &[vec![value.clone(), scratch.clone()], vec![origin; dims(value).len()]].concat(),
        ))?;
        if self.chance(config::PATCH_SCRATCH_PERCENT) {
            let part = self.part_of(&value.ty)?;
            let patch = self.operand(&part)?;
            self.store_to(&scratch, &patch)?;
        }
        let part = self.part_of(&value.ty)?;
        self.load_from(&scratch, &part)
    }

    /// A type with some sizes made smaller.
    pub fn part_of(&mut self, ty: &Type) -> Option<Type> {
        let mut dims = ty.dims()?.to_vec();
        for (from_minor, size) in dims.iter_mut().rev().enumerate() {
            let smaller = if self.coin() { self.size(from_minor)? } else { self.within(1..=*size) };
            *size = if self.chance(config::RESIZED_DIMENSION_PERCENT) { smaller.min(*size) } else { *size };
        }
        Some(ty.with_dims(&dims))
    }

    fn scalar_place(&mut self, role: Role, elem: &Type) -> Option<Vec<Value>> {
        let known = self.references(role).find(|known| is_scalar_memory(known) && known.ty.elem() == elem).cloned();
        let sizes = self.pick(&[&[4][..], &[1], &[2, 3]])?;
        let mut operands = vec![known.unwrap_or_else(|| self.reference(role, sizes, elem, "smem"))];
        for size in dims(&operands[0]) {
            let at = self.within(0..=size - 1);
            operands.push(self.constant(&Type::Index, at as f64)?);
        }
        (elem.width() == Some(32)).then_some(operands)
    }

    pub fn load_scalar(&mut self, elem: &Type) -> Option<Value> {
        let operands = self.scalar_place(Role::Input, elem)?;
        self.emit(Op::new(MemRef::Load, &operands), elem.clone())
    }

    pub fn store_scalar(&mut self, value: &Value) -> Option<()> {
        let operands = [vec![value.clone()], self.scalar_place(Role::Output, &value.ty)?].concat();
        self.push(Op::new(MemRef::Store, &operands))
    }
}

fn is_scalar_memory(reference: &Value) -> bool {
    reference.ty.shaped().and_then(|shaped| shaped.space.as_ref()?.body()) == Some("smem")
}
