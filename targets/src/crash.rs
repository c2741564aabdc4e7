//! The death of a compiler.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

/// It displays as its signature, which is the same for one cause whatever the program, the run and the load address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Crash {
    pub reason: Reason,
    /// The top of the stack, innermost first. After a stack overflow, the functions that recur.
    pub frames: Vec<Frame>,
    /// The part of what it wrote that shows the crash.
    pub log: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// A failed assertion, a fatal error or a sanitizer's verdict, normalised.
    Said(String),
    /// It said nothing.
    Ended(Ending),
    StackOverflow,
    /// A pass left a dangling value. That kills whatever reads it first, which differs with every program.
    DanglingValue,
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Signal(i32),
    Status(i32),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Frame {
    /// A function, or a line of source.
    Named(String),
    /// A file and the place in its page. It holds for one build only.
    Address(String),
    /// What a worker was doing, where there is no stack to tell.
    Stage(String),
}

impl Frame {
    pub fn name(&self) -> &str {
        let (Frame::Named(name) | Frame::Address(name) | Frame::Stage(name)) = self;
        name
    }
}

impl Crash {
    pub fn signature(&self) -> String {
        self.to_string()
    }

    /// What of it stays when the compiler is built again: its last words, and then the frames that have names.
    pub fn portable(&self) -> Vec<String> {
        // A stray read gives a signal or an absurd size to allocate, as chance has it.
        let by_chance =
            |said: &str| said.starts_with("LLVM ERROR: out of memory") || said.starts_with("LLVM ERROR: SmallVector");
        let mut parts = Vec::new();
        match &self.reason {
            Reason::Ended(_) => {}
            Reason::StackOverflow | Reason::DanglingValue => parts.push(self.reason.to_string()),
            Reason::Said(said) => {
                // With no stack, the places that the message itself ends with stand for one.
                let (words, places) = match said.rsplit_once(" in ") {
                    Some(split) if self.frames.is_empty() => split,
                    _ => (said.as_str(), ""),
                };
                if !by_chance(words) {
                    parts.push(words.to_owned());
                }
                let places = places.split(" < ").flat_map(|places| places.split(", "));
                parts.extend(places.filter(|place| !place.contains("+0x")).map(str::to_owned));
            }
        }
        let named = self.frames.iter().filter(|frame| !matches!(frame, Frame::Address(_)));
        parts.extend(named.map(|frame| frame.name().to_owned()));
        parts.retain(|part| !part.is_empty());
        parts
    }

    /// Whether it shows only that IR was broken somewhere, and nothing of what broke it.
    pub fn is_generic(&self) -> bool {
        match &self.reason {
            Reason::DanglingValue => true,
            Reason::Said(said) => crate::diagnostic::is_generic(said),
            Reason::Ended(_) | Reason::StackOverflow => false,
        }
    }
}

/// A wrapper script passes a signal on as an exit status above 128.
impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Ending {
        match status.signal().or(status.code().map(|code| code - 128)) {
            Some(signal @ 1..=64) => Ending::Signal(signal),
            _ => Ending::Status(status.code().unwrap_or_default()),
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ending::Signal(4) => f.write_str("SIGILL"),
            Ending::Signal(5) => f.write_str("SIGTRAP"),
            Ending::Signal(6) => f.write_str("SIGABRT"),
            Ending::Signal(7) => f.write_str("SIGBUS"),
            Ending::Signal(8) => f.write_str("SIGFPE"),
            Ending::Signal(9) => f.write_str("SIGKILL"),
            Ending::Signal(11) => f.write_str("SIGSEGV"),
            Ending::Signal(signal) => write!(f, "signal {signal}"),
            Ending::Status(status) => write!(f, "exit status {status}"),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Reason::Said(said) => f.write_str(said),
            Reason::Ended(ending) => ending.fmt(f),
            Reason::StackOverflow => f.write_str("stack overflow"),
            Reason::DanglingValue => f.write_str("the verifier dies on what the pass left"),
        }
    }
}

impl fmt::Display for Crash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (reason, names) = (&self.reason, self.frames.iter().map(Frame::name).collect::<Vec<_>>());
        match reason {
            Reason::StackOverflow => write!(f, "{reason} in {}", names.join(", ")),
            _ if names.is_empty() => reason.fmt(f),
            _ => write!(f, "{reason} in {}", names.join(" < ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn portable(reason: Reason, frames: &[Frame]) -> String {
        Crash { reason, frames: frames.to_vec(), log: String::new() }.portable().join(" < ")
    }

    #[test]
    fn a_crash_keeps_its_name_when_the_compiler_is_built_again() {
        let frames = [Frame::Address("libMLIR+0x3ee".into()), Frame::Named("mlir::a".into()), Frame::Named("b".into())];
        let (said, signal) = (|words: &str| Reason::Said(words.into()), Reason::Ended(Ending::Signal(11)));
        assert_eq!(portable(signal.clone(), &frames), "mlir::a < b");
        assert_eq!(portable(signal, &frames[..1]), "");
        assert_eq!(portable(said("LLVM ERROR: out of memory"), &frames), "mlir::a < b");
        assert_eq!(portable(said("Assertion `x in y'"), &frames), "Assertion `x in y' < mlir::a < b");
        assert_eq!(portable(said("panic in fold.rs: one, two"), &[]), "panic < fold.rs: one < two");
        assert_eq!(portable(Reason::StackOverflow, &frames[1..]), "stack overflow < mlir::a < b");
    }
}
