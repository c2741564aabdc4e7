//! The recipes for Slurm and GitHub Actions, run for real as far as one machine allows.

use std::process::Command;

use crate::common::{Desk, Ran, project};

const CAMPAIGN: [&str; 4] = ["--dialect=arith", "--ops=arith.extui", "--fault=bool-sign-extended", "--cases=2100"];

fn with_slurm(desk: &Desk, script: &str) -> Ran {
    let mut command = desk.program(&project("tests/nightly/one-node-slurm.sh"));
    Ran::of(command.args(["bash", "-c", script, &project("recipes/slurm/nightly.sh")]).args(CAMPAIGN))
}

#[test]
#[ignore = "needs root and slurm-wlm"]
fn a_job_array_is_red_until_its_finding_is_accepted() {
    let desk = Desk::new();
    let script = r#"export SEED=1; "$0" 3 first "$@"; echo "first: $?"
        plumbline accept first/report --into corpus && "$0" 3 second --known corpus "$@""#;
    with_slurm(&desk, script).exits(0).says("first: 1").says("Nothing new (1 known");
    assert_eq!(desk.json("second/report/summary.json")["shards"].as_array().unwrap().len(), 3);
}

#[test]
#[ignore = "needs root and slurm-wlm"]
fn a_cancelled_shard_ends_cleanly_and_is_named() {
    let desk = Desk::new();
    let script = r#""$0" 2 night --time=1h & recipe=$!
        until [ -e night/shards/0/summary.json -a -e night/shards/1/summary.json ]; do kill -0 $recipe || exit; sleep 0.2; done
        scancel --name=plumbline; wait $recipe"#;
    with_slurm(&desk, script).exits(2).says("shard 0/2 is unfinished").says("shard 1/2 is unfinished");
    assert!(desk.read("night/logs/shard-1.log").contains("stopped after"));
}

fn action(desk: &Desk, command: &str, shard: &str, report: &str) -> Ran {
    let inputs = [
        ("COMMAND", command),
        ("SHARD", shard),
        ("SEED", "1"),
        ("OUT", "$(touch ran)"),
        ("REPORT", report),
        ("STATE", "state"),
    ];
    let mut action = desk.program(&project("recipes/github/action.sh"));
    action.envs(inputs.map(|(name, value)| (format!("INPUT_{name}"), value)));
    let flags = CAMPAIGN.join("\n").replace("2100", "1000") + "\n";
    Ran::of(action.env("INPUT_FLAGS", flags).env("GITHUB_STEP_SUMMARY", format!("{report}.md")))
}

#[test]
fn the_action_fails_on_a_new_finding_and_on_a_missing_shard() {
    let desk = Desk::new();
    action(&desk, "both", "0/1", "report").exits(1).says("1 new finding");
    assert!(desk.read("report.md").contains("arith.extui") && !desk.path("ran").exists());
    assert_eq!(std::fs::read_dir(desk.path("state/bugs")).unwrap().count(), 1);
    let desk = Desk::new();
    action(&desk, "fuzz", "0/2", "report").exits(1);
    action(&desk, "report", "0/1", "report").exits(2).says("shard 1/2 is missing");
}

#[test]
#[ignore = "needs curl"]
fn the_action_takes_a_released_binary_only_for_that_release() {
    let (desk, tag, commit) = (Desk::new(), concat!("v", env!("CARGO_PKG_VERSION")), "a".repeat(40));
    let release = format!("owner/plumbline/releases/download/{tag}");
    desk.script("plumbline", "echo released");
    desk.shell(&format!(
        "mkdir -p {release} && tar -czf {release}/plumbline-$(uname -m)-linux.tar.gz plumbline && cd {release} &&
         echo {commit} >COMMIT && sha256sum -- * >SHA256SUMS"
    ))
    .exits(0);
    let fetches = |reference: &str| {
        let server = "GITHUB_SERVER_URL=file://$PWD ACTION_REPOSITORY=owner/plumbline";
        let script = project("recipes/github/prebuilt.sh");
        let ran = desk.shell(&format!("rm -rf bin; {server} ACTION_REF={reference} '{script}' bin"));
        assert_eq!(ran.code == 0, desk.shell("bin/plumbline").out == "released\n", "{ran:?}");
        ran.code == 0
    };
    assert_eq!([tag, &commit, "main", &"b".repeat(40)].map(fetches), [true, true, false, false]);
    desk.script("plumbline", "echo released; : changed");
    desk.shell(&format!("tar -czf {release}/*.tar.gz plumbline")).exits(0);
    assert!(!fetches(tag));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn nights_are_green_until_a_build_is_worse_than_the_last_green_one() {
    let desk = Desk::new();
    let night = |seed: &str| {
        let flags = "--dialect=arith\n--ops=arith.index_cast\n--passes=--canonicalize\n--cases=150\n--jobs=1";
        let (out, report) = (format!("shards-{seed}"), format!("report-{seed}"));
        let inputs = [("COMMAND", "both"), ("SHARD", "0/1"), ("SEED", seed), ("OUT", &out), ("REPORT", &report)];
        let build = [("TARGET", "./opt"), ("LAST_GREEN", "green"), ("FLAGS", flags)];
        let mut action = desk.program(&project("recipes/github/action.sh"));
        action.envs(inputs.into_iter().chain(build).map(|(name, value)| (format!("INPUT_{name}"), value)));
        Ran::of(action.env("GITHUB_STEP_SUMMARY", "summary.md"))
    };
    desk.script("opt", r#"exec mlir-opt-22 "$@""#);
    ["1", "2", "3"].into_iter().for_each(|seed| _ = night(seed).exits(0));
    let has_backlog = |seed| desk.json(&format!("report-{seed}/summary.json"))["backlog"][0]["history"] == "old";
    assert!((1..=3).any(has_backlog));
    let planted = r#"out=$(mlir-opt-22 "$@"); status=$?; printf '%s\n' "$out" | sed 's/index_cast"/index_castui"/'"#;
    desk.script(
        "opt",
        &format!(r#"case "$*" in *canonicalize*) {planted}; exit $status;; esac; exec mlir-opt-22 "$@""#),
    );
    night("4").exits(1);
    let first = &desk.json("report-4/summary.json")["findings"][0];
    assert_eq!([&first["ops"][0], &first["history"]], ["arith.index_cast", "regression"]);
    assert!(!desk.read("green/bin/opt").contains("castui"));
}

#[test]
#[ignore = "needs actionlint and shellcheck"]
fn the_workflows_and_scripts_pass_their_linters() {
    // actionlint holds a workflow to an action's inputs only where the action is in the same repository.
    let desk = Desk::new();
    [".git", ".github/workflows"].iter().for_each(|folder| std::fs::create_dir_all(desk.path(folder)).unwrap());
    std::fs::copy(project("action.yml"), desk.path("action.yml")).unwrap();
    for name in ["nightly.yml", "matrix.yml"] {
        let text = std::fs::read_to_string(project(&format!("recipes/github/{name}"))).unwrap();
        desk.write(&format!(".github/workflows/{name}"), &text);
        desk.write(&format!(".github/workflows/local-{name}"), text.replace("OWNER/plumbline@main", "./"));
    }
    std::fs::copy(project(".github/workflows/release.yml"), desk.path(".github/workflows/release.yml")).unwrap();
    Ran::of(&mut desk.program("actionlint")).exits(0);
    let scripts = ["github/action.sh", "slurm/nightly.sh", "slurm/shard.sbatch", "slurm/report.sbatch"];
    let release = ["keep-build.sh", "github/prebuilt.sh", "../.ci/archive", "../.ci/test-wheel"];
    Ran::of(Command::new("shellcheck").args(scripts).args(release).current_dir(project("recipes"))).exits(0);
}
