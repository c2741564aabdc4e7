//! Types.

use super::{Parser, Result};
use crate::{Attr, Container, DYNAMIC, Float, Shaped, Sign, Signature, Type};

/// No tool is tested beyond this, and a vector's scalable dimensions are kept as 64 bits.
const MAX_RANK: usize = 64;

fn scalar_type(word: &str) -> Option<Type> {
    let integer = |prefix: &str, sign| {
        let width = word.strip_prefix(prefix)?.parse().ok().filter(|width| *width < 1 << 24)?;
        Some(Type::Int(width, sign))
    };
    let other_float = ["f4E", "f6E", "f8E"].iter().any(|prefix| word.starts_with(prefix));
    integer("i", Sign::Signless)
        .or_else(|| Float::named(word).map(Type::Float))
        .or_else(|| (word == "index").then_some(Type::Index))
        .or_else(|| integer("ui", Sign::Unsigned))
        .or_else(|| integer("si", Sign::Signed))
        .or_else(|| {
            (other_float || matches!(word, "none" | "tf32" | "f80" | "f128")).then(|| Type::Opaque(word.into()))
        })
}

impl Parser<'_> {
    pub(crate) fn peek_type(&self) -> bool {
        let word = self.peek_word();
        self.peek("(")
            || self.peek("!")
            || matches!(word, "vector" | "tensor" | "memref" | "tuple" | "complex")
            || scalar_type(word).is_some()
    }

    pub(crate) fn ty(&mut self) -> Result<Type> {
        let word = self.peek_word();
        if let Some(ty) = scalar_type(word) {
            self.advance(word.len());
            return Ok(ty);
        }
        self.nested(|parser| match word {
            "vector" => parser.shaped(Container::Vector),
            "tensor" => parser.shaped(Container::Tensor),
            "memref" => parser.shaped(Container::MemRef),
            "tuple" => {
                parser.word()?;
                Ok(Type::Tuple(parser.list("<", ">", Self::ty)?.into()))
            }
            "complex" => parser.complex(),
            _ if parser.peek("(") => parser.signature().map(|signature| Type::Function(signature.into())),
            _ if parser.peek("!") => parser.dialect_type(),
            _ => parser.expected("a type"),
        })
    }

    fn complex(&mut self) -> Result<Type> {
        self.word()?;
        self.expect("<")?;
        let part = self.ty()?;
        self.expect(">")?;
        Ok(match part {
            Type::Float(format) if !format.is_narrow() => Type::Complex(format),
            _ => Type::Opaque(format!("complex<{part}>").into()),
        })
    }

    pub(crate) fn types(&mut self) -> Result<Vec<Type>> {
        self.commas(Self::ty)
    }

    /// `(inputs) -> results`.
    pub(crate) fn signature(&mut self) -> Result<Signature> {
        let inputs = self.list("(", ")", Self::ty)?;
        self.expect("->")?;
        Ok(Signature { inputs, results: self.result_types()? })
    }

    /// One type, or any number in parentheses.
    pub(crate) fn result_types(&mut self) -> Result<Vec<Type>> {
        if self.peek("(") { self.list("(", ")", Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    /// `-> results`, or nothing.
    pub(crate) fn arrow_types(&mut self) -> Result<Vec<Type>> {
        if self.eat("->") { self.result_types() } else { Ok(Vec::new()) }
    }

    fn dialect_type(&mut self) -> Result<Type> {
        let at = self.at;
        let name = self.prefixed("!", "a type name")?;
        let body = if self.peek("<") && self.at == self.token_end { self.group_text()? } else { String::new() };
        if body.is_empty() && !name.contains('.') {
            return match self.alias(name, at)? {
                Attr::Type(ty) => Ok(ty),
                _ => self.error_at(at, format!("`{name}` is not a type")),
            };
        }
        Ok(match (name, body.trim_matches(['<', '>', ' ']).parse()) {
            ("!tosa.shape", Ok(rank)) => Type::TosaShape(rank),
            _ => Type::Opaque(format!("{name}{body}").into()),
        })
    }

    fn size(&mut self) -> Result<i64> {
        let at = self.at;
        match self.advance(self.run(0, |byte| byte.is_ascii_digit())).parse() {
            Ok(size) => Ok(size),
            Err(_) => self.error_at(at, "expected a size that fits in 63 bits"),
        }
    }

    fn times(&mut self) -> Result<()> {
        if !self.rest().starts_with('x') {
            return self.expected("`x` after a dimension");
        }
        self.advance(1);
        Ok(())
    }

    fn shaped(&mut self, container: Container) -> Result<Type> {
        let start = self.at;
        self.word()?;
        self.expect("<")?;
        let is_vector = container == Container::Vector;
        let mut shaped = Shaped::new(container, None, Type::Index);
        if !is_vector && self.eat("*") {
            self.times()?;
        } else {
            let mut dims = Vec::new();
            while self.peek_number() || self.peek("?") || (is_vector && self.peek("[")) {
                if dims.len() == MAX_RANK {
                    return self.over_limit(start, format!("more than {MAX_RANK} dimensions"));
                }
                let scalable = self.eat("[");
                shaped.scalable |= u64::from(scalable) << dims.len();
                dims.push(if self.eat("?") { DYNAMIC } else { self.size()? });
                if scalable {
                    self.expect("]")?;
                }
                self.times()?;
            }
            if is_vector && dims.iter().any(|&dim| dim <= 0) {
                return self.error_at(start, "a vector's sizes must be positive constants");
            }
            shaped.dims = Some(dims);
        }
        let at = self.at;
        shaped.elem = self.ty()?;
        let holds = match shaped.elem.container() {
            None if shaped.elem.complex().is_some() => !is_vector,
            None if shaped.elem.is_quantized() => container != Container::MemRef,
            None => shaped.elem.signature().is_none(),
            Some(Container::Vector) => !is_vector,
            Some(inner) => inner == Container::MemRef && container == Container::MemRef,
        };
        if !holds {
            return self.error_at(at, "this cannot be an element type here");
        }
        self.shaped_attrs(&mut shaped)?;
        self.expect(">")?;
        Ok(shaped.into())
    }

    fn shaped_attrs(&mut self, shaped: &mut Shaped) -> Result<()> {
        let rank = shaped.dims.as_ref().map(Vec::len);
        if shaped.container == Container::Tensor && rank.is_some() && self.eat(",") {
            shaped.encoding = Some(self.attr()?);
        }
        while shaped.container == Container::MemRef && shaped.space.is_none() && self.eat(",") {
            let at = self.at;
            match self.attr()? {
                Attr::Map(map) if Some(map.dims) != rank => {
                    return self.error_at(at, "the layout's rank is not the memref's");
                }
                Attr::Strided(strides, _) if Some(strides.len()) != rank => {
                    return self.error_at(at, "the layout needs one stride for each dimension");
                }
                Attr::Map(map) if map.is_identity() => {}
                layout @ (Attr::Map(_) | Attr::Strided(..)) => shaped.layout = Some(layout),
                // A dialect's attribute is a layout if it says so, or if a memory space follows it.
                layout if self.peek(",") || matches!(&layout, Attr::Dialect(name, _) if name.ends_with(".tiled")) => {
                    shaped.layout = Some(layout);
                }
                space if space.as_int() == Some(0) => {}
                space => shaped.space = Some(space),
            }
        }
        Ok(())
    }
}
