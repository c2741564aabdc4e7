//! Markdown: the report that a person may paste into a bug tracker, and the summary of a CI job.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::facts::{facts, needs_beyond_title};
use crate::short_names::{short_names, tail};
use crate::{
    Details, Finding, History, Kind, Lowering, Native, Reproduces, Summary, Symptom, TargetRecord, command_line,
};

/// A fence longer than any run of backticks in the text, so that nothing in it can end the block.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).max().unwrap_or(0).max(least))
}

fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}

fn inline(text: &str) -> String {
    let (text, fence) = (text.replace(char::is_control, " "), fence(text, 1));
    if text.contains('`') { format!("{fence} {text} {fence}") } else { format!("`{text}`") }
}

pub(crate) fn claim(kind: Kind, details: &Details) -> &'static str {
    match kind {
        Kind::InvalidOutput if details.round_trip => {
            "This valid program does not survive being printed and read again."
        }
        Kind::WrongResult => {
            "The compiler changes what this program computes. It has no undefined behaviour on these inputs."
        }
        Kind::AcceptsInvalid => "The compiler accepts a program that breaks a documented rule.",
        Kind::RejectsValid => "The compiler's verifier refuses a well-typed program.",
        Kind::InvalidOutput => "The compiler turns valid IR into IR that its own verifier refuses.",
        Kind::InternalError => "The compiler fails on a valid program, and not with a \"not supported\".",
        Kind::Crash => "The compiler dies on this program.",
        Kind::Hang => "The compiler does not finish this program within its limits.",
    }
}

fn through(lowering: &Lowering) -> String {
    let mut text = format!(
        "The values are those of the input and the output after {}, so the bug is in the passes or in that lowering. \
         Constants go through a call, so that the lowering does not fold them.\n\nThis finding assumes: {}\n",
        inline(&lowering.passes),
        lowering.assumption
    );
    if !lowering.values.is_empty() {
        let is_odd = |value: &String| lowering.values.iter().filter(|(_, other)| other == value).count() == 1;
        let has_one_odd = lowering.values.iter().filter(|(_, value)| is_odd(value)).count() == 1;
        text += "\n";
        for (passes, value) in &lowering.values {
            let mark = if has_one_odd && is_odd(value) { ": **the odd one out**" } else { "" };
            _ = writeln!(text, "- {} gives {}{mark}", inline(passes), inline(value));
        }
        if !has_one_odd {
            text += "\nNo single one is the odd one out, so any of them may be wrong.\n";
        }
    }
    let (before, after) = (block("mlir", &lowering.before), block("mlir", &lowering.after));
    format!("{text}\nThe input, lowered:\n\n{before}\nThe output, lowered:\n\n{after}")
}

pub fn bug_report(finding: &Finding, target: &TargetRecord, details: &Details) -> String {
    let mut page = format!("# {}\n\n{}\n\n", inline(&finding.title()), claim(finding.kind, details));
    let assertions = if target.assertions { "with" } else { "without" };
    _ = writeln!(
        page,
        "Compiler: {}, version {}, {assertions} assertions.",
        inline(tail(&target.name, 1)),
        inline(&target.version)
    );
    if finding.is_upstream() {
        page += "The bug is in upstream MLIR's code.\n";
    }
    _ = writeln!(page, "\n- Priority: {}", finding.priority);
    for (label, fact) in facts(finding, |target| target) {
        _ = writeln!(page, "- {label}: {}", inline(&fact));
    }
    let mut section = |title: &str, body: String| _ = write!(page, "\n## {title}\n\n{body}");
    let mut command = block("sh", &details.command_line());
    if details.reproduces == Some(Reproduces::No) {
        command += "\n**This command did not show the bug when plumbline tried it.** The bug may come and go, or need the \
                    way in which plumbline runs the compiler:\n\n";
        command += &block("sh", &command_line(&details.replay(&finding.target)));
    }
    section("Command", command);
    section("Input (`case.mlir`)", block("mlir", &details.before));
    if let Some(after) = &details.after {
        section("Output", block("mlir", after));
    }
    if details.rewrite.as_ref().is_some_and(|rewrite| rewrite.is_all_of(details)) {
        section(
            "The rewrite",
            "It is the only one: the input is the IR just before it, and any output the IR just after it.\n".to_owned(),
        );
    } else if let Some(rewrite) = &details.rewrite {
        let after = rewrite.after.as_ref().map(|after| format!("\nJust after it:\n\n{}", block("mlir", after)));
        section(
            "The rewrite",
            format!("Just before it:\n\n{}{}", block("mlir", &rewrite.before), after.unwrap_or_default()),
        );
    }
    if let Some(values) = &details.values {
        let row = |(label, values): (&str, &Vec<String>)| {
            format!("{label:<10}{}", if values.is_empty() { "none".to_owned() } else { values.join(", ") })
        };
        let rows: Vec<_> = ["inputs:", "expected:", "actual:"].into_iter().zip(values).map(row).collect();
        let native = match finding.native {
            Some(Native::ShowsIt) => "Native code shows the bug",
            Some(Native::HidesIt) => {
                "Native code happens to give the right answer, which poison and undefined behaviour allow"
            }
            _ => "Native code was not run",
        };
        let said = details.native.as_deref().map(|said| format!(": {}", inline(said))).unwrap_or_default();
        section("Values", format!("{}\n{native}{said}.\n", block("text", &rows.join("\n"))));
    }
    if let Some(lowering) = &details.lowering {
        section("Lowering", through(lowering));
    }
    if let Some(rule) = &details.rule {
        section("The broken rule", block("text", rule));
    }
    if let Some(log) = &details.log {
        section("What the compiler says", block("text", log));
    }
    if finding.symptoms.len() > 1 {
        let item = |symptom: &Symptom| {
            let place = symptom.pass.as_ref().map(|pass| format!(" in {}", inline(pass))).unwrap_or_default();
            format!("- {}{place}: {}\n", symptom.kind, inline(&symptom.message))
        };
        section("Symptoms", finding.symptoms.iter().map(item).collect());
    }
    for note in &details.notes {
        _ = write!(page, "\n{note}\n");
    }
    page + &format!("\nFound and reduced by the plumbline fuzzer, version {}.\n", env!("CARGO_PKG_VERSION"))
}

/// An item for each finding, but that those of a group are counted under the first.
fn items<'f>(findings: impl Iterator<Item = &'f Finding>, names: &BTreeMap<&str, &str>) -> Vec<String> {
    let (mut firsts, mut groups) = (Vec::<(&Finding, usize)>::new(), BTreeMap::new());
    for finding in findings {
        let at = finding.group.as_ref().map_or(firsts.len(), |group| *groups.entry(group).or_insert(firsts.len()));
        match firsts.get_mut(at) {
            Some((_, others)) => *others += 1,
            None => firsts.push((finding, 0)),
        }
    }
    let item = |(finding, others): (&Finding, usize)| {
        let mut tags = vec![finding.priority.name()];
        tags.extend(finding.history.map(History::name));
        tags.extend(finding.is_upstream().then_some("upstream"));
        let (title, target, path) =
            (inline(&finding.title()), inline(names[finding.target.as_str()]), inline(&finding.path));
        let mut item = format!("**{}** {title} on {target}, hits: {}, in {path}", tags.join(", "), finding.hits);
        let needs = needs_beyond_title(finding);
        if !needs.is_empty() {
            _ = write!(item, "  \n  Needs {}", inline(&needs.join(", ")));
        }
        if finding.is_new() {
            _ = write!(item, "  \n  {}", inline(&finding.message));
        }
        if let (Some(group), 1..) = (&finding.group, others) {
            _ = write!(item, "  \n  And {others} more with what seems to be the same mistake: {}", inline(group));
        }
        item
    };
    firsts.into_iter().map(item).collect()
}

/// A page for the summary of a CI job.
pub fn job_summary(summary: &Summary) -> String {
    /// GitHub drops a summary of more than 1 MiB.
    const MOST_LISTED: usize = 100;
    let names = short_names(summary);
    let targets: Vec<_> = summary
        .targets
        .iter()
        .map(|target| format!("{} ({})", inline(names[target.name.as_str()]), inline(&target.version)))
        .collect();
    let [ops, rules, passes] = summary.coverage.exercised();
    let mut page = format!(
        "# plumbline: {}\n\n{} cases judged and {} skipped on {}, seed {}. They exercised {ops} ops, {rules} typing \
         rules and {passes} passes.\n",
        summary.verdict(),
        summary.cases,
        summary.skipped_total(),
        if targets.is_empty() { "no target".to_owned() } else { targets.join(", ") },
        summary.seed,
    );
    if let Some(code) = &summary.coverage.code {
        _ = writeln!(page, "They reached {} of the compiler's {} blocks.", code.blocks, code.total_blocks);
    }
    if let Some(baseline) = &summary.baseline {
        let name = inline(names[baseline.target.name.as_str()]);
        _ = writeln!(page, "\nThe bugs that {name} has too are in the backlog, and do not fail the job.");
    }
    let findings = |new: bool, fails: bool| {
        items(summary.findings.iter().filter(|it| it.is_new() == new && summary.fails_on(it) == fails), &names)
    };
    let sentences = |texts: Vec<String>| texts.iter().map(|text| inline(text)).collect::<Vec<_>>();
    for (title, items) in [
        ("Incomplete", sentences(summary.problems.clone())),
        ("Not judged", sentences(summary.doubts())),
        ("New", findings(true, true)),
        ("New, below the priority that fails the job", findings(true, false)),
        ("Backlog", items(summary.backlog.iter(), &names)),
        ("Known", findings(false, false)),
        ("Notes", sentences(Vec::from_iter(summary.notes.clone()))),
    ] {
        if !items.is_empty() {
            _ = writeln!(page, "\n## {title}\n");
            items.iter().take(MOST_LISTED).for_each(|item| _ = writeln!(page, "- {item}"));
        }
        if items.len() > MOST_LISTED {
            _ = writeln!(page, "- and {} more, in `index.html`", items.len() - MOST_LISTED);
        }
    }
    page
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_cannot_leave_its_block() {
        assert_eq!(block("text", "a\n```\n<script>"), "````text\na\n```\n<script>\n````\n");
        assert_eq!(inline("`x`\n# y"), "`` `x` # y ``");
    }
}
