//! How an op's values are divided among its groups.

use std::ops::Range;

use crate::Attr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Variadic,
}

impl Arity {
    fn allows(self, size: i64) -> bool {
        match self {
            Arity::One => size == 1,
            Arity::Optional => size == 0 || size == 1,
            Arity::Variadic => size >= 0,
        }
    }
}

/// Where a group lies among `total` values, when `sizes` lists the size of each. `None` when they do not fit.
pub(crate) fn segment_range(
    groups: impl ExactSizeIterator<Item = Arity>,
    sizes: &Attr,
    total: usize,
    position: usize,
) -> Option<Range<usize>> {
    let Attr::List(_, sizes) = sizes else { return None };
    let fits = sizes.len() == groups.len()
        && sizes.iter().zip(groups).all(|(&size, arity)| arity.allows(size))
        && sizes.iter().map(|&size| i128::from(size)).sum::<i128>() == total as i128;
    if !fits {
        return None;
    }
    let start = sizes.iter().take(position).sum::<i64>() as usize;
    Some(start..start + *sizes.get(position)? as usize)
}

/// The same, when the groups that are not single share the remaining values equally.
pub(crate) fn shared_range(
    mut groups: impl ExactSizeIterator<Item = Arity> + Clone,
    total: usize,
    position: usize,
) -> Option<Range<usize>> {
    let open = groups.clone().filter(|&arity| arity != Arity::One).count();
    let spare = total.checked_sub(groups.len() - open)?;
    let share = spare.checked_div(open).unwrap_or(0);
    let size = |arity: Arity| if arity == Arity::One { 1 } else { share };
    if share * open != spare || groups.clone().any(|arity| !arity.allows(size(arity) as i64)) {
        return None;
    }
    let start: usize = groups.clone().take(position).map(size).sum();
    Some(start..start + size(groups.nth(position)?))
}
