//! `--dialect` and `--ops`: what to generate.

use globset::GlobSet;
use plumbline_generators::{Generator, Selection, is_generated};
use plumbline_ir::OpKind;
use plumbline_ir::registry::Registry;
use plumbline_targets::Target;

use super::globs::{is_glob, matcher};
use crate::{Error, Result};

/// With no dialects, the target's own are used.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub dialects: Vec<String>,
    pub ops: Vec<String>,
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

    /// Matches the ops that it names or, if there are none, those of its dialects.
    pub(crate) fn names(&self) -> GlobSet {
        let of_dialects: Vec<String> = self.dialects.iter().map(|dialect| format!("{dialect}.*")).collect();
        matcher(if self.ops.is_empty() { &of_dialects } else { &self.ops })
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
