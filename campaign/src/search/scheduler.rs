//! Hands blocks of cases to jobs, until the time or the cases run out.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use plumbline_reports::Summary;

use super::block::Block;
use super::{Campaign, sources};
use crate::{Error, Result};

/// For any thread that parses or interprets: both recurse as deep as their limits allow.
pub const STACK_BYTES: usize = 32 << 20;
/// The cases in a block, when a campaign counts cases. Kernels are slow, so their blocks are smaller.
const BLOCK_CASES: u64 = 1024;
const BLOCK_KERNELS: u64 = 128;
const WATCH_EVERY: Duration = Duration::from_millis(200);
const SAVE_EVERY: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug)]
pub enum Budget {
    Time(Duration),
    Cases(u64),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub budget: Budget,
    pub jobs: usize,
    /// This shard's number, and how many there are.
    pub shard: (u64, u64),
}

/// An allocation that fails aborts the process, so a limit on the address space is held against the jobs beforehand.
pub(crate) fn check_address_space(jobs: usize) -> Result<()> {
    const MIB: u64 = 1 << 20;
    let Some(limit) = rustix::process::getrlimit(rustix::process::Resource::As).current else { return Ok(()) };
    let (jobs, cores) = (jobs as u64, std::thread::available_parallelism().map_or(1, usize::from) as u64);
    // glibc reserves 64 MiB for each arena, and makes one for each thread, up to eight for each core.
    let needed = jobs * (STACK_BYTES as u64 + 16 * MIB) + jobs.min(8 * cores) * 64 * MIB + 256 * MIB;
    if needed <= limit {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "{jobs} jobs need {} MiB of address space, and the limit is {} MiB; use fewer --jobs, or raise `ulimit -v`",
        needed / MIB,
        limit / MIB
    )))
}

impl Schedule {
    /// Runs the campaign. `watch` sees its summary several times a second.
    pub fn run(&self, campaign: &Campaign<'_>, mut watch: impl FnMut(&Summary)) -> Result<Summary> {
        let (next_block, (done, results)) = (AtomicU64::new(0), mpsc::channel());
        let (ledger, mut errors) = (&campaign.findings.ledger, Vec::new());
        std::thread::scope(|scope| {
            for _ in 0..self.jobs {
                let (next_block, done) = (&next_block, done.clone());
                let job = std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, move || done.send(self.job(campaign, next_block)));
                errors.extend(job.err().map(|source| Error::Io { doing: "start a job".to_owned(), source }));
            }
            drop(done);
            let mut saved = Instant::now();
            loop {
                // A copy, because a terminal that blocks must not hold the lock.
                watch(&ledger.update(|summary| summary.clone()));
                match results.recv_timeout(WATCH_EVERY) {
                    Ok(result) => errors.extend(result.err()),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                if saved.elapsed() > SAVE_EVERY {
                    saved = Instant::now();
                    errors.extend(campaign.save(false).err());
                }
                if !errors.is_empty() {
                    campaign.cancel.cancel();
                }
            }
        });
        ledger.update(|summary| summary.complete = errors.is_empty() && !campaign.cancel.is_cancelled());
        let summary = campaign.save(true);
        errors.into_iter().find(|error| !error.is_interruption()).map_or(summary, Err)
    }

    /// Takes this shard's next block, until there is none.
    fn job(&self, campaign: &Campaign<'_>, next_block: &AtomicU64) -> Result<()> {
        let (shard, shards) = self.shard;
        let size = if campaign.generator.makes_only_kernels() { BLOCK_KERNELS } else { BLOCK_CASES };
        campaign.warm_up()?;
        while !campaign.is_over() {
            let number = next_block.fetch_add(1, Ordering::Relaxed).saturating_mul(shards).saturating_add(shard);
            let length = match self.budget {
                Budget::Time(_) => None,
                Budget::Cases(cases) => Some(cases.saturating_sub(number.saturating_mul(size)).min(size)),
            };
            if length == Some(0) {
                break;
            }
            sources::fill(&mut Block::new(campaign, number, length))?;
        }
        Ok(())
    }
}
