//! The knobs that shape what a campaign tests, each with its value and its reason. Changing one changes the cases that
//! a seed gives.
//!
//! A list stands for one of its entries, drawn evenly, so an entry that is repeated comes more often. In a list of
//! pairs, the number is a weight. The numbers of one dialect's recipes stand with them in `dialects/`, and the weights
//! of passes in their tables.

mod constants;
mod kernels;
mod mutants;
mod pipelines;
mod profiles;
mod programs;
mod schedules;
mod sweeps;
mod triton;

pub(crate) use constants::*;
pub(crate) use kernels::*;
pub(crate) use mutants::*;
pub(crate) use pipelines::*;
pub(crate) use profiles::*;
pub(crate) use programs::*;
pub(crate) use schedules::*;
pub(crate) use sweeps::*;
pub(crate) use triton::*;
