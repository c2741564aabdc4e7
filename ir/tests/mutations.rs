//! Damaged text makes nothing panic, and what still parses survives printing and parsing again.

use plumbline_ir::{parse, verify};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

fn programs() -> Vec<String> {
    let paths = std::fs::read_dir("../corpus").unwrap().map(|entry| entry.unwrap().path());
    let mut texts: Vec<String> = paths.filter_map(|path| std::fs::read_to_string(path).ok()).collect();
    texts.sort();
    texts.retain(|text| !parse(text).is_err_and(|error| error.unknown_syntax));
    texts.iter().flat_map(|text| [text.clone(), parse(text).unwrap().to_string()]).collect()
}

fn tokens(text: &str) -> Vec<&str> {
    let code = text.split_inclusive('\n').filter(|line| !line.starts_with("//"));
    let kind = |byte: &u8| byte.is_ascii_alphanumeric() || b"%_.".contains(byte) || !byte.is_ascii();
    code.flat_map(|line| line.as_bytes().chunk_by(move |a, b| kind(a) && kind(b))).flat_map(str::from_utf8).collect()
}

/// Each edit puts one token in the place of another, before it, or nowhere.
fn damaged(text: &str, edits: &[(Index, Index, u8)]) -> String {
    let mut tokens = tokens(text);
    for (place, source, how) in edits {
        let (at, token) = (place.index(tokens.len()), *source.get(&tokens));
        match how {
            0 => drop(tokens.remove(at)),
            1 => tokens.insert(at, token),
            _ => tokens[at] = token,
        }
    }
    tokens.concat()
}

#[track_caller]
fn assert_survives(text: &str) {
    let Ok(module) = parse(text) else { return };
    verify(&module);
    let printed = module.to_string();
    assert_eq!(parse(&printed).map(|again| again.to_string()), Ok(printed), "{text}");
}

#[test]
fn damaged_programs() {
    let config =
        ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let programs = programs();
    proptest!(config, |(program: Index, edits in prop::collection::vec((any::<Index>(), any::<Index>(), 0..4u8), 1..3))| {
        assert_survives(&damaged(program.get::<String>(&programs), &edits));
    });
}

#[test]
fn text_that_once_did_not_survive() {
    for text in [
        r#""a.b"() {c = #d.e<f- >} : () -> ()"#,
        "func.func @f() {\n\"func.return\"() : () -> ()\n%0 = arith.constant true\n}",
        r#""arith.cmpf"() {predicate = 1 : i1} : () -> ()"#,
        r#""mhlo.compare"() {comparison_direction = #mhlo<"]">} : () -> ()"#,
        r#""mhlo.compare"() {comparison_direction = "]"} : () -> ()"#,
    ] {
        assert!(parse(text).is_ok(), "{text}");
        assert_survives(text);
    }
}
