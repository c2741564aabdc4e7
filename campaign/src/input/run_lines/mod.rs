//! The pipelines of a test's `RUN` lines. A file is data: no command is run, and only the target's passes are taken.

mod lit;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use plumbline_ir::{Pass, Pipeline};
use plumbline_targets::{Info, Target, TargetError, one_line};
use rustc_hash::FxHashMap;

use crate::Result;

/// The starts of the flags that only say how a file is read and printed.
const INERT_FLAGS: [&str; 10] = [
    "allow-unregistered-dialect",
    "debug",
    "dump-pass-pipeline",
    "emit-bytecode",
    "mlir-",
    "no-implicit-module",
    "output-split-marker",
    "split-input-file",
    "verify-diagnostics",
    "verify-roundtrip",
];

/// What the file goes through in one run of the tool, or in several that hand it on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Run {
    pub line: usize,
    pub pipeline: Pipeline,
    /// The tool's other flags, which plumbline does not pass on: any of them could name a file or a program.
    pub flags: Vec<String>,
    pub splits: bool,
    /// What it asks for that the target lacks, or that cannot be read, after so many of its passes.
    gap: Option<(usize, String)>,
}

/// What the `RUN` lines of a test say.
#[derive(Debug, Default)]
pub(crate) struct RunLines {
    /// Whether there are any, whatever they run.
    pub is_test: bool,
    pub runs: Vec<Run>,
    /// lit expects the test, or a run of the tool, to fail. Such a run is not among `runs`.
    pub expects_failure: bool,
}

/// `my-opt`, `%mlir_opt` and `mlir-opt-22` all stand for the target.
fn is_tool(word: &str, info: &Info) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    name.split(['-', '_', '%', '{', '}', '.']).any(|part| part == "opt")
        || info.tool.as_ref().and_then(|tool| tool.file_name()).is_some_and(|tool| tool == name)
}

impl Run {
    /// Adds the flags of one run of the tool, and gives the file that it writes, if any.
    fn add<'w>(&mut self, words: &'w [String], info: &Info) -> Option<&'w str> {
        let (mut words, mut written) = (words.iter().map(String::as_str), None);
        while let Some(word) = words.next() {
            if word == ">" {
                written = words.next();
            }
            let Some(flag) = word.strip_prefix('-').map(|flag| flag.trim_start_matches('-')) else { continue };
            let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
            self.splits |= name == "split-input-file";
            let mut argument = || if value.is_empty() { words.next().unwrap_or_default() } else { value };
            let passes = match name {
                "o" => {
                    written = Some(argument()).filter(|file| *file != "-");
                    continue;
                }
                "pass-pipeline" | "p" => argument().parse::<Pipeline>().map_err(|error| error.to_string()),
                _ if info.passes.contains_key(name) => {
                    let flag = format!("--{name}={}", shlex::try_quote(value).unwrap_or_default());
                    flag.parse::<Pipeline>().map_err(|error| error.to_string())
                }
                _ if name.is_empty() || INERT_FLAGS.iter().any(|start| name.starts_with(start)) => continue,
                _ if info.settings.args.iter().any(|given| given.trim_start_matches('-') == flag) => continue,
                _ if info.flags.contains(name) => {
                    self.flags.push(format!("--{flag}"));
                    continue;
                }
                _ => Err(lacks(name)),
            };
            match passes {
                Ok(pipeline) => self.pipeline.passes.extend(pipeline.passes),
                Err(why) => _ = self.gap.get_or_insert((self.pipeline.passes.len(), why)),
            }
        }
        written
    }
}

fn lacks(pass: &str) -> String {
    format!("the target has no pass `{}`, or it is skipped", one_line(pass, 80))
}

impl RunLines {
    pub fn read(text: &str, info: &Info) -> RunLines {
        let commands = lit::commands(text);
        let mut found =
            RunLines { is_test: !commands.is_empty(), runs: Vec::new(), expects_failure: lit::always_fails(text) };
        if found.expects_failure {
            return found;
        }
        // What each temporary file holds.
        let mut stored = BTreeMap::<String, Run>::new();
        for (line, command) in commands {
            let mut piped: Option<Run> = None;
            for lit::Stage { words, is_piped } in lit::stages(&command) {
                let start = words.iter().position(|word| word != "env" && !word.contains('=')).unwrap_or(words.len());
                let Some((program, words)) = words[start..].split_first() else { continue };
                let (given, reads_the_test) = (piped.take(), words.iter().any(|word| word == "%s"));
                if program != "cat" && !is_tool(program, info) {
                    found.expects_failure |= program == "not" && words.iter().any(|word| is_tool(word, info));
                    found.runs.extend(given);
                    continue;
                }
                let earlier = words.iter().find_map(|word| stored.get(word)).cloned();
                let input = if reads_the_test { Some(Run { line, ..Run::default() }) } else { given.or(earlier) };
                let Some(mut run) = input else { continue };
                match run.add(words, info) {
                    None if is_piped => piped = Some(run),
                    written => {
                        stored.extend(written.map(|file| (file.to_owned(), run.clone())));
                        found.runs.push(run);
                    }
                }
            }
        }
        found
    }
}

/// Asks the target which passes it will run, once for each. All jobs may share one.
#[derive(Default)]
pub(crate) struct Objections(Mutex<FxHashMap<Pass, Option<String>>>);

impl Objections {
    /// How many of the run's passes can be run, and why no more. `None` if all of it can.
    pub fn to(&self, run: &Run, target: &dyn Target) -> Result<Option<(usize, String)>> {
        let before_gap = run.gap.as_ref().map_or(usize::MAX, |(passes, _)| *passes);
        for (position, pass) in run.pipeline.passes.iter().enumerate().take(before_gap) {
            if let Some(why) = self.to_pass(pass, target)? {
                return Ok(Some((position, why)));
            }
        }
        Ok(run.gap.clone())
    }

    fn to_pass(&self, pass: &Pass, target: &dyn Target) -> Result<Option<String>> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(objection) = known().get(pass) {
            return Ok(objection.clone());
        }
        let objection = if pass.options.to_string().contains('%') {
            Some(format!("an option of `{}` is filled in by lit", pass.name))
        } else if !target.info().passes.contains_key(&pass.name) {
            Some(lacks(&pass.name))
        } else {
            match target.check_pipeline(&vec![pass.clone()].into()) {
                Ok(()) => None,
                Err(TargetError::Usage(why)) => Some(why),
                Err(error) => return Err(error.into()),
            }
        };
        known().insert(pass.clone(), objection.clone());
        Ok(objection)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(text: &str) -> Vec<Run> {
        let mut info = Info::default();
        info.passes.extend(["dsp-tile", "dsp-fuse", "cse"].map(|name| (name.to_owned(), Default::default())));
        info.flags.insert("dsp-chip".to_owned());
        RunLines::read(text, &info).runs
    }

    fn read(text: &str) -> Vec<String> {
        runs(text).iter().map(|run| run.pipeline.to_string()).collect()
    }

    #[test]
    fn flags_keep_their_options_through_continued_lines_and_pipes() {
        let text = "// RUN: my-opt %s --split-input-file '--dsp-tile=x=2 y=3' \\\r\n// RUN:  -cse 2>&1|my-opt --dsp-fuse \\\n\
                    // RUN: | FileCheck %s --cse\n// RUN: not my-opt --cse %s";
        assert_eq!(read(text), [r#"--dsp-tile="x=2 y=3" --cse --dsp-fuse"#]);
        assert!(runs(text)[0].splits);
    }

    #[test]
    fn a_textual_pipeline_keeps_its_anchors() {
        let pipeline = "builtin.module(dsp.graph(dsp-tile{x=2}),cse)";
        let text = format!("// RUN: my-opt --pass-pipeline='{pipeline}' %s\n// RUN: my-opt -p \"{pipeline}\" < %s");
        assert_eq!(read(&text), [pipeline, pipeline]);
    }

    #[test]
    fn definitions_are_filled_in_as_they_stand_at_each_line() {
        let text = "// DEFINE: %{size} = 2\n// DEFINE: %{loop} = %{loop}%{loop}\n\
                    // DEFINE: %{compile} = my-opt %s \\\n// DEFINE:   --dsp-tile=x=%{size}\n\
                    // RUN: %{compile} | runner %{loop}\n// REDEFINE: %{size} = 3\n// RUN: %{compile} -o %t && my-opt %t --cse";
        assert_eq!(read(text), ["--dsp-tile=x=2", "--dsp-tile=x=3", "--dsp-tile=x=3 --cse"]);
    }

    #[test]
    fn only_what_the_tool_makes_of_the_file_itself_counts() {
        let text = "// RUN: sed s/a/b/ %s | my-opt --cse\n// RUN: my-opt %S/other.mlir --cse\n\
                    // RUN: cat %s | my-opt --dsp-fuse | translate | opt --cse";
        assert_eq!(read(text), ["--dsp-fuse"]);
        assert_eq!(read("// XFAIL: *\n// RUN: my-opt %s --cse"), [""; 0]);
    }

    #[test]
    fn a_flag_that_is_no_pass_is_noted_and_an_option_cannot_smuggle_in_a_pass() {
        let run = |flags: &str| runs(&format!("// RUN: my-opt %s --cse {flags}")).remove(0);
        assert_eq!((run("-dsp-chip=a").flags, run("-dsp-chip=a").gap), (vec!["--dsp-chip=a".to_owned()], None));
        for flags in ["--dsp-gone", "'--dsp-tile=x=2},dump{'"] {
            assert_eq!((run(flags).pipeline.passes.len(), run(flags).gap.map(|gap| gap.0)), (1, Some(1)));
        }
    }
}
