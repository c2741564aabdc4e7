//! Types and shapes, as the profile likes them.

use std::ops::RangeInclusive;

use plumbline_ir::decl::{TypeSet, shapes};
use plumbline_ir::{Attr, Container, DYNAMIC, Float, Shaped, Sign, Type};

use super::Builder;
use crate::config;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

impl Builder<'_, '_> {
    /// A scalar type.
    pub fn elem(&mut self) -> Type {
        let profile = self.profile;
        self.weighted(&profile.elems).cloned().unwrap_or(Type::I32)
    }

    /// A scalar type that passes `test`: one of the profile's if it can be, else a common one.
    pub fn elem_such(&mut self, test: impl Fn(&Type) -> bool) -> Result<Type> {
        let mut fitting: Vec<_> = self.profile.elems.iter().filter(|(elem, _)| test(elem)).cloned().collect();
        if fitting.is_empty() || self.chance(config::COMMON_ELEMENT_PERCENT) {
            let integers = [1, 8, 16, 32, 64].map(Type::int).into_iter().chain([
                Type::Index,
                Type::Int(8, Sign::Unsigned),
                Type::Int(32, Sign::Signed),
            ]);
            let common = integers.chain(Float::ALL.map(Type::Float));
            fitting = common.filter(&test).map(|elem| (elem, 1)).collect();
            if fitting.is_empty() {
                fitting = [Float::F32, Float::F64]
                    .map(Type::Complex)
                    .into_iter()
                    .filter(test)
                    .map(|elem| (elem, 1))
                    .collect();
            }
        }
        self.weighted(&fitting).cloned().candidate()
    }

    /// One size. It may be 0.
    pub fn size(&mut self) -> i64 {
        let profile = self.profile;
        self.any_of(&profile.sizes).copied().unwrap_or(2)
    }

    /// Sizes for a rank in this range, with few enough elements to stay quick.
    pub fn shape(&mut self, ranks: RangeInclusive<i64>) -> Vec<i64> {
        let mut sizes: Vec<i64> = (0..self.within(ranks)).map(|_| self.size()).collect();
        while sizes.iter().map(|&size| size.max(1)).product::<i64>() > config::LARGEST_SHAPE {
            sizes.iter_mut().max().into_iter().for_each(|largest| *largest /= 2);
        }
        sizes
    }

    /// The same, without zeros.
    pub fn filled_shape(&mut self, ranks: RangeInclusive<i64>) -> Vec<i64> {
        self.shape(ranks).into_iter().map(|size| size.max(1)).collect()
    }

    /// These sizes, with some of them made dynamic.
    pub fn blur(&mut self, sizes: &[i64]) -> Vec<i64> {
        sizes.iter().map(|&size| if self.chance(self.profile.dynamic_percent) { DYNAMIC } else { size }).collect()
    }

    /// A ranked tensor type for these run-time sizes. Some are dynamic, and some have an encoding.
    pub fn tensor_type(&mut self, sizes: &[i64], elem: Type) -> Type {
        let mut tensor = Shaped::new(Container::Tensor, Some(self.blur(sizes)), elem);
        if self.chance(self.profile.encoding_percent) {
            tensor.encoding = Some(Attr::str(self.one_of(config::ENCODINGS)));
        }
        tensor.into()
    }

    /// A type from the set, with the run-time sizes to give it. Memrefs are not among them.
    pub fn type_in(&mut self, set: &TypeSet) -> Result<(Type, Vec<i64>)> {
        let allowed = |container: Option<Container>| match container {
            None => set.shapes & shapes::SCALAR != 0,
            Some(Container::Vector) => !self.scalar && set.shapes & shapes::VECTOR != 0,
            Some(_) => !self.scalar && set.shapes & shapes::RANKED_TENSOR != 0,
        };
        let only_shaped = usize::from(!allowed(None));
        let containers = self.profile.containers.iter().filter(|(container, _)| allowed(*container));
        let containers: Vec<_> = containers.map(|&(container, weight)| (container, weight + only_shaped)).collect();
        let (container, elem) =
            (*self.weighted(&containers).candidate()?, self.elem_such(|elem| set.allows_elem(elem))?);
        let ranks = self.one_of(config::ELEMENTWISE_RANKS);
        let (ty, sizes) = match container {
            None => (elem, Vec::new()),
            Some(Container::Vector) => {
                let sizes = self.filled_shape(ranks);
                let scalable = !sizes.is_empty() && self.chance(self.profile.scalable_percent);
                let last = sizes.len().saturating_sub(1);
                (Type::vector(&sizes, elem).modified(|vector| vector.scalable = u64::from(scalable) << last), sizes)
            }
            Some(_) => {
                let sizes = self.shape(ranks);
                let unranked = set.shapes & shapes::UNRANKED_TENSOR != 0
                    && self.chance(self.profile.dynamic_percent / config::UNRANKED_RARITY);
                (
                    if unranked {
                        Shaped::new(Container::Tensor, None, elem).into()
                    } else {
                        self.tensor_type(&sizes, elem)
                    },
                    sizes,
                )
            }
        };
        set.contains(&ty).then_some((ty, sizes)).candidate()
    }
}
