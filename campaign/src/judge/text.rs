//! A compiler's words, made fit to show and to compare.

use std::sync::LazyLock;

use regex::Regex;

pub(crate) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are part of the source")
}

/// A compiler's message without what differs from one program to the next: places, types, names and numbers.
pub(crate) fn normalise(message: &str) -> String {
    static STEPS: LazyLock<[(Regex, &str); 8]> = LazyLock::new(|| {
        [
            (pattern(r"^(\S+:\d+:\d+: )?(error: )?"), ""),
            (pattern(r"\((d\d+(, )?)*\)(\[[s\d, ]*\])? -> \([^>']*\)"), "MAP"),
            (pattern(r"<[^<>]*(<[^<>]*(<[^<>]*>[^<>]*)*>[^<>]*)*>"), ""),
            (pattern(r"\b(tensor|vector|memref|[su]?i\d+|b?f\d+|index)\b([^._a-z]|$)"), "T$2"),
            (pattern(r"[@%][\w.$]+"), "X"),
            (pattern(r"-?\b(0x[0-9a-fA-F]+|\d+(\.\d+)?(e[-+]?\d+)?)\b|\?"), "N"),
            (pattern(r"'?\b[TN]\b'?(,\s*'?\b[TN]\b'?)*"), "_"),
            (pattern(r"\[_?\]|\(_?\)"), "_"),
        ]
    });
    let step =
        |text: String, (pattern, replacement): &(Regex, &str)| pattern.replace_all(&text, *replacement).into_owned();
    one_line(&STEPS.iter().fold(one_line(message, 2000), step), 160)
}

/// Whether a verifier's message says only that IR was broken somewhere, and nothing of what broke it.
pub(crate) fn is_generic(signature: &str) -> bool {
    const WORDS: [&str; 7] = [
        "return operand",
        "does not dominate",
        "outside the region",
        "operand is null",
        "null operand",
        "parser refuses",
        "verifier dies",
    ];
    WORDS.iter().any(|words| signature.contains(words))
}

/// At most `most` characters of the first line, with nothing that could steer a terminal.
pub(crate) fn one_line(text: &str, most: usize) -> String {
    let line = text.trim_start().lines().next().unwrap_or_default();
    let shown: String = line.chars().take(most).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if line.chars().nth(most).is_some() { shown + "..." } else { shown }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_lose_what_varies_and_keep_the_op() {
        let a = "<stdin>:3:8: error: 'tensor.cast' op operand type 'tensor<3x?xi8, #e<[1]>>' at #2 of @f is not [1, 2]";
        let b = "'tensor.cast' op operand type 'i32' at #0 of @main is not [7]";
        assert_eq!(normalise(a), normalise(b));
        assert_eq!(normalise("bad (d0, d1) -> (d0 * 2 + d1)"), normalise("bad (d0)[s0] -> ((d0 + s0) mod 3, d0)"));
        assert_ne!(normalise(b), normalise(&b.replace("tensor.cast", "memref.cast")));
    }
}
