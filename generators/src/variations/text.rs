//! The numbers and keywords inside a dialect's types and attributes, which plumbline keeps as text.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Token<'t> {
    pub text: &'t str,
    pub range: Range<usize>,
    /// The word before it, which tells what it is for: `width` in `width = 8`, and `dsp.fixed` in `!dsp.fixed<8>`.
    pub key: &'t str,
    /// It is a size in a shape, such as `4x8xi32`.
    pub is_size: bool,
}

impl Token<'_> {
    pub fn number(&self) -> Option<i64> {
        self.text.parse().ok()
    }
}

/// Numbers and words, leaving out those in strings.
pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let (bytes, mut at, mut key, mut found) = (text.as_bytes(), 0, "", Vec::new());
    let run = |from: usize, test: fn(&u8) -> bool| from + bytes[from..].iter().take_while(|byte| test(byte)).count();
    while let Some(&byte) = bytes.get(at) {
        let end = match byte {
            b'0'..=b'9' => run(at, |byte| byte.is_ascii_digit() || *byte == b'.'),
            b'?' => at + 1,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => run(at, |byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte)),
            b'"' => {
                at = run(at + 1, |byte| *byte != b'"') + 1;
                continue;
            }
            _ => {
                at += 1;
                continue;
            }
        };
        let is_word = byte.is_ascii_alphabetic() || byte == b'_';
        let is_size = !is_word && bytes.get(end) == Some(&b'x') && !text[end + 1..].starts_with(['*', ' ', '>']);
        found.push(Token { text: &text[at..end], range: at..end, key, is_size });
        if is_word {
            key = &text[at..end];
        }
        at = end + usize::from(is_size);
    }
    found
}

/// The numbers, and the words that are values and not the names of types or parameters.
pub(super) fn parameters(text: &str) -> Vec<Token<'_>> {
    let is_name = |token: &Token<'_>| {
        text[token.range.end..].trim_start().starts_with(['=', '<']) || text[..token.range.start].ends_with(['!', '#'])
    };
    tokens(text).into_iter().filter(|token| !is_name(token)).collect()
}

/// The text with each token that `new` has an answer for replaced by that.
pub(super) fn replaced(text: &str, new: impl Fn(&Token<'_>) -> Option<String>) -> String {
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for token in tokens(text) {
        if let Some(new) = new(&token) {
            result += &text[copied..token.range.start];
            result += &new;
            copied = token.range.end;
        }
    }
    result + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_know_what_they_are_for() {
        let found = parameters(r#"!dsp.buffer<tensor<4x?xi8>, mode = wrap, taps = [3, 5], note = "7 up">"#);
        let found: Vec<_> = found.iter().map(|token| (token.key, token.text, token.is_size)).collect();
        let shape = [("tensor", "4", true), ("tensor", "?", true), ("tensor", "i8", false)];
        assert_eq!(found, [shape, [("mode", "wrap", false), ("taps", "3", false), ("taps", "5", false)]].concat());
    }
}
