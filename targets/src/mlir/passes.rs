//! The passes that a tool has, which of them may be run, and where each is anchored.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, PoisonError};

use plumbline_ir::{Pass, Pipeline};
use regex::Regex;

use super::Mlir;
use super::tool::{PROBE_TIME, Ran};
use crate::TargetError;
use crate::normalise::regex;
use crate::process::Limits;

/// Parts of the names of passes that read or write files, start programs, or run passes that the program names.
const UNSAFE_PASSES: [&str; 29] = [
    "snapshot-op-locations",
    "gpu-module-to-binary",
    "gpu-to-cubin",
    "gpu-to-hsaco",
    "gpu-lower-to-",
    "lower-to-nvvm",
    "sparse-gpu-codegen",
    "sparse-compiler",
    "sparsifier",
    "runner-pipeline",
    "transform-preload-library",
    "transform-interpreter",
    "transform-dialect-interpreter",
    "dump-executable",
    "serialize-executables",
    "serialize-all-executables",
    "serialize-target-executables",
    "substitute-executables",
    "preprocess-executables",
    "consteval",
    "const-eval",
    "iree-transformation-pipeline",
    "iree-hal-transformation-pipeline",
    "iree-hal-inline-",
    "using-transform-dialect",
    "tuning-specs",
    "iree-io-",
    "dump-module",
    "dump-dispatch-graph",
];
/// Words in the names of options that mean a file or a program. They catch the passes of other people's tools.
const UNSAFE_OPTIONS: [&str; 10] =
    ["file", "files", "filename", "path", "paths", "dir", "directory", "toolkit", "cmd", "command"];
/// Words that may mean one too, unless the option is only switched on or off.
const DOUBTFUL_OPTIONS: [&str; 11] =
    ["out", "output", "dump", "log", "folder", "lib", "libs", "library", "tool", "script", "plugin"];

/// Where a pass runs when the user leaves that open.
#[derive(Clone, Debug)]
pub(super) struct Anchor {
    ops: Vec<String>,
    /// Its plain flag puts it there.
    by_flag: bool,
}

/// Each pass and its options, from `--help`, which lists them apart from the other flags.
pub(super) fn listed(help: &str) -> BTreeMap<String, BTreeSet<String>> {
    let (mut passes, mut inside) = (Vec::<(String, BTreeSet<String>)>::new(), false);
    for line in help.lines() {
        let text = line.trim_start();
        let name = || text.trim_start_matches('-').split([' ', '=']).next().unwrap_or_default().to_owned();
        match (line.len() - text.len(), text) {
            (_, "Passes:" | "Pass Pipelines:") => inside = true,
            (0..=2, _) if text.starts_with('-') || text.ends_with("ptions:") => inside = false,
            (6, _) if inside && text.starts_with("--") => passes.push((name(), BTreeSet::new())),
            (8, _) if inside && text.starts_with('-') => _ = passes.last_mut().map(|pass| pass.1.insert(name())),
            _ => {}
        }
    }
    passes.into_iter().collect()
}

/// The other flags in `--help`.
pub(super) fn flags(help: &str) -> BTreeSet<String> {
    let flags = help.lines().filter_map(|line| line.strip_prefix("  -"));
    flags.filter_map(|flag| Some(flag.trim_start_matches('-').split([' ', '=', '[']).next()?.to_owned())).collect()
}

/// An option's value can be a pipeline, so the values are searched too.
pub(super) fn is_unsafe(pass: &Pass) -> bool {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| regex(r#"([\w-]+)[\s"']*=((?:true|false)(?:$|[ }]))?"#));
    let names_a_file = |setting: regex::Captures<'_>| {
        let is_switch = setting.get(2).is_some();
        let mut words = setting[1].split(['-', '_']);
        words.any(|word| UNSAFE_OPTIONS.contains(&word) || (!is_switch && DOUBTFUL_OPTIONS.contains(&word)))
    };
    let options = pass.options.to_string();
    UNSAFE_PASSES.iter().any(|name| pass.name.contains(name) || options.contains(name))
        || options.contains('/')
        || SETTING.captures_iter(&options).any(names_a_file)
}

impl Mlir {
    /// The checks that need no process.
    pub(super) fn check_names(&self, pipeline: &Pipeline) -> Result<(), TargetError> {
        self.info.check_names(pipeline)?;
        // What a schedule does is held against a list when the program is known. Here only the options count.
        let is_unsafe = |pass: &Pass| match pass.runs_schedule() {
            true => is_unsafe(&Pass::new("", &pass.options.to_string())),
            false => is_unsafe(pass),
        };
        match pipeline.passes.iter().find(|pass| is_unsafe(pass) || self.hazards.concern(pass)) {
            Some(Pass { name, .. }) => Err(TargetError::Usage(format!(
                "plumbline does not run `{name}` like this, because it can use files or start programs"
            ))),
            None => Ok(()),
        }
    }

    /// Asks the tool about what only it can judge: the values of options, and the anchors that the user wrote.
    pub(super) fn check_schedule(&self, pipeline: &Pipeline) -> Result<(), TargetError> {
        let is_plain = |pass: &Pass| pass.options.is_empty() && pass.anchor.is_none();
        let checked = || self.checked.lock().unwrap_or_else(PoisonError::into_inner);
        if pipeline.passes.iter().all(|pass| is_plain(pass) || checked().contains(pass)) {
            return Ok(());
        }
        let ran = self.try_passes(&[&format!("--pass-pipeline={}", self.anchored(pipeline)?.textual())])?;
        // A pass that is scheduled may still refuse the probe's program, or crash on it.
        let unscheduled =
            ["unable to schedule pass", "trying to schedule a pass"].iter().any(|s| ran.stderr.contains(s));
        if unscheduled || (!ran.succeeded && ran.death.is_none() && dumped(&ran).is_none()) {
            return Err(TargetError::Usage(format!("{} cannot run `{pipeline}`: {}", self.info.name, ran.complaint())));
        }
        checked().extend(pipeline.passes.iter().cloned());
        Ok(())
    }

    /// The pipeline with every anchor settled.
    pub(super) fn anchored(&self, pipeline: &Pipeline) -> Result<Pipeline, TargetError> {
        self.check_names(pipeline)?;
        let open: Vec<&Pass> = pipeline.passes.iter().filter(|pass| pass.anchor.is_none()).collect();
        let anchors = self.anchors(&open)?;
        let mut pipeline = pipeline.clone();
        for pass in pipeline.passes.iter_mut().filter(|pass| pass.anchor.is_none()) {
            pass.anchor = anchors.get(&pass.name).map(|anchor| anchor.ops.clone());
        }
        Ok(pipeline)
    }

    /// The pipeline as a person would type it: plain flags if they do the same.
    pub(super) fn flags(&self, pipeline: &Pipeline) -> Result<Vec<String>, TargetError> {
        let anchored = self.anchored(pipeline)?;
        let anchors = self.anchors(&anchored.passes.iter().collect::<Vec<_>>())?;
        let flag = |pass: &Pass| {
            let anchor = anchors.get(&pass.name)?;
            let equals = if pass.options.is_empty() { "" } else { "=" };
            (anchor.by_flag && pass.anchor.as_ref() == Some(&anchor.ops))
                .then(|| format!("--{}{equals}{}", pass.name, pass.options))
        };
        let flags: Option<Vec<String>> = anchored.passes.iter().map(flag).collect();
        Ok(flags.unwrap_or_else(|| vec![format!("--pass-pipeline={}", anchored.textual())]))
    }

    fn anchors(&self, passes: &[&Pass]) -> Result<BTreeMap<String, Anchor>, TargetError> {
        let known = || self.anchors.lock().unwrap_or_else(PoisonError::into_inner);
        let names: BTreeSet<&str> = passes.iter().map(|pass| pass.name.as_str()).collect();
        let new: Vec<&str> = names.iter().copied().filter(|&name| !known().contains_key(name)).collect();
        if !new.is_empty() {
            let probed = self.probe_anchors(&new)?;
            known().extend(probed);
        }
        let known = known();
        Ok(names.into_iter().filter_map(|name| Some((name.to_owned(), known.get(name)?.clone()))).collect())
    }

    /// Has the tool show where it nests the plain flags. A pass over an interface has no such place, and gets a function.
    fn probe_anchors(&self, names: &[&str]) -> Result<Vec<(String, Anchor)>, TargetError> {
        let flags: Vec<String> = names.iter().map(|name| format!("--{name}")).collect();
        let ran = self.try_passes(&flags.iter().map(String::as_str).collect::<Vec<_>>())?;
        let passes = dumped(&ran).unwrap_or_default().passes;
        let as_flag = |name: &&str| {
            let ops = passes.iter().find(|pass| pass.name == *name).and_then(|pass| pass.anchor.clone());
            (name.to_string(), Anchor { ops: ops.unwrap_or_default(), by_flag: true })
        };
        // A named pipeline is dumped as its parts, which would be mistaken for the other flags.
        let only_these = passes.len() == names.len() && passes.iter().zip(names).all(|(pass, name)| pass.name == *name);
        match names {
            _ if ran.succeeded && (only_these || names.len() == 1) => Ok(names.iter().map(as_flag).collect()),
            [name] => {
                let nested = self.try_passes(&[&format!("--pass-pipeline=builtin.module(func.func({name}))")])?;
                // A plugin's pass has no flag of its own, wherever it runs.
                let has_flag = !ran.stderr.contains("Unknown command line argument");
                let on_module = || self.try_passes(&[&format!("--pass-pipeline=builtin.module({name})")]);
                if has_flag && !nested.succeeded {
                    return Ok(vec![as_flag(name)]);
                }
                let in_function = nested.succeeded && (has_flag || !on_module()?.succeeded);
                let ops = if in_function { vec!["func.func".to_owned()] } else { Vec::new() };
                Ok(vec![(name.to_string(), Anchor { ops, by_flag: false })])
            }
            _ => {
                let (first, second) = names.split_at(names.len() / 2);
                Ok([self.probe_anchors(first)?, self.probe_anchors(second)?].concat())
            }
        }
    }

    fn try_passes(&self, flags: &[&str]) -> Result<Ran, TargetError> {
        let flags = [&["--dump-pass-pipeline"], flags].concat();
        self.tool.transform(&flags, b"func.func @f() { return }", Limits::new(PROBE_TIME))
    }
}

/// The pipeline that `--dump-pass-pipeline` printed, without the options.
fn dumped(ran: &Ran) -> Option<Pipeline> {
    let (mut parentheses, mut braces, mut text) = (0usize, 0usize, String::new());
    for c in ran.stderr.split_once(" passes:\n")?.1.chars() {
        match c {
            '{' => braces += 1,
            '}' => braces = braces.saturating_sub(1),
            _ if braces > 0 => {}
            ')' if parentheses <= 1 => return (text + ")").parse().ok(),
            _ => {
                parentheses = parentheses + usize::from(c == '(') - usize::from(c == ')');
                text.push(c);
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_that_touch_files_are_unsafe_at_any_depth() {
        assert!(is_unsafe(&Pass::new("snapshot-op-locations", "")));
        assert!(is_unsafe(&Pass::new("inline", "default-pipeline=snapshot-op-locations")));
        assert!(is_unsafe(&Pass::new("inline", "default-pipeline=my-dump{output-file=x}")));
        assert!(is_unsafe(&Pass::new("inline", "default-pipeline=my-dump{a=1 \rfile =x}")));
        assert!(is_unsafe(&Pass::new("my-dump", "output=x")) && is_unsafe(&Pass::new("my-dump", "to=../x")));
        assert!(!is_unsafe(&Pass::new("my-fusion", "multi-output=true")));
        assert!(!is_unsafe(&Pass::new("tosa-validate", "profile=pro_int level=none")));
    }
}
