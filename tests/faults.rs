//! The oracles bite: each fault of the built-in compiler is found, by a campaign and through a fuzz target's decoder.

mod common;

use arbitrary::{Arbitrary, Unstructured};
use common::{Desk, project};
use plumbline_campaign::harness::Verdict;
use plumbline_campaign::harness::builtin::{Lower, Relayout, Text, Verify};
use plumbline_compiler::FAULTS;
use plumbline_generators::entropy;
use serde_json::json;

#[test]
fn each_fault_gives_one_small_finding_of_its_kind_and_pass() {
    for fault in FAULTS {
        // Blocks are independent, so this is one campaign that stops after the first block with a finding.
        let block = |shard| {
            let line = format!("fuzz --fault {} --seed 1 --cases 40960 --shard {shard}/40 --json", fault.name);
            Desk::new().run(&line).json()["findings"].as_array().cloned().filter(|findings| !findings.is_empty())
        };
        let findings = (0..40).find_map(block).unwrap_or_default();
        let [finding] = &findings[..] else { panic!("{}: {findings:#?}", fault.name) };
        assert_eq!([&finding["kind"], &finding["pass"]], [&json!(fault.kind), &json!(fault.pass)], "{}", fault.name);
        assert!(finding["op_count"].as_u64() <= Some(8), "{}: {finding}", fault.name);
    }
}

#[test]
fn without_a_fault_there_is_no_finding_and_most_kernels_compile() {
    for (dialects, cases) in [("", 4096), ("--dialect kernel", 256)] {
        let summary = Desk::new().run(&format!("fuzz {dialects} --seed 2 --cases {cases} --json")).exits(0).json();
        assert!(summary["cases"].as_u64() > Some(cases * 9 / 10), "{summary}");
    }
}

#[test]
fn each_fault_is_a_feature_of_the_fuzz_targets() {
    let manifest: toml::Table = std::fs::read_to_string(project("fuzz/Cargo.toml")).unwrap().parse().unwrap();
    let features = manifest["features"].as_table().unwrap();
    assert!(features.len() == FAULTS.len() && FAULTS.iter().all(|fault| features.contains_key(fault.name)));
}

fn decoded<T: for<'a> Arbitrary<'a>>(seed: u64) -> T {
    T::arbitrary(&mut Unstructured::new(&entropy(&[seed], 4096))).unwrap()
}

#[test]
fn the_fuzz_targets_judge_most_of_their_inputs() {
    let passed = |check: fn(u64) -> Verdict| (0..60).filter(|&seed| check(seed) == Verdict::Passed).count();
    assert_eq!(passed(|seed| decoded::<Relayout>(seed).check(&[]).unwrap()), 60);
    assert!(passed(|seed| decoded::<Lower>(seed).check(&[]).unwrap()) > 45);
    assert!(passed(|seed| decoded::<Verify>(seed).check(&[]).unwrap()) > 30);
    let reads_back = |seed| {
        let case = format!("{:?}", decoded::<Lower>(seed));
        Text::arbitrary(&mut Unstructured::new(case.as_bytes())).unwrap().check().unwrap()
    };
    assert_eq!(passed(reads_back), 60);
}

/// libFuzzer starts with short inputs, and lets them grow only slowly.
#[test]
fn twenty_bytes_are_enough_to_meet_a_fault_in_a_loop() {
    let fails = |seed| {
        let case: Lower = Unstructured::new(&entropy(&[seed], 20)).arbitrary().unwrap();
        case.check(&["loop-bound-inclusive"]).is_err()
    };
    assert!((0..3000).any(fails));
}

#[test]
fn replay_makes_a_reduced_finding_of_an_artifact() {
    const FAULT: &str = "loop-bound-inclusive";
    let seed = (0..2000).find(|&seed| decoded::<Lower>(seed).check(&[FAULT]).is_err()).unwrap();
    let desk = Desk::new();
    std::fs::create_dir_all(desk.path("artifacts/lower")).unwrap();
    ["artifacts/lower/crash-1", "moved"].iter().for_each(|name| desk.write(name, entropy(&[seed], 4096)));
    for (line, out) in [("artifacts/lower/crash-1", "a"), ("artifacts", "b"), ("moved --fuzz-target lower", "c")] {
        let summary = desk.run(&format!("replay {line} --fault {FAULT} --out {out} --json")).exits(1).json();
        assert_eq!(summary["findings"][0]["pass"], "lower-loops");
        desk.run(&format!("replay {out} --fault {FAULT}")).exits(1);
        desk.run(&format!("replay {line}")).exits(0).says("is clean");
    }
    desk.run("replay moved --fuzz-target lowr").exits(2).says("no fuzz target `lowr`");
}
