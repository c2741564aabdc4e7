//! When to give up on the rest of a batch.

use std::time::{Duration, Instant};

use crate::Batch;

/// Two failures show that a bug is common. A third would cost as much, and teach no more.
const MOST_COSTLY_FAILURES: u32 = 2;
/// This near the deadline, the time that is left is better spent on confirming the first.
const LAST_STRETCH: Duration = Duration::from_secs(20);

/// The limits in time of one batch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Time {
    /// For one program.
    pub timeout: Duration,
    pub deadline: Option<Instant>,
}

impl From<Duration> for Time {
    fn from(timeout: Duration) -> Time {
        Time { timeout, deadline: None }
    }
}

impl Batch<'_> {
    pub(crate) fn time(&self) -> Time {
        Time { timeout: self.timeout, deadline: self.deadline }
    }
}

pub(crate) struct Budget {
    deadline: Option<Instant>,
    costly_failures: u32,
}

impl Budget {
    pub fn until(deadline: Option<Instant>) -> Budget {
        Budget { deadline, costly_failures: 0 }
    }

    /// Counts a hang, or a crash that took a search to find.
    pub fn charge(&mut self) {
        let is_late = self.deadline.is_some_and(|deadline| deadline < Instant::now() + LAST_STRETCH);
        self.costly_failures += if is_late { MOST_COSTLY_FAILURES } else { 1 };
    }

    /// Whether the programs that are still open are to be left unrun.
    pub fn is_spent(&self) -> bool {
        self.costly_failures >= MOST_COSTLY_FAILURES || has_passed(self.deadline)
    }
}

pub(crate) fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_hang_ends_a_batch_only_near_its_deadline() {
        let is_spent = |left| {
            let mut budget = Budget::until(Some(Instant::now() + left));
            budget.charge();
            budget.is_spent()
        };
        assert_eq!([LAST_STRETCH / 2, LAST_STRETCH * 100].map(is_spent), [true, false]);
    }
}
