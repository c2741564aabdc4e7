//! `plumbline report`.

use plumbline_campaign::Result;
use plumbline_campaign::commands::report::{self, PAGE};

use super::{Status, print_doubts, print_findings, print_json};
use crate::args::Report;

pub fn report(args: &Report) -> Result<Status> {
    let report = report::report(&args.folders, &args.out, args.fail_on)?;
    let summary = &report.summary;
    if args.json {
        print_json(summary);
    } else {
        print_findings(summary, &args.out);
        let known = summary.findings.len() - summary.new_findings();
        say!("{} ({known} known, {} cases): {}", summary.verdict(), summary.cases, args.out.join(PAGE).display());
    }
    print_doubts(summary);
    let fatal = report.unreadable || (args.strict && !summary.complete);
    summary.problems.iter().for_each(|problem| note!("{}: {problem}", if fatal { "error" } else { "warning" }));
    Ok(if fatal { Status::Trouble } else { Status::of(summary) })
}
