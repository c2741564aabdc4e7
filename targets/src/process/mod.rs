//! Child processes, under limits, that never outlive plumbline.

mod forks;
mod group;

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub(crate) use self::forks::{BIND_NOW, Forks, path_of};
pub(crate) use self::group::Group;
use crate::{Cancel, Settings, TargetError};

/// How often a quiet child is checked for cancellation and death.
const TICK: Duration = Duration::from_millis(20);
/// How often standard error is read while a child writes to it. LLVM writes there a word at a time, and waking for each
/// would cost more than the message.
const CHATTER_TICK: Duration = Duration::from_millis(1);
/// How often its memory is measured.
const MEASURE_EVERY: Duration = Duration::from_millis(100);
/// A child that is only waiting for a core gets this many times its time limit.
const STARVED_FACTOR: u32 = 10;
const MIB: usize = 1 << 20;
/// Symbolizing a stack trace takes seconds. And LLVM's JIT leaves files for `perf` unless it has no place for them.
pub(crate) const QUIET_LLVM: [(&str, &str); 2] = [("LLVM_DISABLE_SYMBOLIZATION", "1"), ("JITDUMPDIR", "/dev/null")];

/// The user's own limit. It is the machine that is short of memory, so it holds for every target alike.
static MEMORY: OnceLock<usize> = OnceLock::new();

impl Settings {
    /// Replaces the memory limit of every compiler that this process starts. Only the first call counts.
    pub fn limit_memory(bytes: usize) {
        _ = MEMORY.set(bytes);
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// How long it may take.
    pub time: Duration,
    /// Resident bytes of the whole group. Address space is not limited, because sanitizers reserve terabytes of it.
    pub memory: usize,
    /// Bytes on both streams together.
    pub output: usize,
    /// Output restarts the clock for this many times `time`. Set it to the number of jobs in a batch.
    pub rounds: u32,
}

impl Limits {
    pub fn new(time: Duration) -> Limits {
        Limits { time, memory: 2048 * MIB, output: 64 * MIB, rounds: 0 }
    }

    /// With room for an input of this size. A large constant is slow to read, and is several times as long in decimal.
    pub fn for_input(self, bytes: usize) -> Limits {
        Limits {
            time: self.time.saturating_add(Duration::from_secs((bytes / MIB) as u64)),
            memory: self.memory.saturating_add(bytes.saturating_mul(16)),
            output: self.output.saturating_add(bytes.saturating_mul(16)),
            ..self
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum End {
    /// It gave the answer that [`Process::exchange`] waited for, and lives on.
    Answered,
    Exited(ExitStatus),
    /// It was killed for passing the limit that the text names.
    Limit(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Output {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub end: End,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        matches!(self.end, End::Exited(status) if status.success())
    }
}

/// Runs a command to its end, with `input` on its standard input.
pub(crate) fn run(command: &mut Command, input: &[u8], limits: Limits, cancel: &Cancel) -> Result<Output, TargetError> {
    Process::spawn(command)?.pump(input, true, limits, cancel, &mut |_| false)
}

/// Fails if a child died because the machine would give it no process or thread. That is no bug of the compiler.
pub(crate) fn check_resources(stderr: &str) -> Result<(), TargetError> {
    const COMPLAINTS: [&str; 7] = [
        "Resource temporarily unavailable",
        "pthread_create",
        "Cannot fork",
        "fork: Cannot allocate memory",
        "can't start new thread",
        "thread constructor failed",
        "failed to map segment from shared object",
    ];
    // A stack trace can name `pthread_create` too.
    let complains = |line: &&str| !line.contains(" 0x") && COMPLAINTS.iter().any(|complaint| line.contains(complaint));
    match stderr.lines().find(complains) {
        Some(line) => Err(TargetError::Exhausted(line.trim().chars().take(300).collect())),
        None => Ok(()),
    }
}

/// A child in a group of its own, with all three streams piped. Dropping it kills the group.
pub(crate) struct Process {
    child: Child,
    group: Group,
    /// If the child is a fork server: where it tells of the end of a fork, which then stands for the child.
    answers: Option<ChildStdout>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Result<Process, TargetError> {
        let mut start = || {
            let group = Group::new()?;
            let child = group.spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
            let process = Process { child, group, answers: None };
            process.never_block().map(|()| process)
        };
        start().map_err(|source| TargetError::Io {
            doing: format!("cannot start {}", command.get_program().display()),
            source,
        })
    }

    /// Sends `input`, and collects output until `answered` accepts what standard output has brought in this call.
    /// Unless the end is [`End::Answered`], the process is gone.
    pub fn exchange(
        &mut self,
        input: &[u8],
        limits: Limits,
        cancel: &Cancel,
        answered: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<Output, TargetError> {
        self.pump(input, false, limits, cancel, answered)
    }

    fn never_block(&self) -> io::Result<()> {
        Ok(self.pipes(true, true).iter().try_for_each(|(pipe, _)| rustix::io::ioctl_fionbio(pipe, true))?)
    }

    fn pipes(&self, with_stdin: bool, with_stderr: bool) -> Vec<(BorrowedFd<'_>, PollFlags)> {
        let stdin = self.child.stdin.as_ref().filter(|_| with_stdin).map(|pipe| (pipe.as_fd(), PollFlags::OUT));
        let stdout = self.child.stdout.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::IN));
        let stderr = self.child.stderr.as_ref().filter(|_| with_stderr).map(|pipe| (pipe.as_fd(), PollFlags::IN));
        let answers = self.answers.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::IN));
        [stdin, stdout, stderr, answers].into_iter().flatten().collect()
    }

    fn pump(
        &mut self,
        mut input: &[u8],
        then_close: bool,
        limits: Limits,
        cancel: &Cancel,
        answered: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<Output, TargetError> {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let mut watch = Watch::new(limits);
        // Once both streams have closed, the exit is microseconds away.
        let mut nap = Duration::from_micros(50);
        let end = loop {
            if cancel.is_cancelled() {
                self.kill();
                return Err(TargetError::Cancelled);
            }
            match self.child.stdin.as_mut().filter(|_| !input.is_empty()).map(|pipe| pipe.write(input)) {
                Some(Ok(written)) => input = &input[written..],
                Some(Err(error)) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                _ => input = &[],
            }
            if then_close && input.is_empty() {
                self.child.stdin = None;
            }
            // Asked before reading, so that nothing written before the exit is missed.
            let exited = self.answers.as_mut().map_or_else(|| self.child.try_wait(), forks::status);
            let exited = exited.map_err(TargetError::io("cannot wait for a child process"))?;
            let printed = drain(&mut self.child.stdout, &mut stdout);
            let chatters = drain(&mut self.child.stderr, &mut stderr);
            if printed && answered(&stdout) {
                break End::Answered;
            }
            if let Some(status) = exited {
                break End::Exited(status);
            }
            if let Some(limit) = watch.passed(printed || chatters, stdout.len() + stderr.len(), &self.group) {
                break End::Limit(limit);
            }
            let pipes = self.pipes(!input.is_empty(), !chatters);
            if pipes.is_empty() {
                std::thread::sleep(nap);
                nap = TICK.min(nap * 3 / 2);
            } else {
                let mut waits: Vec<_> = pipes.iter().map(|(pipe, flags)| PollFd::new(pipe, *flags)).collect();
                let tick = if chatters { CHATTER_TICK } else { TICK };
                _ = poll(&mut waits, Some(&Timespec { tv_sec: 0, tv_nsec: tick.subsec_nanos().into() }));
            }
        };
        if end != End::Answered && !(self.answers.is_some() && matches!(end, End::Exited(_))) {
            self.kill();
        }
        Ok(Output { stdout, stderr, end })
    }

    fn kill(&mut self) {
        self.group.kill();
        // In case it has left the group.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Reads what the pipe holds, and forgets the pipe at its end. Says whether there was anything.
fn drain(pipe: &mut Option<impl Read>, into: &mut Vec<u8>) -> bool {
    let before = into.len();
    // Bounded, so that a flood cannot keep the limits from being checked.
    match pipe.as_mut().map(|pipe| pipe.take(4 * MIB as u64).read_to_end(into)) {
        Some(Ok(read)) if read == 4 * MIB => {}
        Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {}
        _ => *pipe = None,
    }
    into.len() > before
}

/// Holds a running group to its limits.
struct Watch {
    limits: Limits,
    started: Instant,
    progressed: Instant,
    measured: Instant,
    /// The group's processor time when it was first measured after its last output.
    cpu_at_progress: Option<Duration>,
}

impl Watch {
    fn new(mut limits: Limits) -> Watch {
        if limits.memory != usize::MAX {
            limits.memory = MEMORY.get().copied().unwrap_or(limits.memory);
        }
        let now = Instant::now();
        Watch { limits, started: now, progressed: now, measured: now, cpu_at_progress: None }
    }

    fn passed(&mut self, progressed: bool, output: usize, group: &Group) -> Option<String> {
        let (now, Limits { time, memory, .. }) = (Instant::now(), self.limits);
        if output > self.limits.output {
            return Some(format!("it wrote more than {} MB", self.limits.output / MIB));
        }
        if progressed && now - self.started < time.saturating_mul(self.limits.rounds) {
            (self.progressed, self.cpu_at_progress) = (now, None);
        }
        if now - self.measured < MEASURE_EVERY {
            return None;
        }
        self.measured = now;
        let usage = group.usage();
        if usage.resident_bytes > memory {
            return Some(format!("it used more than {} MB of memory", memory / MIB));
        }
        let (quiet, worked) =
            (now - self.progressed, usage.cpu.saturating_sub(*self.cpu_at_progress.get_or_insert(usage.cpu)));
        let starved = usage.busy && worked < time / 2 && quiet < time.saturating_mul(STARVED_FACTOR);
        (quiet > time && !starved).then(|| format!("it did not finish in {} s", time.as_secs_f64()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, input: &[u8], limits: Limits) -> Output {
        run(Command::new("sh").args(["-c", script]), input, limits, &Cancel::default()).unwrap()
    }

    #[test]
    fn more_than_a_pipe_holds_goes_both_ways() {
        let input = vec![b'x'; 9 * MIB];
        let output = shell("cat; exit 3", &input, Limits::new(Duration::from_secs(120)));
        assert!(output.stdout == input && matches!(output.end, End::Exited(status) if status.code() == Some(3)));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn the_memory_of_a_grandchild_counts() {
        let hoard = r#"awk 'BEGIN { s = "x"; for (i = 0; i < 26; i++) s = s s; system("sleep 600") }'; true"#;
        let output = shell(hoard, b"", Limits { memory: 32 * MIB, ..Limits::new(Duration::from_secs(120)) });
        assert_eq!(output.end, End::Limit("it used more than 32 MB of memory".to_owned()));
    }
}
