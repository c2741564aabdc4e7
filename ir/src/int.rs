//! Integers of 1 to 128 bits, held zero-extended in a `u128`.

/// The low `width` bits set.
pub fn mask(width: u32) -> u128 {
    if width >= 128 { u128::MAX } else { (1 << width) - 1 }
}

/// `bits` read as a two's complement number.
pub fn signed(bits: u128, width: u32) -> i128 {
    let spare = 128 - width.clamp(1, 128);
    ((bits << spare) as i128) >> spare
}

/// The low `width` bits of `value`.
pub fn wrap(value: i128, width: u32) -> u128 {
    value as u128 & mask(width)
}

pub fn min_signed(width: u32) -> i128 {
    i128::MIN >> (128 - width.clamp(1, 128))
}

pub fn max_signed(width: u32) -> i128 {
    !min_signed(width)
}
