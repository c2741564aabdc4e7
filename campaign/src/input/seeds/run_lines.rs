//! The pipelines of a test's `RUN` lines. A file is data: no command is run, and only the target's passes are taken.

use plumbline_generators::is_test_pass;
use plumbline_ir::{Pass, Pipeline, Source};
use plumbline_reports::SeedsRecord;
use plumbline_targets::{Target, TargetError};
use rustc_hash::FxHashMap;

use crate::Result;

/// Each `RUN` line with those that continue it, and where it starts.
fn commands(text: &str) -> Vec<(usize, String)> {
    let (mut commands, mut continues) = (Vec::<(usize, String)>::new(), false);
    for (number, line) in (1..).zip(text.lines()) {
        let comment = line.trim_start().strip_prefix("//").unwrap_or_default();
        let Some(part) = comment.trim_start().strip_prefix("RUN:").map(str::trim) else { continue };
        let text = part.strip_suffix('\\').unwrap_or(part);
        match commands.last_mut() {
            Some((_, command)) if continues => *command += &format!(" {text}"),
            _ => commands.push((number, text.to_owned())),
        }
        continues = part.ends_with('\\');
    }
    commands
}

/// The passes that a command line's flags name, through all its pipes. A command that is expected to fail has none.
fn passes_in(command: &str, is_pass: &dyn Fn(&str) -> bool) -> Vec<Pass> {
    let words = shlex::split(command).unwrap_or_default();
    let mut words = words.iter().map(String::as_str).take_while(|word| !matches!(*word, "not" | "&&" | "||" | ";"));
    let mut passes = Vec::new();
    while let Some(word) = words.next() {
        if word.contains("FileCheck") {
            break;
        }
        let Some(flag) = word.strip_prefix('-').map(|flag| flag.trim_start_matches('-')) else { continue };
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        let text = match name {
            "pass-pipeline" | "p" if value.is_empty() => words.next().unwrap_or_default().to_owned(),
            "pass-pipeline" | "p" => value.to_owned(),
            _ if is_pass(name) => format!("--{name}={}", shlex::try_quote(value).unwrap_or_default()),
            _ => continue,
        };
        passes.extend(text.parse::<Pipeline>().unwrap_or_default().passes);
    }
    passes
}

pub(super) struct RunLines<'t> {
    target: &'t dyn Target,
    /// Why the target will not run a pass, if it will not.
    objections: FxHashMap<Pass, Option<String>>,
}

impl<'t> RunLines<'t> {
    pub fn new(target: &'t dyn Target) -> RunLines<'t> {
        RunLines { target, objections: FxHashMap::default() }
    }

    /// A pipeline ends before the first pass that cannot be run, because the later ones may need that.
    pub fn pipelines(&mut self, source: &Source, record: &mut SeedsRecord) -> Result<Vec<Pipeline>> {
        let (mut pipelines, offered) = (Vec::new(), &self.target.info().passes);
        for (line, command) in commands(source.text()) {
            let mut pipeline = Pipeline::default();
            for pass in passes_in(&command, &|name| offered.contains_key(name)) {
                if let Some(objection) = self.objection(&pass)? {
                    let place = format!("{}:{line}", source.name());
                    record.leave_out("RUN lines, from a pass that cannot be run", &place, &objection);
                    break;
                }
                pipeline.passes.push(pass);
            }
            if !pipeline.is_empty() && !pipelines.contains(&pipeline) {
                pipelines.push(pipeline);
            }
        }
        Ok(pipelines)
    }

    fn objection(&mut self, pass: &Pass) -> Result<Option<String>> {
        if let Some(known) = self.objections.get(pass) {
            return Ok(known.clone());
        }
        let name = &pass.name;
        let objection = if is_test_pass(name) {
            Some(format!("`{name}` only serves tests"))
        } else if pass.options.to_string().contains('%') {
            Some(format!("an option of `{name}` is filled in by lit"))
        } else if !self.target.info().passes.contains_key(name) {
            Some(format!("the target has no pass `{name}`, or it is skipped"))
        } else {
            match self.target.check_pipeline(&vec![pass.clone()].into()) {
                Ok(()) => None,
                Err(TargetError::Usage(why)) => Some(why),
                Err(error) => return Err(error.into()),
            }
        };
        self.objections.insert(pass.clone(), objection.clone());
        Ok(objection)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let passes = |command: &str| passes_in(command, &|name| name.starts_with("dsp-") || name == "cse");
        commands(text).iter().map(|(_, command)| Pipeline::from(passes(command)).to_string()).collect()
    }

    #[test]
    fn flags_keep_their_options_through_continued_lines_and_pipes() {
        let text = "// RUN: my-opt %s --split-input-file '--dsp-tile=x=2 y=3' \\\n// RUN:  -cse | my-opt --dsp-fuse \\\n\
                    // RUN: | FileCheck %s --cse\n// RUN: not my-opt --cse %s";
        assert_eq!(read(text), [r#"--dsp-tile="x=2 y=3" --cse --dsp-fuse"#, "none"]);
    }

    #[test]
    fn a_textual_pipeline_keeps_its_anchors() {
        let pipeline = "builtin.module(dsp.graph(dsp-tile{x=2}),cse)";
        let text = format!("// RUN: my-opt --pass-pipeline='{pipeline}' %s\n// RUN: my-opt -p \"{pipeline}\"");
        assert_eq!(read(&text), [pipeline, pipeline]);
    }

    #[test]
    fn an_option_cannot_smuggle_in_a_pass() {
        assert_eq!(read("// RUN: my-opt '--dsp-tile=x=2},dump{'"), ["none"]);
    }
}
