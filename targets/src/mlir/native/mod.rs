//! Native execution, through the runner that stands beside the tool.
//!
//! Each program gets a driver, and is lowered in a module of its own. The lowered modules are joined and compiled by
//! one run of the runner, which forks for each program.

mod harness;
mod link;
mod lowering;
mod seal;
mod test_main;
mod test_run;
mod wire;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use plumbline_ir::{Module, Pipeline, Signature};

use self::harness::{DECLARATIONS, DRIVER};
use self::link::{Unit, link};
use self::lowering::Level;
use self::seal::{sealed, symbol};
use super::Mlir;
use super::batch::GROUP;
use super::tool::{Answer, PROBE_TIME, Tool};
use crate::budget::{Budget, Time, has_passed};
use crate::crash::Ending;
use crate::process::Limits;
use crate::{Execution, NativeTest, Run, Runner, Settings, TargetError, WrongCall};

/// The most programs in one run of the runner. One that LLVM cannot compile costs a search among them.
const LINKED: usize = 64;
/// Sizes are folded before the runner sets the host's layout, and LLVM's default one makes an `i80` too small.
const DATA_LAYOUT: &str = "e-i64:64-i128:128";
/// These instructions flush subnormal numbers when they round to bf16, and LLVM's code for AVX-512 masks has crashes of
/// its own.
const FEATURES: &str = "--mattr=-avx512f,-avxneconvert";
const SIGALRM: i32 = 14;

/// The runner that belongs to the tool: the one beside it, with the same suffix.
pub(super) fn find_runner(tool: &Path, major: u32, settings: &Settings) -> Option<Tool> {
    let beside = |tool: PathBuf| {
        let suffix = tool.file_name()?.to_str()?.strip_prefix("mlir-opt").unwrap_or_default();
        let runners = ["mlir-runner", "mlir-cpu-runner"].map(|name| tool.with_file_name(format!("{name}{suffix}")));
        runners.into_iter().find(|runner| runner.is_file())
    };
    beside(tool.canonicalize().ok()?).map(|runner| Tool::new(&runner, &runner_flags(major), settings))
}

fn runner_flags(major: u32) -> Vec<String> {
    // Older runners lack the flag.
    let features = (cfg!(target_arch = "x86_64") && major >= 18).then_some(FEATURES);
    ["-e", "main", "--entry-point-result=void"].into_iter().chain(features).map(str::to_owned).collect()
}

/// A program with its driver, as the tool spells them.
struct Harnessed<'a> {
    text: String,
    signature: &'a Signature,
}

/// A program that is ready to run.
struct Lowered<'a> {
    /// Its position among the runs.
    at: usize,
    unit: Unit,
    signature: &'a Signature,
    inputs: usize,
}

impl Runner for Mlir {
    fn execute(
        &self,
        runs: &[Run<'_>],
        timeout: Duration,
        deadline: Option<Instant>,
    ) -> Result<Vec<Execution>, TargetError> {
        self.run_natively(self.runner_tool()?, runs, Time { timeout, deadline })
    }

    fn lowering(&self, program: &Module) -> Pipeline {
        Level::of(program).pipeline(&self.info)
    }

    fn native_test(&self, call: &WrongCall<'_>) -> Result<Option<NativeTest>, TargetError> {
        self.make_test(self.runner_tool()?, call)
    }
}

impl Mlir {
    fn runner_tool(&self) -> Result<&Tool, TargetError> {
        self.runner.as_ref().ok_or_else(|| TargetError::Missing("no mlir-runner stands beside the tool".to_owned()))
    }

    fn run_natively(&self, runner: &Tool, runs: &[Run<'_>], time: Time) -> Result<Vec<Execution>, TargetError> {
        let mut executions = vec![Execution::NotRun; runs.len()];
        let (mut words, mut levels) = (Vec::new(), BTreeMap::<Level, Vec<(usize, Harnessed<'_>)>>::new());
        for (at, run) in runs.iter().enumerate() {
            match self.harnessed(run, &mut words)? {
                Ok(harnessed) => levels.entry(Level::of(run.program)).or_default().push((at, harnessed)),
                Err(why) => executions[at] = Execution::Unavailable(why),
            }
        }
        let mut ready = Vec::new();
        for (level, programs) in levels {
            let texts: Vec<String> =
                programs.iter().map(|(_, program)| format!("{}{DECLARATIONS}", program.text)).collect();
            for ((at, program), answer) in programs.iter().zip(self.lower(level, &texts, time)?) {
                if answer == Answer::NotRun {
                    continue;
                }
                match unit(answer, &format!(".{at}")) {
                    Ok(unit) => ready.push(Lowered {
                        at: *at,
                        unit,
                        signature: program.signature,
                        inputs: runs[*at].inputs.len(),
                    }),
                    Err(why) => executions[*at] = Execution::Unavailable(why),
                }
            }
        }
        if ready.is_empty() || has_passed(time.deadline) {
            return Ok(executions);
        }
        let text = self.runtime(&words) + include_str!("fork.mlir");
        let runtime = self.lower(Level::Scalars, &[text], PROBE_TIME.into())?.pop().map(|answer| unit(answer, ""));
        let Some(Ok(runtime)) = runtime else {
            let why = format!("the harness does not work on it: {}", runtime.and_then(Result::err).unwrap_or_default());
            return Ok(vec![Execution::Unavailable(why); runs.len()]);
        };
        let mut jit = Jit { tool: runner, runtime, timeout: time.timeout, budget: Budget::until(time.deadline) };
        for programs in ready.chunks(LINKED) {
            jit.run(programs, &mut executions)?;
        }
        Ok(executions)
    }

    /// Appends the inputs to `words`. The inner error says why the program cannot be run.
    fn harnessed<'a>(&self, run: &Run<'a>, words: &mut Vec<u64>) -> Result<Result<Harnessed<'a>, String>, TargetError> {
        let mut modules = || -> Result<_, String> {
            let signature = run.program.signature(run.entry).ok_or("there is no such function")?;
            signature.inputs.iter().chain(&signature.results).try_for_each(wire::check)?;
            lowering::check_types(run.program)?;
            let (program, start) = (sealed(run.program)?, words.len());
            for input in run.inputs {
                let mut args = input.iter().zip(&signature.inputs);
                let fits = input.len() == signature.inputs.len()
                    && args.all(|(arg, ty)| wire::encode(arg, ty, words).is_some());
                fits.then_some(()).ok_or("the harness cannot pass an input")?;
            }
            let entry = symbol(run.entry);
            let driver =
                harness::driver(&entry, program.signature(&entry).unwrap_or(signature), start, run.inputs.len());
            let driver =
                plumbline_ir::parse(&driver).map_err(|error| format!("the harness cannot be read: {error}"))?;
            Ok((program, driver, signature))
        };
        let (program, driver, signature) = match modules() {
            Ok(modules) => modules,
            Err(why) => return Ok(Err(why)),
        };
        let text: Result<String, String> = self.spell(&[&program, &driver])?.into_iter().collect();
        Ok(text.map(|text| Harnessed { text, signature }).map_err(|op| format!("the target lacks {op}")))
    }

    /// What the drivers and LLVM's code call, with the inputs.
    fn runtime(&self, words: &[u64]) -> String {
        // A global with no elements has no address.
        let words: Vec<String> = words.iter().chain(&[0]).map(|word| format!("{word:#x}")).collect();
        let mut text = include_str!("runtime.mlir").replace("WORDS", &words.len().to_string());
        _ = writeln!(
            text,
            "\nmemref.global @plumbline_inputs : memref<{}xi64> = dense<[{}]>\n",
            words.len(),
            words.join(", ")
        );
        text + include_str!("bf16.mlir") + &self.copy_function()
    }

    fn copy_function(&self) -> String {
        let typed = ("!llvm.ptr<struct<(i64, ptr<i8>)>>", "!llvm.ptr<i64>");
        let (descriptor, word) = if self.major < 17 { typed } else { ("!llvm.ptr", "!llvm.ptr") };
        include_str!("copy.mlir").replace("DESCRIPTOR", descriptor).replace("WORD_POINTER", word)
    }

    fn lower(&self, level: Level, texts: &[String], time: Time) -> Result<Vec<Answer>, TargetError> {
        let pipeline = self.anchored(&level.pipeline(&self.info))?;
        // Above scalars, so many programs cannot be lowered that most groups would run twice.
        let group = if level == Level::Scalars { GROUP / 4 } else { 1 };
        self.job(&pipeline, &[], time).run(&texts.iter().map(String::as_str).collect::<Vec<_>>(), group)
    }
}

fn unit(answer: Answer, suffix: &str) -> Result<Unit, String> {
    match answer {
        Answer::Printed(text) => Unit::new(&text, suffix).map_err(|op| format!("{op} is not lowered")),
        Answer::Failed(message) => Err(format!("the lowering failed: {}", message.unwrap_or_default())),
        Answer::Crash(crash) => Err(format!("the lowering crashed: {crash}")),
        Answer::Hang(limit) => Err(format!("the lowering hung: {limit}")),
        Answer::NotRun => Err("there was no time to lower it".to_owned()),
    }
}

struct Jit<'a> {
    tool: &'a Tool,
    runtime: Unit,
    timeout: Duration,
    budget: Budget,
}

impl Jit<'_> {
    fn run(&mut self, programs: &[Lowered<'_>], executions: &mut [Execution]) -> Result<(), TargetError> {
        if self.budget.is_spent() {
            return Ok(());
        }
        let seconds = self.timeout.as_secs().clamp(1, 3600);
        let mut text = format!("module attributes {{llvm.data_layout = \"{DATA_LAYOUT}\"}} {{\n");
        text += &link(&self.runtime, programs.iter().map(|program| &program.unit));
        _ = writeln!(text, "llvm.func @main() {{\n%seconds = llvm.mlir.constant({seconds} : i32) : i32");
        for Lowered { at, .. } in programs {
            _ = writeln!(text, "%child{at} = llvm.call @plumbline_fork(%seconds) : (i32) -> i1");
            _ = writeln!(text, "llvm.cond_br %child{at}, ^run{at}, ^after{at}\n^run{at}:");
            _ = writeln!(text, "llvm.call @{DRIVER}.{at}() : () -> ()\nllvm.call @plumbline_exit() : () -> ()");
            _ = writeln!(text, "llvm.return\n^after{at}:");
        }
        text += "llvm.return\n}\n}\n";
        let limits =
            Limits { rounds: programs.len() as u32, ..Limits::new(PROBE_TIME.max(Duration::from_secs(2 * seconds))) };
        let mut ran = self.tool.run(&[], text.as_bytes(), limits)?;
        // It says on every run that it was given no place for the files of `perf`.
        let of_perf = |line: &str| line.contains("jit cache directory") || line.contains("debugging directory");
        ran.stderr = ran.stderr.split_inclusive('\n').filter(|line| !of_perf(line)).collect();

        let (mut rest, mut done) = (ran.stdout.as_str(), 0);
        for program in programs {
            let Some((printed, after)) = rest.split_once('=') else { break };
            let Some((status, after)) = after.split_once('\n') else { break };
            let status = i32::from_str_radix(status, 16).map(ExitStatus::from_raw);
            let status = status.map_err(|_| TargetError::Exhausted("the runner could not fork".to_owned()))?;
            executions[program.at] = execution(program, printed, status);
            (rest, done) = (after, done + 1);
            // The runner stops after a program that does not end.
            if status.signal() == Some(SIGALRM) {
                self.budget.charge();
                return if done < programs.len() { self.run(&programs[done..], executions) } else { Ok(()) };
            }
        }
        match &programs[done..] {
            [] => {}
            [only] if done == 0 => {
                if matches!(ran.death, Some(Answer::Hang(_))) {
                    self.budget.charge();
                }
                executions[only.at] = Execution::Unavailable(format!("the runner failed: {}", ran.complaint()))
            }
            left => left.chunks(left.len().div_ceil(4)).try_for_each(|part| self.run(part, executions))?,
        }
        Ok(())
    }
}

fn execution(program: &Lowered<'_>, printed: &str, status: ExitStatus) -> Execution {
    match (status.code(), status.signal()) {
        (Some(0), _) => wire::decode(printed, program.signature, program.inputs)
            .map_or_else(|| Execution::Died("it returned values of impossible sizes".to_owned()), Execution::Returned),
        (Some(99), _) => Execution::Unavailable("its results are too large to print".to_owned()),
        (_, Some(SIGALRM)) => Execution::Died("it did not end".to_owned()),
        _ => Execution::Died(Ending::from(status).to_string()),
    }
}
