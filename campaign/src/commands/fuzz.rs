//! `plumbline fuzz`: sets up a campaign, and runs it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use plumbline_generators::PassMenu;
use plumbline_ir::Pipeline;
use plumbline_ir::registry::Registry;
use plumbline_reports::Summary;
use plumbline_targets::Info;

use crate::Result;
use crate::input::{Options, Wanted, definitions, seeds};
use crate::judge::{Preserving, SEARCH_STEPS};
use crate::output::{Ledger, Store, target_record};
pub use crate::search::Budget;
use crate::search::{
    Affinity, Blindness, Calibration, Campaign, Corpus, Descriptions, Guide, Schedule, SeedIndex, State, WarmUp,
    check_address_space, find_lowering, impatient,
};
pub use crate::triage::known::KnownCounts;
use crate::triage::{Baseline, Findings, known};

/// Kernels work on whole registers, so they take more steps than other programs.
const KERNEL_STEPS: u64 = 20_000_000;
/// How many groups are run natively when the user names neither a share nor passes.
const NATIVE_PERCENT: u8 = 3;

#[derive(Clone, Debug)]
pub struct Plan {
    pub wanted: Wanted,
    pub seed: u64,
    pub budget: Budget,
    pub jobs: usize,
    /// The most programs for one compiler process.
    pub batch: usize,
    /// This shard's number, and how many there are.
    pub shard: (u64, u64),
    /// How many groups of programs, in percent, are run natively.
    pub native_percent: Option<u8>,
    /// Folders and files of cases whose bugs are not to be reported as new.
    pub known: Vec<PathBuf>,
    /// Folders and files of programs to start from.
    pub mutate: Vec<PathBuf>,
    /// A target whose bugs are not to be reported.
    pub baseline: Option<String>,
    /// What earlier campaigns have learned, and where this one adds to it.
    pub state: Option<PathBuf>,
    /// Whether code coverage steers the search.
    pub guided: bool,
    pub out: Option<PathBuf>,
    /// Tells the user a line while the campaign is set up.
    pub note: fn(&str),
}

/// How a campaign stands.
pub struct Progress<'a> {
    pub summary: &'a Summary,
    pub folder: &'a Path,
    pub known: KnownCounts,
}

impl Plan {
    /// What the shards of one campaign have in common, besides the seed and the target.
    fn settings(&self, options: &Options) -> BTreeMap<String, String> {
        let setup = options.setup();
        let settings = [
            ("cases", if let Budget::Cases(cases) = self.budget { cases.to_string() } else { "by time".to_owned() }),
            ("dialects", self.wanted.dialects.join(",")),
            ("ops", self.wanted.ops.join(",")),
            ("passes", options.named_pipelines().iter().map(Pipeline::to_string).collect::<Vec<_>>().join(" | ")),
            ("lower", options.lower.iter().map(Pipeline::to_string).collect::<Vec<_>>().join(" | ")),
            ("mutate", self.mutate.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(",")),
            ("defs", self.wanted.defs.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(",")),
            ("skip-passes", setup.skip_passes.join(",")),
            ("args", plumbline_reports::command_line(&setup.args)),
            ("faults", setup.faults.join(",")),
            ("guide", if self.guided { String::new() } else { "off".to_owned() }),
            ("native", self.native_percent.map(|percent| percent.to_string()).unwrap_or_default()),
        ];
        let given = settings.into_iter().filter(|(_, value)| !value.is_empty());
        given.map(|(key, value)| (key.to_owned(), value)).collect()
    }

    /// The state's corpus, as far as it has what is wanted.
    fn corpus(&self, state: Option<&State>, registry: &Registry, grows: bool) -> Result<Corpus> {
        let (Some(state), true) = (state, self.guided) else { return Ok(Corpus::new(Vec::new(), grows)) };
        let ((mut entries, unreadable), is_wanted) = (state.corpus()?, self.wanted.filter());
        if unreadable > 0 {
            (self.note)(&format!("{unreadable} files in the state's corpus are no cases, and are left out"));
        }
        entries.retain(|entry| is_wanted(&entry.module));
        entries.iter_mut().for_each(|entry| registry.bind(&mut entry.module));
        Ok(Corpus::new(entries, grows))
    }

    /// The summary before the first case.
    fn summary(&self, options: &Options, info: &Info, baseline: Option<&Baseline>) -> Summary {
        let mut summary = Summary::default();
        summary.seed = self.seed;
        summary.fail_on = options.fail_on;
        summary.shard = format!("{}/{}", self.shard.0, self.shard.1);
        summary.targets = vec![target_record(info)];
        summary.settings = self.settings(options);
        summary.baseline = baseline.map(|baseline| target_record(baseline.0.info()).into());
        let offered = info.passes.keys().filter(|name| !plumbline_generators::is_test_pass(name));
        summary.coverage.passes = offered.map(|name| (name.clone(), Default::default())).collect();
        summary
    }
}

/// Runs a campaign. `watch` sees its state several times a second. An interrupted one ends with `complete` false.
pub fn fuzz(options: &Options, plan: &Plan, mut watch: impl FnMut(Progress<'_>)) -> Result<Summary> {
    check_address_space(plan.jobs)?;
    let target = options.target(None)?;
    let (info, mut registry) = (target.info(), Registry::default());
    let examples = definitions::load(&*target, &plan.wanted, &mut registry, plan.note)?;
    let (seed_files, seeds) = seeds::load(&*target, &plan.mutate, &mut registry)?;
    let generator = plan.wanted.generator_beside(&registry, &*target)?;
    let baseline = plan.baseline.as_ref().map(|name| options.baseline(name).map(Baseline)).transpose()?;
    let draws_passes = (options.passes.is_empty() || options.has_globbed_passes) && info.kind.pipelines().is_empty();
    let judge = options.judge(&*target, if draws_passes { Preserving::Listed } else { Preserving::All });
    let state = plan.state.as_deref().map(|folder| State::open(folder, plan.shard.0)).transpose()?;
    let known_paths = Vec::from_iter(plan.known.iter().cloned().chain(state.as_ref().map(State::bugs)));
    let (known_cases, known) = known::load(options, impatient(judge), &known_paths)?;
    let mut lowerings = options.lowerings(&*target, &[])?;
    let lowering_asked_for = !lowerings.pipelines.is_empty();
    if !options.names_lowerings() {
        lowerings = find_lowering(impatient(judge), &seed_files)?;
    }
    let mut judge = judge.through(&lowerings);
    if draws_passes && !seed_files.is_empty() {
        (judge.preserving, judge.is_lenient) = (Preserving::Presumed, true);
    }
    let store = Store::create(plan.out.as_deref())?;
    let folder = store.folder().to_owned();
    let mut summary = plan.summary(options, info, baseline.as_ref());
    summary.seeds = seeds;
    summary.lowerings = lowerings.pipelines.iter().map(Pipeline::to_string).collect();
    let guide = Guide::new(&*target, plan.guided, plan.note)?;
    let grows = plan.guided && guide.is_some() && matches!(plan.budget, Budget::Time(_));
    let corpus = plan.corpus(state.as_ref(), &registry, grows)?;
    let mut learner = plan.wanted.learner(registry.clone()).with_examples(examples);
    learner.accepted(&Vec::from_iter(corpus.examples().iter().map(|entry| &entry.module)));
    let ledger = Ledger::new(summary, Some(store))?;
    let seed_index = SeedIndex::new(&seed_files, info, &plan.wanted, &registry, &lowerings);
    let campaign = Campaign {
        seed: plan.seed,
        judge: judge.within_steps(if generator.makes_kernels() { KERNEL_STEPS } else { SEARCH_STEPS }),
        generator,
        registry,
        is_wanted: &plan.wanted.filter(),
        guide,
        warm_up: WarmUp::new(&corpus),
        corpus,
        affinity: Affinity::new(state.as_ref().map(State::passes).transpose()?.unwrap_or_default()).into(),
        state,
        menu: PassMenu::new(&info.passes),
        descriptions: Descriptions::new(learner, info, &plan.wanted, seed_index.has_what_is_wanted(&plan.wanted)),
        seed_index,
        seeds: seed_files,
        passes: &options.passes,
        native_percent: plan.native_percent.unwrap_or(if options.passes.is_empty() { NATIVE_PERCENT } else { 0 }),
        leaves_out_old_bugs: baseline.is_some() || !plan.known.is_empty() || known.cases > 0,
        findings: Findings::new(ledger, known_cases, baseline),
        blindness: Blindness::new(
            info,
            options.passes_that_must_act(info),
            plan.native_percent.unwrap_or(0) > 0,
            lowering_asked_for,
        ),
        calibration: Calibration::default(),
        batch: plan.batch.max(1),
        deadline: if let Budget::Time(time) = plan.budget { Instant::now().checked_add(time) } else { None },
        cancel: options.settings.cancel.clone(),
    };
    let schedule = Schedule { budget: plan.budget, jobs: plan.jobs, shard: plan.shard };
    schedule.run(&campaign, |summary| watch(Progress { summary, folder: &folder, known }))
}
