//! `plumbline check`.

use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use plumbline_campaign::Result;
use plumbline_campaign::commands::check::{self, Event, Plan};
use plumbline_campaign::input::Request;

use super::{Status, complain_of_all, print_findings, print_json};
use crate::args::{Check, Function};

const LOG_EVERY: Duration = Duration::from_secs(10);

impl Function {
    pub(super) fn request(&self) -> Request {
        Request { entry: self.entry.clone(), args: self.args.clone() }
    }
}

/// Shows how far a suite has got: as a bar on a terminal, and now and then as a line in a log.
struct Progress {
    bar: ProgressBar,
    logged: Instant,
}

impl Progress {
    fn show(&mut self, files: usize, of: usize) {
        let line = format!("{files} of {of} files checked");
        if self.bar.is_hidden() && self.logged.elapsed() >= LOG_EVERY {
            self.logged = Instant::now();
            note!("{line}");
        }
        self.bar.set_message(line);
    }
}

pub fn check(args: &Check) -> Result<Status> {
    let ((mut options, config), json) = (args.target.configured()?, args.results.json);
    options.fail_on = args.results.fail_on.or(options.fail_on);
    args.schedule.iter().try_for_each(|path| options.read_schedule(path))?;
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    // A team's corpus is about its own tool, and a single file is checked to see whether it fails at all.
    let has_folder = args.files.iter().any(|path| path.is_dir());
    let plan = Plan {
        paths: args.files.clone(),
        against: args.against.clone(),
        request: args.function.request(),
        known: if args.known.is_empty() && has_folder { config.known } else { args.known.clone() },
        jobs: args.jobs.or(config.jobs.map(u16::from)).map_or_else(cores, usize::from),
        out: args.results.out.clone(),
    };
    let print = |text: &str| if json { note!("{text}") } else { say!("{text}") };
    let mut progress = Progress { bar: ProgressBar::new_spinner(), logged: Instant::now() };
    let report = check::check(&options, &plan, |event| match event {
        Event::Checked(it) => progress.bar.suspend(|| print(&format!("{}: {}", it.place, it.lines.join("\n    ")))),
        Event::Progress { files, of } if of > 1 => progress.show(files, of),
        Event::Progress { .. } => {}
    });
    progress.bar.finish_and_clear();
    let report = report?;
    let (summary, trouble) = (&report.summary, complain_of_all(report.errors));
    if json {
        print_json(summary);
    } else {
        report.folder.iter().for_each(|folder| print_findings(summary, folder));
    }
    let known = summary.findings.len() - summary.new_findings();
    if known > 0 {
        print(&format!("not new: {known} known finding{}", if known == 1 { "" } else { "s" }));
    }
    let functions = summary.functions.unwrap_or_default();
    print(&functions.to_string());
    summary.account.iter().flat_map(|account| account.lines(functions)).for_each(|line| print(&format!("    {line}")));
    summary.blind.iter().for_each(|reason| print(reason));
    Ok(trouble.unwrap_or(Status::of(summary)))
}
