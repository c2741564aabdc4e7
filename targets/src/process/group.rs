//! Process groups, and what they use.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Once;
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process_group, setrlimit};

/// A process group that dies when this is dropped, or when plumbline itself is killed.
///
/// Its leader is a shell that waits on a pipe from us, and kills the group when the pipe closes.
pub(crate) struct Group {
    sentinel: Child,
}

impl Group {
    pub fn new() -> io::Result<Group> {
        static NO_CORE_DUMPS: Once = Once::new();
        // Children inherit the limit. At worst a crash is slower, so a failure here is ignored.
        NO_CORE_DUMPS
            .call_once(|| _ = setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) }));
        let mut sentinel = Command::new("/bin/sh");
        sentinel.args(["-c", "trap '' HUP INT TERM; read _; kill -9 0"]).env_clear().process_group(0);
        Ok(Group { sentinel: sentinel.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()? })
    }

    /// Starts a member. The caller waits for it.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(Pid::from_child(&self.sentinel).as_raw_nonzero().get()).spawn()
    }

    pub fn kill(&self) {
        _ = kill_process_group(Pid::from_child(&self.sentinel), Signal::KILL);
    }

    /// What the members use. All zero where there is no `/proc`.
    pub fn usage(&self) -> Usage {
        let mut usage = Usage::default();
        let leader = self.sentinel.id();
        // Members are younger than the leader, so lower numbers are only read once the numbers have wrapped around.
        let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
        let newest = load.split_whitespace().last().and_then(|pid| pid.parse::<u32>().ok());
        let lowest = if newest >= Some(leader) { leader } else { 0 };
        for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
            if entry.file_name().to_str().and_then(|name| name.parse::<u32>().ok()) >= Some(lowest) {
                _ = std::fs::read_to_string(entry.path().join("stat")).map(|stat| usage.add(&stat, leader));
            }
        }
        usage
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        _ = self.sentinel.wait();
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub resident_bytes: usize,
    pub cpu: Duration,
    /// Some member is running, or waiting for a core or the disk.
    pub busy: bool,
}

impl Usage {
    /// Adds a process if it is in the group, from its line in `/proc/PID/stat`.
    fn add(&mut self, stat: &str, group: u32) {
        let fields: Vec<&str> = stat.rsplit(')').next().unwrap_or_default().split_whitespace().collect();
        let number = |at: usize| fields.get(at).and_then(|field| field.parse::<u64>().ok()).unwrap_or(0);
        if number(2) != u64::from(group) {
            return;
        }
        let ticks: u64 = (11..15).map(number).sum();
        self.busy |= matches!(fields.first(), Some(&"R" | &"D"));
        self.cpu += Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second().max(1));
        self.resident_bytes += number(21) as usize * rustix::param::page_size();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_dies_when_our_end_of_its_pipe_closes() {
        let mut group = Group::new().unwrap();
        let mut child = group.spawn(Command::new("sleep").arg("600")).unwrap();
        // This is all that the group sees of plumbline being killed.
        group.sentinel.stdin = None;
        assert_eq!(std::os::unix::process::ExitStatusExt::signal(&child.wait().unwrap()), Some(9));
    }
}
