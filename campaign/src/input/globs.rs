//! `*` in the names of passes and ops.

use globset::{Glob, GlobSet, GlobSetBuilder};
use plumbline_generators::is_test_pass;
use plumbline_ir::{Pass, Pipeline};
use plumbline_targets::{Target, TargetError};

use crate::{Error, Result};

/// A pipeline with several globs stands for every combination of their passes.
const MOST_PIPELINES: usize = 4096;

pub(crate) fn is_glob(name: &str) -> bool {
    name.contains('*')
}

/// Matches any of these names or globs. One that is malformed matches nothing.
pub(crate) fn matcher<'a>(patterns: impl IntoIterator<Item = &'a String>) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for glob in patterns.into_iter().filter_map(|pattern| Glob::new(pattern).ok()) {
        set.add(glob);
    }
    set.build().unwrap_or_default()
}

/// The target's passes that a glob matches. There is at least one.
pub(super) fn passes<'t>(glob: &String, target: &'t dyn Target) -> Result<Vec<&'t String>> {
    let (matcher, info) = (matcher([glob]), target.info());
    let names: Vec<&String> = info.passes.keys().filter(|name| matcher.is_match(name)).collect();
    if names.is_empty() {
        return Err(Error::Usage(format!("{} has no pass that matches `{glob}`", info.name)));
    }
    Ok(names)
}

/// One pipeline for each pass that a glob matches, but for test passes and those that cannot be run like this.
pub(super) fn pipelines(pipeline: &Pipeline, target: &dyn Target) -> Result<Vec<Pipeline>> {
    let mut expanded = vec![Pipeline::default()];
    for pass in &pipeline.passes {
        let options = if is_glob(&pass.name) { runnable(pass, target)? } else { vec![pass.clone()] };
        if expanded.len() * options.len() > MOST_PIPELINES {
            return Err(Error::Usage(format!("`{pipeline}` stands for more than {MOST_PIPELINES} pipelines")));
        }
        let longer = |start: &Pipeline| -> Vec<Pipeline> {
            options.iter().map(|pass| [&start.passes[..], std::slice::from_ref(pass)].concat().into()).collect()
        };
        expanded = expanded.iter().flat_map(longer).collect();
    }
    Ok(expanded)
}

fn runnable(glob: &Pass, target: &dyn Target) -> Result<Vec<Pass>> {
    let mut found = Vec::new();
    for name in passes(&glob.name, target)?.into_iter().filter(|name| !is_test_pass(name)) {
        let mut pass = glob.clone();
        pass.name.clone_from(name);
        match target.check_pipeline(&vec![pass.clone()].into()) {
            Ok(()) if pass.runs_schedule() => {}
            Ok(()) => found.push(pass),
            Err(TargetError::Usage(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    if found.is_empty() {
        return Err(Error::Usage(format!("no pass that matches `{}` can be run like this", glob.name)));
    }
    Ok(found)
}
