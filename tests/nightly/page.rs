//! The page, and a hostile compiler's words in everything that plumbline writes.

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

    for (name, value, left) in [("kind", "crash", "new"), ("pass", "fold", "known"), ("target", "./opt", "new")] {
        let choose = |value| {
            format!(
                "{{ const it = document.forms[0].elements.{name}; it.value = '{value}'; it.dispatchEvent(new Event('input', {{bubbles: true}})) }}"
            )
        };
        browser.eval(&choose(value));
        assert_eq!(browser.texts(".badge, output"), ["1 of 2", left]);
        browser.eval(&choose(""));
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
