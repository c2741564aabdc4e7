//! The `mlir` target against Debian's releases. Run with `--ignored`.

use std::time::Duration;

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::{Dialect, Module, parse};
use plumbline_targets::{Batch, Goal, Outcome, Settings, Target, TargetError, open};

const GOOD: &str = "func.func @f(%x: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %y = arith.addi %x, %zero : i8
  return %y : i8
}";
const ILL_TYPED: &str = "func.func @f(%x: i8) -> i4 { %y = arith.extsi %x : i8 to i4 return %y : i4 }";

fn release(major: u32) -> Box<dyn Target> {
    open(&format!("mlir@{major}"), &Settings::default()).unwrap()
}

fn releases() -> [Box<dyn Target>; 3] {
    [16, 19, 22].map(release)
}

fn compile(target: &dyn Target, programs: &[&str], passes: &str, goal: Goal) -> Vec<Outcome> {
    let programs: Vec<Module> = programs.iter().map(|text| parse(text).unwrap()).collect();
    let (programs, pipeline) = (&programs.iter().collect::<Vec<_>>(), &passes.parse().unwrap());
    target.compile(&Batch { programs, pipeline, goal, timeout: Duration::from_secs(2), deadline: None }).unwrap()
}

fn is_folded(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Compiled(module) if module.function("f").is_some() && module.counted_ops().is_empty())
}

#[test]
#[ignore = "needs MLIR 16, 19 and 22"]
fn bad_programs_leave_the_rest_of_a_batch_judged() {
    for target in releases() {
        let mut programs = vec![GOOD; 100];
        (programs[3], programs[40], programs[99]) = (ILL_TYPED, "\"nowhere.op\"() : () -> ()", ILL_TYPED);
        for (at, outcome) in compile(&*target, &programs, "--canonicalize", Goal::Compile).iter().enumerate() {
            match at {
                3 | 99 => {
                    assert!(matches!(outcome, Outcome::Rejected(why) if why.message.starts_with("'arith.extsi' op")))
                }
                40 => assert!(matches!(outcome, Outcome::Lacks(_)), "{outcome:?}"),
                _ => assert!(is_folded(outcome), "{outcome:?}"),
            }
        }
        let verdicts = compile(&*target, &[ILL_TYPED, GOOD, ILL_TYPED], "none", Goal::Reject);
        assert!(matches!(verdicts[..], [Outcome::Rejected(_), Outcome::Accepted, Outcome::Rejected(_)]));
    }
}

#[test]
#[ignore = "needs MLIR 19"]
fn a_hang_costs_one_program() {
    let cycle = "func.func @f(%c: i1) { cf.cond_br %c, ^a, ^c ^a: cf.br ^b ^b: cf.br ^a ^c: return }";
    let outcomes = compile(&*release(19), &[GOOD, cycle, GOOD], "--canonicalize", Goal::Compile);
    assert!(is_folded(&outcomes[0]) && matches!(outcomes[1], Outcome::Hang(_)) && is_folded(&outcomes[2]));
}

#[test]
#[ignore = "needs MLIR 16, 19 and 22"]
fn a_crash_has_one_signature_alone_and_in_a_batch() {
    for target in releases() {
        let signatures = [&[GOOD][..], &[GOOD; 3]].into_iter().flat_map(|programs| {
            compile(&*target, programs, "--test-pass-crash", Goal::Compile).into_iter().map(|outcome| match outcome {
                Outcome::Crash(crash) => crash.signature(),
                other => panic!("{other:?}"),
            })
        });
        let signatures: Vec<String> = signatures.collect();
        assert!(signatures.iter().all(|one| one.starts_with("SIGABRT in ") && *one == signatures[0]), "{signatures:?}");
    }
}

#[test]
#[ignore = "needs MLIR 16, 19 and 22"]
fn a_refusal_is_told_from_invalid_output() {
    for target in releases() {
        for programs in [&[GOOD][..], &[GOOD; 3]] {
            let refused = compile(&*target, programs, "--cse --test-pass-failure", Goal::Compile);
            assert!(refused.iter().all(|outcome| matches!(outcome, Outcome::Refused(_))), "{refused:?}");
            let passes = "builtin.module(cse,func.func(test-pass-create-invalid-ir{emit-invalid-ir=true}),cse)";
            let invalid = compile(&*target, programs, passes, Goal::Compile);
            assert!(invalid.iter().all(|outcome| matches!(outcome, Outcome::InvalidOutput(_))), "{invalid:?}");
        }
    }
}

#[test]
#[ignore = "needs MLIR 16, 19 and 22"]
fn reproducers_use_flags_where_they_can_be_scheduled() {
    for target in releases() {
        let command = |passes: &str| target.reproducer(&Module::default(), &passes.parse().unwrap()).unwrap().command;
        assert_eq!(command("--cse --affine-loop-tile=tile-size=2")[2..], ["--cse", "--affine-loop-tile=tile-size=2"]);
        let nested = "--pass-pipeline=builtin.module(func.func(tosa-to-linalg),cse)";
        assert_eq!(command("--tosa-to-linalg --cse")[1..], ["case.mlir", nested]);
    }
}

#[test]
#[ignore = "needs MLIR 16, 19 and 22"]
fn bad_pipelines_are_refused() {
    for target in releases() {
        let check = |passes: &str| target.check_pipeline(&passes.parse().unwrap());
        check("builtin.module(canonicalize{max-iterations=2},func.func(tosa-to-linalg))").unwrap();
        for passes in [
            "--canonicalise",
            "--mlir-print-ir-after-all",
            "--canonicalize=speed=3",
            "--canonicalize=max-iterations=many",
            "builtin.module(tosa-to-linalg)",
            "builtin.module(affine-loop-tile)",
            "--snapshot-op-locations",
        ] {
            assert!(matches!(check(passes), Err(TargetError::Usage(_))), "{passes} on {}", target.info().name);
        }
    }
}

#[test]
#[ignore = "needs MLIR 16 and 22"]
fn programs_are_spelled_for_each_release() {
    let program = "func.func @f(%x: f32, %y: f32) -> f32 {\n  %0 = arith.maximumf %x, %y : f32\n  return %0 : f32\n}";
    for (major, name, has_maxnumf) in [(16, "arith.maxf %", false), (22, "arith.maximumf %", true)] {
        let target = release(major);
        let outcomes = compile(&*target, &[program], "--cse", Goal::Compile);
        assert!(matches!(&outcomes[0], Outcome::Compiled(module) if module.op_names().contains("arith.maximumf")));
        assert!(target.print(&parse(program).unwrap()).unwrap().contains(name));
        let spelling = target.spelling(Dialect::ALL).unwrap();
        assert!(spelling.has(Arith::MaximumF.into()));
        assert_eq!(spelling.has(Arith::MaxNumF.into()), has_maxnumf);
    }
}

#[test]
#[ignore = "needs MLIR 22"]
fn unregistered_dialects_pass_when_the_user_allows_them() {
    let mut settings = Settings::default();
    settings.args.push("--allow-unregistered-dialect".to_owned());
    let target = open("mlir@22", &settings).unwrap();
    let outcomes = compile(&*target, &["\"mine.op\"() : () -> ()"; 2], "--cse", Goal::Compile);
    assert!(outcomes.iter().all(|outcome| matches!(outcome, Outcome::Compiled(m) if m.op_names().contains("mine.op"))));
}
