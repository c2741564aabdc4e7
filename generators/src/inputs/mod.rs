//! Inputs for a function: all of them where they are few, else boundary values and the program's own constants.

mod inherited;
mod placement;
mod plain;
mod shapes;

use arbitrary::Unstructured;
use plumbline_ir::dialects::quant::Quantized;
use plumbline_ir::int::{mask, wrap};
use plumbline_ir::source_signature::parameter_types;
use plumbline_ir::{Attr, DYNAMIC, Module, Placement, Type};

use crate::constants::{Numbers, constant, element, literal_type, within_range};
use crate::draw::{Draw, entropy};
pub use inherited::defined_inputs;
use placement::Placer;
pub use plain::{is_unusual, plain_inputs};
use shapes::{LARGEST_SIZE, Shapes};

/// No input is made with more elements than this.
const LARGEST: usize = 1 << 20;
/// The elements behind a pointer, whose type does not say how many there are.
const POINTED_AT: i64 = 4096;
/// How often an input has other sizes than the known ones, on which the function is seldom defined.
const RESIZED_PERCENT: usize = 20;

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Inputs {
    /// Each has one constant for each argument, which for a memref may have a [`Placement`]. There are none if some
    /// argument's type has no constants.
    pub sets: Vec<Vec<Attr>>,
    /// These are all that the function can be given.
    pub exhaustive: bool,
}

/// Every input if there are at most `exhaustive_up_to`, else `count` of them, starting with `known` ones that the
/// function is defined on. Most of the others take their dynamic sizes from those.
pub fn inputs(
    module: &Module,
    entry: &str,
    known: &[Vec<Attr>],
    seed: u64,
    count: usize,
    exhaustive_up_to: usize,
) -> Inputs {
    let Some(function) = module.function(entry) else { return Inputs::default() };
    let mut types = parameter_types(function);
    if plumbline_ir::dialects::triton::kernel::is_kernel(function) {
        types.iter_mut().for_each(|ty| *ty = ty.with_dims(&[POINTED_AT]));
    }
    let types = &types;
    let has_constants = |ty: &Type| {
        let sizes =
            ty.dims().unwrap_or_default().iter().map(|&dim| usize::try_from(dim).unwrap_or(LARGEST_SIZE).max(1));
        let small = sizes.fold(1, usize::saturating_mul) <= LARGEST;
        small && ty.has_numbers()
    };
    if !types.iter().all(has_constants) {
        return Inputs::default();
    }
    let placer = Placer::new(function, types);
    let every_plain = match every_input(types, exhaustive_up_to) {
        Some(sets) if placer.is_none() => return Inputs { sets, exhaustive: true },
        sets => sets.unwrap_or_default(),
    };
    let mut sampler = Sampler { types, constants: Vec::new() };
    module.walk(&mut |op| op.attrs.iter().for_each(|(_, attr)| sampler.learn(attr)));
    let (mut sets, is_dynamic) = (known.to_vec(), types.iter().any(|ty| ty.element_count().is_none()));
    for number in known.len()..count {
        let bytes = entropy(&[seed, number as u64], 64 + 64 * types.len());
        let mut u = Unstructured::new(&bytes);
        let like = u.any_of(known);
        // Shapes and places have bytes of their own, which large contents cannot use up.
        let bytes = entropy(&[seed, number as u64, 1], 64 + 32 * types.len());
        let mut v = Unstructured::new(&bytes);
        let like = if is_dynamic && v.chance(RESIZED_PERCENT) { None } else { like };
        let mut set = sampler.sample(&mut u, &mut v, like);
        if let Some(placer) = &placer {
            set = placer.place(&mut v, set);
        }
        // Large inputs are rarely equal, and slow to compare.
        if sets.len() > 256 || !sets.contains(&set) {
            sets.push(set);
        }
    }
    sets.extend(every_plain);
    Inputs { sets, exhaustive: false }
}

fn every_input(types: &[Type], most: usize) -> Option<Vec<Vec<Attr>>> {
    if types.iter().any(Type::is_scalable) {
        return None;
    }
    let bits = types
        .iter()
        .try_fold(0usize, |sum, ty| sum.checked_add(ty.element_count()?.checked_mul(ty.width()? as usize)?))?;
    let count = 1usize.checked_shl(u32::try_from(bits).ok()?).filter(|&count| count <= most.max(1))?;
    let input = |number: usize| {
        let mut rest = number as u128;
        let argument = |ty: &Type| {
            let width = ty.width().unwrap_or(1);
            let mut next = || {
                let bits = rest & mask(width);
                rest >>= width;
                bits
            };
            match ty.shaped() {
                None => Attr::Scalar(next(), ty.clone()),
                Some(_) => Attr::dense(
                    literal_type(ty, ty.dims().unwrap_or_default()),
                    (0..ty.element_count().unwrap_or(0)).map(|_| next()).collect(),
                ),
            }
        };
        types.iter().map(argument).collect()
    };
    Some((0..count).map(input).collect())
}

struct Sampler<'a> {
    types: &'a [Type],
    /// The integers that the program mentions: behaviour changes at them, and where their low bits recur.
    constants: Vec<i64>,
}

impl Sampler<'_> {
    fn learn(&mut self, attr: &Attr) {
        let few = attr.ty().is_none_or(|ty| ty.element_count().is_some_and(|count| count <= 16));
        let listed = few.then(|| attr.as_ints()).flatten().unwrap_or_default();
        self.constants.extend(attr.as_int().into_iter().chain(listed).filter(|&value| value != DYNAMIC));
    }

    /// Draws the contents from `u`, and the shapes from `v`.
    fn sample(&self, u: &mut Unstructured<'_>, v: &mut Unstructured<'_>, like: Option<&Vec<Attr>>) -> Vec<Attr> {
        let shapes = Shapes::new(v);
        let (mood, keep_percent) = (
            u.one_of([Numbers::Any, Numbers::Any, Numbers::Extreme, Numbers::Small, Numbers::Ordinary]),
            u.one_of([0, 0, 50]),
        );
        let mut set: Vec<Attr> = Vec::new();
        for (position, declared) in self.types.iter().enumerate() {
            let known = like.and_then(|like| like.get(position)).map(|input| Placement::split(input).0);
            let mut dims = shapes.dims(v, known.and_then(Attr::ty).unwrap_or(declared));
            if let Some(quantized) = Quantized::of(declared)
                && let [(axis, 1)] = quantized.blocks[..]
                && declared.dims().and_then(|dims| dims.get(axis)) == Some(&DYNAMIC)
            {
                dims[axis] = quantized.steps.len() as i64;
            }
            let ty = literal_type(declared, &dims);
            let twin = set.iter().rev().take(8).find(|earlier| earlier.ty() == Some(&ty));
            let value = match (known, twin) {
                (Some(known), _) if u.chance(keep_percent) => known.clone(),
                (_, Some(twin)) if u.chance(8) => twin.clone(),
                _ if ty.float().or(ty.complex()).is_none()
                    && !self.constants.is_empty()
                    && u.chance(if ty.is_scalar() { 30 } else { 10 }) =>
                {
                    Attr::splat(&ty, self.near_constant(u, ty.width().unwrap_or(64)))
                }
                _ if ty.is_scalar() => Attr::Scalar(element(u, &ty, mood), ty),
                _ => constant(u, &ty, mood, 10),
            };
            set.push(within_range(value, declared));
        }
        set
    }

    fn near_constant(&self, u: &mut Unstructured<'_>, width: u32) -> u128 {
        let value = i128::from(u.any_of(&self.constants).copied().unwrap_or(0));
        wrap(value + u.one_of([0, 0, 0, 1, -1, 1 << 8, 1 << 16, 1 << 32, -(1 << 32)]), width)
    }
}
