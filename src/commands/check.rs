//! `plumbline check`.

use plumbline_campaign::Result;
use plumbline_campaign::commands::check;
use plumbline_campaign::input::Request;

use super::{Status, complain_of_all, print_findings, print_json};
use crate::args::{Check, Function};

impl Function {
    pub(super) fn request(&self) -> Request {
        Request { entry: self.entry.clone(), args: self.args.clone() }
    }
}

pub fn check(args: &Check) -> Result<Status> {
    let (mut options, json) = (args.target.options()?, args.results.json);
    options.fail_on = args.results.fail_on.or(options.fail_on);
    let report =
        check::check(&options, &args.function.request(), &args.files, args.results.out.as_deref(), |checked| {
            let text = format!("{}: {}", checked.place, checked.lines.join("\n    "));
            if json { note!("{text}") } else { say!("{text}") }
        })?;
    let functions = report.summary.functions.unwrap_or_default();
    let trouble = complain_of_all(report.errors);
    if json {
        print_json(&report.summary);
        note!("{functions}");
    } else {
        report.folder.iter().for_each(|folder| print_findings(&report.summary, folder));
        say!("{functions}");
    }
    Ok(trouble.unwrap_or(Status::of(&report.summary)))
}
