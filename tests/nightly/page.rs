//! The page, and a hostile compiler's words in everything that plumbline writes.

use std::collections::BTreeMap;

use plumbline_reports::{
    CodeCoverage, CoverageSample, Entered, Finding, Kind, Priority, Status, Story, Summary, html_page, job_summary,
    junit_xml,
};
use serde_json::json;

use crate::browser::Browser;
use crate::common::{Desk, Ran};
use crate::{EXTUI, each};

const HOSTILE: &str = "</pre><script>window.pwned=1</script><img src=x onerror=window.pwned=1> ``` `touch ran` \
                       $(touch ran) ]]> &amp; \"' {{ 7 * 7 }}";

/// `report/` has a new crash with [`HOSTILE`] words and a known wrong result. Gives the crash's folder.
fn hostile_report(desk: &Desk) -> String {
    desk.dying_opt(&format!("{HOSTILE} \u{1b}[2J\0\u{ffff}\n```\n# heading\nRUN: touch ran"));
    desk.provocation("crash");
    let mut check = desk.command("check crash.mlir --target ./opt --passes=--tidy --out crash --json");
    let crash = Ran::of(check.args(["--target-arg", HOSTILE])).exits(1).json();
    desk.run(&format!("fuzz {EXTUI} --seed 1 --cases 100 --out first")).exits(1);
    desk.run(&format!("fuzz {EXTUI} --seed 1 --cases 100 --out second --known first")).exits(0);
    desk.run("report second crash --out report").exits(1);
    format!("report/{}", each(&crash, "path")[0])
}

#[test]
fn hostile_words_stay_text_in_markdown_and_the_shell() {
    let desk = Desk::new();
    let crash = hostile_report(&desk);
    for name in ["report/summary.md", &format!("{crash}/report.md")] {
        let text = desk.read(name);
        // No run of backticks in the words is as long as the fences, so the even parts are what lies outside.
        let parts: Vec<_> = text.split("````").collect();
        assert!(parts.len() % 2 == 1 && parts[1..].iter().any(|part| part.contains("<script>")), "{text}");
        assert!(parts.iter().step_by(2).all(|part| !part.contains("touch") && !part.contains("# heading")), "{text}");
    }
    for name in ["report/index.html", "report/junit.xml"] {
        assert!(!desk.read(name).contains("<img") && !desk.read(name).contains(['\0', '\u{1b}', '\u{ffff}']));
    }
    desk.script("opt", "printf '%s\\n' \"$2\"");
    assert_eq!(desk.shell(&format!("{crash}/repro.sh")).exits(0).out, format!("{HOSTILE}\n"));
    assert_eq!(desk.shell("find . -name ran").out, "");
}

#[test]
#[ignore = "needs chromium"]
fn the_page_filters_marks_and_copies_in_a_browser() {
    let desk = Desk::new();
    let crash = hostile_report(&desk);
    let mut browser = Browser::open(&desk, "report/index.html");
    assert_eq!(browser.texts("h1, .badge"), ["1 new finding", "new", "known"]);
    assert!(browser.texts(".log")[0].contains(HOSTILE));
    assert_eq!(browser.eval("[window.pwned, document.scripts.length, document.images.length]"), json!([null, 1, 0]));

    for (name, value, left) in [("kind", "crash", "new"), ("pass", "fold", "known"), ("target", "opt", "new")] {
        browser.choose(name, value);
        assert_eq!(browser.texts(".badge, output"), ["1 of 2", left]);
        browser.choose(name, "");
    }

    browser.click(".new .copy");
    browser.wait_for("document.querySelector('.new .copy').textContent == 'Copied'");
    let report = desk.read(&format!("{crash}/report.md")).replace(['\0', '\u{1b}', '\u{ffff}'], "\u{fffd}");
    assert_eq!(browser.eval("navigator.clipboard.readText()"), report);

    browser.click("input");
    browser.call("Input.insertText", json!({"text": "EXTUI"}));
    assert_eq!((browser.texts(".badge"), browser.texts("mark").len()), (vec!["known".to_owned()], 0));
    browser.click(".known summary");
    let marks = browser.texts("mark");
    assert!(marks.len() == 2 && marks[0] == "1" && marks[1] != "1", "{marks:?}");
    assert!(browser.texts(".gone").concat().contains("arith.extui"));

    let mut parse = |file: &str, then: &str| {
        browser.eval(&format!("new DOMParser().parseFromString({}, 'text/xml').{then}", json!(desk.read(file))))
    };
    assert_eq!(parse("report/junit.xml", "querySelectorAll('parsererror, script').length"), 0);
    assert_eq!(parse("report/junit.xml", "querySelector('failure').textContent"), report);

    let count = |method: &str| browser.events.iter().filter(|event| event["method"] == method).count();
    assert_eq!((count("Network.requestWillBeSent"), count("Runtime.exceptionThrown")), (1, 0));
}

/// Finding N has N hits and pattern N mod 50. The first ten are one mistake, and the last is in the backlog.
fn many_findings(count: usize) -> (Summary, BTreeMap<String, Story>) {
    let (mut summary, mut stories) = (Summary::default(), BTreeMap::new());
    for number in 0..count {
        let mut finding = Finding::new(format!("bug-{number}"), Kind::Crash, "/ci/build/bin/my-opt".to_owned());
        (finding.title, finding.hits) = (format!("title {number}"), number as u64);
        finding.pattern = Some(format!("Pattern{}", number % 50));
        finding.priority = if number < 20 { Priority::High } else { Priority::Low };
        if number < 10 {
            (finding.group, finding.needs) = (Some("views".to_owned()), vec!["rank-reducing".to_owned()]);
        }
        let mut story = Story::default();
        story.details.log = Some(format!("{HOSTILE}</noscript><img src=x> {number}"));
        stories.insert(finding.id.clone(), story);
        summary.findings.push(finding);
    }
    summary.backlog.extend(summary.findings.pop());
    (summary.backlog[0].status, summary.fail_on) = (Status::Backlog, Some(Priority::High));
    (summary, stories)
}

#[test]
fn only_what_fails_the_job_is_a_failure_and_a_group_is_one_item() {
    let (summary, stories) = many_findings(23);
    let junit = junit_xml(&summary, &stories).unwrap();
    assert_eq!((junit.matches("<failure ").count(), junit.matches("<skipped ").count()), (20, 3));
    assert!(junit.contains(r#"failures="20""#) && junit.contains(r#"classname="my-opt" name="bug-22""#), "{junit}");
    let markdown = job_summary(&summary);
    let items: Vec<usize> = markdown.split("\n## ").skip(1).map(|part| part.matches("\n- ").count()).collect();
    assert_eq!(items, [11, 2, 1], "{markdown}");
    assert!(markdown.contains("And 9 more") && !markdown.contains("/ci/build"), "{markdown}");
}

#[test]
#[ignore = "needs chromium"]
fn five_thousand_findings_are_grouped_sorted_and_searched_a_page_at_a_time() {
    let (desk, (mut summary, stories)) = (Desk::new(), many_findings(5000));
    let never_entered = vec!["FoldCast".to_owned(), "SinkCast".to_owned(), "Unroll".to_owned()];
    summary.coverage.code = Some(CodeCoverage {
        over_time: vec![CoverageSample { seconds: 1.0, cases: 5, blocks: 70 }],
        patterns: Entered { entered: 1, total: 4, never_entered },
        ..CodeCoverage::default()
    });
    desk.write("index.html", html_page(&summary, &stories).unwrap());
    let mut browser = Browser::open(&desk, "index.html");
    let titles = |browser: &mut Browser| browser.texts(".what strong");
    assert_eq!(titles(&mut browser)[..2], ["title 0", "title 10"]);
    assert!(browser.eval("document.querySelectorAll('#list *').length").as_u64() < Some(2000));
    assert!(browser.texts(".facts")[0].starts_with("my-opt"));
    browser.click(".kin summary");
    browser.wait_for("document.querySelectorAll('.kin .finding').length == 9");
    browser.click(".more");
    assert_eq!(titles(&mut browser).len(), 209);

    browser.choose("sort", "hits");
    assert_eq!(titles(&mut browser)[..2], ["title 4999", "title 4998"]);
    browser.choose("priority", "high");
    browser.choose("by", "needs");
    assert_eq!(browser.texts(".group summary > *"), ["none", "10 findings", "rank-reducing", "10 findings"]);
    browser.choose("by", "");
    browser.choose("pattern", "Pattern7");
    assert_eq!(browser.texts("#shown, .what strong"), ["1 of 5000", "title 7"]);

    browser.eval("location.hash = 'bug-3000'");
    browser.wait_for("document.querySelector('#bug-3000 .log')");
    assert_eq!(browser.texts(".log"), [stories["bug-3000"].details.log.clone().unwrap()]);
    assert_eq!(browser.eval("[window.pwned, document.images.length]"), json!([null, 0]));

    browser.click("#names input");
    browser.call("Input.insertText", json!({"text": "cast"}));
    assert_eq!(browser.texts("#code output, .names"), ["2 of 3", "FoldCast\nSinkCast"]);
    assert!(browser.events.iter().all(|event| event["method"] != "Runtime.exceptionThrown"));
}
