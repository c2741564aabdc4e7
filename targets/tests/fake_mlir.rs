//! The `mlir` target against a shell script that misbehaves on request.

use std::fs::read_to_string;
use std::path::Path;
use std::time::{Duration, Instant};

use plumbline_ir::{Module, parse};
use plumbline_targets::{Batch, Goal, Outcome, Settings, Target, TargetError, is_known_name, open};

const FAKE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fake-opt");
const AMPLE: Duration = Duration::from_secs(120);

fn settings(args: &[String]) -> Settings {
    let mut settings = Settings::default();
    settings.args = args.to_vec();
    settings
}

/// The program at position `at` is one op of the given name, which carries `at`.
fn programs(names: &[&str]) -> Vec<Module> {
    let program = |(at, name)| parse(&format!("\"fake.{name}\"() {{at = {at}}} : () -> ()")).unwrap();
    names.iter().enumerate().map(program).collect()
}

fn compile(target: &dyn Target, names: &[&str], timeout: Duration) -> Result<Vec<Outcome>, TargetError> {
    let programs = programs(names);
    let (programs, pipeline) = (&programs.iter().collect::<Vec<_>>(), &"--tidy".parse().unwrap());
    target.compile(&Batch { programs, pipeline, goal: Goal::Compile, timeout, deadline: None })
}

fn describe(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Compiled(module) => module.to_string(),
        Outcome::Crash(crash) => crash.signature(),
        Outcome::Rejected(why) => format!("Rejected({:?})", why.message),
        Outcome::Refused(why) => format!("Refused({:?})", why.message),
        Outcome::InvalidOutput(why) => format!("InvalidOutput({:?})", why.message),
        other => format!("{other:?}"),
    }
}

/// A killed process may take a moment to go, and stays a zombie until someone adopts it.
fn assert_all_end(pids: &Path) {
    let pids = read_to_string(pids).unwrap();
    assert!(!pids.is_empty());
    for pid in pids.lines() {
        let gone = || read_to_string(format!("/proc/{pid}/stat")).ok().is_none_or(|stat| stat.contains(") Z "));
        assert!(
            (0..3000).any(|_| gone() || (std::thread::sleep(Duration::from_millis(10)), false).1),
            "{pid} lives on"
        );
    }
}

#[test]
fn each_program_gets_its_own_outcome_alone_and_in_a_batch() {
    let odd = [
        (0, "crash", "Assertion `sound'"),
        (5, "ill_typed", "Rejected(\"it is ill-typed\")"),
        (33, "refuse", "Refused(\"it gives up\")"),
        (34, "crash", "Assertion `sound'"),
        (35, "crash", "Assertion `sound'"),
        (64, "silent", "Refused(\"it failed without a message\")"),
        (65, "crash", "Assertion `sound'"),
        (99, "spoil", "InvalidOutput(\"it is ill-typed\")"),
    ];
    let target = open(FAKE, &Settings::default()).unwrap();
    let mut names = ["fine"; 100];
    let mut expected: Vec<String> = programs(&names).iter().map(Module::to_string).collect();
    for (at, name, outcome) in odd {
        (names[at], expected[at]) = (name, outcome.to_owned());
        assert_eq!(describe(&compile(&*target, &[name], AMPLE).unwrap()[0]), outcome);
    }
    assert_eq!(compile(&*target, &names, AMPLE).unwrap().iter().map(describe).collect::<Vec<_>>(), expected);
}

#[test]
fn a_crash_in_a_large_batch_costs_few_processes() {
    let starts = tempfile::NamedTempFile::new().unwrap();
    let target = open(FAKE, &settings(&[format!("--starts={}", starts.path().display())])).unwrap();
    let mut names = ["fine"; 512];
    names[300] = "crash";
    let outcomes = compile(&*target, &names, AMPLE).unwrap();
    assert_eq!(outcomes.iter().filter(|outcome| matches!(outcome, Outcome::Compiled(_))).count(), 511);
    assert!(read_to_string(&starts).unwrap().lines().count() <= 5);
}

#[test]
fn a_hang_a_flood_and_a_fork_are_all_ended() {
    let pids = tempfile::NamedTempFile::new().unwrap();
    let target = open(FAKE, &settings(&[format!("--pids={}", pids.path().display())])).unwrap();
    let hung = compile(&*target, &["fine", "hang", "fine"], Duration::from_millis(500)).unwrap();
    assert!(matches!(hung[..], [Outcome::Compiled(_), Outcome::Hang(_), Outcome::Compiled(_)]), "{hung:?}");
    assert_eq!(compile(&*target, &["flood"], AMPLE).unwrap(), [Outcome::Hang("it wrote more than 64 MB".to_owned())]);
    assert!(matches!(compile(&*target, &["fork"], AMPLE).unwrap()[..], [Outcome::Compiled(_)]));
    assert_all_end(pids.path());
}

#[test]
fn a_death_after_the_output_is_traced_to_its_program() {
    let target = open(FAKE, &Settings::default()).unwrap();
    for (name, signature) in [
        ("abort_at_exit", "Assertion `sound'"),
        ("abort_after_piece", "Assertion `sound'"),
        ("overflow", "UndefinedBehaviorSanitizer: undefined-behavior in Fold.cpp:12"),
    ] {
        let mut names = ["fine"; 70];
        (names[20], names[69]) = (name, "refuse");
        let modules = programs(&names);
        let mut expected: Vec<String> = modules.iter().map(Module::to_string).collect();
        (expected[20], expected[69]) = (signature.to_owned(), "Refused(\"it gives up\")".to_owned());
        assert_eq!(compile(&*target, &names, AMPLE).unwrap().iter().map(describe).collect::<Vec<_>>(), expected);

        let (programs, pipeline) = (&modules[17..23].iter().collect::<Vec<_>>(), &"--tidy".parse().unwrap());
        let batch = Batch { programs, pipeline, goal: Goal::Compile, timeout: AMPLE, deadline: None };
        let (at, crash) = target.first_crash(&batch).unwrap().unwrap();
        assert_eq!((at, crash.signature().as_str()), (3, signature));
    }
}

#[test]
fn two_hangs_or_the_deadline_leave_the_rest_unrun() {
    let starts = tempfile::NamedTempFile::new().unwrap();
    let target = open(FAKE, &settings(&[format!("--starts={}", starts.path().display())])).unwrap();
    let (modules, pipeline) = (programs(&["fine"; 3]), &"--tidy".parse().unwrap());
    let (programs, deadline) = (&modules.iter().collect::<Vec<_>>(), Some(Instant::now()));
    let late = target.compile(&Batch { programs, pipeline, goal: Goal::Compile, timeout: AMPLE, deadline });
    assert_eq!((late.unwrap(), read_to_string(&starts).unwrap()), (vec![Outcome::NotRun; 3], String::new()));

    let outcomes = compile(&*target, &["hang"; 200], Duration::from_millis(300)).unwrap();
    assert!(matches!(outcomes[..2], [Outcome::Hang(_), Outcome::Hang(_)]), "{:?}", &outcomes[..2]);
    assert_eq!(outcomes[2..], vec![Outcome::NotRun; 198]);
    assert_eq!(read_to_string(&starts).unwrap().lines().count(), 3);
}

#[test]
fn cancelling_ends_a_run_and_its_children() {
    let pids = tempfile::NamedTempFile::new().unwrap();
    let settings = settings(&[format!("--pids={}", pids.path().display())]);
    let target = open(FAKE, &settings).unwrap();
    std::thread::scope(|scope| {
        let run = scope.spawn(|| compile(&*target, &["hang"], AMPLE));
        while !run.is_finished() && read_to_string(&pids).unwrap().is_empty() {
            std::thread::sleep(Duration::from_millis(10));
        }
        settings.cancel.cancel();
        assert!(matches!(run.join().unwrap(), Err(TargetError::Cancelled)));
    });
    assert_all_end(pids.path());
}

#[test]
fn a_tool_is_asked_about_itself() {
    let target = open(FAKE, &Settings::default()).unwrap();
    let info = target.info();
    assert_eq!((info.version.as_str(), info.assertions, target.runner().is_some()), ("22.0.0git", true, false));
    assert_eq!(info.passes, [("tidy".to_owned(), ["depth".to_owned()].into())].into());
    let check = |passes: &str| target.check_pipeline(&passes.parse().unwrap()).map_err(|error| error.to_string());
    assert_eq!(check("--tidy=depth=2"), Ok(()));
    assert!(check("--tidy=width=2").unwrap_err().ends_with("has no option `width`; it has depth"));
    assert!(check("--verbose").unwrap_err().ends_with("has no pass `verbose`"));
}

#[test]
fn other_tools_are_refused() {
    let error = |spec: &str, args: &[String]| open(spec, &settings(args)).err().unwrap();
    for tool in ["true", "false", "cat", "yes"] {
        assert!(matches!(error(tool, &[]), TargetError::Broken(_)), "{tool}");
    }
    assert!(matches!(error(FAKE, &["--garbage".to_owned()]), TargetError::Usage(_)));
    assert!(matches!(error("./no-such-tool", &[]), TargetError::Missing(_)));
    assert!(matches!(error("mlir@99", &[]), TargetError::Missing(_)));
}

#[test]
fn only_harmless_names_are_known() {
    assert!(["builtin", "mlir", "mlir@21.1.8", "libtpu@0.0.55:v6e"].into_iter().all(is_known_name));
    assert!(
        !["sh", "./mlir", "mlir@", "mlir@../x", "mlir@-1", "mlir@22 -o", "mlir:a/b"].into_iter().any(is_known_name)
    );
}
