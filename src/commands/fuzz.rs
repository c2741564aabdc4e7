//! `plumbline fuzz`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use plumbline_campaign::Result;
use plumbline_campaign::commands::fuzz::{self, Budget, Plan};
use plumbline_reports::Summary;

use super::{Status, print_doubts, print_findings, print_json};
use crate::args::{Fuzz, Switch};

/// Seconds between progress lines where standard error is a log and not a terminal.
const LOG_EVERY: f64 = 10.0;

fn progress_line(summary: &Summary) -> String {
    let rate = summary.cases as f64 / summary.seconds.max(0.001);
    let (cases, skipped, new) = (summary.cases, summary.skipped_total(), summary.new_findings());
    let noun = if new == 1 { "finding" } else { "findings" };
    let findings = match summary.findings.len() - new {
        0 => format!("{new} {noun}"),
        known => format!("{new} new {noun}, {known} known"),
    };
    format!("{:.0}s: {cases} cases ({rate:.0}/s), {skipped} skipped, {findings}", summary.seconds)
}

struct Progress {
    bar: ProgressBar,
    folder: Option<PathBuf>,
    announced: BTreeSet<String>,
    logged: f64,
}

impl Progress {
    fn show(&mut self, fuzz::Progress { summary, folder, known }: fuzz::Progress<'_>) {
        if self.folder.replace(folder.to_owned()).is_none() {
            let targets: Vec<_> =
                summary.targets.iter().map(|target| format!("{} ({})", target.name, target.version)).collect();
            note!("fuzzing {} with seed {}, into {}", targets.join(", "), summary.seed, folder.display());
            for line in summary.seeds.iter().flat_map(|seeds| seeds.lines()) {
                note!("{line}");
            }
            for lowering in &summary.lowerings {
                note!("unknown ops get their meaning from `{lowering}`");
            }
            if summary.seeds.as_ref().is_some_and(|seeds| seeds.learned_ops > 0) && summary.lowerings.is_empty() {
                note!("unknown ops have no lowering, so they can show no wrong result; name one with --lower");
            }
            if known.cases > 0 {
                note!("{} of the {} known cases fail on it", known.reproduce, known.cases);
            }
        }
        for finding in summary
            .findings
            .iter()
            .filter(|finding| finding.is_new() && finding.is_reduced() && self.announced.insert(finding.id.clone()))
        {
            self.bar.suspend(|| note!("{:.0}s: found {}", summary.seconds, finding.title()));
        }
        self.bar.set_message(progress_line(summary));
        if self.bar.is_hidden() && summary.seconds >= self.logged + LOG_EVERY {
            self.logged = summary.seconds;
            note!("{}", progress_line(summary));
        }
    }
}

pub fn fuzz(args: &Fuzz) -> Result<Status> {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let (mut options, config) = args.target.configured()?;
    let budget = |time: Option<Duration>, cases: Option<u64>| time.map(Budget::Time).or(cases.map(Budget::Cases));
    let budget = budget(args.time, args.cases).or(budget(config.time, config.cases));
    let plan = Plan {
        wanted: args.programs.wanted(&options),
        seed: args.programs.seed(),
        budget: budget.unwrap_or(Budget::Time(Duration::from_secs(60))),
        jobs: args.jobs.or(config.jobs.map(u16::from)).map_or_else(cores, usize::from),
        batch: args.batch.or(config.batch).map_or(1024, |batch| batch.get() as usize),
        shard: args.shard,
        native_percent: args.native.or(config.native),
        known: if args.known.is_empty() { config.known } else { args.known.clone() },
        mutate: args.mutate.clone(),
        baseline: args.baseline.clone().or(config.baseline),
        state: args.state.clone().or(config.state),
        guided: args.guide.or(config.guide) != Some(Switch::Off),
        out: args.results.out.clone(),
        note: |line| note!("{line}"),
    };
    options.fail_on = args.results.fail_on.or(options.fail_on);
    options.settings.loads_afresh = plan.batch == 1;
    let bar = ProgressBar::new_spinner().with_style(ProgressStyle::default_spinner());
    let mut progress = Progress { bar, folder: None, announced: BTreeSet::new(), logged: 0.0 };
    let summary = fuzz::fuzz(&options, &plan, |now| progress.show(now));
    progress.bar.finish_and_clear();
    let summary = summary?;
    if args.results.json {
        print_json(&summary);
        note!("{}", progress_line(&summary));
        print_doubts(&summary);
        return Ok(Status::of(&summary));
    }
    print_findings(&summary, &progress.folder.unwrap_or_default());
    say!("{}{}, seed {}", if summary.complete { "" } else { "stopped after " }, progress_line(&summary), summary.seed);
    if let Some(baseline) = &summary.baseline {
        let (shared, name, bugs) = (baseline.shared, &baseline.target.name, summary.backlog.len());
        say!("not reported: {shared} failing cases that {name} shows too; the backlog has {bugs} of their bugs");
    }
    if let Some(code) = &summary.coverage.code {
        let hooks = [("patterns", &code.patterns), ("folders", &code.folders), ("verifiers", &code.verifiers)];
        let named = hooks.iter().filter(|(_, hooks)| hooks.total > 0);
        let hooks: String = named.map(|(name, it)| format!(", {} of {} {name}", it.entered, it.total)).collect();
        say!("reached {} of the compiler's {} blocks{hooks}", code.blocks, code.total_blocks);
    }
    if !summary.lowerings.is_empty() {
        say!("{} of the cases were compared through a lowering", summary.lowered_cases);
    }
    if !summary.uncompared.is_empty() {
        say!("{} of the cases were judged only for crashes, hangs and invalid output", summary.uncompared_total());
    }
    for (label, counts) in [("skipped", &summary.skipped), ("attempts discarded while generating", &summary.discarded)]
    {
        if !counts.is_empty() {
            say!(
                "{label}: {}",
                counts.iter().map(|(reason, count)| format!("{count} {reason}")).collect::<Vec<_>>().join(", ")
            );
        }
    }
    print_doubts(&summary);
    Ok(Status::of(&summary))
}
