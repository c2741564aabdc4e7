//! Reads the text of inline PTX.

/// What only tells how an instruction is carried out, or what its list of operands shows too.
const HINTS: &str = "sync aligned volatile weak relaxed acquire release acq_rel cta gpu sys ca cg cs cv wb wt nc noftz \
    v2 v4 v8";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operand<'a> {
    /// `$0`, a register that the text declares, or a special one such as `%tid.x`.
    Name(&'a str),
    Number(u64),
    /// `{a, b}`.
    List(Vec<Operand<'a>>),
    /// `[a + 16]`.
    Address(&'a str, u64),
}

impl<'a> Operand<'a> {
    /// The items of a list, or else the operand itself.
    pub fn items(&self) -> &[Operand<'a>] {
        if let Operand::List(items) = self { items } else { std::slice::from_ref(self) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Instruction<'a> {
    /// The predicate, and the value of it for which the instruction runs.
    pub guard: Option<(&'a str, bool)>,
    /// What stands between the dots, without hints.
    pub opcode: Vec<&'a str>,
    pub operands: Vec<Operand<'a>>,
}

/// Declarations and the braces of scopes are left out.
pub(super) fn parse(text: &str) -> Option<Vec<Instruction<'_>>> {
    let lines = text.lines().filter_map(|line| line.split("//").next());
    let statements = lines.flat_map(|line| line.split(';'));
    let statements = statements.map(|it| it.trim_start_matches(|c: char| c.is_whitespace() || c == '{' || c == '}'));
    statements.filter(|it| !it.is_empty() && !it.starts_with(".reg")).map(instruction).collect()
}

fn first_word(text: &str) -> (&str, &str) {
    text.trim_start().split_once(char::is_whitespace).unwrap_or((text.trim_start(), ""))
}

fn instruction(text: &str) -> Option<Instruction<'_>> {
    let (guard, text) = match text.strip_prefix('@').map(first_word) {
        Some((name, rest)) => (Some((name.trim_start_matches('!'), !name.starts_with('!'))), rest),
        None => (None, text),
    };
    let (opcode, rest) = first_word(text);
    let is_hint =
        |part: &str| part.starts_with("L1::") || part.starts_with("L2::") || HINTS.split(' ').any(|hint| hint == part);
    let opcode = opcode.split('.').filter(|part| !is_hint(part)).map(|part| part.trim_end_matches("::cta"));
    Some(Instruction { guard, opcode: opcode.collect(), operands: operands(rest)? })
}

fn operands(text: &str) -> Option<Vec<Operand<'_>>> {
    let (mut found, mut rest) = (Vec::new(), text.trim());
    while !rest.is_empty() {
        let (operand, after) = if let Some(list) = rest.strip_prefix('{') {
            let (items, after) = list.split_once('}')?;
            (Operand::List(items.split(',').map(plain).collect::<Option<_>>()?), after)
        } else if let Some(address) = rest.strip_prefix('[') {
            let (sum, after) = address.split_once(']')?;
            let (base, offset) = sum.split_once('+').unwrap_or((sum, "0"));
            (Operand::Address(base.trim(), number(offset.trim())?), after)
        } else {
            let (item, after) = rest.split_once(',').unwrap_or((rest, ""));
            (plain(item)?, after)
        };
        found.push(operand);
        rest = after.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
    }
    Some(found)
}

fn plain(text: &str) -> Option<Operand<'_>> {
    match text.trim() {
        text if text.starts_with(|c: char| c.is_ascii_digit() || c == '-') => number(text).map(Operand::Number),
        name => Some(Operand::Name(name)),
    }
}

fn number(text: &str) -> Option<u64> {
    let digits = text.trim_start_matches('-').trim_end_matches('U');
    let size = match digits.strip_prefix("0x") {
        Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16).ok()?,
        // Octal numbers and floats start so.
        None if digits.len() > 1 && digits.starts_with('0') => return None,
        None => digits.parse().ok()?,
    };
    Some(if text.starts_with('-') { size.wrapping_neg() } else { size })
}
