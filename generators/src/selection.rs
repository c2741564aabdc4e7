//! Which dialects and ops to generate.

use std::sync::Arc;

use plumbline_ir::registry::{Description, Registry};
use plumbline_ir::{Dialect, OpKind, schedule};

use crate::config;
use crate::dialects::{ARITHMETIC, Kernels, SELF_CONTAINED, Source, is_generated, traits};
use crate::learned::Learned;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    pub(crate) dialects: Vec<Dialect>,
    pub(crate) kernels: Vec<Kernels>,
    /// The share of a campaign that goes to transform schedules.
    pub(crate) schedule_percent: u8,
    /// The ops that every program has.
    pub(crate) ops: Vec<OpKind>,
    /// Every program has one of these too.
    pub(crate) one_of: Vec<OpKind>,
    pub(crate) learned: Learned,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SelectionError {
    #[error("plumbline cannot generate the dialect `{0}`; it has {names}", names = Selection::names().join(", "))]
    UnknownDialect(String),
    #[error("plumbline cannot generate the op `{0}`; docs/ops.md lists those that it can")]
    UnknownOp(String),
    #[error("the target lacks `{0}`")]
    Lacking(String),
}

fn dialects_from(source: Source) -> impl Iterator<Item = Dialect> {
    let generated = |dialect: &Dialect| dialect.ops().into_iter().any(is_generated);
    Dialect::ALL.iter().copied().filter(move |&dialect| traits(dialect).source == source).filter(generated)
}

/// Those that can be asked for by name.
fn generated_dialects() -> impl Iterator<Item = Dialect> {
    let mut dialects: Vec<_> = dialects_from(Source::Upstream).chain(dialects_from(Source::OutOfTree)).collect();
    dialects.sort();
    dialects.into_iter()
}

impl Selection {
    /// The names that [`Selection::new`] takes as dialects.
    pub fn names() -> Vec<&'static str> {
        generated_dialects()
            .map(Dialect::name)
            .chain(Kernels::ALL.map(Kernels::name))
            .chain([schedule::DIALECT])
            .collect()
    }

    /// With no dialects: those of `ops` or, if there are none either, all that upstream MLIR has.
    pub fn new(dialects: &[&str], ops: &[&str]) -> Result<Selection, SelectionError> {
        let op = |name: &&str| {
            OpKind::named(name)
                .filter(|&op| is_generated(op))
                .ok_or_else(|| SelectionError::UnknownOp((*name).to_owned()))
        };
        let dialect = |name: &&str| {
            generated_dialects()
                .find(|dialect| dialect.name() == *name)
                .ok_or_else(|| SelectionError::UnknownDialect((*name).to_owned()))
        };
        let ops = ops.iter().map(op).collect::<Result<Vec<_>, _>>()?;
        let others: Vec<&str> = dialects.iter().copied().filter(|name| *name != schedule::DIALECT).collect();
        let (dialects, schedule_percent) = match (others.len() < dialects.len(), others.is_empty()) {
            (true, true) => (&crate::schedules::payloads::DIALECTS[..], 100),
            (true, false) => (&others[..], config::NAMED_SCHEDULE_PERCENT),
            (false, true) if ops.is_empty() => (dialects, config::SCHEDULE_PERCENT),
            (false, _) => (dialects, 0),
        };
        let mut kernels = Vec::from_iter(Kernels::ALL.into_iter().filter(|kind| dialects.contains(&kind.name())));
        let is_dialect = |name: &&&str| !Kernels::ALL.map(Kernels::name).contains(name);
        let mut dialects = dialects.iter().filter(is_dialect).map(dialect).collect::<Result<Vec<_>, _>>()?;
        let has_op_of = |kind: &Kernels| ops.iter().any(|op| traits(op.dialect()).source == Source::Kernels(*kind));
        if let Some(kind) = Kernels::ALL.into_iter().find(has_op_of) {
            (kernels, dialects) = (vec![kind], Vec::new());
        } else if dialects.is_empty() && kernels.is_empty() {
            dialects = if ops.is_empty() {
                dialects_from(Source::Upstream).collect()
            } else {
                ops.iter().map(|op| op.dialect()).collect()
            };
            dialects.retain(|dialect| generated_dialects().any(|generated| generated == *dialect));
        }
        dialects.sort();
        dialects.dedup();
        Ok(Selection { dialects, kernels, schedule_percent, ops, one_of: Vec::new(), learned: Learned::default() })
    }

    /// The same, where the names may also be those of described ops and their dialects. With no names at all, every
    /// described op is selected too.
    pub fn in_registry(registry: Arc<Registry>, dialects: &[&str], ops: &[&str]) -> Result<Selection, SelectionError> {
        let required: Vec<_> = ops.iter().filter_map(|name| registry.description(name).cloned()).collect();
        let is_selected = |op: &&Arc<Description>| match (dialects, ops) {
            ([], []) => true,
            ([], _) => required.iter().any(|required| required.dialect() == op.dialect()),
            _ => dialects.contains(&op.dialect()),
        };
        // A terminator comes with the op that it ends, and no branch can be built from a description.
        let stands_alone = |op: &&Arc<Description>| !op.traits.terminator && !op.traits.branch;
        let described: Vec<_> =
            registry.descriptions().filter(is_selected).filter(stands_alone).map(|op| (Arc::clone(op), 1)).collect();

        let is_only_described =
            |name: &str| !Selection::names().contains(&name) && registry.descriptions().any(|op| op.dialect() == name);
        let mut declared: Vec<&str> = dialects.iter().copied().filter(|name| !is_only_described(name)).collect();
        let declared_ops: Vec<&str> = ops.iter().copied().filter(|name| registry.description(name).is_none()).collect();
        if declared.is_empty() && declared_ops.is_empty() && !(dialects.is_empty() && ops.is_empty()) {
            declared.push(ARITHMETIC.name());
        }
        let learned = Learned { registry: Arc::clone(&registry), ops: described, required, ..Learned::default() };
        Ok(Selection { learned, ..Selection::new(&declared, &declared_ops)? })
    }

    /// Every program also gets one of these ops, of those that the target has.
    pub fn with_one_of(self, one_of: Vec<OpKind>) -> Selection {
        Selection { one_of, ..self }
    }

    /// The dialects whose ops may appear in its programs: a target's spelling of these is needed.
    pub fn reach(&self) -> Vec<Dialect> {
        let named: Vec<Dialect> =
            self.dialects.iter().copied().chain(self.ops.iter().chain(&self.one_of).map(|op| op.dialect())).collect();
        if self.kernels.is_empty()
            && let Some(set) = SELF_CONTAINED.iter().find(|set| named.iter().all(|dialect| set.contains(dialect)))
        {
            return set.to_vec();
        }
        let mut reach: Vec<Dialect> = dialects_from(Source::Upstream).collect();
        reach.extend(dialects_from(Source::OutOfTree).filter(|dialect| named.contains(dialect)));
        reach.extend(self.kernels.iter().flat_map(|&kind| dialects_from(Source::Kernels(kind))));
        reach
    }
}
