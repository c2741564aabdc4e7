//! Choices. None of them fails: once the bytes run out, each takes its plainest option.

use std::ops::RangeInclusive;

use arbitrary::Unstructured;
use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Bytes that depend on `path` alone: a seed, then up to three numbers that say which case they are for.
pub fn entropy(path: &[u64], length: usize) -> Vec<u8> {
    let mut key = [0; 32];
    key.chunks_mut(8).zip(path).for_each(|(chunk, part)| chunk.copy_from_slice(&part.to_le_bytes()));
    let mut bytes = vec![0; length];
    ChaCha8Rng::from_seed(key).fill_bytes(&mut bytes);
    bytes
}

pub(crate) trait Draw {
    /// A number in `0..count`, or 0 if that is empty.
    fn below(&mut self, count: usize) -> usize;

    fn seed(&mut self) -> u64;

    fn within(&mut self, range: RangeInclusive<i64>) -> i64 {
        range.start() + self.below((range.end() - range.start()).max(0) as usize + 1) as i64
    }

    /// True in `percent` of a hundred draws.
    fn chance(&mut self, percent: usize) -> bool {
        self.below(100) + percent >= 100
    }

    /// For two forms that are worth the same.
    fn coin(&mut self) -> bool {
        self.chance(50)
    }

    /// One of a list that is written out, and so is not empty.
    fn one_of<T: Clone, const N: usize>(&mut self, options: [T; N]) -> T {
        options[self.below(N)].clone()
    }

    /// The same by weight.
    fn one_by_weight<T: Clone, const N: usize>(&mut self, options: [(T, usize); N]) -> T {
        self.weighted(&options).unwrap_or(&options[0].0).clone()
    }

    /// What was found, in `percent` of a hundred draws. Nothing is drawn if nothing was found.
    fn sometimes<T>(&mut self, percent: usize, found: Option<T>) -> Option<T> {
        if found.is_some() && self.chance(percent) { found } else { None }
    }

    fn any_of<'t, T>(&mut self, options: &'t [T]) -> Option<&'t T> {
        options.get(self.below(options.len()))
    }

    fn weighted<'t, T>(&mut self, options: &'t [(T, usize)]) -> Option<&'t T> {
        let mut ticket = self.below(options.iter().map(|(_, weight)| weight).sum());
        let drawn = |(option, weight): &'t (T, usize)| match ticket.checked_sub(*weight) {
            Some(rest) => {
                ticket = rest;
                None
            }
            None => Some(option),
        };
        options.iter().find_map(drawn)
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        (0..items.len()).for_each(|i| items.swap(i, i + self.below(items.len() - i)));
    }
}

impl Draw for Unstructured<'_> {
    fn below(&mut self, count: usize) -> usize {
        // One byte is too uneven for all but small counts.
        let drawn = match count {
            0 | 1 => return 0,
            2..=16 => self.arbitrary::<u8>().map(u64::from),
            17..=4096 => self.arbitrary::<u16>().map(u64::from),
            _ => self.arbitrary::<u64>(),
        };
        (drawn.unwrap_or(0) % count as u64) as usize
    }

    fn seed(&mut self) -> u64 {
        self.arbitrary().unwrap_or(0)
    }
}
