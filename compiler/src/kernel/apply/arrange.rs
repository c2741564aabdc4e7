//! Moves elements between registers. A relayout, and every op that only rearranges, is this with its own index map.
//!
//! The machine can permute a register's sublanes, rotate or spread its lanes, and select under a mask, all on 32-bit
//! elements. So each part of eight rows is put together from as few such moves as a greedy grouping finds.

use plumbline_ir::dialects::tpu::{SI32, Tpu};
use plumbline_ir::{Attr, Op, Type, Value};

use super::{Lowering, Tiled};
use crate::kernel::layout::{LANES, Layout, Run, SUBLANES, positions, split};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lanes {
    Rotate(i64),
    /// Copy this lane into all.
    Spread(i64),
}

/// Elements that come from one part of one register, and all travel the same way.
struct Move<'a> {
    register: &'a Value,
    packing: i64,
    part: i64,
    lanes: Lanes,
    /// For each sublane of the destination: the sublane that it draws on, and the lanes that it takes.
    sublanes: [i64; SUBLANES as usize],
    cells: [u128; SUBLANES as usize],
}

/// Turns an index into the result into one into a source, and says which source.
pub(super) type Origin<'a> = &'a dyn Fn(&mut Vec<i64>) -> usize;

struct Plan<'a> {
    sources: Vec<(&'a Tiled, Vec<i64>)>,
    origin: Origin<'a>,
    rank: usize,
    lanes_replicated: bool,
}

impl<'a> Plan<'a> {
    /// The moves that fill eight rows of a register, the first of which is row `top`.
    fn moves(&self, leading: &[i64], top: i64, runs: &[Option<Run>]) -> Vec<Move<'a>> {
        let (mut moves, mut index) = (Vec::<Move<'a>>::new(), Vec::new());
        for (to, run) in runs.iter().enumerate().filter_map(|(to, run)| Some((to, run.as_ref()?))) {
            for lane in if self.lanes_replicated { 0..1 } else { run.lanes.clone() } {
                index.clear();
                index.extend_from_slice(leading);
                index.extend_from_slice(&[run.row, run.column + lane - run.lanes.start][2 - self.rank.min(2)..]);
                let (source, grid) = &self.sources[(self.origin)(&mut index)];
                let (register, row, from) = source.layout.locate(grid, &index, top + to as i64);
                let (register, part, sublane) = (&source.registers[register], row / SUBLANES, row % SUBLANES);
                let lanes = match from {
                    Some(from) if self.lanes_replicated => Lanes::Spread(from),
                    _ => Lanes::Rotate((lane - from.unwrap_or(lane)).rem_euclid(LANES)),
                };
                let fits = |known: &Move<'_>| {
                    (known.register.id, known.part, known.lanes) == (register.id, part, lanes)
                        && (known.cells[to] == 0 || known.sublanes[to] == sublane)
                };
                let at = moves.iter().rposition(fits).unwrap_or_else(|| {
                    let (packing, sublanes) = (source.layout.packing, std::array::from_fn(|own| own as i64));
                    moves.push(Move { register, packing, part, lanes, sublanes, cells: Default::default() });
                    moves.len() - 1
                });
                moves[at].sublanes[to] = sublane;
                moves[at].cells[to] |= if self.lanes_replicated { u128::MAX } else { 1 << lane };
            }
        }
        moves
    }
}

impl Lowering<'_> {
    /// A vector whose every element comes from where `origin` says. Its elements may be wider or narrower than the
    /// sources', and are then extended with their sign, truncated or rounded.
    pub fn arrange(&mut self, ty: &Type, layout: Layout, sources: &[Tiled], origin: Origin<'_>) -> Tiled {
        let sources = sources.iter().map(|source| (source, source.layout.grid(&source.ty))).collect();
        let plan =
            Plan { sources, origin, rank: ty.rank().unwrap_or(1), lanes_replicated: layout.offsets[1].is_none() };
        let mut registers = Vec::new();
        for position in positions(&layout.grid(ty)) {
            let mut parts = Vec::new();
            for (part, runs) in (0..).zip(layout.runs(ty, &position).chunks(SUBLANES as usize)) {
                let moves = plan.moves(split(&position, 0).0, part * SUBLANES, runs);
                parts.extend(self.carry_out(&moves).map(|value| (part, value)));
            }
            registers.push(self.pack(parts, ty.elem(), layout.packing));
        }
        Tiled { ty: ty.clone(), layout, registers }
    }

    /// [`Lowering::arrange`] from one source.
    pub fn rearrange(&mut self, source: &Tiled, ty: &Type, layout: Layout, origin: impl Fn(&mut Vec<i64>)) -> Tiled {
        self.arrange(ty, layout, std::slice::from_ref(source), &|index| {
            origin(index);
            0
        })
    }

    /// The same vector in another layout, and perhaps at another width.
    pub fn convert(&mut self, source: &Tiled, elem: &Type, layout: Layout) -> Tiled {
        if source.layout == layout && source.ty.elem() == elem {
            return source.clone();
        }
        self.rearrange(source, &source.ty.with_elem(elem.clone()), layout, |_| {})
    }

    /// The first move needs no mask: whatever else it brings is overwritten, or is padding.
    fn carry_out(&mut self, moves: &[Move<'_>]) -> Option<Value> {
        moves.iter().fold(None, |so_far, step| {
            let mut value = self.unpack(step.register, step.packing, step.part);
            if !step.sublanes.into_iter().eq(0..SUBLANES) {
                value = self.pick(&value, 0, &step.sublanes);
            }
            value = match step.lanes {
                Lanes::Rotate(0) => value,
                Lanes::Rotate(amount) => {
                    let op =
                        Op::new(Tpu::Rotate, std::slice::from_ref(&value)).with_attr("dimension", Attr::int(1, SI32));
                    self.emit(op.with_attr("amount", Attr::int(amount.into(), SI32)), &value.ty)
                }
                Lanes::Spread(lane) => self.pick(&value, 1, &[lane; LANES as usize]),
            };
            Some(so_far.map_or(value.clone(), |so_far| self.blend(&step.cells, &value, &so_far)))
        })
    }

    fn pick(&mut self, register: &Value, axis: i64, indices: &[i64]) -> Value {
        let op = Op::new(Tpu::Gather, std::slice::from_ref(register)).with_attr("dimensions", Attr::i32s(&[axis]));
        self.emit(op.with_attr("indices", Attr::i32s(indices)), &register.ty)
    }
}
