//! Swarm testing: a group of programs shares a small random part of the ops, types and sizes, so that the same few ops
//! meet each other often.

use std::sync::Arc;

use arbitrary::Unstructured;
use plumbline_ir::registry::Description;
use plumbline_ir::versions::Spelling;
use plumbline_ir::{Container, Dialect, Float, OpKind, Type};

use crate::Selection;
use crate::config::{self, IntegerType};
use crate::constants::Numbers;
use crate::dialects::{self, ARITHMETIC, FUNCTIONS, Recipe, Traits, traits};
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
    /// The most ops beside those that were asked for.
    pub(crate) longest: usize,
    /// How often a new value is a constant and not an argument.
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

pub(crate) fn available(dialect: Dialect, spelling: &Spelling) -> Vec<(OpKind, usize)> {
    let weighed = |op| Some((op, dialects::recipe(op).weight())).filter(|&(op, weight)| weight > 0 && spelling.has(op));
    dialect.ops().into_iter().filter_map(weighed).collect()
}

/// A random part of `ops`, with weights that add up to about `total`.
fn swarm(u: &mut Unstructured<'_>, mut ops: Vec<(OpKind, usize)>, total: usize) -> Vec<(OpKind, usize)> {
    u.shuffle(&mut ops);
    ops.truncate(u.one_of(config::SWARM_SIZES));
    let sum = ops.iter().map(|(_, weight)| weight).sum::<usize>().max(1);
    ops.into_iter().map(|(op, weight)| (op, (weight * total / sum).max(1))).collect()
}

fn integer(u: &mut Unstructured<'_>) -> Type {
    match u.one_by_weight(config::INTEGER_TYPES) {
        IntegerType::Bits(width) => Type::int(width),
        IntegerType::Index => Type::Index,
        IntegerType::Tiny => Type::int(u.one_of(config::TINY_WIDTHS)),
        IntegerType::Odd => Type::int(u.one_of(config::ODD_WIDTHS)),
        IntegerType::AnyWidth => Type::int(u.within(config::ANY_WIDTH) as u32),
    }
}

fn elements(u: &mut Unstructured<'_>) -> Vec<(Type, usize)> {
    let float_weight = u.one_of(config::FLOAT_WEIGHTS);
    let mut elems = Vec::new();
    for _ in 0..u.within(config::INTEGER_TYPE_COUNT) {
        elems.push((integer(u), config::INTEGER_WEIGHT));
    }
    for _ in 0..u.within(config::FLOAT_TYPE_COUNT) {
        elems.push((Type::Float(u.one_of(config::FLOAT_TYPES)), float_weight));
    }
    elems
}

/// The element types that few profiles have: narrow floats, and complex numbers where a dialect computes on them.
fn rare_elements(
    u: &mut Unstructured<'_>,
    main: Option<Dialect>,
    present: &[Traits],
    spelling: &Spelling,
) -> Vec<(Type, usize)> {
    let is_had = |elem: &Type| main.is_some() && spelling.has_type(main, &Type::tensor(&[], elem.clone()));
    let mut elems = Vec::new();
    let narrow: Vec<Type> = Float::NARROW.map(Type::Float).into_iter().filter(is_had).collect();
    if !narrow.is_empty() && u.chance(config::NARROW_FLOAT_PERCENT) {
        for _ in 0..u.within(config::FLOAT_TYPE_COUNT) {
            elems.extend(u.any_of(&narrow).cloned());
        }
    }
    // A dialect of whole models has many other things to try.
    if is_had(&Type::Complex(Float::F32))
        && let Some(dialect) = present.iter().find(|dialect| dialect.complex)
        && (!dialect.for_models || u.chance(config::COMPLEX_MODEL_PERCENT))
    {
        let part = u.one_of(config::FLOAT_TYPES);
        elems.push(Type::Complex(if dialect.for_models { part.max(Float::F32) } else { part }));
    }
    elems.into_iter().map(|elem| (elem, config::RARE_ELEMENT_WEIGHT)).collect()
}

fn fillers(u: &mut Unstructured<'_>, selection: &Selection, spelling: &Spelling) -> Vec<(OpKind, usize)> {
    let mut fillers = available(ARITHMETIC, spelling);
    fillers.retain(|&(op, _)| matches!(dialects::recipe(op), Recipe::Regular(_)));
    let mut fillers = swarm(u, fillers, config::FILLER_WEIGHT);
    fillers.extend(dialects::PLAIN_ARITHMETIC.map(|op| (op.into(), config::PLAIN_FILLER_WEIGHT)));
    if selection.dialects.contains(&FUNCTIONS) && u.chance(config::FUNCTION_FILLER_PERCENT) {
        fillers.extend(swarm(u, available(FUNCTIONS, spelling), config::FUNCTION_FILLER_WEIGHT));
    }
    fillers
}

impl Profile {
    /// `focus` names ops that some pass looks for; a few of them get much of the weight.
    pub(crate) fn new(
        u: &mut Unstructured<'_>,
        selection: &Selection,
        spelling: &Spelling,
        focus: &[OpKind],
    ) -> Profile {
        let choices = selection.dialects.iter().map(|&dialect| (Some(dialect), traits(dialect).share));
        let choices =
            choices.filter(|(dialect, _)| dialect.is_some_and(|dialect| !available(dialect, spelling).is_empty()));
        let choices: Vec<_> = choices.chain(selection.kernels.first().map(|_| (None, config::KERNEL_SHARE))).collect();
        let main = u.any_of(focus).map(|op| op.dialect()).or(u.weighted(&choices).copied().flatten());
        let mut ops = Vec::new();
        let mut present: Vec<Dialect> = main.into_iter().collect();
        if let Some(main) = main {
            ops = swarm(u, available(main, spelling), config::LEAD_WEIGHT);
            let focused = focus.iter().filter(|op| op.dialect() == main).map(|&op| (op, 1));
            ops.extend(swarm(u, focused.collect(), config::LEAD_WEIGHT));
            let guest = u.weighted(&choices).copied().flatten();
            let guest = u
                .sometimes(config::GUEST_PERCENT, guest)
                .filter(|&guest| !(traits(main).for_models && traits(guest).for_models));
            let boost = if traits(main).share < config::FULL_SHARE { config::COMPANION_BOOST } else { 1 };
            for &(other, percent) in dialects::companions(main).iter().chain(&guest.map(|guest| (guest, 100))) {
                // Arithmetic serves every dialect; the others come only where they were asked for.
                if (other == ARITHMETIC || selection.dialects.contains(&other)) && u.chance(percent) {
                    let total = u.one_of(config::COMPANION_WEIGHTS) * boost;
                    ops.extend(swarm(u, available(other, spelling), total));
                    present.push(other);
                }
            }
        }
        let (fillers, mut elems) = (fillers(u, selection, spelling), elements(u));
        let present: Vec<Traits> = present.into_iter().map(traits).collect();
        elems.extend(rare_elements(u, main, &present, spelling));
        let works_on = |container| present.iter().any(|dialect| dialect.container == Some(container));
        let vectors =
            if works_on(Container::Vector) { config::VECTOR_WEIGHT } else { u.one_of(config::STRAY_VECTOR_WEIGHTS) };
        let tensors =
            if works_on(Container::Tensor) { config::TENSOR_WEIGHT } else { u.one_of(config::STRAY_TENSOR_WEIGHTS) };
        let containers =
            vec![(None, config::SCALAR_WEIGHT), (Some(Container::Vector), vectors), (Some(Container::Tensor), tensors)];
        let light = main.is_some() && present.iter().all(|dialect| dialect.container.is_none());
        let learned = selection.learned.swarm(u);
        Profile {
            kernel: main.is_none(),
            ops,
            learned_percent: if learned.is_empty() { 0 } else { u.one_of(config::DESCRIBED_PERCENTS) },
            learned,
            fillers,
            elems,
            containers,
            sizes: (0..u.within(config::SIZE_COUNT)).map(|_| u.one_of(config::SIZES)).collect(),
            numbers: if u.chance(config::SMALL_NUMBERS_PERCENT.of(light)) {
                u.one_of(config::SMALL_NUMBERS)
            } else {
                u.one_of(config::WIDE_NUMBERS)
            },
            longest: u.one_of(config::LONGEST_PROGRAMS.of(light)),
            constant_percent: u.one_of(config::CONSTANT_PERCENTS),
            ranges: false,
            flag_percent: u.one_of(config::FLAG_PERCENTS),
            dynamic_percent: u.one_of(config::DYNAMIC_PERCENTS),
            encoding_percent: if present.iter().any(|dialect| dialect.carries_encodings) {
                u.one_of(config::ENCODING_PERCENTS)
            } else {
                u.one_of(config::STRAY_ENCODING_PERCENTS)
            },
            scalable_percent: u.one_of(config::SCALABLE_PERCENTS),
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
        Profile { learned_percent: self.learned_percent.max(config::USUAL_DESCRIBED_PERCENT), ..self }
    }

    /// Short chains, for a pass that reasons about ranges.
    pub(crate) fn for_ranges(self) -> Profile {
        Profile {
            ranges: true,
            longest: config::RANGE_PROGRAM_LENGTH,
            constant_percent: self.constant_percent.max(config::RANGE_CONSTANT_PERCENT),
            ..self
        }
    }

    /// The same ops on more kinds of type, for programs that are verified and never run.
    pub fn for_verifiers(mut self) -> Profile {
        self.containers.iter_mut().for_each(|(_, weight)| *weight = 1);
        Profile {
            longest: config::VERIFIER_PROGRAM_LENGTH,
            encoding_percent: config::VERIFIER_ENCODING_PERCENT,
            dynamic_percent: config::VERIFIER_FEATURE_PERCENT,
            scalable_percent: config::VERIFIER_FEATURE_PERCENT,
            flag_percent: config::VERIFIER_FEATURE_PERCENT,
            ..self
        }
    }

    /// How many programs are worth compiling under one pipeline.
    pub fn group_size(&self) -> usize {
        if self.kernel { config::KERNEL_GROUP_SIZE } else { config::GROUP_SIZE.of(self.light) }
    }
}
