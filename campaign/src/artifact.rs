//! Turns what `cargo fuzz` saved into a reduced finding.

use std::path::Path;
use std::time::Instant;

use arbitrary::Unstructured;

use crate::blame::Failing;
use crate::harness::builtin::{DECODED, PARSE, decode};
use crate::judge::{Reason, Skip};
use crate::ledger::Ledger;
use crate::replay::{Outcome, Replayed};
use crate::{Error, Options, Result};

/// The fuzz target that a file came from: the one that is named, else that of its `artifacts/NAME` or `corpus/NAME` folder.
pub(crate) fn fuzz_target(path: &Path, named: Option<&str>) -> Result<Option<&'static str>> {
    let known = |name: &str| DECODED.into_iter().chain([PARSE]).find(|known| *known == name);
    if let Some(name) = named {
        let choices = DECODED.join(", ");
        let unknown = || Error::Usage(format!("there is no fuzz target `{name}`; there are {PARSE}, {choices}"));
        return known(name).map(Some).ok_or_else(unknown);
    }
    let path = std::path::absolute(path).map_err(Error::io("find", path))?;
    let mut folders = path.ancestors().skip(1).filter_map(|folder| folder.file_name()?.to_str());
    let target = folders.next().and_then(known).filter(|_| matches!(folders.next(), Some("artifacts" | "corpus")));
    Ok(target.filter(|_| path.extension().is_none()))
}

/// A failure is filed in the ledger as a campaign would file it.
pub(crate) fn replay(options: &Options, ledger: &Ledger, path: &Path, fuzz_target: &str) -> Result<Replayed> {
    let bytes = crate::files::read_bytes(path)?.1;
    let (trial, target) = (decode(fuzz_target, &mut Unstructured::new(&bytes)), options.target(None)?);
    let pipeline = options.passes.first().unwrap_or(&trial.pipeline);
    target.check_pipeline(pipeline)?;
    ledger.note_target(target.info());
    let judge = options.judge(&*target, true);
    let judgement = match &trial.subject {
        Some(subject) => judge.alone(subject, pipeline)?,
        None => Skip::new(Reason::NotGenerated, "no program comes of these bytes").into(),
    };
    ledger.count(&judgement);
    let outcome = match (trial.subject.as_ref().zip(judgement.failures.first()), &judgement.skip) {
        (Some((subject, failure)), _) => {
            let failing = Failing::new(&subject.module, pipeline, failure.clone());
            judge.triage(ledger, &failing, Instant::now() + judge.reduction_time(), None)?;
            Outcome::Reproduces(format!("{}: {}", failure.kind, failure.message))
        }
        (None, Some(skip)) => Outcome::Skipped(skip.to_string()),
        (None, None) => Outcome::Clean,
    };
    Ok(Replayed { place: path.display().to_string(), target: target.info().name.clone(), outcome, contradicts: false })
}
