//! A campaign: jobs take blocks of cases until the time or the cases run out.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use arbitrary::Unstructured;
use plumbline_generators::{Generator, PassMenu, Selection, entropy};
use plumbline_ir::Pipeline;
use plumbline_reports::{Kind, Summary};
use plumbline_targets::{Cancel, Target};

use crate::baseline::Baseline;
use crate::blame::Failing;
use crate::blindness::Blindness;
use crate::block::{BLOCK_CASES, Block, ENDLESS, SEARCH_STEPS};
use crate::cause::Sighting;
use crate::judge::{Judge, Judgement, Reason, Skip, Subject};
pub use crate::known::Census;
use crate::ledger::Ledger;
use crate::recognition::Likeness;
pub use crate::seeds::SeedCount;
use crate::seeds::SeedFile;
use crate::store::Store;
use crate::triage::{Filing, fingerprint};
use crate::write_up::target_record;
use crate::{Error, Options, Result, STACK_BYTES};

/// How far a reduction may run past the campaign's time.
const OVERTIME: Duration = Duration::from_secs(4);
/// Kernels work on whole registers, so they take more.
const KERNEL_STEPS: u64 = 20_000_000;

#[derive(Clone, Copy, Debug)]
pub enum Budget {
    Time(Duration),
    Cases(u64),
}

/// What to generate. With no dialects, the target's own are used.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub dialects: Vec<String>,
    pub ops: Vec<String>,
}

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
    /// How many groups of programs, in percent, are run natively. By default a few are, unless passes are named.
    pub native_percent: Option<u8>,
    /// Folders and files of cases whose causes are no news.
    pub known: Vec<PathBuf>,
    /// Folders and files of programs to start from.
    pub mutate: Vec<PathBuf>,
    /// A target whose failures are no news.
    pub baseline: Option<String>,
    pub out: Option<PathBuf>,
}

/// How a campaign stands.
pub struct Progress<'a> {
    pub summary: &'a Summary,
    pub folder: &'a Path,
    pub known: Census,
    pub seeds: SeedCount,
}

pub(crate) struct Campaign<'a> {
    pub seed: u64,
    pub generator: Generator,
    pub menu: PassMenu,
    pub seeds: Vec<SeedFile>,
    pub passes: &'a [Pipeline],
    pub native_percent: u8,
    pub judge: Judge<'a>,
    pub ledger: Ledger,
    baseline: Option<Baseline>,
    blindness: Blindness,
    /// Some causes are no news, so a failure must not be filed before it is reduced far enough to tell.
    sifts: bool,
    batch: usize,
    deadline: Option<Instant>,
    cancel: Cancel,
}

impl Wanted {
    /// Where the flags say nothing, `plumbline.toml` may.
    pub fn or_configured(self, options: &Options) -> Wanted {
        if self.dialects.is_empty() && self.ops.is_empty() { options.setup().wanted } else { self }
    }

    pub fn generator(&self, target: &dyn Target) -> Result<Generator> {
        let ops: Vec<&str> = self.ops.iter().map(String::as_str).collect();
        let dialects: Vec<&str> = self.dialects.iter().map(String::as_str).collect();
        let own = &target.info().dialects;
        let selection = Selection::new(
            if dialects.is_empty() && (ops.is_empty() || own == &["kernel"]) { own } else { &dialects },
            &ops,
        )?;
        let spelling = target.spelling(&selection.reach())?;
        Ok(Generator::new(selection, spelling)?)
    }
}

/// Gives `each` the text of `count` programs as the target spells them, until it returns false.
pub fn generate(
    target: &dyn Target,
    wanted: &Wanted,
    ill_typed: bool,
    seed: u64,
    count: u64,
    mut each: impl FnMut(&str) -> bool,
) -> Result<()> {
    let generator = wanted.generator(target)?;
    let nothing = |_| Error::Usage("no program came of these dialects and ops".to_owned());
    for number in 0..count {
        let profile = generator.profile(&mut Unstructured::new(&entropy(&[seed, number, 0], 4096)));
        let (note, module) = if ill_typed {
            let mutant =
                generator.persist(&[seed, number, 1], &profile.for_verifiers(), Generator::mutant).map_err(nothing)?;
            (format!("// rule: {}\n", mutant.violation.name()), mutant.module)
        } else {
            (
                String::new(),
                generator.persist(&[seed, number, 1], &profile, Generator::program).map_err(nothing)?.module,
            )
        };
        if !each(&format!("{note}{}", generator.text(&module))) {
            break;
        }
    }
    Ok(())
}

impl Plan {
    /// What the shards of one campaign have in common, besides the seed and the target.
    fn settings(&self, options: &Options) -> BTreeMap<String, String> {
        let setup = options.setup();
        let pipelines = if options.passes.is_empty() { &setup.passes } else { &options.passes };
        let settings = [
            ("cases", if let Budget::Cases(cases) = self.budget { cases.to_string() } else { "by time".to_owned() }),
            ("dialects", self.wanted.dialects.join(",")),
            ("ops", self.wanted.ops.join(",")),
            ("passes", pipelines.iter().map(Pipeline::to_string).collect::<Vec<_>>().join(" | ")),
            ("mutate", self.mutate.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(",")),
            ("skip-passes", setup.skip_passes.join(",")),
            ("args", plumbline_reports::command_line(&setup.args)),
            ("faults", setup.faults.join(",")),
            ("native", self.native_percent.map(|percent| percent.to_string()).unwrap_or_default()),
        ];
        settings
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(key, value)| (key.to_owned(), value))
            .collect()
    }
}

/// An allocation that fails aborts the process, so a limit on the address space is held against the jobs beforehand.
fn check_address_space(jobs: usize) -> Result<()> {
    const MIB: u64 = 1 << 20;
    let Some(limit) = rustix::process::getrlimit(rustix::process::Resource::As).current else { return Ok(()) };
    let (jobs, cores) = (jobs as u64, std::thread::available_parallelism().map_or(1, usize::from) as u64);
    // glibc reserves 64 MiB for each arena, and makes one for each thread, up to eight for each core.
    let needed = jobs * (STACK_BYTES as u64 + 16 * MIB) + jobs.min(8 * cores) * 64 * MIB + 256 * MIB;
    if needed <= limit {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "{jobs} jobs need {} MiB of address space, and the limit is {} MiB; use fewer --jobs, or raise `ulimit -v`",
        needed / MIB,
        limit / MIB
    )))
}

/// Runs a campaign. `watch` sees its state several times a second. An interrupted one ends with `complete` false.
pub fn fuzz(options: &Options, plan: &Plan, mut watch: impl FnMut(Progress<'_>)) -> Result<Summary> {
    check_address_space(plan.jobs)?;
    let target = options.target(None)?;
    let (generator, info) = (plan.wanted.generator(&*target)?, target.info());
    let baseline = plan.baseline.as_ref().map(|name| options.baseline(name).map(Baseline)).transpose()?;
    let mut summary = Summary::default();
    (summary.seed, summary.shard) = (plan.seed, format!("{}/{}", plan.shard.0, plan.shard.1));
    (summary.targets, summary.settings) = (vec![target_record(info)], plan.settings(options));
    summary.baseline = baseline.as_ref().map(|baseline| target_record(baseline.0.info()).into());
    let offered = info.passes.keys().filter(|name| !name.starts_with("test-"));
    summary.coverage.passes = offered.map(|name| (name.clone(), Default::default())).collect();
    let named = !options.passes.is_empty() || !info.usual_pipelines.is_empty();
    let step_limit = if generator.makes_kernels() { KERNEL_STEPS } else { SEARCH_STEPS };
    let judge = options.judge(&*target, named);
    let (known_cases, known) = crate::known::load(options, &impatient(judge), &plan.known)?;
    let (seed_files, seeds) = crate::seeds::load(&*target, &plan.mutate)?;
    let ledger = Ledger::new(summary, Some(Store::create(plan.out.as_deref())?))?;
    ledger.causes(|causes| known_cases.into_iter().for_each(|case| causes.add_known(case)));
    let named_pipelines = if options.passes.is_empty() { options.setup().passes } else { options.passes.clone() };
    let blindness = Blindness::new(&judge, &named_pipelines, plan.native_percent.is_some_and(|percent| percent > 0));
    let campaign = Campaign {
        seed: plan.seed,
        generator,
        menu: PassMenu::new(&info.passes),
        seeds: seed_files,
        passes: &options.passes,
        native_percent: plan.native_percent.unwrap_or(if options.passes.is_empty() { 3 } else { 0 }),
        judge: Judge { step_limit, ..judge },
        ledger,
        sifts: baseline.is_some() || !plan.known.is_empty(),
        baseline,
        blindness,
        batch: plan.batch.max(1),
        deadline: if let Budget::Time(time) = plan.budget { Instant::now().checked_add(time) } else { None },
        cancel: options.settings.cancel.clone(),
    };
    let folder = campaign.ledger.folder().unwrap_or_default();
    let (next, (done, results)) = (AtomicU64::new(0), mpsc::channel());
    let mut errors = Vec::new();
    std::thread::scope(|scope| {
        for _ in 0..plan.jobs {
            let (campaign, next, done) = (&campaign, &next, done.clone());
            let job = std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, move || done.send(campaign.work(plan, next)));
            errors.extend(job.err().map(|source| Error::Io { doing: "start a job".to_owned(), source }));
        }
        drop(done);
        let mut saved = Instant::now();
        loop {
            // A copy, because a terminal that blocks must not hold the lock.
            watch(Progress {
                summary: &campaign.ledger.update(|summary| summary.clone()),
                folder: &folder,
                known,
                seeds,
            });
            match results.recv_timeout(Duration::from_millis(200)) {
                Ok(result) => errors.extend(result.err()),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if saved.elapsed() > Duration::from_secs(5) {
                saved = Instant::now();
                errors.extend(campaign.save().err());
            }
            if !errors.is_empty() {
                campaign.cancel.cancel();
            }
        }
    });
    campaign.ledger.update(|summary| summary.complete = errors.is_empty() && !campaign.cancel.is_cancelled());
    let summary = campaign.save();
    errors.into_iter().find(|error| !error.is_interruption()).map_or(summary, Err)
}

impl Campaign<'_> {
    /// One job: takes this shard's next block, until there is none.
    fn work(&self, plan: &Plan, next: &AtomicU64) -> Result<()> {
        while !self.is_over() {
            let number = next.fetch_add(1, Ordering::Relaxed).saturating_mul(plan.shard.1).saturating_add(plan.shard.0);
            let size = if self.generator.makes_only_kernels() { BLOCK_CASES / 8 } else { BLOCK_CASES };
            let length = match plan.budget {
                Budget::Time(_) => ENDLESS,
                Budget::Cases(cases) => cases.saturating_sub(number.saturating_mul(size)).min(size),
            };
            if length == 0 {
                break;
            }
            Block::new(self, number, length).run()?;
        }
        Ok(())
    }

    fn save(&self) -> Result<Summary> {
        let blind = self.blindness.reasons(&self.judge);
        self.ledger.update(|summary| summary.blind = summary.mostly_skipped().into_iter().chain(blind).collect());
        self.ledger.save()
    }

    pub fn is_over(&self) -> bool {
        self.cancel.is_cancelled() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// The judge for batches.
    pub fn searching(&self) -> Judge<'_> {
        Judge { deadline: self.deadline, ..impatient(self.judge) }
    }

    /// Judges, counts and triages a group of programs: under a pipeline or, with none, natively.
    pub fn settle(
        &self,
        subjects: &[Subject],
        pipeline: Option<&Pipeline>,
        judge: Judge<'_>,
    ) -> Result<Vec<Judgement>> {
        let (mut all, none) = (Vec::with_capacity(subjects.len()), Pipeline::default());
        for batch in subjects.chunks(self.batch).take_while(|_| !self.is_over()) {
            let mut judgements =
                pipeline.map_or_else(|| judge.natively(batch), |pipeline| judge.all(batch, pipeline))?;
            let watched = match pipeline {
                Some(pipeline) => judge
                    .discount_reprinting(batch, &mut judgements)
                    .and_then(|()| self.blindness.watch(&judge, batch, pipeline, &judgements)),
                None => Ok(self.blindness.watch_native(&judgements)),
            };
            unless_interrupted(watched)?;
            let cases = || batch.iter().zip(&judgements);
            let judged = || cases().filter(|(_, judgement)| judgement.skip.is_none());
            let coverage = crate::coverage::of(judged(), pipeline.unwrap_or(&none));
            self.ledger.update(|summary| {
                summary.coverage.add(coverage);
                summary.native_cases += if pipeline.is_none() { judged().count() as u64 } else { 0 };
            });
            let (mut failed, sound): (Vec<_>, Vec<_>) =
                cases().partition(|(_, judgement)| !judgement.failures.is_empty());
            for (_, judgement) in sound {
                // What the campaign's end cut off is no more a case than what it never generated.
                if !(judgement.was_not_run() && self.is_over()) {
                    self.ledger.count(judgement);
                }
            }
            // The smallest program is the quickest to reduce, and the others may then be recognised.
            failed.sort_by_cached_key(|(subject, _)| subject.module.counted_ops().len());
            let shared = match &self.baseline {
                Some(baseline) if !failed.is_empty() => {
                    unless_interrupted(baseline.shares(Judge { deadline: None, ..judge }, &failed, pipeline))?
                }
                _ => None,
            };
            let shared = shared.unwrap_or_else(|| vec![false; failed.len()]);
            for ((subject, judgement), shared) in failed.into_iter().zip(shared) {
                self.ledger.count_shared(shared.into());
                let skip = if shared { None } else { self.follow_up(subject, pipeline.unwrap_or(&none), judgement)? };
                self.ledger.count(&Judgement { skip, ..Judgement::default() });
            }
            all.extend(judgements);
        }
        Ok(all)
    }

    /// Files a case's failure. Gives a reason to skip the case if nothing comes of it.
    fn follow_up(&self, subject: &Subject, pipeline: &Pipeline, judgement: &Judgement) -> Result<Option<Skip>> {
        let limit = self.deadline.map(|deadline| deadline + OVERTIME);
        let lot = fingerprint(&subject.module, pipeline);
        for failure in &judgement.failures {
            // Confirming a hang takes a whole time-out.
            let needed = if failure.kind == Kind::Hang { self.judge.timeout } else { OVERTIME / 2 };
            let late = self.cancel.is_cancelled() || limit.is_some_and(|limit| Instant::now() + needed > limit);
            let sighting = Sighting::new(&subject.module, pipeline, failure);
            let suspect = match self.ledger.causes(|causes| causes.recognise(&sighting, lot)) {
                Likeness::Audit(id) if !late && failure.kind != Kind::Hang => Some(id),
                Likeness::Audit(id) | Likeness::Hit(id) => {
                    return unless_interrupted(self.judge.count_hit(&self.ledger, &id)).map(|_| None);
                }
                Likeness::Unknown => None,
            };
            let unconfirmed = Failing::new(&subject.module, pipeline, failure.clone());
            let deadline = || {
                let own = Instant::now() + self.judge.reduction_time();
                limit.filter(|_| !self.sifts).map_or(own, |limit| limit.min(own))
            };
            let confirm =
                || self.judge.confirm_cheaply(unconfirmed.case.clone(), failure, impatient(self.judge), deadline());
            let confirmed = if late { None } else { unless_interrupted(confirm())? };
            match (confirmed, &suspect) {
                (Some(Some(failing)), _) => {
                    let filing = Filing {
                        ledger: &self.ledger,
                        deadline: deadline(),
                        message: None,
                        suspect: suspect.as_deref(),
                        baseline: self.baseline.as_ref(),
                    };
                    return unless_interrupted(self.judge.file(&failing, filing)).map(|_| None);
                }
                (Some(None), _) => {}
                (None, Some(id)) => return unless_interrupted(self.judge.count_hit(&self.ledger, id)).map(|_| None),
                (None, None) => {
                    self.judge.keep_unconfirmed(&self.ledger, &unconfirmed)?;
                    return Ok(Some(Skip::new(Reason::OutOfTime, failure.kind.name())));
                }
            }
        }
        Ok(judgement
            .failures
            .first()
            .map(|failure| Skip::new(Reason::NotReproducedAlone, format!("{}: {}", failure.kind, failure.signature))))
    }
}

/// `None` if a stop cut the work short. The failures of a batch must still be stored then.
fn unless_interrupted<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_interruption() => Ok(None),
        result => result.map(Some),
    }
}

/// A judge that gives up on a program early. A new hang is then confirmed under the full limit.
fn impatient(judge: Judge<'_>) -> Judge<'_> {
    let patience = if judge.target.info().fixed_pipeline { judge.timeout } else { Duration::from_secs(2) };
    Judge { timeout: judge.timeout.min(patience), ..judge }
}
