//! How pipelines are drawn.

/// How often a pass is chosen before its programs. The other half finds what nobody knew a pass to look at.
pub const FOCUS_PERCENT: usize = 50;
/// How often a data-flow pass gets programs that start from known ranges. On others it mostly learns nothing.
pub const RANGE_PROFILE_PERCENT: usize = 60;
/// How often more programs are made for a pipeline's first pass. Later ones get only what it leaves.
pub const FIRST_PASS_PERCENT: usize = 60;
/// How many of a group's programs are looked at. They share a profile, so a few stand for all.
pub const PROGRAMS_SAMPLED: usize = 24;
/// How many times likelier a lowering is after the first pipeline, so that paths get on towards machine code.
pub const LOWERING_BOOST: usize = 4;
/// How often a pass is drawn that no table lists. It can only crash, hang or give invalid IR.
pub const UNLISTED_PASS_PERCENT: usize = 5;
/// The passes beside the main one. Most bugs need none, and each may take away what the next would get wrong.
pub const EXTRA_PASSES: [usize; 6] = [0, 0, 0, 1, 1, 2];
/// How often an option is set. Under half, because the defaults are what most users run.
pub const OPTION_PERCENT: usize = 45;
/// The weight of a pass whose row states none.
pub const PASS_WEIGHT: usize = 10;
/// A pass that can show no wrong result gets fewer turns.
pub const UNJUDGED_PASS_WEIGHT: usize = 2;
