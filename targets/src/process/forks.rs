//! Runs one program many times, each a fork of a copy that has been loaded and stopped just before `main`.
//!
//! `preload/fork_server.rs` is the other end, and describes the protocol. A program into which it cannot be loaded,
//! such as a static one, is started in the ordinary way.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::{ChildStdin, ChildStdout, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use super::{End, Limits, Output, Process};
use crate::{Cancel, TargetError};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/fork_server.so"));
/// Symbols are bound once, before the first fork. That leaves other things on the stack than lazy binding does, which
/// matters to a compiler that reads an uninitialised variable.
pub(crate) const BIND_NOW: (&str, &str) = ("LD_BIND_NOW", "1");
/// `preload/late.rs` has the reason.
const FORK_LATE: (&str, &str) = ("PLUMBLINE_FORK_LATE", "1");
const LITTERED: i32 = 1 << 30;
const LOADING: Duration = Duration::from_secs(30);

/// A path by which a child can open one of our descriptors.
pub(crate) fn path_of(file: &impl AsRawFd) -> io::Result<String> {
    Ok(format!("/proc/{}/fd/{}", std::fs::read_link("/proc/self")?.display(), file.as_raw_fd()))
}

/// A file without a name, so that nothing is left of it however plumbline ends.
static PRELOAD: LazyLock<Option<File>> = LazyLock::new(|| {
    // The user's own preloaded library may need to come first, or to start afresh.
    let mut file =
        tempfile::tempfile().ok().filter(|_| !LIBRARY.is_empty() && std::env::var_os("LD_PRELOAD").is_none())?;
    file.write_all(LIBRARY).ok().map(|()| file)
});

/// The next answer, if it has come.
pub(super) fn status(answers: &mut ChildStdout) -> io::Result<Option<ExitStatus>> {
    let mut bytes = [0; 4];
    match answers.read_exact(&mut bytes) {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
        read => read.map(|()| Some(ExitStatus::from_raw(i32::from_ne_bytes(bytes)))),
    }
}

struct Server {
    /// Its three streams are those of the current fork.
    process: Process,
    requests: ChildStdin,
}

impl Server {
    fn start(mut command: Command, cancel: &Cancel) -> Option<Server> {
        let own = command.get_envs().find(|(name, _)| *name == "LD_PRELOAD").and_then(|(_, value)| value?.to_str());
        let libraries = path_of(PRELOAD.as_ref()?).ok()? + &own.map(|own| format!(":{own}")).unwrap_or_default();
        command.arg("--version").env("LD_PRELOAD", libraries).envs([BIND_NOW]);
        let mut process = Process::spawn(&mut command).ok()?;
        let greeting = process.exchange(&[], Limits::new(LOADING), cancel, &mut |said| said == [0; 4]).ok()?;
        let requests = process.child.stdin.take().filter(|_| greeting.end == End::Answered)?;
        rustix::io::ioctl_fionbio(&requests, false).ok()?;
        process.answers = process.child.stdout.take();
        Some(Server { process, requests })
    }

    fn fork(&mut self, args: &[&str]) -> io::Result<()> {
        let ((input, stdin), (stdout, output), (stderr, errors)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let head = [args.len().to_string(), path_of(&input)?, path_of(&output)?, path_of(&errors)?];
        let words: Vec<&str> = head.iter().map(String::as_str).chain(args.iter().copied()).collect();
        self.requests.write_all((words.join("\0") + "\0").as_bytes())?;
        // The fork's ends stay open here until it has them.
        let answers = self.process.answers.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        rustix::io::ioctl_fionbio(&*answers, false)?;
        status(answers)?;
        let child = &mut self.process.child;
        (child.stdin, child.stdout) = (Some(OwnedFd::from(stdin).into()), Some(OwnedFd::from(stdout).into()));
        child.stderr = Some(OwnedFd::from(stderr).into());
        self.process.never_block()
    }
}

/// The servers of one program that are not in use. There come to be as many as there are jobs.
#[derive(Default)]
pub(crate) struct Forks {
    idle: Mutex<Vec<Server>>,
    unavailable: AtomicBool,
    /// Whether to try a server that forks only when LLVM parses the command line.
    late: AtomicBool,
}

impl Forks {
    /// Forks that are never used: each run loads the program afresh.
    pub fn none() -> Forks {
        Forks { unavailable: true.into(), ..Forks::default() }
    }

    /// For a program whose arguments are all options of LLVM's, which it has no reason to look at itself.
    pub fn late() -> Forks {
        Forks { late: true.into(), ..Forks::default() }
    }

    fn start(&self, command: impl Fn() -> Command, cancel: &Cancel) -> Option<Server> {
        if self.late.load(Ordering::Relaxed) {
            let mut late = command();
            late.envs([FORK_LATE]);
            if let Some(server) = Server::start(late, cancel) {
                return Some(server);
            }
            self.late.store(false, Ordering::Relaxed);
        }
        Server::start(command(), cancel)
    }

    /// Like [`super::run`], for `command` with `args` added.
    pub fn run(
        &self,
        command: impl Fn() -> Command,
        args: &[&str],
        input: &[u8],
        limits: Limits,
        cancel: &Cancel,
    ) -> Result<Output, TargetError> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut server = idle().pop();
        if server.is_none() && !self.unavailable.load(Ordering::Relaxed) {
            server = self.start(&command, cancel);
            self.unavailable.fetch_or(server.is_none(), Ordering::Relaxed);
        }
        // A server that was killed from outside fails here, and the run is then made without it.
        if let Some(mut server) = server.filter(|_| !args.iter().any(|arg| arg.contains('\0')))
            && server.fork(args).is_ok()
            && let Ok(mut output) = server.process.pump(input, true, limits, cancel, &mut |_| false)
        {
            if let End::Exited(status) = &mut output.end {
                // Dropping a server kills all that its forks left behind.
                idle().extend((status.into_raw() & LITTERED == 0).then_some(server));
                *status = ExitStatus::from_raw(status.into_raw() & !LITTERED);
            }
            return Ok(output);
        }
        super::run(command().args(args), input, limits, cancel)
    }
}

#[cfg(all(test, target_os = "linux", target_env = "gnu"))]
mod tests {
    use super::*;

    fn shell(forks: &Forks, script: &str, seconds: u64) -> (String, End) {
        let limits = Limits::new(Duration::from_secs(seconds));
        let output = forks.run(|| Command::new("sh"), &["-c", script], b"in\n", limits, &Cancel::default()).unwrap();
        (String::from_utf8([output.stdout, output.stderr].concat()).unwrap(), output.end)
    }

    #[test]
    fn runs_share_a_parent_and_nothing_else() {
        let (forks, script) = (Forks::default(), "read x; echo $x $PPID $LD_PRELOAD >&2; exit 3");
        let (first, second) = (shell(&forks, script, 60), shell(&forks, script, 60));
        assert_eq!((&first.0, &first.1), (&second.0, &End::Exited(ExitStatus::from_raw(3 << 8))));
        let parent: u32 = first.0.strip_prefix("in ").unwrap().trim_end().parse().unwrap();
        assert_ne!(parent, std::process::id());
        assert_eq!(shell(&forks, "kill -SEGV $$", 60).1, End::Exited(ExitStatus::from_raw(11)));
    }

    #[test]
    fn a_server_is_replaced_after_a_hang_after_litter_and_after_its_own_death() {
        let forks = Forks::default();
        let parent = || shell(&forks, "echo $PPID", 60).0;
        let mut parents = vec![parent()];
        assert!(matches!(shell(&forks, "sleep 600", 1).1, End::Limit(_)));
        parents.push(parent());
        assert_eq!(shell(&forks, "sleep 600 >/dev/null 2>&1 &", 60).1, End::Exited(ExitStatus::default()));
        parents.push(parent());
        shell(&Forks::none(), &format!("kill -9 {}", parents[2]), 60);
        parents.push(parent());
        assert!(parents.windows(2).all(|pair| pair[0] != pair[1]), "{parents:?}");
    }
}
