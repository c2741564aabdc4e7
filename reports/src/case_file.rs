//! The comments at the top of a case file, which say how to run it.

use std::fmt;

use crate::{FORMAT, Kind};

/// An empty list of needs.
const NOTHING: &str = "nothing";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    pub id: Option<String>,
    pub kind: Option<Kind>,
    pub passes: Option<String>,
    /// plumbline drew the passes, so nobody has said that they keep a program's meaning.
    pub drawn: bool,
    /// The pipelines that give its unknown ops their meaning.
    pub lower: Vec<String>,
    /// The failure shows when the compiler reads what it has printed.
    pub round_trip: bool,
    /// The failure shows in native code, and no pass is blamed for it.
    pub native: bool,
    pub affects: Vec<String>,
    pub fixed: Vec<String>,
    pub rule: Option<String>,
    /// The rewrite pattern that was to blame.
    pub pattern: Option<String>,
    /// The features that the case could not be rid of. `None` if that was not tried.
    pub needs: Option<Vec<String>>,
    /// In a case written by hand: regular expressions, each of which matches an op in any case of the same bug.
    pub ops: Vec<String>,
    pub entry: Option<String>,
    pub args: Vec<String>,
    /// The right answer and the wrong one, for the reader.
    pub expect: Option<String>,
    pub got: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct HeaderError {
    /// In bytes from the start of the text.
    pub offset: usize,
    pub message: String,
}

impl Header {
    /// Reads the comments before the first op. `None` unless one of them is `plumbline: N`, since any file may have a
    /// comment that starts with `passes:`. Unknown keys are ignored.
    pub fn parse(text: &str) -> Result<Option<Header>, HeaderError> {
        let lines = text.lines().map(str::trim).take_while(|line| line.is_empty() || line.starts_with("//"));
        let entries = lines.filter_map(|line| line.strip_prefix("//")?.split_once(':'));
        let entries: Vec<(&str, &str)> = entries.map(|(key, value)| (key.trim(), value.trim())).collect();
        if !entries.iter().any(|&(key, value)| key == "plumbline" && value.parse::<u32>().is_ok()) {
            return Ok(None);
        }
        let mut header = Header::default();
        for (key, value) in entries {
            let error = |message| HeaderError { offset: value.as_ptr().addr() - text.as_ptr().addr(), message };
            let names = || value.split([' ', '\t', ',']).filter(|name| !name.is_empty()).map(str::to_owned);
            let owned = Some(value.to_owned());
            match key {
                "plumbline" if value.parse().is_ok_and(|format: u32| format > FORMAT) => {
                    return Err(error(format!(
                        "this case has format {value}; this plumbline reads up to {FORMAT}, so update it"
                    )));
                }
                "kind" => {
                    let kind = Kind::ALL.into_iter().find(|kind| kind.name() == value);
                    header.kind =
                        Some(kind.ok_or_else(|| {
                            error(format!("expected one of {}", Kind::ALL.map(Kind::name).join(", ")))
                        })?);
                }
                "id" => header.id = owned,
                "passes" => header.passes = owned,
                "drawn" => header.drawn = value == "true",
                "lower" => header.lower.extend(owned),
                "run" => (header.native, header.round_trip) = (value == "native", value == "round-trip"),
                "affects" => header.affects.extend(names()),
                "fixed" => header.fixed.extend(names()),
                "rule" => header.rule = owned,
                "pattern" => header.pattern = owned,
                "needs" => header.needs = Some(names().filter(|name| name != NOTHING).collect()),
                "ops" => header.ops.extend(value.split_whitespace().map(str::to_owned)),
                "entry" => header.entry = owned,
                "arg" => header.args.extend(owned),
                "expect" => header.expect = owned,
                "got" => header.got = owned,
                _ => {}
            }
        }
        Ok(Some(header))
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |names: &[String]| Some(names.join(" ")).filter(|names| !names.is_empty());
        let before = [
            ("plumbline", Some(FORMAT.to_string())),
            ("id", self.id.clone()),
            ("kind", self.kind.map(|kind| kind.name().to_owned())),
            ("passes", self.passes.clone()),
            ("drawn", self.drawn.then(|| "true".to_owned())),
            ("run", self.native.then(|| "native".to_owned())),
            ("run", self.round_trip.then(|| "round-trip".to_owned())),
            ("affects", list(&self.affects)),
            ("fixed", list(&self.fixed)),
            ("rule", self.rule.clone()),
            ("pattern", self.pattern.clone()),
            ("needs", self.needs.as_ref().map(|needs| list(needs).unwrap_or(NOTHING.to_owned()))),
            ("ops", list(&self.ops)),
            ("entry", self.entry.clone()),
        ];
        let lower = self.lower.iter().map(|lowering| ("lower", Some(lowering.clone())));
        let args = lower.chain(self.args.iter().map(|arg| ("arg", Some(arg.clone()))));
        for (key, value) in
            before.into_iter().chain(args).chain([("expect", self.expect.clone()), ("got", self.got.clone())])
        {
            if let Some(value) = value {
                // A compiler's message must not end the comment, nor split the file.
                writeln!(f, "// {key}: {}", value.replace(char::is_control, " ").replace("// -----", "// - - -"))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_reads_back_and_messages_stay_inside_it() {
        let header = Header {
            kind: Some(Kind::Crash),
            passes: Some("--cse".into()),
            needs: Some(Vec::new()),
            affects: vec!["mlir@19".into(), "mlir@22".into()],
            args: vec!["1".into(), "dense<[1, 2]>".into()],
            got: Some("one\nfunc.func @evil()".into()),
            ..Header::default()
        };
        let text = format!("{header}func.func private @f()\n// arg: 3\n").replace('\n', "\r\n");
        assert_eq!(Header::parse(&text), Ok(Some(Header { got: Some("one func.func @evil()".into()), ..header })));
    }

    #[test]
    fn ordinary_comments_are_no_header_and_newer_formats_are_refused() {
        assert_eq!(Header::parse("// passes: the test\n"), Ok(None));
        assert_eq!(Header::parse("// plumbline: 2\n").map_err(|error| error.offset), Err(14));
    }
}
