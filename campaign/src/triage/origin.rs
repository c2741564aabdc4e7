//! What the installed releases of MLIR say of a bug: whose it is, and how old.

use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use plumbline_generators::{is_stock_op, is_stock_pass};
use plumbline_reports::{Build, Finding, History, Kind, Origin};
use plumbline_targets::{Info, Lineage, TargetError};
use regex::Regex;

use super::{Baseline, Failing, Presence};
use crate::judge::Judge;
use crate::{Error, Result};

/// A hang has been held to the full limit already. This is enough to see whether another release gets through.
const HANG_TIME: Duration = Duration::from_secs(1);

/// Each is opened when it is first needed.
#[derive(Default)]
pub(super) struct Releases {
    /// The one that a downstream tool is held against.
    stock: OnceLock<Option<Baseline>>,
    /// The last before the target, and the newest after it.
    neighbours: OnceLock<[Option<Baseline>; 2]>,
}

/// Whether the program has an op, a type or an attribute that stock MLIR lacks.
pub(super) fn has_own_ops(failing: &Failing) -> bool {
    static DIALECT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[#!](\w+)[.<]").expect("the pattern is valid"));
    let module = &failing.case.module;
    module.op_names().into_iter().any(|name| !is_stock_op(name))
        || DIALECT.captures_iter(&module.to_string()).any(|found| !is_stock_op(&found[1]))
}

fn major(info: &Info) -> Option<&str> {
    info.version.split('.').next()
}

/// Adds a build to the finding's list, if it could run the case.
pub(super) fn note_build(finding: &mut Finding, build: &Baseline, presence: Presence) {
    let target = build.0.info().name.clone();
    if presence != Presence::Unknown && finding.builds.iter().all(|other| other.target != target) {
        finding.builds.push(Build { target, has_bug: presence == Presence::Fails });
    }
}

/// What an earlier build says of a bug's age.
pub(super) fn history(earlier: Presence) -> Option<History> {
    match earlier {
        Presence::Fails => Some(History::Old),
        Presence::Passes => Some(History::Regression),
        Presence::Unknown => None,
    }
}

fn ask(release: Option<&Baseline>, judge: Judge<'_>, failing: &Failing, finding: &mut Finding) -> Result<Presence> {
    let Some(release) = release else { return Ok(Presence::Unknown) };
    let judge = if failing.failure.kind == Kind::Hang { judge.within(HANG_TIME) } else { judge };
    let presence = match release.shows(judge, failing) {
        // Trouble with a compiler that the user never named must not end the campaign.
        Err(Error::Target(error)) if !matches!(error, TargetError::Cancelled) => Presence::Unknown,
        presence => presence?,
    };
    note_build(finding, release, presence);
    Ok(presence)
}

impl Releases {
    /// Sets the finding's `origin`, unless nothing at hand can tell.
    pub fn find_origin(&self, judge: Judge<'_>, failing: &Failing, finding: &mut Finding) -> Result<()> {
        let info = judge.target.info();
        finding.origin = match info.lineage {
            Lineage::Unrelated => None,
            Lineage::Stock => Some(Origin::Upstream),
            _ if has_own_ops(failing) || failing.pass().is_some_and(|pass| !is_stock_pass(&pass.name)) => {
                Some(Origin::Own)
            }
            Lineage::Downstream => {
                let stock =
                    self.stock.get_or_init(|| plumbline_targets::open_stock(info).map(|it| Baseline(it.into())));
                let shows = ask(stock.as_ref(), judge, failing, finding)? == Presence::Fails;
                // In another release, a stock pass on stock ops is still upstream's code.
                let is_own = |stock: &Baseline| !shows && major(stock.0.info()) == major(info);
                stock.as_ref().map(|stock| if is_own(stock) { Origin::Own } else { Origin::Upstream })
            }
        };
        Ok(())
    }

    /// For a bug of upstream's: whether it came with this release, or is gone in a later one.
    pub fn find_history(&self, judge: Judge<'_>, failing: &Failing, finding: &mut Finding) -> Result<()> {
        if !finding.is_upstream() {
            return Ok(());
        }
        let open = || plumbline_targets::open_neighbours(judge.target.info()).map(|it| Some(Baseline(it?.into())));
        let [earlier, later] = self.neighbours.get_or_init(open);
        let earlier = history(ask(earlier.as_ref(), judge, failing, finding)?);
        let is_fixed = ask(later.as_ref(), judge, failing, finding)? == Presence::Passes;
        finding.history = if is_fixed { Some(History::Fixed) } else { earlier };
        Ok(())
    }
}
