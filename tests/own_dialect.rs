//! Judging ops that plumbline does not know. Scripts around `mlir-opt-22` make the dialect `toy` out of `shape`, and
//! plant its bugs.

mod common;

use common::Desk;
use serde_json::{Value, json};

const TESTS: &str = "// RUN: my-opt %s --canonicalize
// RUN: my-opt %s --convert-toy-to-std
func.func @area(%w: index, %h: index) -> index {
  %area = toy.mul %w, %h : index, index -> index
  %padded = toy.add %area, %w : index, index -> index
  return %padded : index
}
func.func @margin(%w: index) -> index {
  %c2 = arith.constant 2 : index
  %both = toy.mul %w, %c2 : index, index -> index
  return %both : index
}
";
const SQUARE: &str = "func.func @square(%x: index) -> index {
  %y = toy.mul %x, %x : index, index -> index
  return %y : index
}";
/// Folds `x * x` to `x + x`, in either syntax.
const SQUARE_IS_DOUBLE: &str = r#"s/toy\.mul("?[( ])(%[a-z0-9_]+), \2\b/toy.add\1\2, \2/"#;
const LOWER: &str = "--lower=--convert-toy-to-std";

/// `mlir-opt-22`, with `toy` for the name of `shape`.
const TOY_OPT: &str = r#"set -o pipefail
export LC_ALL=C
flags=() input=-
for arg; do
  case $arg in
    --help* | --version) mlir-opt-22 "$@" | sed 's/-shape-to-std/-toy-to-std/'; exit ;;
    *.mlir) input=$arg ;;
    *) flags+=("${arg//-toy-/-shape-}") ;;
  esac
done
renamed() { sed 's/shape[.]/toy./g; s/-shape-to-std/-toy-to-std/g'; }
{ sed 's/toy[.]/shape./g' "$input" | mlir-opt-22 "${flags[@]}" 2>&1 >&3 | renamed >&2; } 3>&1 | renamed
"#;

/// A desk with `./toy-opt`, and with `./my-opt`, which edits that one's output with `sed` when its arguments match `when`.
fn desk(when: &str, edit: &str) -> Desk {
    let desk = Desk::new();
    desk.write("toy.sh", TOY_OPT);
    let toy = format!("bash '{}' \"$@\"", desk.path("toy.sh").display());
    let edited = format!("out=$({toy}); status=$?; printf '%s\\n' \"$out\" | sed -E '{edit}'; exit $status");
    let cases = format!("*--dump-pass-pipeline*|*--help*|*--version*) ;; {when}) {edited} ;;");
    desk.script("my-opt", &format!("case \"$*\" in {cases} esac\nexec {toy}"));
    desk.script("toy-opt", &format!("exec {toy}"));
    std::fs::create_dir(desk.path("test")).unwrap();
    desk.write("test/sizes.mlir", TESTS);
    desk.write("square.mlir", SQUARE);
    desk
}

fn of_kind<'s>(summary: &'s Value, kind: &str) -> Vec<&'s Value> {
    summary["findings"].as_array().unwrap().iter().filter(|finding| finding["kind"] == kind).collect()
}

fn file(desk: &Desk, finding: &Value, name: &str) -> String {
    desk.read(&format!("out/{}/{name}", finding["path"].as_str().unwrap()))
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_campaign_finds_a_lowering_and_through_it_a_wrong_fold() {
    let desk = desk("*canonicalize*", SQUARE_IS_DOUBLE);
    let line = "fuzz --target ./my-opt --mutate test --seed 1 --cases 1000 --jobs 1 --out out --json";
    let summary = desk.run(line).exits(1).says("get their meaning from `--convert-toy-to-std`").json();
    let finding = of_kind(&summary, "wrong-result")[0];
    assert_eq!([&finding["pass"], &finding["origin"]], ["canonicalize", "own"]);
    assert!(finding["op_count"].as_u64().unwrap() <= 3, "{finding}");
    let case = file(&desk, finding, "case.mlir");
    assert!(case.contains("// lower: --convert-toy-to-std") && case.contains("= toy.mul %"), "{case}");
    assert!(file(&desk, finding, "report.md").contains("This finding assumes"));
    let folder = format!("out/{}", finding["path"].as_str().unwrap());
    desk.run(&format!("replay {folder} --target ./my-opt")).exits(1);
    desk.run(&format!("replay {folder} --target ./toy-opt")).exits(0);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn check_and_reduce_judge_through_a_lowering() {
    let desk = desk("*canonicalize*", SQUARE_IS_DOUBLE);
    desk.run("check square.mlir --target ./my-opt").exits(3).says("toy.mul");
    desk.run(&format!("check square.mlir --target ./toy-opt {LOWER}")).exits(0).says("1 of 1 functions judged");
    desk.run(&format!("check square.mlir --target ./my-opt {LOWER} --arg 2")).exits(0);
    desk.run(&format!("check square.mlir --target ./my-opt {LOWER} --arg 3")).exits(1).says("expected 9, got 6");
    desk.write("both.mlir", format!("{TESTS}{SQUARE}"));
    desk.run(&format!("reduce both.mlir --target ./my-opt {LOWER}")).exits(0).says("reduced 4 ops to 1");
    desk.write("plumbline.toml", "[targets.mine]\ntool = './my-opt'\nlower = ['--convert-toy-to-std']");
    desk.run("check square.mlir --target mine").exits(1);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn of_three_lowerings_the_odd_one_takes_the_blame_wherever_it_stands() {
    let [odd, one, other] =
        ["sccp", "cse", "symbol-dce"].map(|pass| format!("'--lower=--convert-toy-to-std --{pass}'"));
    for lowerings in [format!("{odd} {one} {other}"), format!("{one} {odd} {other}")] {
        let desk = desk("*convert-toy-to-std*sccp*", "s/arith.muli/arith.subi/");
        let line = format!("check square.mlir --target ./my-opt --passes=--cse {lowerings} --out out --json");
        let summary = desk.run(&line).exits(1).json();
        let findings = of_kind(&summary, "wrong-result");
        assert_eq!((findings.len(), &findings[0]["pass"]), (1, &json!("sccp")), "{summary}");
        let report = file(&desk, findings[0], "report.md");
        assert!(report.lines().any(|line| line.contains("--sccp") && line.contains("the odd one out")), "{report}");
    }
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_fold_inside_the_lowering_is_held_against_run_time_arguments() {
    let desk = desk("*convert-toy-to-std*", "s/\\b42 : index/43 : index/");
    let product = "func.func @f() -> index {
      %a = arith.constant 6 : index  %b = arith.constant 7 : index
      %y = toy.mul %a, %b : index, index -> index  return %y : index }";
    desk.write("f.mlir", product);
    desk.run(&format!("check f.mlir --target ./my-opt {LOWER}")).exits(1).says("expected 42, got 43");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn custom_syntax_that_does_not_read_back_is_invalid_output() {
    for (edit, says) in
        [("s/(toy.mul %[a-z0-9]+),/\\1/", "parser refuses"), ("s/constant 2 :/constant 3 :/", "another `value`")]
    {
        let desk = desk("*op-generic*) ;; *", edit);
        let summary =
            desk.run("check test/sizes.mlir --target ./my-opt --passes=--cse --out out --json").exits(1).json();
        let finding = of_kind(&summary, "invalid-output")[0];
        assert!(finding["message"].as_str().unwrap().contains(says), "{finding}");
        assert_eq!(serde_json::from_str::<Value>(&file(&desk, finding, "details.json")).unwrap()["reproduces"], "yes");
        desk.run("replay out --target ./my-opt").exits(1);
        desk.run("replay out --target ./toy-opt").exits(0);
    }
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_bug_that_stock_mlir_shows_too_is_upstream_and_comes_last() {
    let desk = desk("*canonicalize*", SQUARE_IS_DOUBLE);
    let upstream = common::project("corpus/arith-index-cast-roundtrip.mlir");
    let line = format!("check '{upstream}' square.mlir --target ./my-opt --passes=--canonicalize {LOWER} --json");
    let summary = desk.run(&line).exits(1).json();
    let origins: Vec<_> = of_kind(&summary, "wrong-result").iter().map(|finding| &finding["origin"]).collect();
    assert_eq!(origins, ["own", "upstream"]);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn another_spelling_of_an_attribute_is_no_finding() {
    let desk = desk("never", "");
    let hint = "{hint = #llvm.loop_unroll<count = 2 : i32, disable = true>}";
    let product = format!(r#"%y = "toy.mul"(%x, %x) {hint} : (index, index) -> index"#);
    desk.write("f.mlir", format!("func.func @f(%x: index) -> index {{\n{product}\nreturn %y : index\n}}"));
    desk.run(&format!("check f.mlir --target ./toy-opt --passes=--cse {LOWER}")).exits(0);
}
