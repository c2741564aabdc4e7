//! Whose bug it is: the project's own, or one that it has from upstream MLIR.

use std::sync::{LazyLock, OnceLock};

use plumbline_generators::{is_stock_op, is_stock_pass};
use plumbline_reports::Origin;
use plumbline_targets::{Info, Lineage, TargetError};
use regex::Regex;

use super::{Baseline, Failing};
use crate::judge::Judge;
use crate::{Error, Result};

/// An installed release of MLIR, which is opened when it is first needed.
#[derive(Default)]
pub(super) struct Stock(OnceLock<Option<Baseline>>);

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

impl Stock {
    /// `None` where nothing at hand can tell.
    pub fn origin(&self, judge: Judge<'_>, failing: &Failing) -> Result<Option<Origin>> {
        let info = judge.target.info();
        match info.lineage {
            Lineage::Unrelated => return Ok(None),
            Lineage::Stock => return Ok(Some(Origin::Upstream)),
            Lineage::Downstream => {}
        }
        if has_own_ops(failing) || failing.pass().is_some_and(|pass| !is_stock_pass(&pass.name)) {
            return Ok(Some(Origin::Own));
        }
        let stock = self.0.get_or_init(|| plumbline_targets::open_stock(info).map(|target| Baseline(target.into())));
        let Some(stock) = stock else { return Ok(None) };
        let shows = match stock.shows(judge, failing) {
            // Trouble with a compiler that the user never named must not end the campaign.
            Err(Error::Target(error)) if !matches!(error, TargetError::Cancelled) => return Ok(None),
            shows => shows?,
        };
        // In another release, a stock pass on stock ops is still upstream's code.
        Ok(Some(if !shows && major(stock.0.info()) == major(info) { Origin::Own } else { Origin::Upstream }))
    }
}
