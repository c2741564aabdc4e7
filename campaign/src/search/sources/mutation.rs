//! Variants of the corpus's entries, under the pipeline in which those reached something new. A block that was reached once
//! is not yet a rewrite that was tested, so most variants keep their parent's ops, and change all that a pattern may
//! have forgotten to check.

use std::sync::Arc;

use arbitrary::Unstructured;
use plumbline_generators::{self as generators, Discard, PassMenu, Variant, defined_inputs, variation};
use plumbline_ir::{Attr, Module, Pipeline, verify};

use super::variants::{accepted, skip};
use super::{Block, Campaign, Purpose, Round, Source, weighted};
use crate::Result;
use crate::judge::{Call, Subject, contained};
use crate::search::corpus::{self, Entry};

const PERCENT: u8 = 18;
/// Where the campaign is aimed at named passes or a project's own code, generated programs reach little of that.
const PERCENT_IF_AIMED: u8 = 27;
const PARENTS: usize = 32;
/// Other entries, from which ops are spliced in.
const DONORS: usize = 48;
/// The variants of a round, and the most of one parent. A round ends early at this size in all.
const VARIANTS: usize = 256;
const VARIANTS_OF_ONE: usize = 32;
const ROUND_SIZE: usize = 4000;
const VARIANT_BYTES: usize = 8000;
/// On its first turn, an entry that was rewritten gets so many inputs, or all if they are at most so many.
const THOROUGH_INPUTS: usize = 64;
const THOROUGH_EXHAUSTIVE: usize = 1024;

#[derive(Clone, Copy)]
enum Way {
    /// Other widths, shapes, constants, flags and operands.
    Details,
    /// One edit that the typing rules vouch for. It may put a related op in, or a number of any size.
    Typed,
    /// Any edit, such as ops from another entry.
    Splice,
    /// The same ops, built anew.
    Relative,
}

const WAYS: [(Way, usize); 4] = [(Way::Details, 30), (Way::Typed, 15), (Way::Splice, 25), (Way::Relative, 30)];
/// For a parent that the interpreter cannot run.
const WAYS_IF_UNKNOWN: [(Way, usize); 2] = [(Way::Details, 50), (Way::Splice, 50)];

enum Child {
    /// Well-typed, with inputs on which it is defined.
    Defined(Module, Vec<Vec<Attr>>),
    /// Only the compiler can say whether it is valid.
    Doubtful(Variant),
}

pub(super) struct Mutation;

fn child(
    block: &Block<'_>,
    u: &mut Unstructured<'_>,
    donors: &generators::Corpus,
    parent: &Entry,
) -> std::result::Result<Child, Discard> {
    let generator = &block.campaign.generator;
    let way =
        weighted(u, if parent.inputs.is_empty() { &WAYS_IF_UNKNOWN[..] } else { &WAYS }).ok_or(Discard::DeadEnd)?;
    let variant = match way {
        Way::Details => donors.vary_details(u, &parent.module),
        Way::Typed => Variant { module: variation(u, &parent.module), edits: Vec::new() },
        Way::Splice => donors.vary(u, &parent.module, &|edit| block.feedback.edit_weight(edit)),
        Way::Relative => {
            let mut program = generator.relative(u, &parent.module)?;
            program.module.ops.sort_by_key(|op| op.symbol() != Some(generators::Program::ENTRY));
            return Ok(Child::Defined(program.module, program.inputs));
        }
    };
    if variant.module.ops == parent.module.ops {
        return Err(Discard::DeadEnd);
    }
    if !generator.can_spell(&variant.module) {
        return Err(Discard::Unspellable);
    }
    if parent.inputs.is_empty() || !verify(&variant.module).is_well_typed() {
        return Ok(Child::Doubtful(variant));
    }
    let inputs = defined_inputs(&variant.module, &parent.module, &parent.inputs, u.arbitrary().unwrap_or(0));
    if inputs.is_empty() { Err(Discard::Undefined) } else { Ok(Child::Defined(variant.module, inputs)) }
}

/// The entry itself, with inputs enough to show a difference.
fn thorough(entry: &Entry, pipeline: &Pipeline, seed: u64) -> Subject {
    let mut subject = corpus::subject(entry.module.clone(), entry.inputs.clone(), pipeline, seed);
    for call in &mut subject.calls {
        let inputs =
            generators::inputs(&entry.module, &call.entry, &entry.inputs, seed, THOROUGH_INPUTS, THOROUGH_EXHAUSTIVE);
        *call = Call { inputs, more: None, ..call.clone() };
    }
    subject
}

/// A round's programs, each with its parent.
fn offspring<'p>(
    block: &mut Block<'_>,
    donors: &generators::Corpus,
    parents: &'p [Arc<Entry>],
    pipeline: &Pipeline,
) -> Result<Vec<(Subject, &'p Entry)>> {
    let (campaign, mut subjects, mut doubtful, mut size) = (block.campaign, Vec::new(), Vec::new(), 0);
    for parent in parents {
        if parent.pick() && block.is_timed() && parent.was_rewritten() && !parent.inputs.is_empty() {
            subjects.push((thorough(parent, pipeline, block.take_spare_number()), &**parent));
        }
    }
    let is_fit = |module: &Module| (campaign.is_wanted)(module) && PassMenu::suits(pipeline, module);
    for parent in parents.iter().cycle().take(block.room(VARIANTS.min(VARIANTS_OF_ONE * parents.len()))) {
        let (bytes, seed) = (block.entropy(Purpose::Case, VARIANT_BYTES), block.take_spare_number());
        match contained(|| child(block, &mut Unstructured::new(&bytes), donors, parent)) {
            Ok(Ok(Child::Defined(module, inputs))) if is_fit(&module) => {
                subjects.push((corpus::subject(module, inputs, pipeline, seed), &**parent));
            }
            Ok(Ok(Child::Doubtful(variant))) if is_fit(&variant.module) => doubtful.push((variant, &**parent)),
            Ok(unfit) => block.discard(unfit.err().unwrap_or(Discard::MissingOp)),
            Err(defect) => skip(block, defect),
        }
        size += parent.size;
        if size > ROUND_SIZE {
            break;
        }
    }
    subjects.extend(accepted(block, doubtful)?.0);
    Ok(subjects)
}

impl Source for Mutation {
    fn takes(&self, campaign: &Campaign<'_>, round: &mut Round<'_>) -> bool {
        let is_aimed = campaign.seed_index.has_own || !campaign.passes.is_empty();
        let percent = if is_aimed { PERCENT_IF_AIMED } else { PERCENT };
        campaign.is_guided() && campaign.corpus.has_entries_for(round.given.as_ref()) && round.is_due(percent)
    }

    fn run(&mut self, block: &mut Block<'_>, round: &mut Round<'_>) -> Result<()> {
        let campaign = block.campaign;
        block.take_spare_number();
        let Some((pipeline, parents)) = campaign.corpus.parents(&mut round.u, round.given.take(), PARENTS) else {
            return Ok(());
        };
        if !campaign.may_run(&pipeline)? {
            parents.iter().for_each(|parent| _ = parent.pick());
            return Ok(());
        }
        let others = campaign.corpus.sample(&mut round.u, DONORS);
        let kept = generators::Corpus::new(parents.iter().chain(&others).map(|entry| &entry.module));
        let donors = if !campaign.seeds.is_empty() && round.chance(50) { &campaign.seed_index.corpus } else { &kept };
        let (subjects, parents): (Vec<_>, Vec<_>) = offspring(block, donors, &parents, &pipeline)?.into_iter().unzip();
        for (judgement, parent) in block.judge_sample_first(subjects, &pipeline)?.iter().zip(parents) {
            if !judgement.new_blocks.is_empty() {
                parent.count_find();
            }
        }
        Ok(())
    }
}
