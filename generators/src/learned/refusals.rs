//! What a verifier's complaint says that it wants. Most of these messages come from MLIR's own traits, so they are the
//! same in every dialect.

use std::sync::LazyLock;

use plumbline_ir::dialects::func::update_signature;
use plumbline_ir::{Attr, Module, Op, Type, Value, parse_type};
use regex::Regex;

use super::regex;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Demand<'m> {
    /// The operand or result at this position has a type that is not allowed, so those before it are allowed.
    OtherType {
        is_result: bool,
        position: usize,
    },
    ResultTypes(Vec<Type>),
    Attribute(&'m str),
    /// To stand in one of the ops that these words may name.
    Parent(Vec<&'m str>),
    Terminator(&'m str),
    ModuleLevel,
    /// A unit attribute on the module.
    ModuleAttribute(&'m str),
    Unclear,
}

/// The op that a complaint is about, and the rest of it.
pub(super) fn subject(complaint: &str) -> Option<(&str, &str)> {
    complaint.strip_prefix('\'')?.split_once("' op ")
}

fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('\'').skip(1).step_by(2)
}

pub(super) fn demand(complaint: &str) -> Demand<'_> {
    const MODULES: [&str; 4] = ["module level", "module-like", "SymbolTable", "symbol table"];
    static WRONG_TYPE: LazyLock<Regex> = LazyLock::new(|| regex(r"^(operand|result) #([0-9]+) must be "));
    static PLACE: LazyLock<Regex> = LazyLock::new(|| regex(r"\b(parent|within|inside|nested|appear|enclosed)\b"));
    static OP_NAME: LazyLock<Regex> = LazyLock::new(|| regex(r"[0-9a-z_]+(\.[0-9A-Za-z_]+)+"));
    let text = subject(complaint).map_or(complaint, |(_, rest)| rest);
    let is_about_place = PLACE.is_match(text);
    let first_quoted = |prefix: &str| quoted(text.strip_prefix(prefix)?).next();
    if let Some(found) = WRONG_TYPE.captures(text) {
        Demand::OtherType { is_result: &found[1] == "result", position: found[2].parse().unwrap_or(0) }
    } else if let Some((types, _)) = text.strip_prefix("inferred type(s) ").and_then(|rest| rest.split_once(" are ")) {
        quoted(types).map(parse_type).collect::<Result<_, _>>().map_or(Demand::Unclear, Demand::ResultTypes)
    } else if let Some(name) = first_quoted("requires attribute ") {
        Demand::Attribute(name)
    } else if let Some(name) = first_quoted("expects regions to end with ") {
        Demand::Terminator(name)
    } else if let Some(name) = text.split_once(" to have the ").and_then(|(_, rest)| quoted(rest).next()) {
        Demand::ModuleAttribute(name)
    } else if is_about_place && MODULES.iter().any(|words| text.contains(words)) {
        Demand::ModuleLevel
    } else if is_about_place && !text.contains("not be") && !text.contains("cannot") {
        Demand::Parent(OP_NAME.find_iter(text).map(|name| name.as_str()).collect())
    } else {
        Demand::Unclear
    }
}

/// The program with other types for the results of an op in it.
pub(super) fn with_result_types(program: &Module, op: &Op, types: Vec<Type>) -> Option<Module> {
    if types.len() != op.results.len() {
        return None;
    }
    let results: Vec<Value> = op.results.iter().zip(types).map(|(result, ty)| Value { ty, id: result.id }).collect();
    let mut module = program.clone();
    for top in &mut module.ops {
        top.walk_values_mut(&mut |value| {
            if let Some(result) = results.iter().find(|result| result.id == value.id) {
                value.ty = result.ty.clone();
            }
        });
    }
    module.walk_mut(&mut |op| {
        if op.is_function() {
            update_signature(op);
        }
    });
    Some(module)
}

/// The program with an enum of the op set to a case that the complaint names. `known` holds the cases.
pub(super) fn with_named_case(program: &Module, op: &Op, complaint: &str, known: &[Attr]) -> Option<Module> {
    /// `#dsp.edge<wrap>` and `#dsp<edge wrap>` as the enum's name and its case.
    fn case(attr: &Attr) -> Option<((&str, &str), &str)> {
        let Attr::Dialect(name, body) = attr else { return None };
        let (mnemonic, keyword) = body.rsplit_once(' ').unwrap_or(("", body));
        Some(((name, mnemonic), keyword))
    }
    let words: Vec<&str> =
        complaint.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| it.len() > 1).collect();
    let (name, value) = op.all_attrs().find_map(|(name, old)| {
        let (kind, keyword) = case(old)?;
        let is_named =
            |new: &&Attr| case(new).is_some_and(|it| it.0 == kind && it.1 != keyword && words.contains(&it.1));
        Some((name, known.iter().find(is_named)?))
    })?;
    let mut module = program.clone();
    module.walk_mut(&mut |other| {
        if other.name == op.name {
            other.set_attr(name.to_owned(), value.clone());
        }
    });
    Some(module)
}
