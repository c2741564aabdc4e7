//! The two floats in the lane of a complex number.
//!
//! Each part keeps a state and bounds of its own, in the half of the lane's spare bytes that one end of a float's
//! bounds would take: a byte for the state, then how many floats lie between its value and either end.

use plumbline_ir::Float;

use crate::scalar::interval::{Interval, Packed};
use crate::{Lane, State};

const STATES: [State; 7] = {
    use State::*;
    [Exact, Bounded, Inexact, Unknown, Unspecified, Uninitialised, Poison]
};
const MAY_BE_NAN: u8 = 0x80;
/// A distance is kept in three bytes: so many leading bits, and how far they are shifted.
const DISTANCE_BITS: u32 = 18;

/// The place of a float among all of its format, with -0 just below +0.
fn place(format: Float, bits: u128) -> i128 {
    if bits & format.sign_bit() == 0 { bits as i128 } else { !((bits ^ format.sign_bit()) as i128) }
}

fn value_at(format: Float, place: i128) -> f64 {
    let size = |place: i128| format.decode((place as u128).min(format.infinity()));
    if place < 0 { -size(!place) } else { size(place) }
}

/// Rounds up.
fn pack_distance(distance: u128) -> [u8; 3] {
    let shift = (129 - distance.leading_zeros()).saturating_sub(DISTANCE_BITS);
    let [_, bytes @ ..] = (shift << DISTANCE_BITS | distance.div_ceil(1 << shift) as u32).to_be_bytes();
    bytes
}

fn distance([a, b, c]: [u8; 3]) -> i128 {
    let packed = u32::from_be_bytes([0, a, b, c]);
    i128::from(packed % (1 << DISTANCE_BITS)) << (packed >> DISTANCE_BITS)
}

fn pack(format: Float, part: Lane) -> [u8; 7] {
    let tag = part.state as u8 + 1;
    if part.state != State::Bounded {
        return [tag, 0, 0, 0, 0, 0, 0];
    }
    let (bounds, own) = (part.interval(format), place(format, part.bits));
    let [[a, b, c], [d, e, f]] =
        [bounds.low, bounds.high].map(|end| pack_distance(own.abs_diff(place(format, format.encode(end)))));
    [if bounds.nan { tag | MAY_BE_NAN } else { tag }, a, b, c, d, e, f]
}

impl Lane {
    /// The complex number with this real and imaginary part. It has the worse of their states.
    pub(crate) fn from_parts(format: Float, parts: [Lane; 2]) -> Lane {
        // No distance can be measured from a NaN.
        let parts = parts.map(|part| if format.is_nan(part.bits) { Lane::new(part.bits, part.state) } else { part });
        let (bits, state) = (format.join(parts.map(|part| part.bits)), parts[0].state.max(parts[1].state));
        if state == State::Exact {
            return Lane::exact(bits);
        }
        Lane { bits, state, bounds: Packed { ends: parts.map(|part| pack(format, part)), nan: false } }
    }

    /// The real and the imaginary part of a complex number.
    pub(crate) fn parts(self, format: Float) -> [Lane; 2] {
        std::array::from_fn(|which| {
            let (bits, [tag, a, b, c, d, e, f]) = (format.split(self.bits)[which], self.bounds.ends[which]);
            match STATES.get(usize::from(tag & !MAY_BE_NAN).wrapping_sub(1)) {
                None => Lane::new(bits, self.state),
                Some(State::Bounded) => {
                    let own = place(format, bits);
                    let [low, high] =
                        [own - distance([a, b, c]), own + distance([d, e, f])].map(|at| value_at(format, at));
                    Lane::exact(bits).or_within(format, Interval { low, high, nan: tag & MAY_BE_NAN != 0 })
                }
                Some(&state) => Lane::new(bits, state),
            }
        })
    }
}
