//! What all the user's programs show together: ops to splice in, and values for attributes and parameters.

use std::collections::BTreeMap;

use plumbline_ir::{Attr, Module, Op, Type, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::site::{free_values, refers_to_a_symbol, sites, size_of};
use super::{sizes, text};
use crate::is_stock_op;
use crate::learned::head;

const MOST_OPS_IN_A_DONOR: usize = 24;
/// Of the values of one attribute or parameter.
const MOST_VALUES: usize = 64;

/// An op that can be copied into another program.
pub(super) struct Donor {
    pub op: Op,
    /// The donor that gave each value that it takes from outside, and which of its results that was.
    pub feeders: FxHashMap<ValueId, (usize, usize)>,
}

/// Donors by the names of their ops, so that a rare op is drawn as often as a common one.
pub(super) type Shelf = BTreeMap<String, Vec<usize>>;

#[derive(Default)]
pub struct Corpus {
    pub(super) donors: Vec<Donor>,
    /// By the [`family`] of a type that they take.
    pub(super) users: BTreeMap<String, Shelf>,
    /// Those with no operands and one result, by its family.
    pub(super) constants: BTreeMap<String, Shelf>,
    /// By op and attribute.
    pub(super) attrs: BTreeMap<String, BTreeMap<String, Vec<Attr>>>,
    /// The numbers and keywords in dialect types and attributes, by the word before them.
    pub(super) parameters: BTreeMap<String, Vec<String>>,
    /// Dialect types, by name.
    pub(super) types: BTreeMap<String, Vec<Type>>,
    /// The dialects of all their ops. The compiler may lack any other.
    pub(super) dialects: FxHashSet<String>,
}

/// What an op that takes a type is likely to take too: it leaves out sizes, widths and parameters.
pub(super) fn family(ty: &Type) -> String {
    match ty {
        Type::Int(2.., _) => "integer".to_owned(),
        Type::Float(_) => "float".to_owned(),
        Type::Complex(_) | Type::Opaque(_) => head(&ty.to_string()).to_owned(),
        Type::Shaped(shaped) => format!("{:?} {:?} {}", shaped.container, ty.rank(), family(&shaped.elem)),
        _ => ty.to_string(),
    }
}

/// The text of each part of an op's types and attributes that a dialect defines.
pub(super) fn dialect_texts(op: &Op) -> Vec<String> {
    fn of_type(ty: &Type, texts: &mut Vec<String>) {
        ty.encoding().into_iter().for_each(|attr| of_attr(attr, texts));
        if let Type::Opaque(text) = ty.elem() {
            texts.push(text.to_string());
        }
    }
    fn of_attr(attr: &Attr, texts: &mut Vec<String>) {
        match attr {
            Attr::Dialect(name, body) => texts.push(format!("#{name}<{body}>")),
            Attr::Opaque(text, _) if text.starts_with('#') => texts.push(text.to_string()),
            Attr::Array(items) => items.iter().for_each(|item| of_attr(item, texts)),
            Attr::Dict(entries) => entries.iter().for_each(|(_, item)| of_attr(item, texts)),
            _ => {}
        }
    }
    let mut texts = Vec::new();
    op.types().for_each(|ty| of_type(ty, &mut texts));
    op.all_attrs().for_each(|(_, attr)| of_attr(attr, &mut texts));
    texts
}

fn remember<T: PartialEq + Clone>(values: &mut Vec<T>, value: &T) {
    if values.len() < MOST_VALUES && !values.contains(value) {
        values.push(value.clone());
    }
}

impl Corpus {
    pub fn new<'m>(programs: impl IntoIterator<Item = &'m Module>) -> Corpus {
        let (mut corpus, mut texts) = (Corpus::default(), FxHashSet::default());
        for program in programs {
            corpus.add_donors(program);
            program.walk(&mut |op| {
                corpus.add_values(op);
                for text in dialect_texts(op).into_iter().filter(|text| texts.insert(text.clone())) {
                    for token in text::parameters(&text) {
                        remember(corpus.parameters.entry(token.key.to_owned()).or_default(), &token.text.to_owned());
                    }
                }
            });
        }
        corpus
    }

    fn add_values(&mut self, op: &Op) {
        self.dialects.insert(op.name.dialect().to_owned());
        let attrs = self.attrs.entry(op.name().to_owned()).or_default();
        for (name, value) in op.all_attrs().filter(|(_, value)| !sizes::is_bulky(value)) {
            remember(attrs.entry(name.to_owned()).or_default(), value);
        }
        for ty in op.types().map(Type::elem).filter(|ty| ty.text().is_some()) {
            remember(self.types.entry(family(ty)).or_default(), ty);
        }
    }

    fn add_donors(&mut self, program: &Module) {
        let mut givers = FxHashMap::default();
        for (_, op) in sites(program) {
            let is_bulky = op.all_attrs().any(|(_, value)| sizes::is_bulky(value));
            if op.is_terminator() || is_bulky || size_of(op) > MOST_OPS_IN_A_DONOR || refers_to_a_symbol(op) {
                continue;
            }
            let (number, free) = (self.donors.len(), free_values(op));
            let shelve = |shelves: &mut BTreeMap<String, Shelf>, ty: &Type| {
                shelves.entry(family(ty)).or_default().entry(op.name().to_owned()).or_default().push(number);
            };
            op.operands.iter().for_each(|operand| shelve(&mut self.users, &operand.ty));
            if let ([], [result], false) = (free.as_slice(), op.results.as_slice(), is_stock_op(op.name())) {
                shelve(&mut self.constants, &result.ty);
            }
            let feeders = free.iter().filter_map(|value| Some((value.id, *givers.get(&value.id)?))).collect();
            givers.extend(op.results.iter().enumerate().map(|(at, result)| (result.id, (number, at))));
            self.donors.push(Donor { op: op.clone(), feeders });
        }
    }
}
