//! The templates, and the one place where text is made safe for them.

use minijinja::{AutoEscape, Environment, Value, escape_formatter};

#[derive(Debug, thiserror::Error)]
#[error("cannot render the report: {0}")]
pub struct RenderError(#[from] minijinja::Error);

const TEMPLATES: [(&str, &str); 7] = [
    ("page.html", include_str!("../templates/page.html")),
    ("finding.html", include_str!("../templates/finding.html")),
    ("story.html", include_str!("../templates/story.html")),
    ("code.html", include_str!("../templates/code.html")),
    ("page.css", include_str!("../templates/page.css")),
    ("page.js", include_str!("../templates/page.js")),
    ("junit.xml", include_str!("../templates/junit.xml")),
];

/// XML cannot hold these even when they are escaped.
fn is_forbidden(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t')) || matches!(c, '\u{fffe}' | '\u{ffff}')
}

/// `1,234,567`.
fn thousands(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", thousands(number / 1000), number % 1000) }
}

fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..10 => format!("{seconds:.1} s"),
        whole @ 10..120 => format!("{whole} s"),
        whole @ 120..7200 => format!("{} min", (whole + 30) / 60),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

/// Every value is escaped, in every template.
pub(crate) fn render(name: &str, context: Value) -> Result<String, RenderError> {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.set_formatter(|out, state, value| match value.as_str().filter(|text| text.contains(is_forbidden)) {
        Some(text) if !value.is_safe() => escape_formatter(out, state, &text.replace(is_forbidden, "\u{fffd}").into()),
        _ => escape_formatter(out, state, value),
    });
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.add_filter("thousands", thousands);
    environment.add_filter("duration", duration);
    TEMPLATES.iter().try_for_each(|(name, text)| environment.add_template(name, text))?;
    Ok(environment.get_template(name)?.render(context)? + "\n")
}
