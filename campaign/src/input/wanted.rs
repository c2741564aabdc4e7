//! `--dialect` and `--ops`: what to generate.

use std::path::PathBuf;

use globset::GlobSet;
use plumbline_generators::{Generator, Learner, Selection, is_generated};
use plumbline_ir::registry::Registry;
use plumbline_ir::{Dialect, Module, OpKind};
use plumbline_targets::Target;

use super::globs::{is_glob, matcher};
use crate::{Error, Result};

/// With no dialects, the target's own are used.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub dialects: Vec<String>,
    pub ops: Vec<String>,
    /// Op definitions: `.td` files, folders of them, or TableGen's JSON.
    pub defs: Vec<PathBuf>,
}

/// The ops that plumbline generates and that a glob matches.
fn generated(glob: &String) -> Vec<OpKind> {
    let glob = matcher([glob]);
    OpKind::all().filter(|&op| is_generated(op) && glob.is_match(op.name())).collect()
}

impl Wanted {
    pub(crate) fn is_empty(&self) -> bool {
        self.dialects.is_empty() && self.ops.is_empty()
    }

    /// Whether it names something, and only what plumbline generates without descriptions.
    pub(crate) fn is_built_in(&self) -> bool {
        let is_generated = |dialect: &String| Selection::names().contains(&dialect.as_str());
        !self.is_empty()
            && self.dialects.iter().all(is_generated)
            && self.ops.iter().all(|op| !generated(op).is_empty())
    }

    /// What generates the described ops that it names, or all of them.
    pub(crate) fn learner(&self, registry: Registry) -> Learner {
        let matching = |op: &String| {
            let name = matcher([op]);
            registry.descriptions().map(|op| op.name.clone()).filter(|op| name.is_match(op)).collect::<Vec<_>>()
        };
        let required = self.ops.iter().filter(|op| generated(op).is_empty()).map(matching).collect();
        // With `--defs`, a built-in dialect stands for its described ops too.
        let (names, is_open) = (self.names(), !self.is_built_in() || (!self.defs.is_empty() && self.ops.is_empty()));
        Learner::new(registry, |op| self.is_empty() || (is_open && names.is_match(op)), required)
    }

    /// What generates the declared ops. Beside described ones that were named, those are arithmetic.
    pub(crate) fn generator_beside(&self, registry: &Registry, target: &dyn Target) -> Result<Generator> {
        let mut declared = self.declared(registry);
        if declared.is_empty() && !self.is_empty() {
            declared.dialects.push(Dialect::PLAINEST.name().to_owned());
        }
        declared.generator(target)
    }

    /// Matches the ops that it names or, if there are none, those of its dialects.
    pub(crate) fn names(&self) -> GlobSet {
        let of_dialects: Vec<String> = self.dialects.iter().map(|dialect| format!("{dialect}.*")).collect();
        matcher(if self.ops.is_empty() { &of_dialects } else { &self.ops })
    }

    /// A test of whether a program from elsewhere has what it names.
    pub(crate) fn filter(&self) -> impl Fn(&Module) -> bool + Send + Sync + use<> {
        let mut needed: Vec<GlobSet> = self.ops.iter().map(|op| matcher([op])).collect();
        if needed.is_empty() && !self.dialects.is_empty() {
            needed.push(self.names());
        }
        move |program| needed.iter().all(|names| program.op_names().into_iter().any(|op| names.is_match(op)))
    }

    /// Without the names that only the registry knows.
    pub(crate) fn declared(&self, registry: &Registry) -> Wanted {
        let is_learned = |name: &String| {
            let name = matcher([name]);
            registry.descriptions().any(|op| name.is_match(&op.name))
        };
        let mut wanted = self.clone();
        wanted.ops.retain(|op| !generated(op).is_empty() || !is_learned(op));
        wanted.dialects.retain(|name| Selection::names().contains(&name.as_str()) || !is_learned(&format!("{name}.*")));
        wanted
    }

    pub fn generator(&self, target: &dyn Target) -> Result<Generator> {
        let ops: Vec<&str> = self.ops.iter().map(String::as_str).filter(|op| !is_glob(op)).collect();
        let mut dialects: Vec<&str> = self.dialects.iter().map(String::as_str).collect();
        let mut one_of = Vec::new();
        for glob in self.ops.iter().filter(|op| is_glob(op)) {
            match generated(glob).as_slice() {
                [] => return Err(Error::Usage(format!("plumbline can generate no op that matches `{glob}`"))),
                ops => one_of.extend_from_slice(ops),
            }
        }
        if dialects.is_empty() {
            dialects
                .extend(one_of.iter().map(|op| op.dialect().name()).filter(|name| Selection::names().contains(name)));
        }
        let own = &target.info().dialects;
        let only_kernels = target.info().takes_kernels && own.len() == 1;
        let selection = Selection::new(
            if dialects.is_empty() && (ops.is_empty() || only_kernels) { own } else { &dialects },
            &ops,
        )?
        .with_one_of(one_of);
        let spelling = target.spelling(&selection.reach())?;
        Ok(Generator::new(selection, spelling)?)
    }
}
