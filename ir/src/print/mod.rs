//! The printer. It writes generic form with attributes in `{..}`, which every MLIR version reads. Functions, `return`
//! and `arith.constant` get their custom form, which has not changed either and is much easier on the eye.

mod custom;

use std::fmt::{self, Display, Formatter, Write};

use rustc_hash::FxHashMap;

use crate::int;
use crate::{Attr, Attrs, Container, DYNAMIC, Dense, Float, Module, Op, Region, Shaped, Sign, Type, Value, ValueId};

pub(crate) struct Commas<'a, T>(pub &'a [T]);

fn commas<T>(
    f: &mut Formatter<'_>,
    items: impl IntoIterator<Item = T>,
    mut each: impl FnMut(&mut Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    for (i, item) in items.into_iter().enumerate() {
        if i > 0 {
            f.write_str(", ")?;
        }
        each(f, item)?;
    }
    Ok(())
}

impl<T: Display> Display for Commas<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        commas(f, self.0, |f, item| item.fmt(f))
    }
}

fn size(f: &mut Formatter<'_>, size: i64) -> fmt::Result {
    if size == DYNAMIC { f.write_char('?') } else { size.fmt(f) }
}

fn quoted(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    f.write_char('"')?;
    for byte in text.bytes() {
        match byte {
            b'\\' => f.write_str("\\\\"),
            b' '..=b'~' if byte != b'"' => f.write_char(byte.into()),
            _ => write!(f, "\\{byte:02X}"),
        }?;
    }
    f.write_char('"')
}

fn identifier(f: &mut Formatter<'_>, name: &str) -> fmt::Result {
    let bare = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte));
    if bare { f.write_str(name) } else { quoted(f, name) }
}

fn result_types<'a>(f: &mut Formatter<'_>, types: impl ExactSizeIterator<Item = &'a Type> + Clone) -> fmt::Result {
    let bare = types.len() == 1 && types.clone().all(|ty| ty.signature().is_none());
    f.write_str(if bare { " -> " } else { " -> (" })?;
    commas(f, types, |f, ty| ty.fmt(f))?;
    f.write_str(if bare { "" } else { ")" })
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Type::Int(width, Sign::Signless) => write!(f, "i{width}"),
            Type::Int(width, Sign::Signed) => write!(f, "si{width}"),
            Type::Int(width, Sign::Unsigned) => write!(f, "ui{width}"),
            Type::Index => f.write_str("index"),
            Type::Float(format) => f.write_str(format.name()),
            Type::Complex(format) => write!(f, "complex<{}>", format.name()),
            Type::Shaped(shaped) => shaped.fmt(f),
            Type::Function(signature) => {
                write!(f, "({})", Commas(&signature.inputs))?;
                result_types(f, signature.results.iter())
            }
            Type::Tuple(types) => write!(f, "tuple<{}>", Commas(types)),
            Type::TosaShape(rank) => write!(f, "!tosa.shape<{rank}>"),
            Type::Opaque(text) => f.write_str(text),
        }
    }
}

impl Display for Shaped {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self.container {
            Container::Vector => "vector<",
            Container::Tensor => "tensor<",
            Container::MemRef => "memref<",
        })?;
        if self.dims.is_none() {
            f.write_str("*x")?;
        }
        for (i, &dim) in self.dims.iter().flatten().enumerate() {
            if i < 64 && self.scalable >> i & 1 == 1 { write!(f, "[{dim}]") } else { size(f, dim) }?;
            f.write_char('x')?;
        }
        self.elem.fmt(f)?;
        for attr in [&self.encoding, &self.layout, &self.space].into_iter().flatten() {
            write!(f, ", {attr}")?;
        }
        f.write_char('>')
    }
}

fn float(f: &mut Formatter<'_>, bits: u128, format: Float) -> fmt::Result {
    let value = format.decode(bits);
    let short = if format == Float::F64 { format!("{value:?}") } else { format!("{:?}", value as f32) };
    // MLIR reads a decimal as an f64 and rounds again, so the shortest f32 digits need not come back.
    if !value.is_finite() || short.parse().map(|read| format.encode(read)) != Ok(bits) {
        write!(f, "0x{bits:00$X}", format.width().div_ceil(4) as usize)
    } else if short.contains('.') {
        f.write_str(&short)
    } else {
        f.write_str(&short.replace('e', ".0e"))
    }
}

fn element(f: &mut Formatter<'_>, bits: u128, ty: &Type) -> fmt::Result {
    match ty {
        Type::Float(format) => float(f, bits, *format),
        Type::Complex(format) => {
            f.write_char('(')?;
            commas(f, format.split(bits), |f, part| float(f, part, *format))?;
            f.write_char(')')
        }
        Type::Int(1, Sign::Signless) => (bits != 0).fmt(f),
        Type::Int(_, Sign::Unsigned) => bits.fmt(f),
        _ => int::signed(bits, ty.width().unwrap_or(64)).fmt(f),
    }
}

fn elements(f: &mut Formatter<'_>, bits: &[u128], dims: &[i64], elem: &Type) -> fmt::Result {
    let Some((&dim, inner)) = dims.split_first() else { return element(f, bits[0], elem) };
    f.write_char('[')?;
    commas(f, bits.chunks((bits.len() / dim.max(1) as usize).max(1)), |f, row| elements(f, row, inner, elem))?;
    f.write_char(']')
}

fn dense(f: &mut Formatter<'_>, dense: &Dense) -> fmt::Result {
    f.write_str("dense<")?;
    match dense.bits.len() {
        0 => Ok(()),
        1 => element(f, dense.bits[0], dense.ty.elem()),
        _ => elements(f, &dense.bits, dense.ty.dims().unwrap_or_default(), dense.ty.elem()),
    }?;
    f.write_char('>')
}

/// The bytes in an element, if the constant is so large that MLIR would take minutes to read it in decimal.
fn hex_element_size(dense: &Dense) -> Option<usize> {
    const MOST_IN_DECIMAL: usize = 1 << 16;
    match dense.ty.stored_width()? {
        width @ (8 | 16 | 32 | 64 | 128) if dense.bits.len() > MOST_IN_DECIMAL => Some(width as usize / 8),
        _ => None,
    }
}

fn typed_dense(f: &mut Formatter<'_>, constant: &Dense) -> fmt::Result {
    if let Some(name) = &constant.resource {
        write!(f, "dense_resource<{name}>")?;
    } else if let Some(size) = hex_element_size(constant) {
        const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
        let mut text = String::with_capacity(constant.bits.len() * size * 2);
        for bits in &constant.bits {
            for byte in &bits.to_le_bytes()[..size] {
                text.push(DIGITS[usize::from(byte >> 4)].into());
                text.push(DIGITS[usize::from(byte & 15)].into());
            }
        }
        write!(f, "dense<\"0x{text}\">")?;
    } else {
        dense(f, constant)?;
    }
    write!(f, " : {}", constant.ty)
}

/// A constant without its type, as `--arg` takes it.
#[derive(Debug)]
pub struct Literal<'a>(pub &'a Attr);

impl Display for Literal<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Attr::Scalar(bits, ty) => element(f, *bits, ty),
            Attr::Dense(elements) => dense(f, elements),
            other => other.fmt(f),
        }
    }
}

impl Display for Attr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Attr::Unit => f.write_str("unit"),
            Attr::Scalar(_, Type::Int(1, Sign::Signless)) => Literal(self).fmt(f),
            // As the ops that take one spell it.
            Attr::Scalar(bits, Type::Complex(format)) => {
                write!(f, "[{}]", Commas(&format.split(*bits).map(|part| Attr::Scalar(part, Type::Float(*format)))))
            }
            Attr::Scalar(_, ty) => write!(f, "{} : {ty}", Literal(self)),
            Attr::Dense(elements) => typed_dense(f, elements),
            Attr::Str(text) => quoted(f, text),
            Attr::Type(ty) => ty.fmt(f),
            Attr::Symbol(name) => f.write_char('@').and_then(|()| identifier(f, name)),
            Attr::Array(items) => write!(f, "[{}]", Commas(items)),
            Attr::Dict(entries) => entries.fmt(f),
            Attr::List(ty, values) => {
                write!(f, "array<{ty}{}", if values.is_empty() { "" } else { ": " })?;
                commas(f, values.iter(), |f, &value| if *ty == Type::I1 { (value != 0).fmt(f) } else { value.fmt(f) })?;
                f.write_char('>')
            }
            Attr::Map(map) => write!(f, "affine_map<{map}>"),
            Attr::Set(set) => write!(f, "affine_set<{set}>"),
            Attr::Strided(strides, offset) => {
                f.write_str("strided<[")?;
                commas(f, strides.iter(), |f, &stride| size(f, stride))?;
                f.write_char(']')?;
                if *offset != 0 {
                    f.write_str(", offset: ")?;
                    size(f, *offset)?;
                }
                f.write_char('>')
            }
            Attr::Dialect(name, body) if body.is_empty() => write!(f, "#{name}"),
            Attr::Dialect(name, body) => write!(f, "#{name}<{body}>"),
            Attr::Opaque(text, None) => f.write_str(text),
            Attr::Opaque(text, Some(ty)) => write!(f, "{text} : {ty}"),
        }
    }
}

impl Display for Attrs {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('{')?;
        commas(f, self.iter(), |f, (name, value)| {
            identifier(f, name)?;
            if *value == Attr::Unit { Ok(()) } else { write!(f, " = {value}") }
        })?;
        f.write_char('}')
    }
}

/// Numbers values in order of first mention, so that equal programs print the same.
#[derive(Default)]
struct Printer {
    numbers: FxHashMap<ValueId, usize>,
    depth: usize,
}

impl Printer {
    fn value(&mut self, f: &mut Formatter<'_>, value: &Value) -> fmt::Result {
        let next = self.numbers.len();
        write!(f, "%{}", self.numbers.entry(value.id).or_insert(next))
    }

    fn values(&mut self, f: &mut Formatter<'_>, values: &[Value]) -> fmt::Result {
        commas(f, values, |f, value| self.value(f, value))
    }

    fn arguments(&mut self, f: &mut Formatter<'_>, args: &[Value]) -> fmt::Result {
        f.write_char('(')?;
        commas(f, args, |f, arg| self.value(f, arg).and_then(|()| write!(f, ": {}", arg.ty)))?;
        f.write_char(')')
    }

    fn indent(&self, f: &mut Formatter<'_>) -> fmt::Result {
        (0..self.depth).try_for_each(|_| f.write_str("  "))
    }

    fn region(&mut self, f: &mut Formatter<'_>, region: &Region, in_function: bool) -> fmt::Result {
        f.write_str("{\n")?;
        for (i, block) in region.blocks.iter().enumerate() {
            if i > 0 || (!in_function && (!block.args.is_empty() || block.ops.is_empty())) {
                self.indent(f)?;
                write!(f, "^bb{i}")?;
                if !block.args.is_empty() {
                    self.arguments(f, &block.args)?;
                }
                f.write_str(":\n")?;
            }
            self.depth += 1;
            // A bare `return` would take the results of an op after it for its operands.
            (1..)
                .zip(&block.ops)
                .try_for_each(|(count, op)| self.op(f, op, in_function && count == block.ops.len()))?;
            self.depth -= 1;
        }
        self.indent(f)?;
        f.write_char('}')
    }

    fn generic(&mut self, f: &mut Formatter<'_>, op: &Op) -> fmt::Result {
        if op.kind().is_some() { write!(f, "\"{}\"", op.name()) } else { quoted(f, op.name()) }?;
        f.write_char('(')?;
        self.values(f, &op.operands)?;
        f.write_char(')')?;
        if !op.successors.is_empty() {
            f.write_char('[')?;
            commas(f, &op.successors, |f, block| write!(f, "^bb{block}"))?;
            f.write_char(']')?;
        }
        if let Some(properties) = &op.properties {
            write!(f, " <{properties}>")?;
        }
        if !op.regions.is_empty() {
            f.write_str(" (")?;
            commas(f, &op.regions, |f, region| self.region(f, region, false))?;
            f.write_char(')')?;
        }
        if !op.attrs.is_empty() {
            write!(f, " {}", op.attrs)?;
        }
        f.write_str(" : (")?;
        commas(f, &op.operands, |f, operand| operand.ty.fmt(f))?;
        f.write_char(')')?;
        result_types(f, op.results.iter().map(|result| &result.ty))?;
        f.write_char('\n')
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Printer::default().op(f, self, false)
    }
}

/// `{}` leaves out a `module` that says nothing; `{:#}` always prints it.
impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let lone_module = matches!(self.ops.as_slice(), [op] if op.is_module());
        let wrapped = f.alternate() || lone_module || !self.attrs.is_empty();
        if wrapped {
            // Newer releases refuse a name among the attributes.
            let (mut attrs, name) = (self.attrs.clone(), self.attrs.get("sym_name").and_then(Attr::as_str));
            f.write_str("module ")?;
            if let (Some(name), Some(Attr::Str(_))) = (name, self.attrs.get("sym_name")) {
                attrs.remove("sym_name");
                write!(f, "{} ", Attr::Symbol(name.into()))?;
            }
            if attrs.is_empty() { f.write_str("{\n") } else { writeln!(f, "attributes {attrs} {{") }?;
        }
        let mut printer = Printer { depth: wrapped.into(), ..Printer::default() };
        let shares_values = self.ops.iter().any(|op| !op.results.is_empty());
        for op in &self.ops {
            if !shares_values {
                printer.numbers.clear();
            }
            printer.op(f, op, false)?;
        }
        if wrapped {
            f.write_str("}\n")?;
        }
        if !self.resources.is_empty() {
            writeln!(f, "{{-#\n  {}\n#-}}", self.resources.join(",\n  "))?;
        }
        Ok(())
    }
}
