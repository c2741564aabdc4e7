//! The values of a function that is running. Each has a slot, so that resolved code finds it without a search.

use std::sync::Arc;

use plumbline_ir::ValueId;
use rustc_hash::FxHashMap;

use crate::{Datum, Lane, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(u32);

impl Slot {
    pub fn position(self) -> usize {
        self.0 as usize
    }
}

/// Gives each value a slot when it is first asked for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slots(FxHashMap<ValueId, Slot>);

impl Slots {
    pub fn of(&mut self, id: ValueId) -> Slot {
        let next = Slot(self.0.len() as u32);
        *self.0.entry(id).or_insert(next)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Values {
    slots: Arc<Slots>,
    data: Vec<Option<Datum>>,
}

/// For two states of one frame.
impl PartialEq for Values {
    fn eq(&self, other: &Values) -> bool {
        self.data == other.data
    }
}

impl Values {
    pub(crate) fn new(slots: &Arc<Slots>) -> Values {
        Values { slots: Arc::clone(slots), data: vec![None; slots.len()] }
    }

    pub fn get(&self, id: &ValueId) -> Option<&Datum> {
        self.at(*self.slots.0.get(id)?)
    }

    pub fn insert(&mut self, id: ValueId, datum: Datum) {
        match self.slots.0.get(&id) {
            Some(&slot) => self.set(slot, datum),
            None => {
                Arc::make_mut(&mut self.slots).of(id);
                self.data.push(Some(datum));
            }
        }
    }

    pub(crate) fn remove(&mut self, id: &ValueId) -> Option<Datum> {
        self.take(*self.slots.0.get(id)?)
    }

    pub(crate) fn len(&self) -> usize {
        self.data.len()
    }

    #[inline]
    pub(crate) fn at(&self, slot: Slot) -> Option<&Datum> {
        self.data[slot.position()].as_ref()
    }

    #[inline]
    pub(crate) fn take(&mut self, slot: Slot) -> Option<Datum> {
        self.data[slot.position()].take()
    }

    #[inline]
    pub(crate) fn set(&mut self, slot: Slot, datum: Datum) {
        match datum {
            Datum::Scalar(lane) => self.set_lane(slot, lane),
            datum => self.data[slot.position()] = Some(datum),
        }
    }

    /// For a lane that is at most 64 bits wide.
    #[inline(always)]
    pub(crate) fn copy_lane(&mut self, slot: Slot, lane: &Lane) {
        if lane.is_exact() { self.set_exact(slot, lane.bits as u64) } else { self.set_lane(slot, *lane) }
    }

    #[inline]
    pub(crate) fn lane(&self, slot: Slot) -> Option<&Lane> {
        if let Some(Datum::Scalar(lane)) = self.at(slot) { Some(lane) } else { None }
    }

    /// The bits of an exact scalar that is at most 64 bits wide.
    #[inline]
    pub(crate) fn exact(&self, slot: Slot) -> Option<u64> {
        self.lane(slot).filter(|lane| lane.is_exact()).map(|lane| lane.bits as u64)
    }

    #[inline(always)]
    pub(crate) fn set_exact(&mut self, slot: Slot, bits: u64) {
        self.set_bits(slot, bits, State::Exact);
    }

    /// For a state without bounds. Mostly the slot has that state already, and then only its bits are written.
    #[inline(always)]
    pub(crate) fn set_bits(&mut self, slot: Slot, bits: u64, state: State) {
        match &mut self.data[slot.position()] {
            Some(Datum::Scalar(earlier)) if earlier.state == state => earlier.bits = bits.into(),
            _ => self.replace_with_bits(slot, bits, state),
        }
    }

    #[cold]
    fn replace_with_bits(&mut self, slot: Slot, bits: u64, state: State) {
        self.set_lane(slot, Lane::new(bits.into(), state));
    }

    #[inline(always)]
    pub(crate) fn set_lane(&mut self, slot: Slot, lane: Lane) {
        match &mut self.data[slot.position()] {
            Some(Datum::Scalar(earlier)) => *earlier = lane,
            earlier => *earlier = Some(lane.into()),
        }
    }
}
