//! Proves that a loop never ends, by Brent's algorithm: the state is saved at doubling intervals, and compared between.

use crate::stop::{Result, Stop};
use crate::{Datum, Memory, Values, World};

/// Most loops end before this many trips, and are spared the copying.
const FIRST_SAVE: u64 = 16;
/// About how many lanes can be compared in the time of one step.
const LANES_PER_STEP: usize = 32;

struct Saved {
    block: usize,
    args: Vec<Datum>,
    values: Values,
    memory: Memory,
}

#[derive(Default)]
pub(crate) struct CycleFinder {
    saved: Option<Box<Saved>>,
    looks: u64,
    /// [`World::steps_left`] must be down to this for the next look, so that a large state is not compared on every trip.
    next_look: Option<u64>,
}

impl CycleFinder {
    /// To be called whenever control goes to a `block` with `args`.
    #[inline]
    pub fn visit(&mut self, world: &World, block: usize, args: &[Datum]) -> Result<()> {
        if self.next_look.is_some_and(|next| world.steps_left > next) { Ok(()) } else { self.look(world, block, args) }
    }

    fn look(&mut self, world: &World, block: usize, args: &[Datum]) -> Result<()> {
        let is_now = |saved: &Saved| {
            saved.block == block && saved.args == args && saved.values == world.values && saved.memory == world.memory
        };
        if self.saved.as_deref().is_some_and(is_now) {
            return Err(Stop::Endless);
        }
        self.looks += 1;
        if self.looks < FIRST_SAVE {
            return Ok(());
        }
        if self.looks.is_power_of_two() {
            let (values, memory) = (world.values.clone(), world.memory.clone());
            self.saved = Some(Box::new(Saved { block, args: args.to_vec(), values, memory }));
        }
        let size = world.memory.allocated + world.values.len();
        self.next_look = Some(world.steps_left.saturating_sub((size / LANES_PER_STEP) as u64));
        Ok(())
    }
}
