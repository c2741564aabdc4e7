//! Run-time values. They do not know their types: the op that uses one does.

use std::sync::Arc;

use plumbline_ir::{Attr, Type, int};

use crate::stop::{Result, Stop, Verified};
use crate::{Lane, MemRef};

/// The most elements in one vector, tensor or buffer.
pub(crate) const MAX_LANES: usize = 1 << 22;

#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    Scalar(Lane),
    /// A vector or a tensor.
    Array(Arc<Array>),
    MemRef(Arc<MemRef>),
    Tuple(Arc<[Datum]>),
    Function(Arc<str>),
}

/// Lanes in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub dims: Vec<usize>,
    pub lanes: Vec<Lane>,
}

/// The number of elements, if it is within the limit. Sizes beside a 0 are held to it too, so products cannot overflow.
pub(crate) fn lane_count(dims: &[usize]) -> Result<usize> {
    let bound = dims.iter().try_fold(1usize, |count, &dim| count.checked_mul(dim.max(1)));
    bound.filter(|&bound| bound <= MAX_LANES).ok_or(Stop::Limit("the size of a value"))?;
    Ok(dims.iter().product())
}

/// Calls `visit` with each index into `dims`, in row-major order.
pub(crate) fn for_each_index(dims: &[usize], mut visit: impl FnMut(&[usize]) -> Result<()>) -> Result<()> {
    let mut index = vec![0; dims.len()];
    for _ in 0..lane_count(dims)? {
        visit(&index)?;
        for (position, &dim) in index.iter_mut().zip(dims).rev() {
            *position += 1;
            if *position < dim {
                break;
            }
            *position = 0;
        }
    }
    Ok(())
}

/// The sizes of a type, with `dynamic` filling in the open ones in order. A negative size is undefined.
pub(crate) fn resolve_dims(ty: &Type, dynamic: &[Datum]) -> Result<Vec<usize>> {
    if ty.is_scalable() {
        return Err(Stop::unsupported("scalable vectors"));
    }
    let sizes = mixed(ty.dims().verified()?, dynamic)?;
    sizes.into_iter().map(|size| usize::try_from(size).map_err(|_| Stop::Undefined("a size is negative"))).collect()
}

/// A list such as `static_offsets`, with `dynamic` filling in the open entries in order.
pub(crate) fn mixed(constants: &[i64], dynamic: &[Datum]) -> Result<Vec<i64>> {
    let mut dynamic = dynamic.iter();
    let entry =
        |&constant| if constant == plumbline_ir::DYNAMIC { dynamic.next().verified()?.index() } else { Ok(constant) };
    constants.iter().map(entry).collect()
}

pub(crate) fn indices(values: &[Datum]) -> Result<Vec<i64>> {
    values.iter().map(Datum::index).collect()
}

impl Array {
    pub fn filled(dims: &[usize], lane: Lane) -> Result<Array> {
        Ok(Array { dims: dims.to_vec(), lanes: vec![lane; lane_count(dims)?] })
    }

    pub fn from_fn(dims: &[usize], mut lane: impl FnMut(&[usize]) -> Result<Lane>) -> Result<Array> {
        let mut lanes = Vec::with_capacity(lane_count(dims)?);
        for_each_index(dims, |index| lane(index).map(|lane| lanes.push(lane)))?;
        Ok(Array { dims: dims.to_vec(), lanes })
    }

    /// Where an index lies among the lanes, if it is in bounds. It may be signed or not.
    pub fn position<I: Copy + TryInto<usize>>(&self, index: &[I]) -> Option<usize> {
        let step =
            |position: usize, (&i, &dim): (&I, &usize)| Some(position * dim + i.try_into().ok().filter(|&i| i < dim)?);
        if index.len() != self.dims.len() {
            return None;
        }
        index.iter().zip(&self.dims).try_fold(0, step)
    }

    /// Out of bounds is undefined.
    pub fn get<I: Copy + TryInto<usize>>(&self, index: &[I]) -> Result<Lane> {
        self.position(index).and_then(|position| self.lanes.get(position).copied()).ok_or(OUT_OF_BOUNDS)
    }

    pub(crate) fn write(&mut self, writes: &[(usize, Lane)]) -> Result<()> {
        for &(position, lane) in writes {
            *self.lanes.get_mut(position).verified()? = lane;
        }
        Ok(())
    }

    /// A copy with some lanes written.
    pub(crate) fn written(&self, writes: &[(usize, Lane)]) -> Result<Array> {
        let mut copy = self.clone();
        copy.write(writes).map(|()| copy)
    }

    pub fn set<I: Copy + TryInto<usize>>(&mut self, index: &[I], lane: Lane) -> Result<()> {
        let position = self.position(index).ok_or(OUT_OF_BOUNDS)?;
        *self.lanes.get_mut(position).ok_or(OUT_OF_BOUNDS)? = lane;
        Ok(())
    }
}

pub(crate) const OUT_OF_BOUNDS: Stop = Stop::Undefined("an access is out of bounds");

impl From<Lane> for Datum {
    fn from(lane: Lane) -> Datum {
        Datum::Scalar(lane)
    }
}

impl From<Array> for Datum {
    fn from(array: Array) -> Datum {
        Datum::Array(Arc::new(array))
    }
}

impl From<MemRef> for Datum {
    fn from(memref: MemRef) -> Datum {
        Datum::MemRef(Arc::new(memref))
    }
}

impl Datum {
    /// A scalar, vector or statically shaped tensor with the same lane everywhere.
    pub fn filled(ty: &Type, lane: Lane) -> Result<Datum> {
        match ty.shaped() {
            None => Ok(lane.into()),
            Some(_) if ty.is_memref() || ty.static_dims().is_none() => {
                Err(Stop::unsupported(format_args!("a constant {ty}")))
            }
            Some(_) => Array::filled(&resolve_dims(ty, &[])?, lane).map(Datum::from),
        }
    }

    pub fn from_attr(attr: &Attr) -> Result<Datum> {
        match (attr.ty(), attr.bits()) {
            (Some(ty), Some(&[bits])) => Datum::filled(ty, Lane::exact(bits)),
            (Some(ty), Some(bits)) => {
                let dims = resolve_dims(ty, &[])?;
                lane_count(&dims)?;
                Ok(Array { dims, lanes: bits.iter().copied().map(Lane::exact).collect() }.into())
            }
            _ => Err(Stop::unsupported("this kind of constant")),
        }
    }

    /// The constant with these bits, for a value of type `ty`. A tensor gets its run-time shape, and no encoding.
    pub fn to_attr(&self, ty: &Type) -> Option<Attr> {
        let ty = &*ty.stored();
        match self {
            Datum::Scalar(lane) if ty.shaped().is_none() && ty.has_numbers() => {
                Some(Attr::Scalar(lane.bits, ty.clone()))
            }
            Datum::Array(array) if ty.shaped().is_some() && ty.has_numbers() => {
                let dims: Vec<i64> = array.dims.iter().map(|&dim| dim as i64).collect();
                let plain = if ty.is_vector() { Type::vector } else { Type::tensor };
                Some(Attr::dense(plain(&dims, ty.elem().clone()), array.lanes.iter().map(|lane| lane.bits).collect()))
            }
            _ => None,
        }
    }

    /// The lanes of a scalar or an array; none for anything else.
    pub fn lanes(&self) -> &[Lane] {
        match self {
            Datum::Scalar(lane) => std::slice::from_ref(lane),
            Datum::Array(array) => &array.lanes,
            _ => &[],
        }
    }

    /// The run-time sizes of an array or a memref; none for anything else.
    pub fn dims(&self) -> &[usize] {
        match self {
            Datum::Array(array) => &array.dims,
            Datum::MemRef(memref) => &memref.sizes,
            _ => &[],
        }
    }

    #[inline]
    pub fn lane(&self) -> Result<Lane> {
        if let Datum::Scalar(lane) = self { Ok(*lane) } else { None.verified() }
    }

    pub fn array(&self) -> Result<&Array> {
        if let Datum::Array(array) = self { Ok(array) } else { None.verified() }
    }

    pub fn memref(&self) -> Result<&MemRef> {
        if let Datum::MemRef(memref) = self { Ok(memref) } else { None.verified() }
    }

    /// An `index` that selects an element or gives a size.
    pub fn index(&self) -> Result<i64> {
        Ok(int::signed(self.lane()?.decided("an index")?, 64) as i64)
    }

    /// An `i1` that decides which way to go.
    pub fn condition(&self) -> Result<bool> {
        Ok(self.lane()?.decided("a condition")? != 0)
    }

    /// Whether its run-time shape is one that `ty` allows.
    pub fn fits(&self, ty: &Type) -> bool {
        let fits = |(&size, &dim): (&usize, &i64)| dim == plumbline_ir::DYNAMIC || dim == size as i64;
        let rank_fits = |dims: &[i64]| dims.len() == self.dims().len() && self.dims().iter().zip(dims).all(fits);
        ty.shaped().is_none() || ty.dims().is_none_or(rank_fits)
    }
}

/// Applies `lane` to each position of the first `N` operands. Scalars are repeated beside arrays, and arrays of
/// different shapes are undefined. `lane` sets the state of its result itself, usually through [`Lane::given`].
pub(crate) fn lanewise<const N: usize>(
    args: &[Datum],
    mut lane: impl FnMut([Lane; N]) -> Result<Lane>,
) -> Result<Datum> {
    let args: &[Datum; N] = args.first_chunk().verified()?;
    if !args.iter().all(|arg| matches!(arg, Datum::Scalar(_) | Datum::Array(_))) {
        return Err(Stop::unsupported("elementwise ops on memrefs"));
    }
    let at =
        |i: usize| std::array::from_fn(|n| if let Datum::Scalar(lane) = args[n] { lane } else { args[n].lanes()[i] });
    let mut arrays = args.iter().filter_map(|arg| if let Datum::Array(array) = arg { Some(array) } else { None });
    let Some(first) = arrays.next() else { return lane(at(0)).map(Datum::Scalar) };
    if arrays.any(|array| array.dims != first.dims) {
        return Err(Stop::Undefined("the operands' sizes differ at run time"));
    }
    let mut lanes = Vec::with_capacity(first.lanes.len());
    for position in 0..first.lanes.len() {
        lanes.push(lane(at(position))?);
    }
    Ok(Array { dims: first.dims.clone(), lanes }.into())
}
