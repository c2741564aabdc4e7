//! Kills, full disks and compilers that misbehave: every finding is whole, `report` reads the folder, and no child is left.

use std::process::{Child, Stdio};
use std::time::Duration;

use rand::{Rng, SeedableRng};
use rustix::process::{Pid, Signal, kill_process};

use crate::common::{Desk, Ran, project};
use crate::{EXTUI, each};

const FILES: [&str; 6] = ["case.mlir", "details.json", "finding.json", "lit.mlir", "report.md", "repro.sh"];

fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let mut look = || done() || (std::thread::sleep(Duration::from_millis(10)), false).1;
    assert!((0..12_000).any(|_| look()), "still waiting for {what}");
}

fn start(desk: &Desk, line: &str) -> Child {
    desk.command(line).env("PLUMBLINE_TEST", desk.path("")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// Whatever [`start`] led to has this desk in its environment.
fn assert_no_child(desk: &Desk) {
    let mark = format!("PLUMBLINE_TEST={}\0", desk.path("").display());
    let is_ours = |entry: std::fs::DirEntry| {
        std::fs::read(entry.path().join("environ")).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(&mark))
    };
    wait_until("the children to end", || !std::fs::read_dir("/proc").unwrap().flatten().any(is_ours));
}

/// Gives the number of findings.
fn assert_whole(desk: &Desk, out: &str) -> usize {
    let ran = desk.run(&format!("report {out} --out {out}-report --json"));
    assert_ne!(ran.code, 2, "{}", ran.err);
    let summary = ran.json();
    let stored = std::fs::read_dir(desk.path(out).join("findings")).into_iter().flatten().count();
    assert_eq!(each(&summary, "path").len(), stored);
    for path in each(&summary, "path") {
        for file in FILES {
            assert!(desk.read(&format!("{out}/{path}/{file}")).ends_with('\n'), "{out}/{path}/{file}");
        }
        assert!(desk.json(&format!("{out}/{path}/details.json"))["before"].is_string());
    }
    stored
}

fn kill_at_random(flags: &str, replay: &str, longest_millis: u64) {
    let (desk, mut random) = (Desk::new(), rand::rngs::StdRng::seed_from_u64(1));
    for round in 0..6 {
        let out = format!("out{round}");
        let mut child = start(&desk, &format!("fuzz {flags} --seed {round} --time 1h --out {out}"));
        let first = if round == 0 { desk.path(&out) } else { desk.path(&out).join("findings") };
        wait_until("the campaign", || first.exists() || child.try_wait().unwrap().is_some());
        std::thread::sleep(Duration::from_millis(random.random_range(1..longest_millis) >> round));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_no_child(&desk);
        if assert_whole(&desk, &out) > 0 {
            desk.run(&format!("replay {out} {replay}")).exits(1);
        }
        assert_eq!(desk.json(&format!("{out}-report/summary.json"))["complete"], false);
    }
}

#[test]
fn a_kill_leaves_only_whole_findings() {
    kill_at_random(EXTUI, "--fault bool-sign-extended", 1000);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_kill_leaves_no_compiler_behind() {
    kill_at_random("--target mlir@22 --ops arith.index_cast --passes=--canonicalize --jobs 2", "", 4000);
}

#[test]
fn sigterm_ends_a_campaign_cleanly_even_if_it_comes_twice() {
    let desk = Desk::new();
    let mut child = start(&desk, &format!("fuzz {EXTUI} --time 1h --out out"));
    wait_until("a finding", || desk.path("out/findings").read_dir().is_ok_and(|mut all| all.next().is_some()));
    // `timeout` and some schedulers signal the process, and then its group.
    for _ in 0..2 {
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!((assert_whole(&desk, "out"), &desk.json("out/summary.json")["complete"]), (1, &false.into()));
}

#[test]
fn a_compiler_may_flood_fork_or_never_end() {
    let (desk, fake) = (Desk::new(), project("targets/tests/fake-opt"));
    for (name, says) in [("flood", Some("it wrote more than")), ("hang", Some("it did not finish")), ("fork", None)] {
        desk.provocation(name);
        let line = format!("check {name}.mlir --target '{fake}' --passes=--tidy --timeout 1 --out {name}");
        start(&desk, &line).wait().unwrap();
        assert_no_child(&desk);
        assert_eq!(assert_whole(&desk, name), usize::from(says.is_some()));
        assert!(says.is_none_or(|says| desk.read(&format!("{name}/summary.json")).contains(says)));
    }
    let mut child =
        start(&desk, &format!("check hang.mlir --target '{fake}' --passes=--tidy --target-arg=--pids=pids"));
    wait_until("the compiler to hang", || desk.path("pids").exists());
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_no_child(&desk);
}

#[test]
#[ignore = "needs the right to mount a file system in a namespace"]
fn a_full_disk_ends_a_campaign_with_a_message() {
    let desk = Desk::new();
    let mut stored = Vec::new();
    for pages in [1, 3, 6, 10, 14, 18, 24] {
        let script = format!(
            "mkdir -p disk && mount -t tmpfs -o nr_blocks={pages} none disk || exit 9
            plumbline fuzz {EXTUI} --seed 1 --cases 200 --out disk/out; status=$?
            cp -r disk/out out{pages}; exit $status"
        );
        let ran = Ran::of(desk.program("unshare").args(["--map-root-user", "--mount", "sh", "-c", &script]));
        let full = ran.code != 1;
        if full {
            ran.exits(2).says("cannot write disk/out").says("No space left");
        }
        stored.push((full, assert_whole(&desk, &format!("out{pages}")) > 0));
    }
    assert!(stored.contains(&(true, false)) && stored.contains(&(true, true)), "{stored:?}");
}
