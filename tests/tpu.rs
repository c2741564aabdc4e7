//! The TPU targets, through the command line. The ignored tests need `plumbline targets install` for `pallas@0.4.34`,
//! `pallas@0.12.1`, `mosaic@0.4.36` and `libtpu@0.0.55`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::{TempDir, tempdir};

const FAILED_RELAYOUT: &str = "Can't change bitwidth during a relayout";

/// A mask made from loaded values meets one that is the same everywhere.
const TWO_MASKS: &str = "!ref = memref<3x5xi32, #tpu.memory_space<vmem>>
func.func @masks(%in: !ref, %out: !ref) attributes {dimension_semantics = []} {
  %at = arith.constant 0 : index
  %twos = arith.constant dense<2> : vector<3x5xi32>
  %all = arith.constant dense<true> : vector<3x5xi1>
  %x = vector.load %in[%at, %at] : !ref, vector<3x5xi32>
  %small = arith.cmpi slt, %x, %twos : vector<3x5xi32>
  %large = arith.xori %small, %all : vector<3x5xi1>
  %y = arith.extui %large : vector<3x5xi1> to vector<3x5xi32>
  vector.store %y, %out[%at, %at] : !ref, vector<3x5xi32>
  return
}";

/// Pallas subtracts from zero, which gives the negation of 0.0 the wrong sign.
const NEGATION: &str = "!ref = memref<4xf32, #tpu.memory_space<vmem>>
func.func @negate(%in: !ref, %out: !ref) attributes {dimension_semantics = []} {
  %at = arith.constant 0 : index
  %x = vector.load %in[%at] : !ref, vector<4xf32>
  %y = arith.negf %x : vector<4xf32>
  vector.store %y, %out[%at] : !ref, vector<4xf32>
  return
}";

fn plumbline(args: &str, folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plumbline"));
    command.args(args.split(' ')).current_dir(folder).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

fn summary(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", stderr(output)))
}

fn findings(summary: &Value) -> &[Value] {
    summary["findings"].as_array().unwrap()
}

fn check(kernel: &str, target: &str) -> (TempDir, Output) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("kernel.mlir"), kernel).unwrap();
    let output = plumbline(&format!("check kernel.mlir --target {target} --out out --json"), folder.path()).output();
    (folder, output.unwrap())
}

#[test]
fn a_target_that_is_missing_or_misnamed_says_what_to_do() {
    let folder = tempdir().unwrap();
    for (target, advice) in [
        ("mosaic@0.4.34", "plumbline targets install mosaic@0.4.34"),
        ("mosaic@0.8.2", "0.8.0, 0.8.1"),
        ("pallas", "plumbline targets install pallas@0.12.1"),
        ("libtpu:v9", "v6e"),
    ] {
        let mut fuzz = plumbline(&format!("fuzz --target {target} --cases 1"), folder.path());
        let output = fuzz.env("PLUMBLINE_CACHE", folder.path()).output().unwrap();
        assert!(output.status.code() == Some(2) && stderr(&output).contains(advice), "{}", stderr(&output));
    }
}

#[test]
fn a_target_runs_in_the_fullest_environment_that_is_installed() {
    let cache = tempdir().unwrap();
    let after_installing = |environment: &str, target: &str| {
        fs::create_dir_all(cache.path().join(environment)).unwrap();
        fs::write(cache.path().join(environment).join(".plumbline-installed"), "").unwrap();
        let output = plumbline("targets", cache.path()).env("PLUMBLINE_CACHE", cache.path()).output().unwrap();
        let listed = String::from_utf8(output.stdout).unwrap();
        let line = listed.lines().find_map(|line| line.strip_prefix(target)).unwrap();
        line.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert!(after_installing("jax-0.4.34", "mosaic@0.4.34").ends_with("from PyPI installed"));
    assert!(after_installing("jaxlib-0.4.36", "pallas@0.4.36").ends_with("targets install pallas@0.4.36"));
    assert_eq!(after_installing("jax-0.12.1", "pallas@0.12.1"), "jax==0.12.1 jaxlib==0.12.1 from PyPI installed");
    assert!(after_installing("libtpu-0.0.53.3", "pallas@0.12.1").starts_with("libtpu==0.0.53.3 jax==0.12.1"));
    assert!(after_installing("libtpu-0.0.55", "pallas@0.12.1").starts_with("libtpu==0.0.55 jax==0.12.1"));
}

#[test]
fn an_installation_that_fails_or_is_stopped_leaves_no_environment() {
    for (ending, said) in [("echo no room >&2; exit 1", "no room"), ("kill -INT $PPID; sleep 600", "")] {
        let folder = tempdir().unwrap();
        let python = folder.path().join("python");
        fs::write(
            &python,
            format!("#!/bin/sh\n[ $2 = -c ] && exec echo 12\nmkdir -p $4/bin && touch begun\n{ending}\n"),
        )
        .unwrap();
        fs::set_permissions(&python, fs::Permissions::from_mode(0o755)).unwrap();
        let mut install = plumbline("targets install mosaic@0.4.34 --base-python ./python", folder.path());
        let output = install.env("PLUMBLINE_CACHE", folder.path()).output().unwrap();
        assert!(!output.status.success() && stderr(&output).contains(said), "{}", stderr(&output));
        assert!(folder.path().join("begun").exists() && !folder.path().join("jaxlib-0.4.34").exists());
    }
}

#[test]
#[ignore = "needs mosaic@0.4.34 and mosaic@0.4.36"]
fn a_failed_relayout_is_reported_with_a_script_until_it_is_fixed() {
    let (folder, output) = check(TWO_MASKS, "mosaic@0.4.34");
    let summary = summary(&output);
    let [finding] = findings(&summary) else { panic!("{summary}") };
    assert!(finding["kind"] == "internal-error" && finding["message"] == FAILED_RELAYOUT, "{finding}");
    assert_eq!(finding["pass"], "tpu-apply-vector-layout");

    let stored = folder.path().join("out").join(finding["path"].as_str().unwrap());
    let alone = Command::new("sh").arg("repro.sh").current_dir(&stored).output().unwrap();
    assert!(stderr(&alone).contains(FAILED_RELAYOUT), "{}", stderr(&alone));
    let pallas = fs::read_to_string(stored.join("kernel.py")).unwrap();
    assert!(pallas.find("TPU_SKIP_MDS_QUERY").unwrap() < pallas.find("import jax").unwrap());
    for (target, status) in [("mosaic@0.4.34", 1), ("mosaic@0.4.36", 0)] {
        let replay = plumbline(&format!("replay out --target {target}"), folder.path()).output().unwrap();
        assert_eq!(replay.status.code(), Some(status), "{}", stderr(&replay));
    }
}

/// The one finding of a kernel, whose script holds the kernel in Python and has been seen to show the bug.
fn finding_from_python(kernel: &str, target: &str) -> Value {
    let (folder, output) = check(kernel, target);
    let summary = summary(&output);
    let [finding] = findings(&summary) else { panic!("{summary}") };
    let read = |file| fs::read_to_string(folder.path().join("out").join(finding["path"].as_str().unwrap()).join(file));
    assert!(read("reproduce.py").unwrap().contains("pl.pallas_call("));
    assert_eq!(serde_json::from_str::<Value>(&read("details.json").unwrap()).unwrap()["reproduces"], "yes");
    finding.clone()
}

#[test]
#[ignore = "needs pallas@0.4.34"]
fn a_failed_relayout_is_found_from_python_and_blamed_on_its_pass() {
    let finding = finding_from_python(TWO_MASKS, "pallas@0.4.34");
    assert!(finding["message"] == FAILED_RELAYOUT && finding["pass"] == "tpu-apply-vector-layout", "{finding}");
}

#[test]
#[ignore = "needs pallas@0.12.1"]
fn a_wrong_lowering_from_python_is_blamed_on_pallas() {
    let finding = finding_from_python(NEGATION, "pallas@0.12.1");
    assert!(finding["kind"] == "wrong-result" && finding["pass"] == "pallas-lowering", "{finding}");
}

#[test]
#[ignore = "needs pallas@0.12.1"]
fn most_generated_kernels_are_judged_from_python() {
    let folder = tempdir().unwrap();
    let fuzz = plumbline("fuzz --target pallas@0.12.1:v6e --seed 1 --cases 60 --jobs 1 --json", folder.path()).output();
    let summary = summary(&fuzz.unwrap());
    let skipped: u64 = summary["skipped"].as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum();
    assert!(skipped * 10 < summary["cases"].as_u64().unwrap() * 3, "{summary}");
}

#[test]
#[ignore = "needs pallas@0.4.34"]
fn a_refusal_that_pallas_wraps_is_no_finding() {
    let sum = "!ref = memref<8x128xi32, #tpu.memory_space<vmem>>
    func.func @sum(%in: !ref, %out: !ref) attributes {dimension_semantics = []} {
      %at = arith.constant 0 : index
      %zeros = arith.constant dense<0> : vector<128xi32>
      %x = vector.load %in[%at, %at] : !ref, vector<8x128xi32>
      %sums = vector.multi_reduction <add>, %x, %zeros [0] : vector<8x128xi32> to vector<128xi32>
      %y = vector.broadcast %sums : vector<128xi32> to vector<8x128xi32>
      vector.store %y, %out[%at, %at] : !ref, vector<8x128xi32>
      return
    }";
    let summary = summary(&check(sum, "pallas@0.4.34").1);
    let refusal = "NotImplementedError: Reductions over integers not implemented.";
    assert!(findings(&summary).is_empty() && summary["skip_details"]["refused"][refusal] == 1, "{summary}");
}

#[test]
#[ignore = "needs libtpu@0.0.55"]
fn libtpu_compiles_a_kernel_from_text_and_from_pallas() {
    for target in ["libtpu@0.0.55", "pallas@0.12.1:v6e"] {
        let (_, output) = check(TWO_MASKS, target);
        assert_eq!(output.status.code(), Some(0), "{}", stderr(&output));
    }
}

/// The Python processes that are children of this one.
fn workers(parent: &Child) -> Vec<Pid> {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let worker = |stat: String| {
        let (pid, rest) = stat.split_once(" (python) ")?;
        (rest.split(' ').nth(1)? == parent.id().to_string()).then(|| Pid::from_raw(pid.parse().ok()?))?
    };
    processes.filter_map(|process| worker(fs::read_to_string(process.path().join("stat")).ok()?)).collect()
}

/// Runs one campaign twice, and the second time kills its workers whenever they have had time to get to work.
fn killing_workers_changes_nothing(target: &str, cases: u32, pause: Duration) {
    let folder = tempdir().unwrap();
    let start = |out| {
        let args = format!("fuzz --target {target} --seed 1 --cases {cases} --jobs 1 --json --out {out}");
        plumbline(&args, folder.path()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let result = |out| -> Value {
        let summary: Value =
            serde_json::from_slice(&fs::read(folder.path().join(out).join("summary.json")).unwrap()).unwrap();
        let found: Vec<_> = findings(&summary).iter().map(|finding| [&finding["id"], &finding["hits"]]).collect();
        assert!(summary["complete"] == true && !found.is_empty(), "{summary}");
        serde_json::json!([found, summary["cases"], summary["skipped"]])
    };
    start("calm").wait().unwrap();

    let (mut campaign, mut rounds) = (start("disturbed"), 0);
    while rounds < 3 && campaign.try_wait().unwrap().is_none() {
        std::thread::sleep(pause);
        let killed = workers(&campaign).into_iter().filter(|&pid| kill_process(pid, Signal::KILL).is_ok()).count();
        rounds += killed.min(1);
    }
    campaign.wait().unwrap();
    assert!(rounds > 0);
    assert_eq!(result("disturbed"), result("calm"));
}

#[test]
#[ignore = "needs mosaic@0.4.34"]
fn a_killed_mosaic_worker_loses_no_finding() {
    killing_workers_changes_nothing("mosaic@0.4.34", 100, Duration::from_millis(700));
}

#[test]
#[ignore = "needs libtpu@0.0.55"]
fn a_killed_libtpu_worker_loses_no_finding() {
    killing_workers_changes_nothing("libtpu@0.0.55 --ops tpu.strided_store", 60, Duration::from_secs(3));
}
