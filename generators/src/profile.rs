//! Swarm testing: a group of programs shares a small random part of the ops, types and sizes, so that the same few ops
//! meet each other often.

use std::sync::Arc;

use arbitrary::Unstructured;
use plumbline_ir::registry::Description;
use plumbline_ir::versions::Spelling;
use plumbline_ir::{Container, Dialect, Float, OpKind, Type};

use crate::Selection;
use crate::constants::Numbers;
use crate::dialects::{self, Recipe};
use crate::draw::Draw;
use crate::learned::Learned;

#[derive(Clone, Debug)]
pub struct Profile {
    pub(crate) kernel: bool,
    pub(crate) ops: Vec<(OpKind, usize)>,
    pub(crate) learned: Learned,
    /// How many of a program's ops are described ones, where the profile has any.
    pub(crate) learned_percent: usize,
    /// Scalar arithmetic for the bodies of other ops.
    pub(crate) fillers: Vec<(OpKind, usize)>,
    /// Element types. There is always an integer among them, and a float.
    pub(crate) elems: Vec<(Type, usize)>,
    /// Where elementwise ops make a new value: `None` is a scalar.
    pub(crate) containers: Vec<(Option<Container>, usize)>,
    pub(crate) sizes: Vec<i64>,
    pub(crate) numbers: Numbers,
    pub(crate) longest: usize,
    /// How often a new value is a constant and not an argument. Folders need those, range analysis the others.
    pub(crate) constant_percent: usize,
    /// Programs start from integers in known ranges, and end by testing what became of those.
    pub(crate) ranges: bool,
    pub(crate) flag_percent: usize,
    pub(crate) dynamic_percent: usize,
    pub(crate) encoding_percent: usize,
    pub(crate) scalable_percent: usize,
    /// Dialects whose ops cost the compiler little, and so come in larger batches.
    light: bool,
}

fn available(dialect: Dialect, spelling: &Spelling) -> Vec<(OpKind, usize)> {
    let weighed = |op| Some((op, dialects::recipe(op).weight())).filter(|&(op, weight)| weight > 0 && spelling.has(op));
    dialect.ops().into_iter().filter_map(weighed).collect()
}

/// A random part of `ops`, with weights that add up to about `total`.
fn swarm(u: &mut Unstructured<'_>, mut ops: Vec<(OpKind, usize)>, total: usize) -> Vec<(OpKind, usize)> {
    u.shuffle(&mut ops);
    ops.truncate(u.one_of([usize::MAX, 3, 6, 6, 10, 10, 16, 24]));
    let sum = ops.iter().map(|(_, weight)| weight).sum::<usize>().max(1);
    ops.into_iter().map(|(op, weight)| (op, (weight * total / sum).max(1))).collect()
}

fn integer(u: &mut Unstructured<'_>) -> Type {
    match u.below(16) {
        0..=2 => Type::I32,
        3 | 4 => Type::I64,
        5 | 6 => Type::I8,
        7 => Type::I16,
        8..=10 => Type::Index,
        11 | 12 => Type::I1,
        13 => Type::int(u.one_of([2, 3, 4])),
        14 => Type::int(u.one_of([7, 9, 24, 31, 33, 48, 63, 65, 128])),
        _ => Type::int(u.within(2..=128) as u32),
    }
}

impl Profile {
    /// `focus` names ops that some pass looks for; a few of them get much of the weight.
    pub(crate) fn new(
        u: &mut Unstructured<'_>,
        selection: &Selection,
        spelling: &Spelling,
        focus: &[OpKind],
    ) -> Profile {
        let choices = selection.dialects.iter().map(|&dialect| (Some(dialect), dialects::share(dialect)));
        let choices =
            choices.filter(|(dialect, _)| dialect.is_some_and(|dialect| !available(dialect, spelling).is_empty()));
        let choices: Vec<_> = choices.chain(selection.kernels.then_some((None, 30))).collect();
        let main = u.any_of(focus).map(|op| op.dialect()).or(u.weighted(&choices).copied().flatten());
        let mut ops = Vec::new();
        let mut present: Vec<Dialect> = main.into_iter().collect();
        if let Some(main) = main {
            ops = swarm(u, available(main, spelling), 1000);
            let focused = focus.iter().filter(|op| op.dialect() == main).map(|&op| (op, 1));
            ops.extend(swarm(u, focused.collect(), 1000));
            let guest = u.weighted(&choices).copied().flatten().filter(|_| u.chance(30));
            // No compiler takes both in one program.
            let guest =
                guest.filter(|&guest| ![main, guest].iter().all(|d| matches!(d, Dialect::Tosa | Dialect::Stablehlo)));
            for &(other, percent) in dialects::companions(main).iter().chain(&guest.map(|guest| (guest, 100))) {
                // Arithmetic serves every dialect; the others come only where they were asked for.
                if (other == Dialect::Arith || selection.dialects.contains(&other)) && u.chance(percent) {
                    let total = u.one_of([300, 1000]) * if dialects::share(main) < 10 { 3 } else { 1 };
                    ops.extend(swarm(u, available(other, spelling), total));
                    present.push(other);
                }
            }
        }
        let mut fillers = available(Dialect::Arith, spelling);
        fillers.retain(|&(op, _)| matches!(dialects::recipe(op), Recipe::Regular(_)));
        let mut fillers = swarm(u, fillers, 600);
        fillers.extend(dialects::PLAIN_ARITHMETIC.map(|op| (op.into(), 100)));
        if let Some(Dialect::Math) =
            selection.dialects.iter().find(|&&dialect| dialect == Dialect::Math && u.chance(30))
        {
            fillers.extend(swarm(u, available(Dialect::Math, spelling), 300));
        }

        let float_weight = u.one_of([1, 1, 10, 30]);
        let mut elems: Vec<_> = (0..u.within(1..=4)).map(|_| (integer(u), 10)).collect();
        elems.extend((0..u.within(1..=2)).map(|_| {
            (Type::Float(u.one_of([Float::F32, Float::F32, Float::F64, Float::F16, Float::BF16])), float_weight)
        }));
        let has = |dialects: &[Dialect]| present.iter().any(|dialect| dialects.contains(dialect));
        let vectors = has(&[Dialect::Vector]);
        let tensors =
            has(&[Dialect::Tensor, Dialect::Tosa, Dialect::Linalg, Dialect::Bufferization, Dialect::Stablehlo]);
        let containers = vec![
            (None, 20),
            (Some(Container::Vector), if vectors { 40 } else { u.one_of([0, 0, 1, 2, 20]) }),
            (Some(Container::Tensor), if tensors { 30 } else { u.one_of([0, 0, 0, 2, 20]) }),
        ];
        let light = main.is_some() && !(vectors || tensors || has(&[Dialect::MemRef, Dialect::Affine]));
        let learned = selection.learned.swarm(u);
        Profile {
            kernel: main.is_none(),
            ops,
            learned_percent: if learned.is_empty() { 0 } else { u.one_of([60, 35, 85]) },
            learned,
            fillers,
            elems,
            containers,
            sizes: (0..u.within(2..=4)).map(|_| u.one_of([2, 1, 3, 4, 2, 1, 3, 4, 1, 2, 5, 6, 8, 0])).collect(),
            numbers: if u.chance(if light { 10 } else { 45 }) {
                u.one_of([Numbers::Small, Numbers::Small, Numbers::Ordinary])
            } else {
                u.one_of([Numbers::Any, Numbers::Any, Numbers::Extreme])
            },
            longest: if light { u.one_of([8, 12, 20]) } else { u.one_of([3, 5, 8]) },
            constant_percent: u.one_of([50, 25, 50, 70, 95]),
            ranges: false,
            flag_percent: u.one_of([0, 0, 10, 40]),
            dynamic_percent: u.one_of([0, 0, 15, 40, 75]),
            encoding_percent: if has(&[Dialect::Tensor]) {
                u.one_of([0, 0, 15, 90, 90])
            } else {
                u.one_of([0, 0, 0, 0, 10, 50])
            },
            scalable_percent: u.one_of([0, 0, 0, 5]),
            light,
        }
    }

    pub(crate) fn without(mut self, ops: &[&str]) -> Profile {
        self.ops.retain(|(op, _)| !ops.contains(&op.name()));
        self
    }

    /// The same with these described ops and weights, for a caller that steers by what the compiler accepts.
    pub fn with_described(mut self, ops: Vec<(Arc<Description>, usize)>) -> Profile {
        self.learned.ops = ops;
        Profile { learned_percent: self.learned_percent.max(60), ..self }
    }

    /// Short chains, for a pass that reasons about ranges: they soon grow too wide to say anything.
    pub(crate) fn for_ranges(self) -> Profile {
        Profile { ranges: true, longest: 4, constant_percent: self.constant_percent.max(70), ..self }
    }

    /// The same ops on more kinds of type, for programs that are verified and never run.
    pub fn for_verifiers(mut self) -> Profile {
        self.containers.iter_mut().for_each(|(_, weight)| *weight = 1);
        Profile {
            longest: 4,
            encoding_percent: 35,
            dynamic_percent: 15,
            scalable_percent: 15,
            flag_percent: 15,
            ..self
        }
    }

    /// How many programs are worth compiling under one pipeline.
    pub fn group_size(&self) -> usize {
        match (self.kernel, self.light) {
            (true, _) => 16,
            (_, true) => 192,
            _ => 64,
        }
    }
}
