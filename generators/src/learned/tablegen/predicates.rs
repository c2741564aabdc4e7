//! TableGen's predicates are trees with C++ at the leaves. A few forms of leaf make up nearly all of them.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use plumbline_ir::registry::{AttrConstraint, TypeConstraint};
use plumbline_ir::{Attr, Container, Sign, Type, parse_type};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::records::{Record, plain};
use super::samples::Classes;
use crate::learned::regex;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Predicate {
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
    Not(Box<Predicate>),
    /// It holds of the part of `$_self` that the code gives.
    Of(String, Box<Predicate>),
    Code(String),
    /// An integer of this width with one of these values.
    Cases(u32, Vec<i64>),
}

impl Predicate {
    pub fn read(record: Option<Record<'_>>) -> Predicate {
        const MOST_NODES: usize = 4000;
        Predicate::read_within(record, 0, &mut { MOST_NODES })
    }

    fn read_within(record: Option<Record<'_>>, depth: usize, nodes: &mut usize) -> Predicate {
        const DEEPEST: usize = 24;
        let (Some(record), true) = (record, depth < DEEPEST && *nodes > 0) else {
            return Predicate::Code(String::new());
        };
        *nodes -= 1;
        if record.is("CPred") {
            return Predicate::Code(plain(record.text("predExpr")));
        }
        let children = record.records("children").into_iter().take(*nodes);
        let children = children.map(|child| Predicate::read_within(Some(child), depth + 1, nodes)).collect();
        if record.is("Or") {
            Predicate::Any(children)
        } else if record.is("Neg") {
            Predicate::Not(Predicate::All(children).into())
        } else if record.is("SubstLeaves") {
            Predicate::Of(plain(record.text("replacement")), Predicate::All(children).into())
        } else {
            Predicate::All(children)
        }
    }

    pub fn on_types(&self, classes: &Classes<'_>) -> TypeConstraint {
        let each = |parts: &[Predicate]| parts.iter().map(|part| part.on_types(classes)).collect();
        match self {
            Predicate::All(parts) => all_of(each(parts)),
            Predicate::Any(options) => TypeConstraint::AnyOf(each(options)),
            Predicate::Not(inner) => TypeConstraint::Not(inner.on_types(classes).into()),
            Predicate::Of(part, inner) => of_part(part, inner.on_types(classes)),
            Predicate::Code(code) => type_leaf(code, classes),
            Predicate::Cases(..) => TypeConstraint::Any,
        }
    }

    pub fn on_attrs(&self, classes: &Classes<'_>) -> AttrConstraint {
        let each = |parts: &[Predicate]| parts.iter().map(|part| part.on_attrs(classes)).collect();
        match self {
            Predicate::All(parts) => all_of_attrs(each(parts)),
            Predicate::Any(options) => AttrConstraint::AnyOf(each(options)),
            Predicate::Of(part, inner) if part == "attr" => AttrConstraint::Array(inner.on_attrs(classes).into()),
            Predicate::Of(part, inner) if part.starts_with("cast<TypeAttr>") => {
                AttrConstraint::Type(inner.on_types(classes))
            }
            Predicate::Not(_) | Predicate::Of(..) => AttrConstraint::Unknown(String::new()),
            Predicate::Code(code) => attr_leaf(code, classes),
            Predicate::Cases(width, cases) => {
                AttrConstraint::one_of(cases.iter().map(|&case| Attr::int(case.into(), Type::int(*width))))
            }
        }
    }
}

fn all_of(parts: Vec<TypeConstraint>) -> TypeConstraint {
    let mut flat = Vec::new();
    for part in parts {
        match part {
            TypeConstraint::Any => {}
            TypeConstraint::AllOf(inner) => flat.extend(inner),
            part => flat.push(part),
        }
    }
    if flat.len() > 1 { TypeConstraint::AllOf(flat) } else { flat.pop().unwrap_or(TypeConstraint::Any) }
}

/// Parts about one thing are joined, so that a value is drawn to meet them all.
fn all_of_attrs(parts: Vec<AttrConstraint>) -> AttrConstraint {
    use AttrConstraint::{AllOf, Any, Array, Constant, Type};
    let mut joined: Vec<AttrConstraint> = Vec::new();
    for part in parts.into_iter().flat_map(|part| if let AllOf(inner) = part { inner } else { vec![part] }) {
        match (joined.first_mut(), part) {
            (_, Any) => {}
            (Some(Constant(old)), Constant(new)) | (Some(Type(old)), Type(new)) => {
                *old = all_of(vec![old.clone(), new])
            }
            (Some(Array(old)), Array(new)) => **old = all_of_attrs(vec![(**old).clone(), *new]),
            (_, part) => joined.push(part),
        }
    }
    if joined.len() > 1 { AllOf(joined) } else { joined.pop().unwrap_or(Any) }
}

/// Whether a getter is called on a tensor, a vector or a memref, and not on a type that is kept as text.
pub(super) fn is_on_shaped(code: &str) -> bool {
    static SHAPED: LazyLock<Regex> = LazyLock::new(|| regex(r"cast<(Shaped|Vector|\w*Tensor|\w*MemRef)Type>"));
    SHAPED.is_match(code) || code == "elementType"
}

fn of_part(part: &str, inner: TypeConstraint) -> TypeConstraint {
    match part {
        "$_self" => inner,
        _ if is_on_shaped(part) => TypeConstraint::Shaped(None, inner.into()),
        _ if part.starts_with("cast<") && part.ends_with("Type()") => TypeConstraint::Holding(inner.into()),
        _ => TypeConstraint::Unknown(part.to_owned()),
    }
}

/// The code without casts and outer parentheses.
fn bare(code: &str) -> String {
    static CAST: LazyLock<Regex> = LazyLock::new(|| regex(r"cast<[\w:]+>\(\$_self\)"));
    let code = code.strip_prefix('(').and_then(|code| code.strip_suffix(')')).unwrap_or(code);
    CAST.replace_all(code, "$$_self").into_owned()
}

/// The classes in `isa<A,B>($_self)`.
fn isa(code: &str) -> Option<impl Iterator<Item = &str>> {
    let list = code.strip_prefix("isa<").and_then(|rest| rest.strip_suffix(">($_self)"));
    let list = list.or_else(|| code.strip_prefix("$_self.isa<")?.strip_suffix(">()"))?;
    if list.contains('(') { None } else { Some(list.split(',')) }
}

/// `$_self.GETTER() >= 2` and its like: the getter, and the values that pass.
fn comparison(code: &str) -> Option<(&str, RangeInclusive<i64>)> {
    static COMPARISON: LazyLock<Regex> = LazyLock::new(|| regex(r"^\$_self\.(\w+)\(\)(==|>=|<=|>|<)(-?[0-9]{1,18})$"));
    let (_, [getter, operator, number]) = COMPARISON.captures(code)?.extract();
    let number: i64 = number.parse().ok()?;
    let range = match operator {
        "==" => number..=number,
        ">=" => number..=i64::MAX,
        ">" => number + 1..=i64::MAX,
        "<=" => i64::MIN..=number,
        _ => i64::MIN..=number - 1,
    };
    Some((getter, range))
}

fn sizes(range: &RangeInclusive<i64>) -> RangeInclusive<usize> {
    let size = |bound: &i64| usize::try_from(*bound).unwrap_or(0);
    size(range.start())..=size(range.end())
}

fn numbers_in_braces(code: &str) -> Option<Vec<i64>> {
    code.split_once('{')?.1.split_once('}')?.0.split(',').map(|number| number.parse().ok()).collect()
}

fn any_ranked() -> TypeConstraint {
    TypeConstraint::Rank(0..=usize::MAX)
}

fn builtin_class(class: &str) -> Option<TypeConstraint> {
    use TypeConstraint::{AllOf, Any, Exact, Float, Function, Integer, Named, Not, Scalable, Shaped};
    let [vector, tensor, memref] =
        [Container::Vector, Container::Tensor, Container::MemRef].map(|kind| TypeConstraint::shaped(kind, Any));
    Some(match class.strip_suffix("Type")? {
        "" => Any,
        "Integer" => Integer { width: None, sign: None },
        "Index" => Exact(Type::Index),
        "Float" => Float,
        "Function" => Function,
        "Complex" => Named("complex".to_owned()),
        "Tuple" => Named("tuple".to_owned()),
        "Shaped" => Shaped(None, Any.into()),
        "Vector" => vector,
        "FixedVector" => AllOf(vec![vector, Not(Scalable.into())]),
        "ScalableVector" => AllOf(vec![vector, Scalable]),
        "Tensor" => tensor,
        "RankedTensor" => AllOf(vec![tensor, any_ranked()]),
        "UnrankedTensor" => AllOf(vec![tensor, Not(any_ranked().into())]),
        "BaseMemRef" => memref,
        "MemRef" => AllOf(vec![memref, any_ranked()]),
        "UnrankedMemRef" => AllOf(vec![memref, Not(any_ranked().into())]),
        "None" => Exact(parse_type("none").ok()?),
        "BFloat16" => Exact(Type::BF16),
        "FloatTF32" => Exact(parse_type("tf32").ok()?),
        other => Exact(parse_type(&format!("f{}", other.strip_prefix("Float")?)).ok()?),
    })
}

/// `$_self.isSignlessInteger(8)`, `$_self.isF32()` and their like.
fn type_test(code: &str) -> Option<TypeConstraint> {
    use TypeConstraint::{AnyOf, Exact, Float, Integer};
    let (test, width) = code.strip_prefix("$_self.is")?.strip_suffix(')')?.split_once('(')?;
    let sign = [("Signless", Sign::Signless), ("Signed", Sign::Signed), ("Unsigned", Sign::Unsigned)]
        .into_iter()
        .find_map(|(word, sign)| Some((test.strip_prefix(word)?, sign)));
    let integer = Integer { width: width.parse().ok(), sign: sign.map(|(_, sign)| sign) };
    Some(match sign.map_or(test, |(rest, _)| rest) {
        "Integer" => integer,
        "Index" => Exact(Type::Index),
        "IntOrIndex" => AnyOf(vec![integer, Exact(Type::Index)]),
        "IntOrFloat" => AnyOf(vec![integer, Float]),
        "IntOrIndexOrFloat" => AnyOf(vec![integer, Exact(Type::Index), Float]),
        "BF16" | "TF32" | "F16" | "F32" | "F64" | "F80" | "F128" => Exact(parse_type(&test.to_lowercase()).ok()?),
        other => builtin_class(&format!("{other}Type")).filter(|_| other.starts_with("Float"))?,
    })
}

fn type_leaf(written: &str, classes: &Classes<'_>) -> TypeConstraint {
    use TypeConstraint::{AllOf, Any, AnyOf, Dims, ElementCount, Encoded, Float, Rank, Scalable, StaticShape, Unknown};
    let code = bare(written);
    let unknown = Unknown(code.clone());
    if let Some(names) = isa(&code) {
        let mut options: Vec<_> = names.map(|name| builtin_class(name).unwrap_or_else(|| classes.ty(name))).collect();
        return if options.len() == 1 { options.remove(0) } else { AnyOf(options) };
    }
    if let Some(inner) = code.strip_prefix("$_self.getElementType()") {
        return of_part(written, type_leaf(&format!("$_self{inner}"), classes));
    }
    let is_dialect_type = written.contains("::") && written.contains("cast<") && !is_on_shaped(written);
    match (comparison(&code), code.as_str()) {
        (Some((_, range)), _) if is_dialect_type => classes.with_parameter(written, range).unwrap_or(unknown),
        (Some(("getRank", range)), _) => Rank(sizes(&range)),
        (Some(("getNumElements", range)), _) => ElementCount(sizes(&range)),
        (_, "true") => Any,
        (_, "$_self.hasRank()") => any_ranked(),
        (_, "$_self.hasStaticShape()") => StaticShape,
        (_, "$_self.isScalable()" | "$_self.allDimsScalable()" | "$_self.getScalableDims().back()") => Scalable,
        (_, "$_self.hasTrait<ValueSemantics>()") => {
            AnyOf([Container::Vector, Container::Tensor].map(|kind| TypeConstraint::shaped(kind, Any)).to_vec())
        }
        _ if code.starts_with("$_self.getShape()==") => numbers_in_braces(&code).map_or(unknown, Dims),
        // A function of the dialect's own, such as `isPackedVector($_self)`, has only its name to go by.
        _ if code.ends_with("($_self)") && code.matches('(').count() == 1 => match code.as_str() {
            name if name.starts_with('!') && !name.starts_with("!!") => unknown,
            name if name.contains("Encoding(") => AllOf(vec![Encoded, unknown]),
            name if name.contains("Or") => unknown,
            name if name.contains("VectorType(") => {
                AllOf(vec![TypeConstraint::shaped(Container::Vector, Any), Rank(1..=1), unknown])
            }
            name if name.contains("Float") => AllOf(vec![Float, unknown]),
            _ => unknown,
        },
        _ => type_test(&code).unwrap_or(unknown),
    }
}

fn builtin_attr(class: &str) -> Option<AttrConstraint> {
    use AttrConstraint::{Any, Array, Constant, Dict, Exact, List, Map, Str, Symbol};
    let integer = || {
        TypeConstraint::AnyOf(vec![
            TypeConstraint::Integer { width: None, sign: None },
            TypeConstraint::Exact(Type::Index),
        ])
    };
    let elements = |elem: TypeConstraint| Constant(TypeConstraint::Shaped(None, elem.into()));
    Some(match class {
        "Attribute" | "TypedAttr" => Any,
        "UnitAttr" => Exact(Attr::Unit),
        "BoolAttr" => Constant(TypeConstraint::Exact(Type::I1)),
        "IntegerAttr" => Constant(integer()),
        "FloatAttr" => Constant(TypeConstraint::Float),
        "StringAttr" => Str,
        "TypeAttr" => AttrConstraint::Type(TypeConstraint::Any),
        "ArrayAttr" => Array(Any.into()),
        "DictionaryAttr" => Dict,
        "SymbolRefAttr" | "FlatSymbolRefAttr" => Symbol,
        "AffineMapAttr" => Map,
        "ElementsAttr" | "DenseElementsAttr" => elements(TypeConstraint::Any),
        "DenseIntElementsAttr" => elements(integer()),
        "DenseFPElementsAttr" => elements(TypeConstraint::Float),
        "DenseBoolArrayAttr" => List(Type::I1),
        _ => List(Type::int(class.strip_prefix("DenseI")?.strip_suffix("ArrayAttr")?.parse::<u8>().ok()?.into())),
    })
}

fn attr_leaf(written: &str, classes: &Classes<'_>) -> AttrConstraint {
    use AttrConstraint::{Any, AnyOf, Constant, Exact, Length, Unknown, Within};
    let code = bare(written);
    if let Some(names) = isa(&code) {
        let mut options: Vec<_> = names.map(|name| builtin_attr(name).unwrap_or_else(|| classes.attr(name))).collect();
        return if options.len() == 1 { options.remove(0) } else { AnyOf(options) };
    }
    if written.contains("cast<TypeAttr>") {
        return AttrConstraint::Type(type_leaf(&code.replace("$_self.getValue()", "$_self"), classes));
    }
    if let Some(test) = code.strip_prefix("$_self.getType().getElementType()") {
        return Constant(TypeConstraint::Shaped(None, type_leaf(&format!("$_self{test}"), classes).into()));
    }
    if code.contains("$_self.getType()") {
        return Constant(type_leaf(&code.replace("$_self.getType()", "$_self"), classes));
    }
    if let Some(text) = code.strip_prefix("$_self.getValue()==\"").and_then(|rest| rest.strip_suffix('"')) {
        return Exact(Attr::str(text));
    }
    match (comparison(&code), code.as_str()) {
        (Some(("getInt", range)), _) => Within(range),
        (Some(("size", range)), _) => Length(sizes(&range)),
        (_, "true") => Any,
        (_, "!$_self.getValue().isNegative()") => Within(0..=i64::MAX),
        (_, "$_self.getValue().isStrictlyPositive()" | "$_self.getValue().isPowerOf2()") => Within(1..=i64::MAX),
        _ if code.starts_with("is_contained({") => match numbers_in_braces(&code) {
            Some(numbers) => AnyOf(numbers.into_iter().map(|number| Within(number..=number)).collect()),
            None => Unknown(code),
        },
        _ => Unknown(code),
    }
}
