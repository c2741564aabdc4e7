//! Edits that bring the shapes of a model down. Its sizes are products and sums of each other, so several change at once.

use std::collections::BTreeSet;

use plumbline_ir::Type;

use super::Edits;
use super::types::Change;

/// From so many elements on, a value makes its program slow to run.
const LARGE: usize = 4096;
/// Below so many elements in each value, changing one size at a time is enough.
const SMALL: usize = 256;
/// Only so many of the largest sizes are changed in pairs.
const PAIRED: usize = 8;

impl Edits<'_> {
    fn most_elements(&self) -> usize {
        self.all_types().iter().filter_map(Type::element_count).max().unwrap_or(0)
    }

    /// A kernel's shapes are those of the hardware's registers.
    pub(super) fn has_large_values(&self) -> bool {
        self.most_elements() >= LARGE && !self.base.case.module.has_kernel()
    }

    /// The sizes that can shrink, the largest first.
    fn sizes(&self) -> Vec<i64> {
        let sizes: BTreeSet<i64> = self.all_types().iter().filter_map(Type::dims).flatten().copied().collect();
        sizes.into_iter().rev().filter(|&size| size > 2).collect()
    }

    fn resize(&mut self, sizes: impl IntoIterator<Item = (i64, i64)>) {
        let sizes: Vec<(i64, i64)> = sizes.into_iter().filter(|&(from, to)| (1..from).contains(&to)).collect();
        if !sizes.is_empty() {
            self.restating(Change::Resize(sizes));
        }
    }

    pub(super) fn resizes(&mut self) {
        if self.most_elements() < SMALL || self.base.case.module.has_kernel() {
            return;
        }
        let sizes = self.sizes();
        for most in [2, 5, 17] {
            self.resize(sizes.iter().map(|&size| (size, most)));
        }
        // Small sizes, such as those of a window, may have to stay.
        for count in (1..=sizes.len()).rev().take(2 * PAIRED) {
            let (large, least) = (&sizes[..count], sizes[count - 1]);
            for divisor in [8, 2] {
                self.resize(large.iter().map(|&size| (size, size / divisor)));
            }
            self.resize(large.iter().map(|&size| (size, size - least / 2)));
        }
        let paired = &sizes[..sizes.len().min(PAIRED)];
        for (&lead, &other) in paired.iter().flat_map(|lead| paired.iter().map(move |other| (lead, other))) {
            // The other is a product or a square of the lead, or lies a window away from it, with a stride of 1 or 2.
            let less = lead - lead / 2;
            let options = [other / 2, other / 4, other - less, other.saturating_sub(less.saturating_mul(2))];
            for to in options.into_iter().filter(|&to| other > lead && to > 0) {
                self.resize([(lead, lead / 2), (other, to)]);
            }
        }
    }

    /// Keeps the first or the second half of each dimension of one size, or of those along one axis.
    pub(super) fn halves(&mut self) {
        let types = self.all_types();
        for from in self.sizes() {
            let axes = |dims: &[i64]| -> Vec<_> {
                (0..dims.len()).filter(|&axis| dims[axis] == from).map(|axis| Some((dims.len(), axis))).collect()
            };
            let places: BTreeSet<_> = types.iter().filter_map(Type::dims).flat_map(axes).chain([None]).collect();
            for (place, start) in places.into_iter().flat_map(|place| [(place, 0), (place, from - from / 2)]) {
                self.restating(Change::Crop { from, to: from / 2, start, place });
            }
        }
    }
}
