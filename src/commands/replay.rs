//! `plumbline replay`.

use plumbline_campaign::Result;
use plumbline_campaign::commands::replay::{self, Artifacts, Outcome};

use super::{Status, complain, complain_of_all, print_findings, print_json};
use crate::args::Replay;

pub fn replay(args: &Replay) -> Status {
    match run(args).unwrap_or_else(complain) {
        Status::Trouble | Status::NotJudged if args.bisect => Status::Untestable,
        status => status,
    }
}

fn run(args: &Replay) -> Result<Status> {
    let (mut contradicted, mut replayed) = (false, 0);
    let artifacts = Artifacts { fuzz_target: args.fuzz_target.as_deref(), out: args.out.as_deref() };
    let report = replay::replay(&args.target.options()?, &args.paths, artifacts, |case| {
        let outcome = match &case.outcome {
            Outcome::Reproduces(how) => format!("reproduces on {}: {how}", case.target),
            Outcome::Clean if case.contradicts => format!("is fixed on {}", case.target),
            Outcome::Clean => format!("is clean on {}", case.target),
            Outcome::Skipped(why) => format!("skipped on {}: {why}", case.target),
        };
        let text =
            format!("{}: {outcome}{}", case.place, if case.contradicts { " (its header says otherwise)" } else { "" });
        (contradicted, replayed) = (contradicted | case.contradicts, replayed + 1);
        if args.json { note!("{text}") } else { say!("{text}") }
    })?;
    if args.json {
        print_json(&report.summary);
    } else if let Some(folder) = &report.folder {
        print_findings(&report.summary, folder);
    }
    if replayed == 0 && report.errors.is_empty() {
        note!("there is no case to replay");
    }
    Ok(complain_of_all(report.errors).unwrap_or(match Status::of(&report.summary) {
        _ if args.expect && contradicted => Status::Found,
        Status::Found if args.expect => Status::Clean,
        status => status,
    }))
}
