//! Headless Chromium, driven over its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::common::Desk;

pub struct Browser {
    child: Child,
    answers: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
    /// Everything that it said unasked.
    pub events: Vec<Value>,
}

impl Browser {
    pub fn open(desk: &Desk, page: &str) -> Browser {
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --remote-debugging-pipe --window-size=1280,900";
        let mut command = Command::new("sh");
        // It listens on descriptor 3 and answers on 4.
        command.args(["-c", r#"exec "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"]);
        command.args(flags.split(' ')).arg(format!("--user-data-dir={}", desk.path("profile").display()));
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Browser { child, answers, session: Value::Null, calls: 0, events: Vec::new() };
        browser.call(
            "Browser.grantPermissions",
            json!({"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}),
        );
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attached = browser.call("Target.attachToTarget", json!({"targetId": tab["targetId"], "flatten": true}));
        browser.session = attached["sessionId"].clone();
        for domain in ["Runtime", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        browser.call("Page.navigate", json!({"url": format!("file://{}", desk.path(page).display())}));
        browser.wait_for("document.readyState == 'complete'");
        browser
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({"id": self.calls, "method": method, "params": params});
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        write!(self.child.stdin.as_mut().unwrap(), "{request}\0").expect("chromium runs");
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            let message: Value = serde_json::from_slice(bytes.strip_suffix(b"\0").expect("chromium answers")).unwrap();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].clone();
            }
            self.events.push(message);
        }
    }

    pub fn eval(&mut self, code: &str) -> Value {
        let answer =
            self.call("Runtime.evaluate", json!({"expression": code, "awaitPromise": true, "returnByValue": true}));
        assert!(answer["exceptionDetails"].is_null(), "{code}: {answer}");
        answer["result"]["value"].clone()
    }

    pub fn wait_for(&mut self, condition: &str) {
        let poll = format!(
            "const poll = () => ({condition}) ? done() : setTimeout(poll, 20); poll(); setTimeout(fail, 60000)"
        );
        self.eval(&format!("new Promise((done, fail) => {{ {poll} }})"));
    }

    /// With the mouse, so it fails on what is hidden or covered.
    pub fn click(&mut self, selector: &str) {
        let middle = "it.scrollIntoView({block: 'center'}); const r = it.getBoundingClientRect(); [r.x + r.width / 2, r.y + r.height / 2]";
        let at = self.eval(&format!("{{ const it = document.querySelector({}); {middle} }}", json!(selector)));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Sets one of the page's filters.
    pub fn choose(&mut self, name: &str, value: &str) {
        let tell = "it.dispatchEvent(new Event('input', {bubbles: true}))";
        self.eval(&format!("{{ const it = document.forms[0].elements.{name}; it.value = '{value}'; {tell} }}"));
    }

    /// The text of what can be seen of these elements.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        serde_json::from_value(
            self.eval(&format!("{all}.filter(it => it.checkVisibility()).map(it => it.textContent)")),
        )
        .unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It quits when its pipe closes.
        self.child.stdin = None;
        _ = self.child.wait();
    }
}
