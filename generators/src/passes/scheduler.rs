//! Turns in proportion to weights. A campaign has only a few turns for most passes, so independent draws would leave
//! some with none.

use crate::draw::Draw;

/// The wait between two turns at weight 1.
const PERIOD: usize = 1 << 12;

#[derive(Default)]
pub struct PassScheduler {
    /// When each member's next turn is.
    due: Vec<usize>,
}

impl PassScheduler {
    /// The position of the member whose turn it is. The weights must be the same on each call, and above 0.
    pub(super) fn next(&mut self, u: &mut impl Draw, weights: &[usize]) -> Option<usize> {
        if self.due.is_empty() {
            self.due = weights.iter().map(|weight| u.below(PERIOD / weight)).collect();
        }
        let (member, due) = self.due.iter_mut().enumerate().min_by_key(|(_, due)| **due)?;
        *due += PERIOD / weights[member];
        Some(member)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_member_gets_its_share_of_a_few_turns() {
        for seed in 0..20 {
            let bytes = crate::entropy(&[seed], 64);
            let (mut u, mut scheduler, mut turns) =
                (arbitrary::Unstructured::new(&bytes), PassScheduler::default(), [0; 3]);
            (0..13).for_each(|_| turns[scheduler.next(&mut u, &[1, 8, 4]).unwrap()] += 1);
            assert_eq!(turns, [1, 8, 4]);
        }
    }
}
