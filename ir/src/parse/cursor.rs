//! Tokens: punctuation, words, numbers and strings.

use super::{MAX_DEPTH, ParseError, Parser, Result};

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

/// A place to come back to.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    at: usize,
    token_end: usize,
}

impl<'a> Parser<'a> {
    pub(crate) fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub(crate) fn offset(&self) -> usize {
        self.at
    }

    pub(crate) fn mark(&self) -> Mark {
        Mark { at: self.at, token_end: self.token_end }
    }

    pub(crate) fn rewind(&mut self, mark: Mark) {
        (self.at, self.token_end) = (mark.at, mark.token_end);
    }

    pub(super) fn at_end(&self) -> bool {
        self.at == self.text.len()
    }

    /// Consumes `length` bytes and the blanks and comments after them.
    pub(super) fn advance(&mut self, length: usize) -> &'a str {
        let token = &self.rest()[..length];
        self.at += length;
        self.token_end = self.at;
        let bytes = self.text.as_bytes();
        loop {
            match bytes.get(self.at) {
                Some(b' ' | b'\t' | b'\n' | b'\r') => self.at += 1,
                Some(b'/') if bytes.get(self.at + 1) == Some(&b'/') => {
                    self.at += self.rest().find(['\n', '\r']).unwrap_or(self.rest().len());
                }
                _ => return token,
            }
        }
    }

    pub(crate) fn error_at<T>(&self, offset: usize, message: impl Into<String>) -> Result<T> {
        Err(ParseError::at(offset, message))
    }

    pub(super) fn over_limit<T>(&self, offset: usize, what: String) -> Result<T> {
        self.error_at(offset, what + super::OVER_LIMIT)
    }

    pub(crate) fn expected<T>(&self, what: &str) -> Result<T> {
        if self.at_end() {
            return self.error_at(self.token_end, format!("expected {what}, but the input ends here"));
        }
        self.error_at(self.at, format!("expected {what}"))
    }

    /// Runs `read` one level deeper, refusing input that would overflow the stack.
    pub(crate) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach_depth(self.depth + 1)?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub(super) fn reach_depth(&mut self, depth: usize) -> Result<()> {
        self.aliases.deepest = self.aliases.deepest.max(depth);
        if depth > MAX_DEPTH {
            return self.over_limit(self.at, format!("nested more than {MAX_DEPTH} levels deep"));
        }
        Ok(())
    }

    /// Whether `token` comes next. A keyword must not run on into a longer word.
    pub(crate) fn peek(&self, token: &str) -> bool {
        let (rest, token) = (&self.text.as_bytes()[self.at..], token.as_bytes());
        rest.starts_with(token)
            && !(token.last().copied().is_some_and(is_word_byte)
                && rest.get(token.len()).copied().is_some_and(is_word_byte))
    }

    pub(crate) fn eat(&mut self, token: &str) -> bool {
        let found = self.peek(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    pub(crate) fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    /// The length of the run of bytes that pass `test`, `from` bytes ahead.
    pub(super) fn run(&self, from: usize, test: impl Fn(u8) -> bool) -> usize {
        self.text.as_bytes().get(self.at + from..).unwrap_or_default().iter().take_while(|&&byte| test(byte)).count()
    }

    /// The identifier that comes next, or `""`.
    pub(crate) fn peek_word(&self) -> &'a str {
        let starts = self.rest().starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        &self.rest()[..if starts { self.run(0, is_word_byte) } else { 0 }]
    }

    pub(crate) fn word(&mut self) -> Result<&'a str> {
        match self.peek_word().len() {
            0 => self.expected("an identifier"),
            length => Ok(self.advance(length)),
        }
    }

    /// A name after `%`, `^`, `#` or `!`, with that sign.
    pub(super) fn prefixed(&mut self, sign: &str, what: &str) -> Result<&'a str> {
        let length = self.run(1, |byte| is_word_byte(byte) || byte == b'-');
        if !self.rest().starts_with(sign) || length == 0 {
            return self.expected(what);
        }
        let digits = self.run(1, |byte| byte.is_ascii_digit());
        let arrow = usize::from(self.rest()[length..].starts_with("->"));
        Ok(self.advance(1 + if digits > 0 { digits } else { length - arrow }))
    }

    pub(crate) fn peek_number(&self) -> bool {
        self.rest().strip_prefix('-').unwrap_or(self.rest()).starts_with(|c: char| c.is_ascii_digit())
    }

    /// The text of an integer or float literal, with its sign.
    pub(super) fn number(&mut self) -> Result<&'a str> {
        if !self.peek_number() {
            return self.expected("a number");
        }
        let digits = |from| self.run(from, |byte| byte.is_ascii_digit());
        let mut length = usize::from(self.rest().starts_with('-'));
        if self.rest()[length..].starts_with("0x") && self.run(length + 2, |byte| byte.is_ascii_hexdigit()) > 0 {
            return Ok(self.advance(length + 2 + self.run(length + 2, |byte| byte.is_ascii_hexdigit())));
        }
        length += digits(length);
        if self.rest()[length..].starts_with('.') {
            length += 1 + digits(length + 1);
            if self.rest()[length..].starts_with(['e', 'E']) {
                let start = length + 1 + usize::from(self.rest()[length + 1..].starts_with(['+', '-']));
                if digits(start) > 0 {
                    length = start + digits(start);
                }
            }
        }
        Ok(self.advance(length))
    }

    pub(crate) fn integer(&mut self) -> Result<i64> {
        let at = self.at;
        let bits = super::attrs::element_bits(self.number()?, &crate::Type::I64);
        bits.map(|bits| bits as i64).or_else(|problem| self.error_at(at, problem))
    }

    /// The length of the string literal that starts `from` bytes ahead, with its quotes.
    pub(super) fn string_length(&self, from: usize) -> Result<usize> {
        let bytes = &self.rest().as_bytes()[from..];
        let mut at = 1;
        loop {
            match bytes.get(at) {
                Some(b'"') => return Ok(at + 1),
                Some(b'\\') => at += 2,
                Some(b'\n') | None => return self.error_at(self.at + from, "this string is not closed"),
                Some(_) => at += 1,
            }
        }
    }

    pub(super) fn string_bytes(&mut self) -> Result<Vec<u8>> {
        if !self.peek("\"") {
            return self.expected("a string");
        }
        let (at, literal) = (self.at, self.advance(self.string_length(0)?));
        let mut rest = &literal.as_bytes()[1..literal.len() - 1];
        let mut bytes = Vec::with_capacity(rest.len());
        let hex = |digit: &u8| char::from(*digit).to_digit(16).unwrap_or(0) as u8;
        loop {
            let (byte, after) = match rest {
                [] => return Ok(bytes),
                [b'\\', b'n', after @ ..] => (b'\n', after),
                [b'\\', b't', after @ ..] => (b'\t', after),
                [b'\\', byte @ (b'\\' | b'"'), after @ ..] => (*byte, after),
                [b'\\', a, b, after @ ..] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit() => {
                    (hex(a) << 4 | hex(b), after)
                }
                [b'\\', ..] => return self.error_at(at, "this string has an unknown escape"),
                [byte, after @ ..] => (*byte, after),
            };
            bytes.push(byte);
            rest = after;
        }
    }

    pub(crate) fn string(&mut self) -> Result<String> {
        let at = self.at;
        String::from_utf8(self.string_bytes()?).or_else(|_| self.error_at(at, "this string is not UTF-8"))
    }

    /// A bare identifier or a string.
    pub(crate) fn word_or_string(&mut self) -> Result<String> {
        if self.peek("\"") { self.string() } else { self.word().map(str::to_owned) }
    }

    pub(crate) fn symbol(&mut self) -> Result<String> {
        if self.eat("@") { self.word_or_string() } else { self.expected("a symbol, such as `@f`") }
    }

    /// One or more items separated by commas.
    pub(crate) fn commas<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items separated by commas, between `open` and `close`.
    pub(crate) fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.expect(open)?;
        if self.eat(close) {
            return Ok(Vec::new());
        }
        let items = self.commas(item)?;
        if self.eat(close) { Ok(items) } else { self.expected(&format!("`,` or `{close}`")) }
    }

    /// The length of the bracketed group that comes next, whatever is inside it.
    pub(super) fn group_length(&self) -> Result<usize> {
        let bytes = self.rest().as_bytes();
        let (mut closers, mut at) = (Vec::new(), 0);
        loop {
            match (bytes.get(at), bytes.get(at + 1)) {
                (None, _) => return self.error_at(self.at, "this bracket is not closed"),
                (Some(b'"'), _) => at += self.string_length(at)? - 1,
                (Some(b'-'), Some(b'>')) => at += 1,
                // The constraints of an integer set.
                (Some(b'<' | b'>'), Some(b'=')) if closers.last() == Some(&b')') => at += 1,
                (Some(b'<'), _) => closers.push(b'>'),
                (Some(b'('), _) => closers.push(b')'),
                (Some(b'['), _) => closers.push(b']'),
                (Some(b'{'), _) => closers.push(b'}'),
                (Some(byte @ (b'>' | b')' | b']' | b'}')), _) if closers.pop() != Some(*byte) => {
                    return self.error_at(self.at + at, "this bracket does not match the one before it");
                }
                _ => {}
            }
            at += 1;
            if closers.is_empty() {
                return if at > 1 { Ok(at) } else { self.expected("a bracket") };
            }
        }
    }

    /// The bracketed group that comes next, as text with its aliases expanded.
    pub(crate) fn group_text(&mut self) -> Result<String> {
        let length = self.group_length()?;
        let text = self.expand_aliases(&self.rest()[..length])?;
        self.advance(length);
        Ok(text)
    }

    /// Skips the rest of an op whose syntax is unknown, up to the end of its region.
    pub(super) fn skip_through_body(&mut self) -> Result<()> {
        let (mut depth, mut is_body) = (0usize, true);
        loop {
            match self.rest().chars().next() {
                None => return self.expected("`}`"),
                Some('"') => _ = self.string_bytes()?,
                Some(_) if depth == 0 && self.eat("attributes") => is_body = false,
                Some(next) => {
                    self.advance(self.peek_word().len().max(next.len_utf8()));
                    match next {
                        '{' | '(' => depth += 1,
                        '}' | ')' => depth = depth.saturating_sub(1),
                        _ => {}
                    }
                    if next == '}' && depth == 0 && std::mem::replace(&mut is_body, true) {
                        return Ok(());
                    }
                }
            }
        }
    }

    /// Skips a trailing `loc(..)`.
    pub(crate) fn location(&mut self) -> Result<()> {
        if self.eat("loc") {
            self.advance(self.group_length()?);
        }
        Ok(())
    }
}
