//! Custom syntax. It drifts between releases (`dim 1` or `dims [1]`, `{..}` or `<..>`, one type or a signature), so
//! these readers go by the order of operands and attributes, and pass over the words between them.

use super::DotDims;
use crate::decl::{AttrDef, AttrKind};
use crate::parse::{Parser, Result};
use crate::{Attr, Op, Type, Value};

const FILLERS: [&str; 9] = [",", "by", "dim", "dims", "in", "x", "stride", "stride_dim", "]"];

fn declared(op: &Op) -> &'static [AttrDef] {
    op.def().map_or(&[], |def| &def.attrs)
}

fn set(parser: &mut Parser<'_>, op: &mut Op, name: &str) -> Result<()> {
    let at = parser.offset();
    let Some(attr) = declared(op).iter().find(|attr| attr.name == name) else {
        let message = format!("plumbline does not know the property `{name}` of `{}`", op.name());
        return parser.error_at(at, message).map_err(|error| crate::ParseError { unknown_syntax: true, ..error });
    };
    let value = match &attr.kind {
        AttrKind::Such(..) if parser.peek("<") => {
            let group = parser.group_text()?;
            Attr::dialect(DotDims::NAME, group[1..group.len() - 1].trim())
        }
        AttrKind::List(ty) if parser.peek_number() => Attr::List(ty.clone(), [parser.integer()?].into()),
        kind => parser.attr_of(kind)?,
    };
    op.attrs.set(attr.name, value);
    Ok(())
}

/// `<name = value, ..> {attributes} :`, each but the colon optional.
fn dictionaries(parser: &mut Parser<'_>, op: &mut Op) -> Result<()> {
    if parser.peek("<") {
        parser.list("<", ">", |parser| {
            let name = parser.word()?;
            parser.expect("=")?;
            set(parser, op, name)
        })?;
    }
    parser.attr_dict(op)?;
    parser.expect(":")
}

/// Types separated by commas. An absent mask leaves a comma at the end.
fn types(parser: &mut Parser<'_>) -> Result<Vec<Type>> {
    let mut types = vec![parser.ty()?];
    while parser.eat(",") && parser.peek_type() {
        types.push(parser.ty()?);
    }
    Ok(types)
}

/// Operands and attributes in the order of the declaration, then `: operand types -> result types` or `: result type`.
pub(super) fn plain(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let mut attrs = declared(op).iter();
    loop {
        let opens_operands =
            parser.rest().strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['%', '[']));
        if parser.peek("%") {
            op.operands.push(parser.operand()?);
        } else if opens_operands {
            parser.expect("[")?;
        } else if parser.peek("[") || parser.peek_number() {
            match attrs.next() {
                Some(attr) if parser.peek("[") && attr.name == "dimension" => set(parser, op, "dimensions")?,
                Some(attr) => set(parser, op, attr.name)?,
                None => return parser.expected("`:`"),
            }
        } else if !FILLERS.iter().any(|word| parser.eat(word)) {
            break;
        }
    }
    dictionaries(parser, op)?;
    let (at, stated) = (parser.offset(), types(parser)?);
    if !parser.eat("->") {
        return Ok(stated);
    }
    parser.bind(&mut op.operands, &stated, at)?;
    types(parser)
}

/// `%base[%indices], %value masked %mask sublanes [..] sublane_stride N : base type, vector type, mask type`.
pub(super) fn access(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let base = parser.operand()?;
    let indices = parser.list("[", "]", Parser::operand)?;
    let mut after = |word| parser.eat(word).then(|| parser.operand()).transpose().map(Vec::from_iter);
    let (value, mask): (Vec<Value>, Vec<Value>) = (after(",")?, after("masked")?);
    for (word, attr) in [("sublanes", "sublane_mask"), ("sublane_stride", "sublane_stride")] {
        if parser.eat(word) {
            set(parser, op, attr)?;
        }
    }
    dictionaries(parser, op)?;
    let (at, mut stated) = (parser.offset(), types(parser)?);
    let result = if value.is_empty() && stated.len() > 1 { vec![stated.remove(1)] } else { Vec::new() };
    parser.bind(&mut [&[base.clone()][..], &value, &mask].concat(), &stated, at)?;
    let mut groups = vec![vec![base], indices, mask];
    if !value.is_empty() {
        groups.insert(0, value);
    }
    op.set_groups(&groups);
    Ok(result)
}

/// `%source[%indices] <%sizes>` or `%source %offset <%sizes>`, then `: source type -> result type`.
pub(super) fn view(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let mut source = vec![parser.operand()?];
    let start = if parser.peek("[") { parser.list("[", "]", Parser::operand)? } else { parser.operands()? };
    let sizes = if parser.rest().starts_with("<%") { parser.list("<", ">", Parser::operand)? } else { Vec::new() };
    dictionaries(parser, op)?;
    let (at, stated) = (parser.offset(), parser.ty()?);
    parser.bind(&mut source, &[stated], at)?;
    op.set_groups(&[source, start, sizes]);
    parser.expect("->")?;
    Ok(vec![parser.ty()?])
}
