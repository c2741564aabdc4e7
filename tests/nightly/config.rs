//! `plumbline.toml`, and help with the command line.

use crate::common::{Desk, Ran, project};
use crate::{WIDEN, each};

const CONFIG: &str = r#"
target = "ours"
cases = 2000

[targets.ours]
tool = "builtin"
faults = ["bool-sign-extended"]
ops = ["arith.extui"]
passes = ["--fold", "--simplify"]
timeout = "20s"
"#;

fn desk_with(config: &str) -> Desk {
    let desk = Desk::new();
    desk.write("plumbline.toml", config);
    desk
}

#[test]
fn the_file_gives_defaults_and_flags_override_them() {
    let desk = desk_with(&format!("\u{feff}{}", CONFIG.replace('\n', "\r\n")));
    let summary = desk.run("fuzz --seed 1 --out out --json").exits(1).json();
    assert_eq!((each(&summary, "target"), &summary["settings"]["cases"]), (vec!["ours"], &"2000".into()));
    desk.run("replay out --expect").exits(0).says("reproduces on ours");
    desk.run("fuzz --seed 1 --passes=--simplify").exits(0);
    desk.run("fuzz --seed 1 --target builtin --dialect arith --cases 20").exits(0);
    let summary = desk.run("fuzz --seed 1 --skip-pass fold --json").exits(0).json();
    assert!(summary["coverage"]["passes"]["fold"].is_null());
}

#[test]
fn paths_are_relative_to_the_file_which_is_found_within_the_repository() {
    let desk = desk_with("target = 'ours'\n[targets.ours]\ntool = './opt'\npasses = ['--tidy']");
    desk.script("opt", &format!("exec '{}' \"$@\"", project("targets/tests/fake-opt")));
    desk.provocation("crash");
    desk.write("f.mlir", WIDEN);
    std::fs::create_dir(desk.path("test")).unwrap();
    let check = |line: &str| Ran::of(desk.command(line).current_dir(desk.path("test")));
    assert_eq!(check("check ../f.mlir --json").json()["targets"][0]["name"], "builtin");
    check("check ../crash.mlir --config ../plumbline.toml").exits(1).says("crash in tidy");
    std::fs::create_dir(desk.path(".git")).unwrap();
    check("check ../crash.mlir").exits(1).says("crash in tidy");
}

#[test]
fn a_mistake_is_an_error_that_says_what_was_meant() {
    for (config, cause) in [
        ("basline = 'mlir@22'", "plumbline.toml:1:1: unknown key `basline`; did you mean `baseline`?"),
        ("[targets.a]\nskip_passes = []", "plumbline.toml:2:1: unknown key `skip_passes`; did you mean `skip-passes`?"),
        ("[targets.a]\ndialect = ['scf']", "did you mean `dialects`?"),
        ("passes = ['--cse']", "it belongs under `[targets.NAME]`"),
        ("timeout = 5", "it belongs under `[targets.NAME]`"),
        ("[targets.a]\nknown = ['corpus']", "it belongs above the first"),
        ("zzz = 1", "the keys here are target, baseline"),
        ("time = 'soon'", "plumbline.toml:1:8: expected a time"),
        ("jobs = 0", "plumbline.toml:1:8"),
        ("[targets.a]\npasses = ['cse(']", "is not closed"),
        ("[targets.builtin]\nskip-passes = ['fodl']", "has no pass `fodl`"),
    ] {
        desk_with(config).run("fuzz --cases 1").exits(2).says(cause);
    }
}

#[test]
fn bash_completes_a_flag() {
    let script = "source <(plumbline completions bash); COMP_WORDS=(plumbline fuzz --kn) COMP_CWORD=2
        _plumbline plumbline --kn fuzz; echo \"${COMPREPLY[@]}\"";
    assert_eq!(Ran::of(Desk::new().program("bash").args(["-c", script])).out, "--known\n");
}
