//! Edits of constants and inputs.

use plumbline_ir::{Attr, ValueId};
use rustc_hash::FxHashMap;

use super::Edits;
use crate::constants;
use crate::draft::Draft;
use crate::tree::OpId;

#[derive(Clone, Copy, Hash)]
enum Place {
    Input(ValueId),
    Constant(OpId),
}

impl Edits<'_> {
    /// Uses one constant for all that are equal to it in its block.
    pub(super) fn shared_constants(&mut self) {
        self.add("share-constants", |draft| {
            let (mut first, mut pairs) = (FxHashMap::default(), Vec::new());
            for site in &draft.base.sites {
                if let (Some(value), [result]) = (site.op.constant(), &site.op.results[..]) {
                    // Blocks are told apart by the first op in them.
                    let block = site.before.first().unwrap_or(site.op).offset;
                    let shared = *first.entry((block, value, &result.ty)).or_insert(result);
                    pairs.extend((shared != result).then(|| (result.id, shared.clone())));
                }
            }
            draft.substitute(pairs);
            Some(())
        });
    }

    /// Gives an input the tightest layout, or a buffer of its own.
    pub(super) fn plainer_placements(&mut self) {
        for &(id, placement) in &self.base.placements {
            if placement.layout.is_some() {
                self.add(("tight", id), move |draft| draft.placements.get_mut(&id).map(|place| place.layout = None));
            }
            if placement.buffer.is_some() {
                self.add(("apart", id), move |draft| draft.placements.get_mut(&id).map(|place| place.buffer = None));
            }
        }
    }

    pub(super) fn simpler_data(&mut self) {
        let base = self.base;
        let inputs = base.inputs.iter().flatten().map(|(id, value)| (Place::Input(*id), value));
        let written = base.sites.iter().filter_map(|site| Some((Place::Constant(site.id()), site.op.constant()?)));
        let places: Vec<(Place, &Attr)> = inputs.chain(written).collect();
        // Data seldom all matters, so first try to clear everything, or everything but one.
        for spared in (0..=places.len()).rev() {
            for rank in 0..2 {
                let places = places.clone();
                self.add(("all-data", places.get(spared).map(|place| place.0), rank), move |draft| {
                    for (_, &(place, value)) in places.iter().enumerate().filter(|&(at, _)| at != spared) {
                        if let Some(&bits) = value.ty().map(constants::simple).unwrap_or_default().get(rank) {
                            set(draft, place, value, vec![bits])?;
                        }
                    }
                    Some(())
                });
            }
            if places.len() > MANY_PLACES {
                break;
            }
        }
        for (place, value) in places {
            let Some((ty, lanes)) = value.ty().zip(value.bits()) else { continue };
            let own = lanes.iter().take(OWN_LANES).copied();
            for bits in constants::simple(ty).into_iter().chain(own).filter(|&bits| lanes != [bits]) {
                self.add(("splat", place, bits), move |draft| set(draft, place, value, vec![bits]));
            }
            // Keeps the lanes of one part, or of all parts but one.
            let busy: Vec<usize> = (0..lanes.len()).filter(|&at| lanes.len() > 1 && lanes[at] != 0).collect();
            for (part, alone) in
                busy.chunks(busy.len().div_ceil(PARTS).max(1)).flat_map(|part| [(part, true), (part, false)])
            {
                let span = part[0]..=part[part.len() - 1];
                self.add(("clear", place, span.clone(), alone), move |draft| {
                    let lane = |(at, &bits)| if span.contains(&at) == alone { bits } else { 0 };
                    set(draft, place, value, lanes.iter().enumerate().map(lane).collect())
                });
            }
        }
    }
}

const MANY_PLACES: usize = 8;
/// How many of a constant's own lanes are tried as a splat.
const OWN_LANES: usize = 4;
const PARTS: usize = 8;

fn set(draft: &mut Draft<'_>, place: Place, old: &Attr, lanes: Vec<u128>) -> Option<()> {
    let value = constants::with_lanes(old.ty()?, lanes);
    match place {
        Place::Input(id) => drop(draft.inputs.insert(id, value)),
        Place::Constant(id) => {
            let op = draft.op(id)?;
            op.attrs.set(op.def()?.constant?, value);
        }
    }
    Some(())
}
