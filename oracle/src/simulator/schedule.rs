//! The order in which a kernel's blocks run, and how long its values are needed.

use plumbline_ir::{Block, Region, ValueId};
use rustc_hash::FxHashMap;

use crate::stop::{Result, Verified};

pub(super) struct Schedule<'k> {
    /// In reverse postorder. The earliest block that any thread waits for runs next, so that threads meet again where
    /// their paths join.
    pub blocks: Vec<&'k Block>,
    /// For each block of the region, its place among `blocks`.
    pub places: Vec<usize>,
    /// The block and the op after which a value is dead. One that a loop uses again has none.
    pub last_uses: FxHashMap<ValueId, (usize, usize)>,
}

fn successors(block: &Block) -> &[usize] {
    block.ops.last().map_or(&[], |terminator| &terminator.successors)
}

/// The first successor comes first, which puts a loop's body before its exit.
fn reverse_postorder(region: &Region) -> Result<Vec<usize>> {
    let (mut order, mut seen) = (Vec::new(), vec![false; region.blocks.len()]);
    let mut path = vec![(0, successors(region.blocks.first().verified()?))];
    seen[0] = true;
    while let Some((block, left)) = path.pop() {
        let Some((&next, rest)) = left.split_last() else {
            order.push(block);
            continue;
        };
        path.push((block, rest));
        if !std::mem::replace(seen.get_mut(next).verified()?, true) {
            path.push((next, successors(&region.blocks[next])));
        }
    }
    order.reverse();
    Ok(order)
}

impl<'k> Schedule<'k> {
    pub fn of(region: &'k Region) -> Result<Schedule<'k>> {
        let order = reverse_postorder(region)?;
        let blocks: Vec<&Block> = order.iter().map(|&at| &region.blocks[at]).collect();
        let mut places = vec![0; region.blocks.len()];
        order.iter().enumerate().for_each(|(place, &at)| places[at] = place);

        // For each block, the header of the innermost loop around it.
        let mut headers = vec![0; blocks.len()];
        for (place, block) in blocks.iter().enumerate() {
            for header in successors(block).iter().map(|&at| places[at]).filter(|&header| header <= place) {
                headers[header..=place].iter_mut().for_each(|inner| *inner = header.max(*inner));
            }
        }
        let (mut homes, mut last_uses) = (FxHashMap::default(), FxHashMap::default());
        for (place, block) in blocks.iter().enumerate() {
            homes.extend(block.args.iter().map(|arg| (arg.id, place)));
            for (at, op) in block.ops.iter().enumerate() {
                last_uses.extend(op.operands.iter().map(|operand| (operand.id, (place, at))));
                homes.extend(op.results.iter().map(|result| (result.id, place)));
            }
        }
        last_uses.retain(|id, (place, _)| homes.get(id).is_some_and(|&home| home >= headers[*place]));
        Ok(Schedule { blocks, places, last_uses })
    }
}
