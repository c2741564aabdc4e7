//! Dialect types and attributes. Their formats suggest texts, and the compiler says which of those it reads.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use plumbline_ir::parse_type;
use plumbline_ir::registry::{AttrConstraint, TypeConstraint};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::records::{Argument, Record, names_class, plain};
use crate::learned::regex;

/// How many texts are tried for a type or an attribute that is not an enum.
const VARIANTS: usize = 8;
const MOST_CASES: usize = 32;
const TYPES: [&str; 8] = ["f32", "i32", "i64", "f16", "vector<4xf32>", "memref<4xf32>", "tensor<4xf32>", "index"];

/// A `TypeDef` or an `AttrDef`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Parametric {
    /// With its sigil: `!dsp.stream`, `#dsp.window`.
    pub name: String,
    pub class: String,
    pub interfaces: Vec<String>,
    format: String,
    parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Parameter {
    name: String,
    class: String,
    default: String,
    /// The keywords of an enum.
    cases: Vec<String>,
}

/// The texts that the compiler has read, by the name of their type or attribute.
pub(super) type Samples = BTreeMap<String, Vec<String>>;

/// `!dsp.tap` for both `!dsp.tap<1>` and `!dsp<tap 1>`. For a builtin type, its keyword.
pub(super) fn name_of(text: &str) -> String {
    let word = |text: &str| text.split(|c: char| !c.is_alphanumeric() && !"!#_.".contains(c)).next().map(str::to_owned);
    let head = word(text).unwrap_or_default();
    match text[head.len()..].strip_prefix('<').and_then(word) {
        Some(mnemonic) if head.starts_with(['!', '#']) && !head.contains('.') => format!("{head}.{mnemonic}"),
        _ => head,
    }
}

fn keywords(record: Record<'_>) -> Vec<String> {
    let keyword = |case: Record<'_>| match case.text("str") {
        word if word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || c == '_') => {
            word.to_owned()
        }
        other => format!("{other:?}"),
    };
    record.records("enumerants").into_iter().take(MOST_CASES).map(keyword).collect()
}

impl Parametric {
    /// `enums` are those of the file, since a parameter names its enum only by the C++ class.
    pub fn read(record: Record<'_>, enums: &[Record<'_>]) -> Option<Parametric> {
        let (dialect, mnemonic) = (record.record("dialect")?, record.text("mnemonic"));
        if mnemonic.is_empty() || dialect.text("name") == "builtin" {
            return None;
        }
        let parameter = |Argument { name, record: parameter, text }| {
            let class = plain(parameter.map_or(text, |parameter| parameter.text("cppType")));
            let inner = innermost(&class).rsplit("::").next().unwrap_or_default();
            let named = || enums.iter().copied().find(|info| info.text("className") == inner);
            let cases = record.record("enum").or_else(named).map(keywords).unwrap_or_default();
            let default = parameter.map_or("", |parameter| parameter.text("defaultValue")).to_owned();
            Parameter { name: name.to_owned(), class, default, cases }
        };
        let interfaces = record.traits().into_iter().map(|own| own.text("cppInterfaceName").to_owned());
        let is_own_type = |argument: &Argument<'_>| argument.record.is_some_and(|r| r.is("AttributeSelfTypeParameter"));
        Some(Parametric {
            name: format!("{}{}.{mnemonic}", if record.is("TypeDef") { '!' } else { '#' }, dialect.text("name")),
            class: plain(&format!("{}::{}", dialect.text("cppNamespace"), record.text("cppClassName"))),
            interfaces: interfaces.filter(|name| !name.is_empty()).collect(),
            format: record.text("assemblyFormat").to_owned(),
            parameters: record.dag("parameters").into_iter().filter(|p| !is_own_type(p)).map(parameter).collect(),
        })
    }

    pub fn keyword_count(&self) -> usize {
        self.parameters.iter().map(|parameter| parameter.cases.len()).sum()
    }

    /// One text for each case, if it is an enum whose format is known.
    pub fn cases(&self) -> Option<Vec<String>> {
        match &self.parameters[..] {
            [only] if !only.cases.is_empty() && !self.format.is_empty() => {
                Some(only.cases.iter().map(|case| self.render(&[Some(case.clone())], true)).collect())
            }
            _ => None,
        }
    }

    /// Texts to try. A parameter that is a dialect type or attribute itself is taken from `classes`.
    pub fn guesses(&self, classes: &Classes<'_>) -> Vec<String> {
        let options: Vec<Vec<String>> = self.parameters.iter().map(|parameter| parameter.values(classes)).collect();
        let mut texts = Vec::new();
        for variant in 0..VARIANTS {
            let value = |options: &Vec<String>| options.get(variant % options.len().max(1)).cloned();
            let values: Vec<Option<String>> = options.iter().map(value).collect();
            if self.parameters.iter().zip(&values).all(|(p, value)| value.is_some() || !p.default.is_empty()) {
                texts.push(self.render(&values, variant > 0));
            }
        }
        // A parser that is written in C++ most often reads a shape as tensors do.
        if self.format.is_empty() && self.parameters.iter().any(|parameter| parameter.class == "ArrayRef<int64_t>") {
            texts.extend(["4xf32", "16xi32", "16x16xf32", "8x16xf16"].map(|shape| format!("{}<{shape}>", self.name)));
        }
        texts
    }

    /// The format with these values. Optional parts are left out unless `full`.
    fn render(&self, values: &[Option<String>], full: bool) -> String {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| regex(r"`[^`]*`|\$\w+|[\w<>]+\(|\w+|\(|\)\s*\??"));
        let wanted = self.parameters.iter().zip(values).filter(|(p, _)| full || p.default.is_empty());
        let given: Vec<(&str, &str)> = wanted.filter_map(|(p, value)| Some((&*p.name, value.as_deref()?))).collect();
        let format = if self.format.is_empty() && !given.is_empty() { "`<` params `>`" } else { &self.format };
        // Each open group has its directive, its words, and whether a value is missing from it.
        let mut open = vec![("", Vec::<String>::new(), false)];
        for token in TOKEN.find_iter(format).map(|token| token.as_str()) {
            if token.ends_with('(') && !token.starts_with('`') {
                open.push((token, Vec::new(), false));
                continue;
            }
            let closed = if token.starts_with(')') && open.len() > 1 { open.pop() } else { None };
            let Some((directive, words, incomplete)) = open.last_mut() else { break };
            let entry = |&(name, value): &(&str, &str)| match *directive {
                "struct(" => format!("{name} = {value}"),
                _ => value.to_owned(),
            };
            match (closed, token.strip_prefix('$')) {
                (Some(("ref(", ..) | ("(", _, true)), _) => {}
                (Some((inner, parts, lacking)), _) => {
                    *incomplete |= lacking && parts.is_empty();
                    words.push(parts.join(if inner == "struct(" { ", " } else { " " }));
                }
                (None, Some(name)) => match given.iter().find(|(own, _)| *own == name) {
                    Some(found) => words.push(entry(found)),
                    None => *incomplete = true,
                },
                _ if token == "params" => words.push(given.iter().map(entry).collect::<Vec<_>>().join(", ")),
                _ => words.push(token.trim_matches('`').replace("\\n", "")),
            }
        }
        let body = open.into_iter().flat_map(|(_, words, _)| words).collect::<Vec<_>>().join(" ");
        match (body.trim(), self.name.split_once('.')) {
            (body, Some((dialect, mnemonic))) if !body.is_empty() && !body.starts_with('<') => {
                format!("{dialect}<{mnemonic} {body}>")
            }
            (body, _) => format!("{}{}", self.name, body.replace("< ", "<").replace(" >", ">")),
        }
    }
}

/// The `T` of `ArrayRef<T>` and `std::optional<T>`.
fn innermost(class: &str) -> &str {
    class.rsplit('<').next().unwrap_or(class).trim_end_matches('>')
}

impl Parameter {
    fn values(&self, classes: &Classes<'_>) -> Vec<String> {
        let class = innermost(&self.class);
        let fixed: &[&str] = match class.trim_start_matches("std::") {
            _ if !self.cases.is_empty() => return self.cases.clone(),
            "bool" | "BoolAttr" => &["true", "false"],
            "StringRef" | "StringAttr" | "string" => &["\"a\""],
            "Type" | "TypeAttr" => &TYPES,
            "IntegerType" => &["i32", "i8"],
            "FloatType" => &["f32", "f16"],
            "VectorType" => &["vector<4xf32>", "vector<64x128xf32>"],
            "MemRefType" | "ShapedType" => &["memref<4xf32>", "memref<64x64xf16, 3>"],
            "RankedTensorType" | "TensorType" => &["tensor<4xf32>"],
            "float" | "double" | "APFloat" | "FloatAttr" => &["1.0", "0.5"],
            "AffineMap" | "AffineMapAttr" => &["affine_map<(d0) -> (d0)>"],
            "SymbolRefAttr" | "FlatSymbolRefAttr" => &["@main"],
            "ArrayAttr" => &["[]", "[1]"],
            "DictionaryAttr" => &["{}"],
            array if array.starts_with("DenseI") => &["[1]", "[1, 1]", "[2, 4]"],
            "Attribute" | "IntegerAttr" | "APInt" | "unsigned" | "size_t" => &["1", "3", "8", "32", "0"],
            integer if integer.trim_start_matches('u').starts_with("int") => &["1", "3", "8", "32", "0"],
            _ => {
                let samples = classes.named(class).into_iter().filter_map(|name| classes.samples.get(name));
                return samples.flatten().take(VARIANTS).cloned().collect();
            }
        };
        fixed.iter().map(|&text| text.to_owned()).collect()
    }
}

/// Says which types and attributes a C++ class stands for.
pub(super) struct Classes<'a> {
    pub defined: &'a BTreeMap<String, Parametric>,
    /// Each dialect's name, by its C++ namespace.
    pub namespaces: &'a BTreeMap<String, String>,
    pub samples: &'a Samples,
}

fn letters(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}

/// Whether `short` is `long` with letters left out, as `ptr` is `pointer`.
fn abbreviates(short: &str, long: &str) -> bool {
    let mut rest = long.chars();
    short.get(..1) == long.get(..1) && short.chars().all(|letter| rest.any(|other| other == letter))
}

impl<'a> Classes<'a> {
    fn dialect(&self, class: &str) -> Option<&'a str> {
        let (namespace, _) = class.rsplit_once("::")?;
        self.namespaces.iter().find(|(path, _)| names_class(namespace, path)).map(|(_, name)| name.as_str())
    }

    /// The class itself, or those that implement it. A class that only C++ defines is looked for among the samples, by name.
    fn named(&self, class: &str) -> Vec<&'a str> {
        let last = class.rsplit("::").next().unwrap_or(class);
        let defined = |test: &dyn Fn(&Parametric) -> bool| -> Vec<&'a str> {
            self.defined.values().filter(|def| test(def)).map(|def| def.name.as_str()).collect()
        };
        let mut names = defined(&|def| names_class(class, &def.class));
        if names.is_empty() {
            names = defined(&|def| def.interfaces.iter().any(|interface| interface == last));
        }
        let stem =
            last.strip_suffix("Type").map(|stem| ('!', stem)).or(last.strip_suffix("Attr").map(|stem| ('#', stem)));
        if let (true, Some(dialect), Some((sigil, stem))) = (names.is_empty(), self.dialect(class), stem) {
            let (prefix, stem) = (format!("{sigil}{dialect}."), letters(stem));
            let stem = stem.strip_prefix(dialect).unwrap_or(&stem);
            let mnemonics = self.samples.keys().filter_map(|name| Some((name, letters(name.strip_prefix(&prefix)?))));
            let closest = mnemonics.filter(|(_, short)| abbreviates(short, stem)).max_by_key(|(_, short)| short.len());
            names.extend(closest.map(|(name, _)| name.as_str()));
        }
        names
    }

    pub fn ty(&self, class: &str) -> TypeConstraint {
        let names = self.named(class).into_iter().map(|name| TypeConstraint::Named(name.to_owned()));
        let (options, unknown) = (names.collect::<Vec<_>>(), TypeConstraint::Unknown(class.to_owned()));
        // Builtin types can implement a dialect's interface.
        let is_interface = class.contains("Interface") || class.contains("Like") || class.ends_with("ableType");
        match self.dialect(class) {
            _ if !options.is_empty() => TypeConstraint::AnyOf(options),
            Some(dialect) if !is_interface => {
                TypeConstraint::AllOf(vec![TypeConstraint::OfDialect(dialect.to_owned()), unknown])
            }
            _ => unknown,
        }
    }

    pub fn attr(&self, class: &str) -> AttrConstraint {
        let mut names = self.named(class);
        names.retain(|&name| self.samples.contains_key(name));
        match &names[..] {
            [] => AttrConstraint::Unknown(class.to_owned()),
            names => AttrConstraint::AnyOf(names.iter().map(|&name| AttrConstraint::Named(name.to_owned())).collect()),
        }
    }

    /// `cast<T>($_self).getSpace() == 3`, where `T` has no other parameter.
    pub fn with_parameter(&self, code: &str, values: RangeInclusive<i64>) -> Option<TypeConstraint> {
        let (class, getter) = code.split_once("cast<")?.1.split_once(">($_self).get")?;
        let def = self.defined.values().find(|def| names_class(class, &def.class))?;
        let ([only], value) = (&def.parameters[..], values.start().to_string()) else { return None };
        if values.start() != values.end() || !letters(getter).starts_with(&letters(&only.name)) {
            return None;
        }
        let is_default = only.default == value;
        parse_type(&def.render(&[Some(value)], !is_default)).ok().map(TypeConstraint::Exact)
    }
}
