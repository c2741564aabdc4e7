//! The LLVM dialect's own types. They are kept as text, and read here into the builtin types of the same structure.

use crate::{Type, parse_type};

/// Arrays are read as tuples with one type for each element, so their size and nesting are limited.
const LONGEST_ARRAY: usize = 64;
pub(super) const DEEPEST: usize = 8;

/// A struct as a tuple, an array of vectors as a vector of higher rank, any other array as a tuple, and a function
/// type as a builtin one. Other types, and those too large to read, stay as they are.
pub fn structure(ty: &Type) -> Type {
    match ty {
        Type::Opaque(text) if text.starts_with("!llvm.") => read(text, 0).unwrap_or_else(|| ty.clone()),
        _ => ty.clone(),
    }
}

/// Whether the elements of `source` are floats that LLVM lacks, and those of `lowered` the integers that hold them.
pub fn is_held_as_integer(source: &Type, lowered: &Type) -> bool {
    source.float().is_some_and(|format| format.width() <= 8 && *lowered.elem() == Type::int(format.width()))
}

pub fn is_pointer(ty: &Type) -> bool {
    matches!(ty, Type::Opaque(text) if text.starts_with("!llvm.ptr"))
}

/// The type of what lies at `position` in a struct or an array.
pub(super) fn member(aggregate: &Type, position: &[i64]) -> Option<Type> {
    position.iter().try_fold(structure(aggregate), |ty, &index| match (&ty, ty.dims()?) {
        (Type::Tuple(fields), _) => fields.get(usize::try_from(index).ok()?).cloned(),
        (_, [size, inner @ ..]) if !inner.is_empty() && (0..*size).contains(&index) => Some(ty.with_dims(inner)),
        _ => None,
    })
}

/// As [`member`], but spelled as a program spells it.
pub(super) fn written_member(aggregate: &Type, position: &[i64]) -> Option<Type> {
    let Type::Opaque(text) = aggregate else { return None };
    let mut text = text.trim_start_matches("!llvm.");
    for &index in position {
        let (name, body) = text.strip_suffix('>')?.split_once('<')?;
        text = match name {
            "struct" => split(body.trim().strip_prefix('(')?.strip_suffix(')')?, ',').nth(index.try_into().ok()?)?,
            "array" => body.split_once('x')?.1,
            _ => return None,
        };
        text = text.trim().trim_start_matches("!llvm.");
    }
    parse_type(text).or_else(|_| parse_type(&format!("!llvm.{text}"))).ok()
}

/// Splits at the separators that stand outside all brackets.
pub(super) fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0usize;
    let separates = move |c: char| {
        let outside = depth == 0;
        match c {
            '<' | '(' => depth += 1,
            '>' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        outside && c == separator
    };
    text.split(separates).map(str::trim).filter(|part| !part.is_empty())
}

pub(super) fn read(text: &str, depth: usize) -> Option<Type> {
    if depth >= DEEPEST {
        return None;
    }
    let text = text.trim().trim_start_matches("!llvm.");
    let inside = |name: &str| text.strip_prefix(name)?.strip_prefix('<')?.strip_suffix('>');
    let list = |text: &str| split(text, ',').map(|part| read(part, depth + 1)).collect::<Option<Vec<_>>>();
    if let Some(body) = inside("struct") {
        Some(Type::Tuple(list(body.trim().strip_prefix('(')?.strip_suffix(')')?)?.into()))
    } else if let Some((count, element)) = inside("array").and_then(|body| body.split_once('x')) {
        let (count, element) = (count.trim().parse::<usize>().ok()?, read(element, depth + 1)?);
        match element.dims() {
            Some(dims) if element.is_vector() && !element.is_scalable() && count > 0 => {
                Some(element.with_dims(&[&[i64::try_from(count).ok()?], dims].concat()))
            }
            _ => (count <= LONGEST_ARRAY && !matches!(element, Type::Tuple(_)))
                .then(|| Type::Tuple(vec![element; count].into())),
        }
    } else if let Some((count, element)) = inside("vec").and_then(|body| body.split_once('x')) {
        Some(Type::vector(&[count.trim().parse::<u32>().ok()?.into()], read(element, depth + 1)?))
    } else if let Some(body) = inside("func") {
        let mut parts = split(body, '(');
        let (result, inputs) = (parts.next()?, parts.next()?.strip_suffix(')')?);
        let results = if result == "void" { Vec::new() } else { vec![read(result, depth + 1)?] };
        Some(Type::function(list(inputs)?, results))
    } else if text.starts_with("ptr") {
        Some(Type::Opaque(format!("!llvm.{text}").into()))
    } else {
        parse_type(text).ok()
    }
}

/// One of the dialect's own types, with each scalable vector in it at its length for `vscale`. `None` if it has none.
pub fn at_vscale(ty: &Type, vscale: usize) -> Option<Type> {
    let Type::Opaque(text) = ty else { return None };
    let (head, rest) = text.strip_prefix("!llvm.")?.split_once("vector<[")?;
    let mut fixed = format!("!llvm.{head}");
    for part in rest.split("vector<[") {
        let (length, after) = part.split_once(']')?;
        fixed += &format!("vector<{}{after}", length.parse::<usize>().ok()?.checked_mul(vscale)?);
    }
    Some(Type::Opaque(fixed.into()))
}
