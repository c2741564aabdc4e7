//! Op definitions, from the JSON that `llvm-tblgen --dump-json` prints.
//!
//! [`Definitions::add`] keeps what matters of each dump. [`Definitions::confirm`] asks a compiler which ops it has, and
//! which types, attributes and examples it reads. The result can be stored, and gives a [`Registry`] without either tool.

mod examples;
mod ops;
mod predicates;
mod records;
mod samples;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::LazyLock;

use plumbline_ir::registry::{AttrConstraint, Registry, TypeConstraint};
use plumbline_ir::{Attr, Module, OpKind, parse, parse_attr};
use regex::Regex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::examples::{Aliases, Draft};
use self::ops::{Context, OpRecord};
use self::predicates::Predicate;
use self::records::{Record, instances, plain};
use self::samples::{Classes, Parametric, Samples, name_of};
use super::regex;

/// The attribute of an empty module that carries a type or an attribute through the compiler.
const CARRIER: &str = "plumbline.sample";
/// How many texts from descriptions are tried for one type or attribute, and how many examples for one op.
const MOST_TERMS: usize = 20;
const MOST_EXAMPLES: usize = 2;
/// How often an example is amended and read again.
const MOST_AMENDMENTS: usize = 7;

#[derive(Debug, thiserror::Error)]
pub enum DefinitionsError {
    #[error("it is not JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("it is not what `llvm-tblgen --dump-json` prints")]
    NoRecords,
}

/// Has a compiler read and verify programs. Each answer is the program, or the compiler's complaint.
pub type Reader<'a, E> = &'a dyn Fn(&[String]) -> Result<Vec<Result<Module, String>>, E>;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Definitions {
    /// Why each file that gave no dump did not.
    pub unreadable: Vec<String>,
    ops: BTreeMap<String, OpRecord>,
    predicates: Vec<Predicate>,
    op_classes: BTreeMap<String, String>,
    parametrics: BTreeMap<String, Parametric>,
    /// Each dialect's name, by its C++ namespace.
    namespaces: BTreeMap<String, String>,
    discardable_attrs: BTreeSet<String>,
    samples: Samples,
    /// The examples that the compiler accepted, in generic form.
    programs: Vec<String>,
    #[serde(skip)]
    places: FxHashMap<Predicate, usize>,
    /// The descriptions, by dialect and then by the name of what they describe.
    #[serde(skip)]
    prose: BTreeMap<String, BTreeMap<String, String>>,
}

impl fmt::Display for Definitions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dialects: BTreeSet<&str> = self.ops.values().map(OpRecord::dialect).collect();
        let (ops, dialects, examples) = (self.ops.len(), dialects.len(), self.programs.len());
        write!(f, "the definitions add {ops} ops of {dialects} dialects, with {examples} examples")?;
        match self.unreadable.first() {
            Some(first) => write!(f, "; {} files could not be read, such as {first}", self.unreadable.len()),
            None => Ok(()),
        }
    }
}

impl Definitions {
    /// Adds the records of one dump. An op that is defined already stays as it is.
    pub fn add(&mut self, json: &str) -> Result<(), DefinitionsError> {
        let dump: Value = serde_json::from_str(json)?;
        if !dump["!instanceof"].is_object() {
            return Err(DefinitionsError::NoRecords);
        }
        instances(&dump, "Dialect").for_each(|dialect| self.add_dialect(dialect));
        let enums: Vec<Record<'_>> = instances(&dump, "EnumInfo").chain(instances(&dump, "EnumAttrInfo")).collect();
        for record in instances(&dump, "AttrOrTypeDef") {
            if let Some(def) = Parametric::read(record, &enums) {
                self.add_prose(&def.name, record);
                // Not every file that has an attribute has its enums too.
                if self.parametrics.get(&def.name).is_none_or(|old| old.keyword_count() < def.keyword_count()) {
                    self.parametrics.insert(def.name.clone(), def);
                }
            }
        }
        for record in instances(&dump, "Op") {
            let Some(name) = ops::name(record) else { continue };
            self.op_classes.insert(ops::class(record), name.clone());
            if self.ops.contains_key(&name) || OpKind::named(&name).is_some() {
                continue;
            }
            self.add_prose(&name, record);
            let (predicates, places) = (&mut self.predicates, &mut self.places);
            let mut intern = |predicate: Predicate| {
                *places.entry(predicate).or_insert_with_key(|predicate| {
                    predicates.push(predicate.clone());
                    predicates.len() - 1
                })
            };
            self.ops.extend(OpRecord::read(record, &mut intern).map(|op| (name, op)));
        }
        Ok(())
    }

    fn add_dialect(&mut self, dialect: Record<'_>) {
        static DOTTED: LazyLock<Regex> = LazyLock::new(|| regex(r#""([0-9a-z_]+\.[0-9A-Za-z_.]+)""#));
        let name = dialect.text("name");
        self.namespaces.insert(plain(dialect.text("cppNamespace")), name.to_owned());
        self.add_prose(name, dialect);
        // Most dialects name these attributes only in the C++ of their class.
        let in_code = DOTTED.captures_iter(dialect.text("extraClassDeclaration")).map(|found| found[1].to_owned());
        let declared = dialect.dag("discardableAttrs").into_iter().map(|attr| format!("{name}.{}", attr.name));
        self.discardable_attrs.extend(in_code.chain(declared));
    }

    fn add_prose(&mut self, name: &str, record: Record<'_>) {
        let dialect = name.trim_start_matches(['!', '#']).split('.').next().unwrap_or_default();
        let texts = self.prose.entry(dialect.to_owned()).or_default();
        texts.entry(name.to_owned()).or_insert_with(|| examples::cleaned(record.text("description")));
    }

    pub fn is_empty(&self) -> bool {
        self.ops.is_empty()
    }

    /// Drops the ops that the compiler lacks, and keeps the samples and examples that it reads. With `same_release`, a
    /// few ops answer for all those of their file.
    pub fn confirm<E>(&mut self, read: Reader<'_, E>, same_release: bool) -> Result<(), E> {
        self.confirm_ops(read, same_release)?;
        for texts in self.prose.values_mut() {
            let shared: Aliases = texts.values().flat_map(|text| examples::aliases(text)).collect();
            for text in texts.values_mut() {
                *text = examples::expanded(text, [&examples::aliases(text).collect(), &shared]);
            }
        }
        self.confirm_samples(read)?;
        self.confirm_examples(read)
    }

    fn confirm_ops<E>(&mut self, read: Reader<'_, E>, same_release: bool) -> Result<(), E> {
        let mut groups: BTreeMap<(&str, &str), Vec<&str>> = BTreeMap::new();
        for op in self.ops.values() {
            groups.entry((op.dialect(), if same_release { &op.file } else { &op.name })).or_default().push(&op.name);
        }
        let texts: Vec<String> = groups.values().map(|ops| format!("{:?}() : () -> ()", ops[0])).collect();
        let answers = groups.values().zip(read(&texts)?);
        let lacking = answers.filter(|(_, answer)| answer.as_ref().is_err_and(|why| why.contains("unregistered")));
        let lacking: BTreeSet<String> = lacking.flat_map(|(ops, _)| ops).map(|&op| op.to_owned()).collect();
        let had: BTreeSet<String> = self.ops.values().map(|op| op.dialect().to_owned()).collect();
        self.ops.retain(|name, _| !lacking.contains(name));
        let has: BTreeSet<&str> = self.ops.values().map(OpRecord::dialect).collect();
        let is_kept = |name: &str| {
            let dialect = name.trim_start_matches(['!', '#']).split('.').next().unwrap_or_default();
            has.contains(dialect) || !had.contains(dialect)
        };
        self.parametrics.retain(|name, _| is_kept(name));
        self.prose.retain(|dialect, _| is_kept(dialect));
        self.discardable_attrs.retain(|name| is_kept(name));
        Ok(())
    }

    /// What the compiler prints for each of the types and attributes that it reads.
    fn reprint<E>(texts: &[String], read: Reader<'_, E>) -> Result<Vec<Option<String>>, E> {
        let modules: Vec<String> =
            texts.iter().map(|text| format!("module attributes {{{CARRIER} = {text}}} {{}}")).collect();
        let carried = |answer: Result<Module, String>| Some(answer.ok()?.attrs.get(CARRIER)?.to_string());
        Ok(read(&modules)?.into_iter().map(carried).collect())
    }

    fn keep_sample(&mut self, text: String) {
        let samples = self.samples.entry(name_of(&text)).or_default();
        if !samples.contains(&text) {
            samples.push(text);
        }
    }

    fn confirm_samples<E>(&mut self, read: Reader<'_, E>) -> Result<(), E> {
        // One case answers for its enum.
        let enums: Vec<Vec<String>> = self.parametrics.values().filter_map(Parametric::cases).collect();
        let firsts: Vec<String> = enums.iter().map(|cases| cases[0].clone()).collect();
        for (cases, _) in enums.into_iter().zip(Self::reprint(&firsts, read)?).filter(|(_, answer)| answer.is_some()) {
            cases.into_iter().for_each(|case| self.keep_sample(case));
        }
        // What one wave finds can be a parameter in the next.
        let (mut tried, mut wave) = (BTreeSet::new(), self.terms_in_prose());
        for _ in 0..2 {
            let classes = self.classes();
            let open = self.parametrics.values().filter(|def| !self.samples.contains_key(&def.name));
            wave.extend(open.flat_map(|def| def.guesses(&classes)).chain(self.encoded_tensors()));
            wave.retain(|text| !text.contains("{-#") && tried.insert(text.clone()));
            Self::reprint(&std::mem::take(&mut wave), read)?
                .into_iter()
                .flatten()
                .for_each(|text| self.keep_sample(text));
        }
        Ok(())
    }

    fn terms_in_prose(&self) -> Vec<String> {
        let mut terms: BTreeMap<(&str, String), BTreeSet<String>> = BTreeMap::new();
        for (dialect, texts) in &self.prose {
            for term in texts.values().flat_map(|text| examples::terms(text)) {
                let alike = terms.entry((dialect, name_of(&term))).or_default();
                if alike.len() < MOST_TERMS {
                    alike.insert(term);
                }
            }
        }
        terms.into_values().flatten().collect()
    }

    /// Tensors with each attribute that is made to be an encoding. Most of those suit one rank only.
    fn encoded_tensors(&self) -> Vec<String> {
        let is_encoding = |def: &&Parametric| def.interfaces.iter().any(|interface| interface.contains("Encoding"));
        let encodings = self.parametrics.values().filter(is_encoding).filter_map(|def| self.samples.get(&def.name));
        let tensors = |encoding| ["8", "8x8", "8x8x8"].map(|shape| format!("tensor<{shape}xf32, {encoding}>"));
        encodings.flatten().flat_map(tensors).collect()
    }

    fn confirm_examples<E>(&mut self, read: Reader<'_, E>) -> Result<(), E> {
        let mut statements = BTreeSet::new();
        for op in self.ops.values().filter(|op| op.has_own_rules) {
            let Some(text) = self.prose.get(op.dialect()).and_then(|texts| texts.get(&op.name)) else { continue };
            let own = examples::statements(text).into_iter().filter(|statement| statement.contains(&op.name));
            statements.extend(own.take(MOST_EXAMPLES));
        }
        let mut drafts: Vec<Draft> = statements.into_iter().map(Draft::new).collect();
        for _ in 0..=MOST_AMENDMENTS {
            let answers = read(&drafts.iter().map(Draft::text).collect::<Vec<_>>())?;
            for (draft, answer) in std::mem::take(&mut drafts).into_iter().zip(answers) {
                match answer {
                    Ok(program) => self.programs.push(program.to_string()),
                    Err(complaint) => drafts.extend(draft.amended(&complaint)),
                }
            }
        }
        Ok(())
    }

    fn classes(&self) -> Classes<'_> {
        Classes { defined: &self.parametrics, namespaces: &self.namespaces, samples: &self.samples }
    }

    /// Adds the ops, types and attributes to a registry. `has_properties` is false before MLIR 17.
    pub fn register(&self, registry: &mut Registry, has_properties: bool) {
        let classes = self.classes();
        let made: Vec<(&Predicate, OnceCell<TypeConstraint>, OnceCell<AttrConstraint>)> =
            self.predicates.iter().map(|predicate| (predicate, OnceCell::new(), OnceCell::new())).collect();
        let context = Context {
            type_constraint: &|at| match made.get(at) {
                Some((predicate, cell, _)) => cell.get_or_init(|| predicate.on_types(&classes)).clone(),
                None => TypeConstraint::Any,
            },
            attr_constraint: &|at| match made.get(at) {
                Some((predicate, _, cell)) => cell.get_or_init(|| predicate.on_attrs(&classes)).clone(),
                None => AttrConstraint::Any,
            },
            op_classes: &self.op_classes,
            has_properties,
        };
        for op in self.ops.values() {
            registry.add(op.describe(&context));
        }
        for sample in self.samples.values().flatten().filter_map(|text| parse_attr(text).ok()) {
            match sample {
                Attr::Type(ty) => registry.types.push(ty),
                attr => registry.attrs.push(attr),
            }
        }
        registry.discardable_attrs.extend(self.discardable_attrs.iter().cloned());
    }

    /// The examples that the compiler accepted.
    pub fn programs(&self) -> Vec<Module> {
        self.programs.iter().filter_map(|text| parse(text).ok()).collect()
    }
}
