//! Attributes and constants.

use std::borrow::Cow;

use super::cursor::Mark;
use super::{Parser, Result};
use crate::decl::{AttrKind, OpDef};
use crate::{Attr, Attrs, DYNAMIC, Float, Op, Sign, Type, int};

/// The bits of a literal of a scalar type, or what is wrong with it.
pub(super) fn element_bits(text: &str, ty: &Type) -> std::result::Result<u128, String> {
    let unfit = || format!("`{}` is not a value of type {ty}", text.get(..50).unwrap_or(text));
    let width = ty.width().ok_or_else(unfit)?;
    let (negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
    let hex = digits.strip_prefix("0x");
    let magnitude = hex.map_or_else(|| digits.parse(), |hex| u128::from_str_radix(hex, 16)).ok();
    let bits = match (ty, text) {
        (Type::Int(1, _), "true") => Some(1),
        (Type::Int(1, _), "false") => Some(0),
        (Type::Float(_), _) if hex.is_some() => magnitude.filter(|&bits| !negative && bits <= int::mask(width)),
        (Type::Float(format), _) => text.parse().ok().map(|value| format.encode(value)),
        (Type::Int(_, Sign::Unsigned), _) if negative => None,
        _ if negative => {
            magnitude.filter(|&m| m <= 1 << (width.max(1) - 1)).map(|m| m.wrapping_neg() & int::mask(width))
        }
        (Type::Int(_, Sign::Signed), _) => magnitude.filter(|&m| m <= int::max_signed(width) as u128),
        _ => magnitude.filter(|&m| m <= int::mask(width)),
    };
    bits.ok_or_else(unfit)
}

/// Whether constants with these elements are held as bits. The others stay text.
pub(super) fn has_bits(elem: &Type) -> bool {
    elem.shaped().is_none() && !elem.is_opaque() && elem.has_numbers()
}

pub(super) fn hex_bytes(text: &[u8]) -> Option<Vec<u8>> {
    let digits = text.strip_prefix(b"0x").filter(|digits| digits.len() % 2 == 0)?;
    let byte = |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
    digits.chunks(2).map(byte).collect()
}

/// The elements that `dense<"0x..">` stores for a type.
fn hex_elements(text: &[u8], ty: &Type) -> Option<Vec<u128>> {
    let bytes = hex_bytes(text)?;
    let (count, width) = (ty.element_count()?, ty.stored_width()?);
    if width == 1 && matches!(bytes[..], [0 | 0xFF]) {
        return Some(vec![u128::from(bytes[0] & 1)]);
    }
    if width == 1 && bytes.len() == count.div_ceil(8) {
        return Some((0..count).map(|i| u128::from(bytes[i / 8] >> (i % 8) & 1)).collect());
    }
    let is_splat = bytes.len() == width.div_ceil(8) as usize;
    stored_elements(&bytes, width, if is_splat { 1 } else { count })
}

/// `count` elements, each in whole bytes, with the lowest byte first.
pub(super) fn stored_elements(bytes: &[u8], width: u32, count: usize) -> Option<Vec<u128>> {
    let size = width.div_ceil(8) as usize;
    let element =
        |chunk: &[u8]| chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)) & int::mask(width);
    (Some(bytes.len()) == size.checked_mul(count)).then(|| bytes.chunks(size).map(element).collect())
}

impl Parser<'_> {
    pub(crate) fn attr(&mut self) -> Result<Attr> {
        self.nested(|parser| match (parser.rest().bytes().next(), parser.peek_word()) {
            (Some(b'['), _) => Ok(Attr::Array(parser.list("[", "]", Self::attr)?.into())),
            (Some(b'{'), _) => parser.dictionary(None).map(Attr::Dict),
            (Some(b'"'), _) => parser.string_attr(),
            (Some(b'@'), _) => parser.symbol_attr(),
            (Some(b'#'), _) => parser.dialect_attr(),
            (_, "true" | "false") => Ok(Attr::bool(parser.word()? == "true")),
            (_, "unit") => parser.word().map(|_| Attr::Unit),
            (_, "dense") => parser.dense(),
            (_, "array") => parser.array(),
            (_, "strided") => parser.strided(),
            (_, "affine_map") => parser.affine_map_attr().map(Attr::from),
            (_, "affine_set") => parser.integer_set_attr().map(|set| Attr::Set(set.into())),
            (_, "loc") => parser.location().map(|()| Attr::Opaque("loc(unknown)".into(), None)),
            (_, "dense_resource" | "sparse" | "opaque" | "distinct") => parser.opaque_attr(),
            _ if parser.peek_number() => parser.number_attr(None),
            _ if parser.peek_type() => parser.ty().map(Attr::Type),
            _ => parser.expected("an attribute"),
        })
    }

    /// `: type`, or nothing.
    fn type_suffix(&mut self) -> Result<Option<Type>> {
        if self.eat(":") { self.ty().map(Some) } else { Ok(None) }
    }

    /// A number. Without `known`, the type follows it or is MLIR's default.
    pub(crate) fn number_attr(&mut self, known: Option<&Type>) -> Result<Attr> {
        if let Some(&Type::Complex(format)) = known {
            return self.complex_number(format);
        }
        let at = self.at;
        let text = if self.peek("true") || self.peek("false") { self.word() } else { self.number() }?;
        let ty = match known {
            Some(ty) => ty.clone(),
            None => self.type_suffix()?.unwrap_or(if text.contains('.') { Type::F64 } else { Type::I64 }),
        };
        if ty.shaped().is_none() && !has_bits(&ty) {
            return Ok(Attr::Opaque(text.into(), Some(ty)));
        }
        match element_bits(text, &ty) {
            Ok(_) if ty.shaped().is_some() => {
                self.error_at(at, format!("a constant of type {ty} is written `dense<..>`"))
            }
            Ok(bits) => Ok(Attr::Scalar(bits, ty)),
            Err(problem) => self.error_at(at, problem),
        }
    }

    /// `(real, imaginary)`.
    fn complex_number(&mut self, format: Float) -> Result<Attr> {
        let at = self.at;
        match self.list("(", ")", |parser| parser.number_attr(Some(&Type::Float(format))))?[..] {
            [Attr::Scalar(real, _), Attr::Scalar(imaginary, _)] => {
                Ok(Attr::Scalar(format.join([real, imaginary]), Type::Complex(format)))
            }
            _ => self.error_at(at, "a complex number has two parts"),
        }
    }

    fn string_attr(&mut self) -> Result<Attr> {
        let at = self.at;
        let text = String::from_utf8(self.string_bytes()?);
        let written = &self.text[at..self.token_end];
        Ok(match (text, self.type_suffix()?) {
            (Ok(text), None) => Attr::Str(text.into()),
            (_, ty) => Attr::Opaque(written.into(), ty),
        })
    }

    fn symbol_attr(&mut self) -> Result<Attr> {
        let mut symbol = Attr::Symbol(self.symbol()?.into());
        if self.peek("::") {
            let mut path = symbol.to_string();
            while self.eat("::") {
                path += &format!("::{}", Attr::Symbol(self.symbol()?.into()));
            }
            symbol = Attr::Opaque(path.into(), None);
        }
        Ok(symbol)
    }

    fn dialect_attr(&mut self) -> Result<Attr> {
        let at = self.at;
        let name = self.prefixed("#", "an attribute name")?;
        let group = if self.peek("<") && self.at == self.token_end { self.group_text()? } else { String::new() };
        if group.is_empty() && !name.contains('.') {
            return self.alias(name, at);
        }
        let body = group.get(1..group.len().saturating_sub(1)).unwrap_or_default();
        // A `-` and the closing bracket would make an arrow.
        let body = if body.trim().ends_with('-') { body } else { body.trim() };
        Ok(match self.type_suffix()? {
            None if !body.is_empty() || group.is_empty() => Attr::dialect(&name[1..], body),
            ty => Attr::Opaque(format!("{name}{group}").into(), ty),
        })
    }

    fn opaque_attr(&mut self) -> Result<Attr> {
        let mut text = self.word()?.to_owned();
        if self.peek("[") {
            text += &self.group_text()?;
        }
        text += &self.group_text()?;
        Ok(Attr::Opaque(text.into(), self.type_suffix()?))
    }

    fn array(&mut self) -> Result<Attr> {
        let start = self.mark();
        self.word()?;
        self.expect("<")?;
        let ty = self.ty()?;
        if !matches!(ty, Type::Int(1..=64, Sign::Signless)) {
            self.rewind(start);
            return self.opaque_attr();
        }
        let values = if self.eat(":") { self.commas(|parser| parser.list_element(&ty))? } else { Vec::new() };
        self.expect(">")?;
        Ok(Attr::List(ty, values.into()))
    }

    pub(super) fn list_element(&mut self, ty: &Type) -> Result<i64> {
        Ok(self.number_attr(Some(ty))?.as_int().unwrap_or_default())
    }

    fn strided(&mut self) -> Result<Attr> {
        let entry = |parser: &mut Self| if parser.eat("?") { Ok(DYNAMIC) } else { parser.integer() };
        self.word()?;
        self.expect("<")?;
        let strides = self.list("[", "]", entry)?;
        let mut offset = 0;
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            offset = entry(self)?;
        }
        self.expect(">")?;
        Ok(Attr::Strided(strides.into(), offset))
    }

    /// The type comes last but says how to read the elements, so they are passed over first and read after it.
    fn dense(&mut self) -> Result<Attr> {
        let (start, at) = (self.mark(), self.at);
        self.word()?;
        self.advance(self.group_length()?);
        let written = &self.text[at..self.token_end];
        self.expect(":")?;
        let ty = self.ty()?;
        if ty.shaped().is_none() || ty.static_dims().is_none() {
            return self.error_at(at, format!("a dense constant needs a static shape, not {ty}"));
        }
        if !has_bits(ty.elem()) {
            return Ok(Attr::Opaque(written.into(), Some(ty)));
        }
        self.dense_at(start, &ty)
    }

    /// Reads the `dense<..>` at `start` as a constant that fits `ty`, and comes back.
    fn dense_at(&mut self, start: Mark, ty: &Type) -> Result<Attr> {
        let end = self.mark();
        self.rewind(start);
        let at = self.at;
        self.expect("dense")?;
        self.expect("<")?;
        let (mut bits, mut dims) = (Vec::new(), None);
        if self.peek("\"") {
            let Some(elements) = hex_elements(&self.string_bytes()?, ty) else {
                return self.error_at(at, format!("this is not the hexadecimal data of a {ty}"));
            };
            bits = elements;
        } else if !self.peek(">") {
            dims = Some(self.elements(ty.elem(), &mut bits)?).filter(|dims| !dims.is_empty());
        }
        self.expect(">")?;
        self.rewind(end);
        let found = dims.map_or_else(|| ty.clone(), |dims| ty.with_dims(&dims));
        if found.static_dims().is_none() {
            return self.error_at(at, format!("the sizes of {ty} are open: list the elements, or add `: type`"));
        }
        if !found.shape_fits(ty) || (bits.is_empty() && found.element_count() != Some(0)) {
            return self.error_at(at, format!("these elements do not have the shape of {ty}"));
        }
        Ok(Attr::dense(found, bits))
    }

    /// Appends an element or nested lists of them to `bits`, and returns their shape.
    fn elements(&mut self, elem: &Type, bits: &mut Vec<u128>) -> Result<Vec<i64>> {
        if !self.peek("[") {
            bits.extend(self.number_attr(Some(elem))?.bits().unwrap_or_default());
            return Ok(Vec::new());
        }
        let mut inner = None;
        let rows = self.nested(|parser| {
            parser.list("[", "]", |parser| {
                let (at, dims) = (parser.at, parser.elements(elem, bits)?);
                let same = *inner.get_or_insert_with(|| dims.clone()) == dims;
                if same { Ok(()) } else { parser.error_at(at, "this row has another shape than the first") }
            })
        })?;
        Ok(std::iter::once(rows.len() as i64).chain(inner.unwrap_or_default()).collect())
    }

    pub(super) fn literal(&mut self, ty: &Type) -> Result<Attr> {
        let ty = &*ty.stored();
        if !has_bits(ty.elem()) {
            return self.error_at(self.at, format!("plumbline has no literals of type {ty}"));
        }
        if ty.is_memref() && self.peek("{") {
            return self.placed_literal(ty);
        }
        let (start, dense) = (self.mark(), ty.shaped().is_some());
        let mut value = None;
        if dense {
            self.expect("dense")?;
            self.advance(self.group_length()?);
        } else {
            value = Some(self.number_attr(Some(ty))?);
        }
        let at = self.at;
        let stated = self.type_suffix()?.unwrap_or_else(|| ty.clone());
        if stated.elem() != ty.elem() || !stated.shape_fits(ty) || stated.shaped().is_some() != dense {
            return self.error_at(at, format!("{stated} does not fit {ty}"));
        }
        let plain = stated.modified(|shaped| {
            let container = if ty.is_vector() { shaped.container } else { crate::Container::Tensor };
            *shaped = crate::Shaped::new(container, shaped.dims.take(), shaped.elem.clone());
        });
        let value = value.map_or_else(|| self.dense_at(start, &plain), Ok)?;
        match value.ty() {
            Some(found) if !found.shape_fits(ty) => self.error_at(0, format!("{found} does not fit {ty}")),
            _ => Ok(value),
        }
    }

    /// The input for a memref, with its [`Placement`](crate::Placement).
    fn placed_literal(&mut self, ty: &Type) -> Result<Attr> {
        let at = self.at;
        let entries = self.list("{", "}", |parser| {
            let (at, name) = (parser.at, parser.word_or_string()?);
            parser.expect("=")?;
            let value = if name == "contents" && !parser.peek("{") { parser.literal(ty)? } else { parser.attr()? };
            match (name.as_str(), &value) {
                ("contents", Attr::Dense(_)) | ("layout", Attr::Strided(..)) | ("buffer", Attr::Str(_)) => {
                    Ok((name, value))
                }
                _ => {
                    parser.error_at(at, "expected `contents = dense<..>`, `layout = strided<..>` or `buffer = \"..\"`")
                }
            }
        })?;
        let input = Attr::Dict(entries.into_iter().collect());
        let (contents, placement) = crate::Placement::split(&input);
        match placement.applied_to(ty, contents) {
            _ if contents.ty().is_none() => self.error_at(at, "expected an entry `contents`"),
            None => self.error_at(at, format!("this layout does not fit {ty}")),
            Some(_) => Ok(placement.join(contents.clone())),
        }
    }

    /// `{name = value, ..}`. With the op's declaration, enums may be bare keywords, as TOSA prints them.
    pub(crate) fn dictionary(&mut self, def: Option<&'static OpDef>) -> Result<Attrs> {
        let at = self.at;
        let entries = self.list("{", "}", |parser| {
            let declared = def.and_then(|def| def.attr_def(parser.peek_word()));
            let name = match declared {
                Some(attr) => parser.word().map(|_| Cow::Borrowed(attr.name))?,
                None => Cow::Owned(parser.word_or_string()?),
            };
            let value = match declared.map(|attr| &attr.kind) {
                _ if !parser.eat("=") => Attr::Unit,
                Some(kind @ AttrKind::Enum(_, keywords))
                    if keywords.contains(&parser.peek_word()) && !parser.peek("true") && !parser.peek("false") =>
                {
                    parser.attr_of(kind)?
                }
                _ => parser.attr()?,
            };
            Ok((name, value))
        })?;
        let count = entries.len();
        let attrs: Attrs = entries.into_iter().collect();
        if attrs.iter().count() < count {
            self.error_at(at, "a name occurs twice in this dictionary")
        } else {
            Ok(attrs)
        }
    }

    /// Adds the dictionary that comes next, if one does, to the op's attributes.
    pub(crate) fn attr_dict(&mut self, op: &mut Op) -> Result<()> {
        if self.peek("{") {
            let attrs = self.dictionary(op.def())?;
            op.attrs.absorb(attrs);
        }
        Ok(())
    }

    /// `attributes {..}`, or nothing.
    pub(crate) fn attr_dict_with_keyword(&mut self, op: &mut Op) -> Result<()> {
        match self.eat("attributes") {
            true if !self.peek("{") => self.expected("`{`"),
            true => self.attr_dict(op),
            false => Ok(()),
        }
    }

    /// An attribute of a known kind, in the short form that custom syntax uses.
    pub(crate) fn attr_of(&mut self, kind: &AttrKind) -> Result<Attr> {
        let at = self.at;
        match kind {
            AttrKind::Unit => Ok(Attr::Unit),
            AttrKind::Scalar(ty) => self.number_attr(Some(ty)),
            AttrKind::Str => Ok(Attr::Str(self.string()?.into())),
            AttrKind::List(ty) if self.peek("[") => {
                Ok(Attr::List(ty.clone(), self.list("[", "]", |parser| parser.list_element(ty))?.into()))
            }
            AttrKind::Enum(..) | AttrKind::Flags(..) if !self.peek("#") => {
                let words =
                    if self.peek("<") { self.list("<", ">", Self::word)?.join(", ") } else { self.word_or_string()? };
                kind.encode_keyword(&words).map_or_else(|| self.error_at(at, format!("expected {kind}")), Ok)
            }
            _ => self.attr(),
        }
    }
}
