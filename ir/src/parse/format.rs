//! Custom syntax from a one-line format. Its elements are separated by spaces:
//!
//! | Element | Reads |
//! |---|---|
//! | `$name` | an operand group, an attribute in its short form, or a region |
//! | `type:name` | the type or types of an operand or result group |
//! | `signature` | `(operand types) -> result types` |
//! | `uniform` | a signature, or one type for all operands and the result |
//! | `mixed:group:attr` | `[0, %i]`: values go to the group, constants to the attribute |
//! | `^group` | a successor, with the values passed to it as that group |
//! | `attrs`, `attributes` | an optional dictionary, without or with its keyword |
//! | `(? .. ?)` | an optional part, there when its first element is |
//! | anything else | itself |
//!
//! A result whose type is not read takes it from its declared typing, or else from the op's `infer`.

use super::{Parser, Result};
use crate::decl::{Arity, AttrKind, OpDef, SEGMENT_SIZES};
use crate::{Attr, Op, Type, Value};

enum Element {
    Literal(&'static str),
    Operands(usize),
    Attr(usize),
    Region(usize),
    OperandTypes(usize),
    ResultTypes(usize),
    Signature,
    Uniform,
    Mixed(usize, &'static str),
    Successor(usize),
    Attrs,
    AttrsWithKeyword,
    Optional(Vec<Element>),
}

pub(crate) struct Format(Vec<Element>);

/// What has been read so far, by group.
struct Progress {
    def: &'static OpDef,
    operands: Vec<Vec<Value>>,
    results: Vec<Option<Vec<Type>>>,
    all_results: Option<Vec<Type>>,
}

fn element(word: &'static str, def: &OpDef) -> Option<Element> {
    Some(if let Some(name) = word.strip_prefix('$') {
        let attr = || def.attrs.iter().position(|attr| attr.name == name).map(Element::Attr);
        let region = || def.regions.iter().position(|region| region.name == name).map(Element::Region);
        def.operand_group(name).map(Element::Operands).or_else(attr).or_else(region)?
    } else if let Some(name) = word.strip_prefix("type:") {
        def.operand_group(name).map(Element::OperandTypes).or(def.result_group(name).map(Element::ResultTypes))?
    } else if let Some((group, attr)) = word.strip_prefix("mixed:").and_then(|names| names.split_once(':')) {
        Element::Mixed(def.operand_group(group)?, def.attr_def(attr)?.name)
    } else if let Some(group) = word.strip_prefix('^') {
        Element::Successor(def.operand_group(group)?)
    } else {
        match word {
            "signature" => Element::Signature,
            "uniform" => Element::Uniform,
            "attrs" => Element::Attrs,
            "attributes" => Element::AttrsWithKeyword,
            literal => Element::Literal(literal),
        }
    })
}

impl Format {
    /// Panics on a name that `def` lacks. Formats are part of the source, and a test builds every one.
    pub(crate) fn new(format: &'static str, def: &OpDef) -> Format {
        fn elements(words: &mut impl Iterator<Item = &'static str>, def: &OpDef) -> Vec<Element> {
            let mut found = Vec::new();
            while let Some(word) = words.next().filter(|&word| word != "?)") {
                found.push(match word {
                    "(?" => Element::Optional(elements(words, def)),
                    word => element(word, def).unwrap_or_else(|| panic!("`{word}` names nothing that is declared")),
                });
            }
            found
        }
        Format(elements(&mut format.split_whitespace(), def))
    }

    pub(super) fn parse(&self, def: &'static OpDef, parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
        let (operands, results) = (vec![Vec::new(); def.operands.len()], vec![None; def.results.len()]);
        let mut progress = Progress { def, operands, results, all_results: None };
        self.0.iter().try_for_each(|element| progress.read(element, parser, op))?;
        op.set_groups(&progress.operands);
        if def.segments && op.kind().is_none() {
            let sizes: Vec<i64> = progress.operands.iter().map(|group| group.len() as i64).collect();
            op.attrs.set(SEGMENT_SIZES, Attr::i32s(&sizes));
        }
        match progress.result_types().or_else(|| def.infer?(op)) {
            Some(types) => Ok(types),
            None => parser
                .error_at(op.offset, format!("the result type of `{}` does not follow from these operands", op.name())),
        }
    }
}

impl Progress {
    fn starts(&self, element: &Element, parser: &Parser<'_>) -> bool {
        match element {
            Element::Literal(token) => parser.peek(token),
            Element::Operands(_) => parser.peek("%"),
            Element::Attr(position) => match &self.def.attrs[*position].kind {
                AttrKind::Enum(_, keywords) => keywords.contains(&parser.peek_word()) || parser.peek("<"),
                AttrKind::Scalar(_) => parser.peek_number(),
                AttrKind::Str => parser.peek("\""),
                _ => parser.peek("[") || parser.peek("@") || parser.peek("#"),
            },
            Element::Region(_) | Element::Attrs => parser.peek("{"),
            Element::OperandTypes(_) | Element::ResultTypes(_) | Element::Signature | Element::Uniform => {
                parser.peek_type()
            }
            Element::Mixed(..) => parser.peek("["),
            Element::Successor(_) => parser.peek("^"),
            Element::AttrsWithKeyword => parser.peek("attributes"),
            Element::Optional(inner) => inner.first().is_some_and(|first| self.starts(first, parser)),
        }
    }

    fn read(&mut self, element: &Element, parser: &mut Parser<'_>, op: &mut Op) -> Result<()> {
        let at = parser.offset();
        match *element {
            Element::Literal(token) => parser.expect(token)?,
            Element::Operands(group) => {
                self.operands[group] = match self.def.operands[group].arity {
                    Arity::Variadic => parser.operands()?,
                    Arity::Optional if !parser.peek("%") => Vec::new(),
                    _ => vec![parser.operand()?],
                }
            }
            Element::Attr(position) => {
                let attr = &self.def.attrs[position];
                op.attrs.set(attr.name, parser.attr_of(&attr.kind)?);
            }
            Element::Region(position) if self.def.regions[position].variadic => {
                if parser.peek("{") {
                    op.regions.extend(parser.commas(|parser| parser.region(Vec::new()))?);
                }
            }
            Element::Region(_) => op.regions.push(parser.region(Vec::new())?),
            Element::OperandTypes(group) => {
                let mut types = Vec::new();
                for i in 0..self.operands[group].len() {
                    if i > 0 {
                        parser.expect(",")?;
                    }
                    types.push(parser.ty()?);
                }
                parser.bind(&mut self.operands[group], &types, at)?;
            }
            Element::ResultTypes(group) => {
                self.results[group] = Some(match self.def.results[group].arity {
                    Arity::Variadic => parser.types()?,
                    _ => vec![parser.ty()?],
                })
            }
            Element::Uniform if !parser.peek("(") => {
                let (mut all, ty) = (self.operands.concat(), parser.ty()?);
                let types = vec![ty.clone(); all.len()];
                parser.bind(&mut all, &types, at)?;
                self.all_results = Some(vec![ty]);
            }
            Element::Signature | Element::Uniform => {
                let mut all = self.operands.concat();
                self.all_results = Some(parser.functional_type(&mut all)?);
            }
            Element::Mixed(group, attr) => {
                let (values, constants) = parser.mixed_list("[", "]")?;
                self.operands[group] = values;
                op.attrs.set(attr, constants);
            }
            Element::Successor(group) => self.operands[group] = parser.successor_with_operands(op)?,
            Element::Attrs => parser.attr_dict(op)?,
            Element::AttrsWithKeyword => parser.attr_dict_with_keyword(op)?,
            Element::Optional(ref inner) => {
                if self.starts(element, parser) {
                    inner.iter().try_for_each(|element| self.read(element, parser, op))?;
                }
            }
        }
        Ok(())
    }

    fn result_types(mut self) -> Option<Vec<Type>> {
        if self.all_results.is_some() {
            return self.all_results;
        }
        for (position, group) in self.def.results.iter().enumerate() {
            if self.results[position].is_some() {
                continue;
            }
            if group.arity != Arity::One {
                if self.def.infer.is_some() {
                    return None;
                }
                self.results[position] = Some(Vec::new());
                continue;
            }
            let source = group.typing.source().and_then(|name| match self.def.operand_group(name) {
                Some(operand) => self.operands[operand].first().map(|value| &value.ty),
                None => self.results[self.def.result_group(name)?].as_ref()?.first(),
            });
            self.results[position] = Some(vec![group.typing.derive(source)?]);
        }
        Some(self.results.into_iter().flatten().flatten().collect())
    }
}
