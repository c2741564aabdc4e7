//! Markdown: the report that a person may paste into a bug tracker, and the summary of a CI job.

use std::fmt::Write;

use crate::{Details, Finding, Kind, Lowering, Native, Reproduces, Summary, TargetRecord, command_line};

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
        inline(&target.name),
        inline(&target.version)
    );
    if finding.is_upstream() {
        page += "The bug is in upstream MLIR's code.\n";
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
    for note in &details.notes {
        _ = write!(page, "\n{note}\n");
    }
    page + &format!("\nFound and reduced by the plumbline fuzzer, version {}.\n", env!("CARGO_PKG_VERSION"))
}

/// A page for the summary of a CI job.
pub fn job_summary(summary: &Summary) -> String {
    /// GitHub drops a summary of more than 1 MiB.
    const MOST_LISTED: usize = 100;
    let targets: Vec<_> = summary
        .targets
        .iter()
        .map(|target| format!("{} ({})", inline(&target.name), inline(&target.version)))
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
    if let Some(baseline) = &summary.baseline {
        let name = inline(&baseline.target.name);
        _ = writeln!(page, "\n{} failing cases are left out, because {name} shows them too.", baseline.shared);
    }
    let item = |finding: &Finding| {
        let (title, target, path) = (inline(&finding.title()), inline(&finding.target), inline(&finding.path));
        let said = if finding.is_new() { format!("  \n  {}", inline(&finding.message)) } else { String::new() };
        format!("{title} on {target}, hits: {}, in {path}{said}", finding.hits)
    };
    let findings = |new: bool| summary.findings.iter().filter(|finding| finding.is_new() == new).map(item).collect();
    let sentences = |texts: Vec<String>| texts.iter().map(|text| inline(text)).collect::<Vec<_>>();
    for (title, items) in [
        ("Incomplete", sentences(summary.problems.clone())),
        ("Not judged", sentences(summary.doubts())),
        ("New", findings(true)),
        ("Known", findings(false)),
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
