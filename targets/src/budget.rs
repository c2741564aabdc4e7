//! When to give up on the rest of a batch.

use std::time::{Duration, Instant};

use crate::Batch;

/// Two failures show that a bug is common. A third would cost as much, and teach no more.
const MOST_COSTLY_FAILURES: u32 = 2;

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
        self.costly_failures += 1;
    }

    /// Whether the programs that are still open are to be left unrun.
    pub fn is_spent(&self) -> bool {
        self.costly_failures >= MOST_COSTLY_FAILURES || has_passed(self.deadline)
    }
}

pub(crate) fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}
