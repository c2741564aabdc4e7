//! Has the tool print programs in custom syntax, generic form and bytecode, and read each back.

use plumbline_ir::Pipeline;

use super::Mlir;
use super::batch::GROUP;
use super::pieces::{can_nest, is_module};
use super::tool::{Answer, GENERIC};
use crate::budget::has_passed;
use crate::process::Limits;
use crate::{Batch, Diagnostic, Outcome, RoundTrip, TargetError};

/// The tool's own test of generic form and bytecode.
pub(super) const VERIFY_ROUNDTRIP: &str = "--verify-roundtrip";

/// The modules inside the one that the tool printed in custom syntax.
fn inner_modules(printed: &str) -> Vec<String> {
    let mut modules: Vec<String> = Vec::new();
    for line in printed.split_inclusive('\n').filter_map(|line| line.strip_prefix("  ")) {
        if line.starts_with("module ") {
            modules.push(String::new());
        }
        modules.last_mut().into_iter().for_each(|module| *module += line);
    }
    modules
}

impl Mlir {
    /// Each program in custom syntax. One process serves all, unless one of them fails.
    fn printed(&self, texts: &[&str], batch: &Batch<'_>) -> Result<Vec<Answer>, TargetError> {
        if has_passed(batch.deadline) {
            return Ok(vec![Answer::NotRun; texts.len()]);
        }
        let print = |text: &str| self.tool.transform(&GENERIC[1..], text.as_bytes(), Limits::new(batch.timeout));
        if let [text] = texts {
            return Ok(vec![print(text)?.answer()]);
        }
        if texts.iter().all(|text| can_nest(text)) {
            let nested =
                |text: &&str| if is_module(text) { format!("{text}\n") } else { format!("module {{\n{text}}}\n") };
            if let Answer::Printed(all) = print(&texts.iter().map(nested).collect::<String>())?.answer() {
                let modules = inner_modules(&all);
                if modules.len() == texts.len() {
                    return Ok(modules.into_iter().map(Answer::Printed).collect());
                }
            }
        }
        let (first, second) = texts.split_at(texts.len() / 2);
        Ok([self.printed(first, batch)?, self.printed(second, batch)?].concat())
    }

    fn read_back(&self, answer: Answer) -> Result<Outcome, TargetError> {
        Ok(match answer {
            Answer::Printed(text) => match plumbline_ir::parse(&text) {
                Ok(mut module) => self.decode(&mut module).map(|()| Outcome::Compiled(module))?,
                Err(error) => Outcome::Unreadable(error.message),
            },
            Answer::Failed(message) => {
                Outcome::InvalidOutput(Diagnostic { on_rereading: true, ..message.unwrap_or_default().into() })
            }
            Answer::Crash(crash) => Outcome::Crash(crash),
            Answer::Hang(limit) => Outcome::Hang(limit),
            Answer::NotRun => Outcome::NotRun,
        })
    }
}

impl RoundTrip for Mlir {
    fn round_trip(&self, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
        let spelled = self.spell(batch.programs)?;
        let (places, texts): (Vec<usize>, Vec<&str>) =
            spelled.iter().enumerate().filter_map(|(at, text)| Some((at, text.as_deref().ok()?))).unzip();
        let mut outcomes = vec![Outcome::NotRun; spelled.len()];
        if texts.is_empty() {
            return Ok(outcomes);
        }
        let mut printed = Vec::new();
        for (at, answer) in places.into_iter().zip(self.printed(&texts, batch)?) {
            match answer {
                Answer::Printed(text) => printed.push((at, text)),
                Answer::Failed(message) => outcomes[at] = Outcome::Rejected(message.unwrap_or_default().into()),
                death => outcomes[at] = self.read_back(death)?,
            }
        }
        let (none, texts) = (Pipeline::default(), Vec::from_iter(printed.iter().map(|(_, text)| text.as_str())));
        let flags: &[&str] = if self.verifies_round_trips { &[VERIFY_ROUNDTRIP] } else { &[] };
        for ((at, _), answer) in printed.iter().zip(self.job(&none, flags, batch.time()).run(&texts, GROUP)?) {
            outcomes[*at] = self.read_back(answer)?;
        }
        Ok(outcomes)
    }
}
