//! `summary.json` and `finding.json`. Scripts are written against these fields: add to them, and never take one away.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Build, Coverage, History, Priority, Symptom};

/// The version of everything that plumbline stores: case files, findings and summaries.
pub const FORMAT: u32 = 1;
/// Keeps a long campaign's memory flat, whatever the compiler says.
const MOST_DETAILS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    WrongResult,
    AcceptsInvalid,
    RejectsValid,
    InvalidOutput,
    InternalError,
    Crash,
    Hang,
}

impl Kind {
    pub(crate) const ALL: [Kind; 7] = [
        Kind::WrongResult,
        Kind::AcceptsInvalid,
        Kind::RejectsValid,
        Kind::InvalidOutput,
        Kind::InternalError,
        Kind::Crash,
        Kind::Hang,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Kind::WrongResult => "wrong-result",
            Kind::AcceptsInvalid => "accepts-invalid",
            Kind::RejectsValid => "rejects-valid",
            Kind::InvalidOutput => "invalid-output",
            Kind::InternalError => "internal-error",
            Kind::Crash => "crash",
            Kind::Hang => "hang",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    New,
    Known,
    /// The baseline has it too. It stands in a summary's `backlog`, and not among its `findings`.
    Backlog,
}

/// Whose code has the bug.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Own,
    Upstream,
}

/// What native code makes of a wrong result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Native {
    ShowsIt,
    /// It returns the right answer, as it may where the interpreter sees poison or undefined behaviour.
    HidesIt,
    NotRun,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// Names the cause, not the program.
    pub id: String,
    pub status: Status,
    pub kind: Kind,
    pub target: String,
    pub pass: Option<String>,
    pub pipeline: String,
    pub rule: Option<String>,
    /// The reduced program's ops, in order, without functions, constants and terminators other than branches.
    pub ops: Vec<String>,
    pub op_count: usize,
    pub message: String,
    pub hits: u64,
    /// Relative to the output folder.
    pub path: String,
    /// `None` where no stock MLIR is at hand to tell.
    #[serde(default)]
    pub origin: Option<Origin>,
    /// Set for wrong results.
    #[serde(default)]
    pub native: Option<Native>,
    /// Seconds from the campaign's start to the first case that showed it.
    #[serde(default)]
    pub found_after: f64,
    /// The cases that had been judged by then.
    #[serde(default)]
    pub found_after_cases: u64,
    /// In a merged summary: the targets besides `target` that showed it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_targets: Vec<String>,
    /// What went wrong, and where. Read it with [`Finding::title`], since older folders lack it.
    #[serde(default)]
    pub title: String,
    /// The rewrite pattern to blame, as the compiler names it, or `fold of OP` for a folder.
    #[serde(default)]
    pub pattern: Option<String>,
    /// The step of a transform schedule that is to blame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The features without which the bug goes away, such as `rank-reducing`.
    #[serde(default)]
    pub needs: Vec<String>,
    #[serde(default)]
    pub priority: Priority,
    /// Each kind and pass in which it has shown. The first is that of the stored case.
    #[serde(default)]
    pub symptoms: Vec<Symptom>,
    /// The sort of mistake, without its place.
    #[serde(default)]
    pub mistake: Option<String>,
    /// The same, if other findings of the summary seem to make it in other places.
    #[serde(default)]
    pub group: Option<String>,
    /// The other builds that could run the case.
    #[serde(default)]
    pub builds: Vec<Build>,
    /// `None` where no other build tells.
    #[serde(default)]
    pub history: Option<History>,
}

impl Finding {
    /// How the id starts while a finding is being reduced. It keeps that id if the campaign stops first.
    pub const UNREDUCED: &str = "unreduced-";

    pub fn is_reduced(&self) -> bool {
        !self.id.starts_with(Finding::UNREDUCED)
    }

    pub fn is_upstream(&self) -> bool {
        self.origin == Some(Origin::Upstream)
    }

    pub fn is_new(&self) -> bool {
        self.status == Status::New
    }

    /// Whether an id that was read from a file can name a file or a folder.
    pub fn is_plain_id(id: &str) -> bool {
        (1..=200).contains(&id.len())
            && id.starts_with(|c: char| c.is_ascii_alphanumeric())
            && id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'))
    }

    pub fn new(id: String, kind: Kind, target: String) -> Finding {
        Finding {
            path: format!("findings/{id}"),
            id,
            status: Status::New,
            kind,
            target,
            pass: None,
            pipeline: String::new(),
            rule: None,
            ops: Vec::new(),
            op_count: 0,
            message: String::new(),
            hits: 1,
            origin: None,
            native: None,
            found_after: 0.0,
            found_after_cases: 0,
            other_targets: Vec::new(),
            title: String::new(),
            pattern: None,
            step: None,
            needs: Vec::new(),
            priority: Priority::default(),
            symptoms: Vec::new(),
            mistake: None,
            group: None,
            builds: Vec::new(),
            history: None,
        }
    }

    /// One line that says what is wrong, and where.
    pub fn title(&self) -> String {
        if !self.title.is_empty() {
            return self.title.clone();
        }
        let mut ops = self.ops.clone();
        ops.sort();
        ops.dedup();
        let place = match (&self.rule, &self.pass) {
            (Some(rule), _) => return format!("{}: {rule}", self.kind),
            (None, Some(pass)) => format!(" in {pass}"),
            (None, None) => String::new(),
        };
        let more = if ops.len() > 5 { ", ..." } else { "" };
        ops.truncate(5);
        format!("{}{place}{}{}{more}", self.kind, if ops.is_empty() { "" } else { ": " }, ops.join(", "))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TargetRecord {
    pub name: String,
    pub version: String,
    pub assertions: bool,
}

impl TargetRecord {
    pub fn new(name: &str, version: &str, assertions: bool) -> TargetRecord {
        TargetRecord { name: name.to_owned(), version: version.to_owned(), assertions }
    }
}

/// The compiler that `--baseline` named.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BaselineRecord {
    #[serde(flatten)]
    pub target: TargetRecord,
    /// The failing cases that it shows too, and that were therefore not reported.
    pub shared: u64,
}

impl From<TargetRecord> for BaselineRecord {
    fn from(target: TargetRecord) -> BaselineRecord {
        BaselineRecord { target, shared: 0 }
    }
}

/// How many of the functions that `check` was asked about it judged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Functions {
    pub judged: u64,
    pub total: u64,
}

impl Functions {
    pub fn new(judged: u64, total: u64) -> Functions {
        Functions { judged, total }
    }

    pub fn add(&mut self, more: Functions) {
        (self.judged, self.total) = (self.judged.saturating_add(more.judged), self.total.saturating_add(more.total));
    }
}

impl fmt::Display for Functions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} functions judged", self.judged, self.total)
    }
}

/// One of the output folders behind a merged summary.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ShardRecord {
    pub folder: String,
    pub shard: String,
    pub seed: u64,
    pub targets: Vec<String>,
    pub complete: bool,
    pub cases: u64,
    pub seconds: f64,
    /// It repeats another, so its counts are left out.
    pub repeated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    pub format: u32,
    pub version: String,
    pub seed: u64,
    pub shard: String,
    /// False while the campaign runs, and for good if it was stopped.
    pub complete: bool,
    /// The cases that were judged.
    pub cases: u64,
    pub seconds: f64,
    pub targets: Vec<TargetRecord>,
    /// The other cases, by reason.
    pub skipped: BTreeMap<String, u64>,
    /// In the order of [`Summary::arrange`].
    pub findings: Vec<Finding>,
    /// The bugs that the baseline has too, in the same order. They fail no job.
    #[serde(default)]
    pub backlog: Vec<Finding>,
    /// The lowest priority at which a new finding fails the job. `None` for any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fail_on: Option<Priority>,
    /// The judged cases in which native code was compared with the interpreter.
    #[serde(default)]
    pub native_cases: u64,
    /// The judged cases, of learned ops, in which only a crash, a hang or invalid output could show. By the reason why
    /// their results were not compared.
    #[serde(default)]
    pub uncompared: BTreeMap<String, u64>,
    /// The pipelines that gave unknown ops their meaning, and the cases whose results were compared through them.
    #[serde(default)]
    pub lowerings: Vec<String>,
    #[serde(default)]
    pub lowered_cases: u64,
    /// What lay behind the skips, most often an op or a compiler's message, by reason.
    #[serde(default)]
    pub skip_details: BTreeMap<String, BTreeMap<String, u64>>,
    /// The attempts to generate a case that were thrown away, by reason. They are not cases.
    #[serde(default)]
    pub discarded: BTreeMap<String, u64>,
    /// How many failures were reduced. The other hits were recognised on sight.
    #[serde(default)]
    pub reductions: u64,
    /// What decides a campaign's cases, besides the seed and the target. The shards of one campaign agree on it.
    #[serde(default)]
    pub settings: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BaselineRecord>,
    /// In a merged summary: what it was made of.
    #[serde(default)]
    pub shards: Vec<ShardRecord>,
    /// In a merged summary: the shards that are missing, repeated or unfinished, a sentence for each.
    #[serde(default)]
    pub problems: Vec<String>,
    #[serde(default)]
    pub coverage: Coverage,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub functions: Option<Functions>,
    /// For `check`: what lies behind `functions`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<crate::Account>,
    /// What became of the files of `--mutate`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seeds: Option<crate::SeedsRecord>,
    /// The ways in which a campaign did not look at what it was asked to, a sentence for each.
    #[serde(default)]
    pub blind: Vec<String>,
    /// The failures that there was no time to confirm.
    #[serde(default)]
    pub unconfirmed: Vec<Finding>,
    /// What is worth knowing, and is no finding.
    #[serde(default)]
    pub notes: BTreeSet<String>,
}

impl Default for Summary {
    fn default() -> Summary {
        Summary {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            seed: 0,
            shard: "0/1".to_owned(),
            complete: false,
            cases: 0,
            seconds: 0.0,
            targets: Vec::new(),
            skipped: BTreeMap::new(),
            findings: Vec::new(),
            backlog: Vec::new(),
            fail_on: None,
            native_cases: 0,
            lowerings: Vec::new(),
            lowered_cases: 0,
            uncompared: BTreeMap::new(),
            skip_details: BTreeMap::new(),
            discarded: BTreeMap::new(),
            reductions: 0,
            settings: BTreeMap::new(),
            baseline: None,
            shards: Vec::new(),
            problems: Vec::new(),
            coverage: Coverage::default(),
            functions: None,
            account: None,
            seeds: None,
            blind: Vec::new(),
            unconfirmed: Vec::new(),
            notes: BTreeSet::new(),
        }
    }
}

impl Summary {
    pub fn skipped_total(&self) -> u64 {
        self.skipped.values().sum()
    }

    pub fn new_findings(&self) -> usize {
        self.findings.iter().filter(|finding| finding.is_new()).count()
    }

    /// Whether a finding fails the job. One that was never reduced may have any priority.
    pub fn fails_on(&self, finding: &Finding) -> bool {
        finding.is_new() && self.fail_on.is_none_or(|lowest| finding.priority <= lowest || !finding.is_reduced())
    }

    /// Groups the findings and puts them in the order in which they are listed everywhere.
    pub fn arrange(&mut self) {
        crate::order::arrange(&mut self.findings);
        crate::order::arrange(&mut self.backlog);
    }

    /// What a reader wants to know first.
    pub fn verdict(&self) -> String {
        match (self.new_findings(), self.cases) {
            (0, 0) => "Nothing was judged".to_owned(),
            (0, _) if !self.doubts().is_empty() => "Nothing new, but not all was judged".to_owned(),
            (0, _) if self.complete => "Nothing new".to_owned(),
            (0, _) => "Nothing new, but the run is incomplete".to_owned(),
            (1, _) => "1 new finding".to_owned(),
            (new, _) => format!("{new} new findings"),
        }
    }

    /// Says so, with the commonest reason, if more cases were skipped than judged.
    pub fn mostly_skipped(&self) -> Option<String> {
        let (skipped, (reason, _)) = (self.skipped_total(), self.skipped.iter().max_by_key(|(_, count)| **count)?);
        let commonest = self.skip_details.get(reason).into_iter().flatten().max_by_key(|(_, count)| **count);
        let detail = commonest.map(|(detail, _)| format!(" ({detail})")).unwrap_or_default();
        let all = skipped.saturating_add(self.cases);
        (skipped > self.cases).then(|| format!("{skipped} of {all} cases were skipped, most often as {reason}{detail}"))
    }

    /// Why the lack of a finding would be no all-clear, a sentence for each reason.
    pub fn doubts(&self) -> Vec<String> {
        let mut doubts = self.blind.clone();
        doubts.extend(self.functions.iter().filter(|it| it.judged < it.total).map(|it| format!("only {it}")));
        if !self.unconfirmed.is_empty() {
            let count = self.unconfirmed.len();
            doubts
                .push(format!("{count} failing cases came too late to be confirmed; replay the folder `unconfirmed`"));
        }
        doubts
    }

    pub fn note(&mut self, note: String) {
        if self.notes.len() < MOST_DETAILS {
            self.notes.insert(note);
        }
    }

    pub fn count_uncompared(&mut self, reason: &str) {
        *self.uncompared.entry(reason.to_owned()).or_default() += 1;
    }

    pub fn uncompared_total(&self) -> u64 {
        self.uncompared.values().sum()
    }

    pub fn count_discard(&mut self, reason: &str) {
        *self.discarded.entry(reason.to_owned()).or_default() += 1;
    }

    pub fn count_skip(&mut self, reason: &str, detail: &str) {
        *self.skipped.entry(reason.to_owned()).or_default() += 1;
        let details = self.skip_details.entry(reason.to_owned()).or_default();
        let fits = details.len() < MOST_DETAILS || details.contains_key(detail);
        *details.entry(if fits { detail } else { "other" }.to_owned()).or_default() += 1;
    }
}
