//! Long-lived workers. The other half of the protocol is `workers/serve.py`.

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::process::Signal;
use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

use crate::budget::{Budget, Time};
use crate::process::{End, Limits, Process, check_resources};
use crate::{Cancel, Crash, Outcome, TargetError};

const SERVE: (&str, &str) = ("serve.py", include_str!("../../workers/serve.py"));
const START_TIME: Duration = Duration::from_secs(120);
/// Compilers cache what they have seen, so a worker retires after this many cases.
const LIFETIME: usize = 2000;
/// At most this many cases go in one request, which bounds the size of the answer.
const REQUEST_SIZE: usize = 64;
/// How often one case may be ended from outside before it is clear that something keeps doing it.
const MOST_KILLS: u32 = 5;

/// How to start a worker.
pub(crate) struct Launch {
    pub python: PathBuf,
    /// Python files by name. The first is run, and can import the others and `serve`.
    pub files: Vec<(&'static str, &'static str)>,
    pub args: Vec<String>,
}

/// A Python exception.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
pub(crate) struct Failure {
    pub stage: String,
    pub exception: String,
    pub message: String,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
pub(crate) enum Reply {
    Done(String),
    Failed(Failure),
    #[serde(skip)]
    Crash(Crash),
    #[serde(skip)]
    Hang(String),
    #[serde(skip)]
    NotRun,
}

impl Reply {
    /// The outcome of a compilation. Only the target knows what its worker's answers and exceptions mean.
    pub fn outcome(self, done: impl FnOnce(&str) -> Outcome, failed: impl FnOnce(&Failure) -> Outcome) -> Outcome {
        match self {
            Reply::Done(text) => done(&text),
            Reply::Failed(failure) => failed(&failure),
            Reply::Crash(crash) => Outcome::Crash(crash),
            Reply::Hang(limit) => Outcome::Hang(limit),
            Reply::NotRun => Outcome::NotRun,
        }
    }

    /// The answer, or why there is none.
    pub fn text(self) -> Result<String, String> {
        match self {
            Reply::Done(text) => Ok(text),
            Reply::Failed(failure) => Err(failure.message),
            Reply::Crash(crash) => Err(format!("it died: {crash}")),
            Reply::Hang(limit) => Err(limit),
            Reply::NotRun => Err("there was no time to ask it".to_owned()),
        }
    }
}

/// Why a worker did not answer every case.
enum Stop {
    /// By a signal that only comes from outside.
    Killed,
    Fault(Reply),
}

/// As many workers as there are callers at one time.
pub(crate) struct Pool {
    launch: Launch,
    cancel: Cancel,
    idle: Mutex<Vec<Worker>>,
    /// The signatures of crashes that a fresh worker has repeated.
    confirmed: Mutex<BTreeSet<String>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    pub fn new(launch: Launch, cancel: &Cancel) -> Pool {
        Pool { launch, cancel: cancel.clone(), idle: Mutex::default(), confirmed: Mutex::default() }
    }

    /// One reply for each case. A new crash or a hang counts only if the case does it again in a fresh process.
    pub fn ask(&self, cases: &[Value], time: impl Into<Time>) -> Result<Vec<Reply>, TargetError> {
        let Time { timeout, deadline } = time.into();
        let mut budget = Budget::until(deadline);
        let mut replies = Vec::with_capacity(cases.len());
        let mut worker = lock(&self.idle).pop();
        // What has happened to the first case that has no reply yet.
        let (mut suspect, mut kills) = (false, 0);
        while replies.len() < cases.len() && !budget.is_spent() {
            let before = replies.len();
            let request = &cases[before..cases.len().min(before + REQUEST_SIZE)];
            let mut running = worker.take().map_or_else(|| Worker::new(&self.launch), Ok)?;
            let stop = running.ask(request, timeout, &self.cancel, &mut replies)?;
            worker = Some(running).filter(|worker| worker.alive && worker.served < LIFETIME);
            if replies.len() > before {
                (suspect, kills) = (false, 0);
            }
            match stop {
                None => {}
                Some(Stop::Killed) if kills < MOST_KILLS => kills += 1,
                Some(Stop::Killed) => {
                    let advice = "something keeps killing the Python worker; is the machine out of memory?";
                    return Err(TargetError::Broken(advice.to_owned()));
                }
                // A fault that there is no time to repeat is kept.
                Some(Stop::Fault(fault)) if self.believes(&fault, suspect) || budget.is_spent() => {
                    if matches!(fault, Reply::Hang(_)) {
                        budget.charge();
                    }
                    replies.push(fault);
                    (suspect, kills) = (false, 0);
                }
                Some(Stop::Fault(_)) => suspect = true,
            }
        }
        lock(&self.idle).extend(worker);
        replies.resize(cases.len(), Reply::NotRun);
        Ok(replies)
    }

    /// Like [`Pool::ask`], where some cases could not be made. Each of those keeps its reason.
    pub fn ask_some(
        &self,
        cases: Vec<Result<Value, String>>,
        time: Time,
    ) -> Result<Vec<Result<Reply, String>>, TargetError> {
        let mut sent = Vec::new();
        let made: Vec<Result<(), String>> = cases.into_iter().map(|case| case.map(|case| sent.push(case))).collect();
        let mut replies = self.ask(&sent, time)?.into_iter();
        Ok(made.into_iter().map(|made| made.map(|()| replies.next().unwrap_or(Reply::NotRun))).collect())
    }

    pub fn ask_one(&self, case: Value, timeout: Duration) -> Result<Reply, TargetError> {
        let reply = self.ask(&[case], timeout)?.pop();
        reply.ok_or_else(|| TargetError::Broken("the Python worker did not reply".to_owned()))
    }

    fn believes(&self, fault: &Reply, repeated: bool) -> bool {
        let Reply::Crash(crash) = fault else { return repeated };
        let mut confirmed = lock(&self.confirmed);
        if repeated {
            confirmed.insert(crash.signature());
        }
        confirmed.contains(&crash.signature())
    }
}

struct Worker {
    // Declared first, so that it is dead before its folder is removed.
    process: Process,
    _scratch: TempDir,
    started: bool,
    alive: bool,
    served: usize,
}

impl Worker {
    fn new(launch: &Launch) -> Result<Worker, TargetError> {
        let doing = "cannot write the Python worker's files";
        let scratch = TempDir::with_prefix("plumbline-worker-").map_err(TargetError::io(doing))?;
        for (name, text) in launch.files.iter().chain([&SERVE]) {
            std::fs::write(scratch.path().join(name), text).map_err(TargetError::io(doing))?;
        }
        let mut command = Command::new(&launch.python);
        command.args(launch.files.first().map(|(name, _)| name)).args(&launch.args).current_dir(scratch.path());
        // The user's own Python, JAX and XLA settings must not change what a case does.
        command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH"));
        command.env("HOME", scratch.path()).env("TMPDIR", scratch.path()).env("OPENBLAS_NUM_THREADS", "1");
        Ok(Worker { process: Process::spawn(&mut command)?, _scratch: scratch, started: false, alive: true, served: 0 })
    }

    /// Adds the replies that came. If it stopped, it did so on the first case that has none.
    fn ask(
        &mut self,
        cases: &[Value],
        timeout: Duration,
        cancel: &Cancel,
        replies: &mut Vec<Reply>,
    ) -> Result<Option<Stop>, TargetError> {
        if !self.started {
            // An empty request, so that starting up is not charged to a case.
            match self.exchange(&[], START_TIME, cancel)?.1 {
                None => self.started = true,
                Some(Stop::Fault(Reply::Crash(Crash { log: why, .. }) | Reply::Hang(why))) => {
                    return Err(TargetError::Broken(format!("the Python worker did not start: {why}")));
                }
                killed => return Ok(killed),
            }
        }
        let (answered, stop) = self.exchange(cases, timeout, cancel)?;
        let unfinished = answered.len() < cases.len();
        if unfinished && stop.is_none() {
            return Err(TargetError::Broken("the Python worker's answer cannot be read".to_owned()));
        }
        self.served += answered.len();
        replies.extend(answered);
        Ok(stop.filter(|_| unfinished))
    }

    fn exchange(
        &mut self,
        cases: &[Value],
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<(Vec<Reply>, Option<Stop>), TargetError> {
        let mut request = serde_json::to_vec(cases).map_err(|error| TargetError::Broken(error.to_string()))?;
        request.push(b'\n');
        let limits =
            Limits { rounds: cases.len() as u32 + 1, memory: 4 << 30, output: 1 << 30, ..Limits::new(timeout) }
                .for_input(request.len());
        let output = self.process.exchange(&request, limits, cancel, &mut |stdout| closing_line(stdout).is_some())?;
        let lines = output.stdout.split(|&byte| byte == b'\n').take(cases.len());
        let replies = lines.map_while(|line| serde_json::from_slice(line).ok()).collect();
        self.alive = output.end == End::Answered;
        let stop = match (output.end, closing_line(&output.stdout)) {
            (End::Limit(limit), _) => Some(Stop::Fault(Reply::Hang(limit))),
            (End::Exited(status), _) => Some(death(status, "", &output.stderr)),
            (End::Answered, Some((status, stage))) if !status.success() => Some(death(status, stage, &output.stderr)),
            (End::Answered, _) => None,
        };
        if stop.is_some() {
            check_resources(&String::from_utf8_lossy(&output.stderr))?;
        }
        Ok((replies, stop))
    }
}

/// How the process that took the request ended, and in which stage, once the answer is complete.
fn closing_line(stdout: &[u8]) -> Option<(ExitStatus, &str)> {
    let line = stdout.strip_suffix(b"\n")?.rsplit(|&byte| byte == b'\n').next()?.strip_prefix(b".")?;
    let (status, stage) = str::from_utf8(line).ok()?.split_once(' ')?;
    Some((ExitStatus::from_raw(status.parse().ok()?), stage))
}

fn death(status: ExitStatus, stage: &str, stderr: &[u8]) -> Stop {
    let outside = [Signal::KILL, Signal::TERM, Signal::INT, Signal::HUP, Signal::QUIT];
    // A worker that forks passes its child's signal on as an exit status above 128.
    let signal = status.signal().or(status.code().map(|code| code - 128));
    if outside.iter().any(|outside| signal == Some(outside.as_raw())) {
        return Stop::Killed;
    }
    Stop::Fault(Reply::Crash(super::crash::read(status, stage, &String::from_utf8_lossy(stderr))))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Speaks the protocol, and does what each case says. A case that ends in `-once` is harmless the second time.
    const WORKER: &str = r#"while read -r request; do
        for case in $(echo "$request" | tr '[]",' '    '); do
            echo "$case" >> "$1/seen"
            case $case in *-once) mkdir "$1/$case" 2> /dev/null || case=fine;; esac
            case $case in
                crash*) echo 'F0101 12:00:00.5 7 layout.cc:9] Check failed: a < b (3 vs. 2)' >&2; kill -ABRT $$;;
                kill*) kill -KILL $$;;
                hang*) sleep 600;;
            esac
            echo '{"Done": "fine"}'
        done
        printf '\n.0 \n'
    done"#;

    /// The replies, and the cases in the order that workers began them.
    fn ask(cases: &[&str]) -> (Result<Vec<Reply>, TargetError>, String) {
        let state = TempDir::new().unwrap();
        let args = vec![state.path().display().to_string()];
        let pool = Pool::new(
            Launch { python: "/bin/sh".into(), files: vec![("worker.sh", WORKER)], args },
            &Cancel::default(),
        );
        let replies = pool.ask(&cases.iter().map(|&case| case.into()).collect::<Vec<_>>(), Duration::from_secs(1));
        (replies, std::fs::read_to_string(state.path().join("seen")).unwrap().replace('\n', " "))
    }

    fn fine() -> Reply {
        Reply::Done("fine".to_owned())
    }

    #[test]
    fn a_death_that_does_not_repeat_is_not_reported() {
        let (replies, seen) = ask(&["fine", "kill-once", "crash-once", "hang-once"]);
        assert_eq!(replies.unwrap(), vec![fine(); 4]);
        assert_eq!(seen, "fine kill-once kill-once crash-once crash-once hang-once hang-once ");
    }

    #[test]
    fn a_crash_is_confirmed_once_and_costs_only_its_case() {
        let (replies, seen) = ask(&["crash", "fine", "crash", "fine"]);
        let replies = replies.unwrap();
        assert!(
            matches!(&replies[0], Reply::Crash(crash) if crash.signature() == "layout.cc:9] Check failed: a < b (_ vs. _)")
        );
        assert_eq!(replies[1..], [fine(), replies[0].clone(), fine()]);
        assert_eq!(seen, "crash crash fine crash fine ");
    }

    #[test]
    fn a_hang_costs_only_its_case() {
        assert!(matches!(&ask(&["hang", "fine"]).0.unwrap()[..], [Reply::Hang(_), Reply::Done(_)]));
    }

    #[test]
    fn after_two_hangs_the_rest_is_not_run() {
        let (replies, seen) = ask(&["hang", "hang", "hang", "fine"]);
        assert!(matches!(&replies.unwrap()[..], [Reply::Hang(_), Reply::Hang(_), Reply::NotRun, Reply::NotRun]));
        assert_eq!(seen, "hang hang hang hang ");
    }

    #[test]
    fn a_worker_that_is_always_killed_is_an_error_and_not_a_crash() {
        assert!(matches!(ask(&["kill"]).0, Err(TargetError::Broken(_))));
    }
}
