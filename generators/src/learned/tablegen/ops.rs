//! An op's record, cut down to what a description needs.

use std::collections::BTreeMap;

use plumbline_ir::Attr;
use plumbline_ir::registry::{
    Arity, AttrConstraint, Attribute, Blocks, Body, Description, Group, Relation, RelationKind, Terminator, Traits,
    TypeConstraint,
};
use serde::{Deserialize, Serialize};

use super::predicates::{Predicate, is_on_shaped};
use super::records::{Argument, Record, names_class, plain};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct OpRecord {
    pub name: String,
    /// The file that defines it.
    pub file: String,
    /// C++ decides part of what is valid, so an example is worth having.
    pub has_own_rules: bool,
    operands: Vec<Slot>,
    results: Vec<Slot>,
    attrs: Vec<Slot>,
    /// The attributes that divide a group of operands further.
    subdivisions: Vec<String>,
    has_properties: bool,
    has_successors: bool,
    /// Each with the summary of its constraint.
    regions: Vec<(Slot, String)>,
    /// As C++ names them: `IsTerminator`, `HasParent<LoopOp>::Impl`.
    traits: Vec<String>,
    /// A trait that relates types, with the names that it relates.
    matches: Vec<(String, Vec<String>)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Slot {
    name: String,
    /// Its place in the table of predicates.
    predicate: usize,
    optional: bool,
    variadic: bool,
}

/// What descriptions are made with.
pub(super) struct Context<'a> {
    pub type_constraint: &'a dyn Fn(usize) -> TypeConstraint,
    pub attr_constraint: &'a dyn Fn(usize) -> AttrConstraint,
    /// The name of each op, by its C++ class.
    pub op_classes: &'a BTreeMap<String, String>,
    /// The compiler is MLIR 17 or later.
    pub has_properties: bool,
}

pub(super) fn name(op: Record<'_>) -> Option<String> {
    Some(format!("{}.{}", op.record("opDialect")?.text("name"), op.text("opName")))
}

pub(super) fn class(op: Record<'_>) -> String {
    let def = op.text("!name");
    plain(&format!("{}::{}", op.text("cppNamespace"), def.split_once('_').map_or(def, |(_, class)| class)))
}

/// An enum that is stored as an integer.
fn cases(record: Record<'_>) -> Option<Predicate> {
    let cases: Vec<i64> = record.records("enumerants").into_iter().filter_map(|case| case.int("value")).collect();
    let width = record.int("bitwidth").or_else(|| record.record("valueType")?.int("bitwidth")).unwrap_or(32);
    if cases.is_empty() { None } else { Some(Predicate::Cases(u32::from(u8::try_from(width).ok()?), cases)) }
}

fn attr_predicate(attr: Record<'_>) -> Predicate {
    let mut bases = std::iter::successors(Some(attr), |attr| attr.record("baseAttr")).take(8);
    bases.find_map(cases).unwrap_or_else(|| Predicate::read(attr.record("predicate")))
}

/// How generic form writes a native property.
fn property_predicate(property: Record<'_>) -> Predicate {
    if let Some(attr) = property.record("attrForm") {
        return attr_predicate(attr);
    }
    let code = |code: &str| Predicate::Code(code.to_owned());
    let integer = |width: u32| Predicate::Cases(width, vec![0, 1, 2, 4, 8]);
    property.record("enum").and_then(cases).unwrap_or_else(|| match plain(property.text("storageType")).as_str() {
        "bool" if property.text("convertToAttribute").contains("UnitAttr") => code("isa<UnitAttr>($_self)"),
        "bool" => code("isa<BoolAttr>($_self)"),
        "int32_t" | "uint32_t" | "int" | "unsigned" => integer(32),
        "int64_t" | "uint64_t" => integer(64),
        "std::string" => code("isa<StringAttr>($_self)"),
        other => code(other),
    })
}

impl OpRecord {
    /// `intern` gives a predicate's place in the table.
    pub fn read(op: Record<'_>, intern: &mut dyn FnMut(Predicate) -> usize) -> Option<OpRecord> {
        let place = op.texts("!locs").first().copied().unwrap_or_default();
        let mut read = OpRecord {
            name: name(op)?,
            file: place.split(':').next().unwrap_or_default().to_owned(),
            has_own_rules: op.flag("hasVerifier") || !op.dag("regions").is_empty(),
            has_successors: !op.dag("successors").is_empty(),
            ..OpRecord::default()
        };
        for (field, is_result) in [("arguments", false), ("results", true)] {
            for (position, argument) in op.dag(field).into_iter().enumerate() {
                let unnamed = format!("{field}{position}");
                let name = if argument.name.is_empty() { unnamed } else { argument.name.to_owned() };
                let record = argument.record?;
                read.add(name, record.record("constraint").unwrap_or(record), is_result, intern);
            }
        }
        for Argument { name, record, .. } in op.dag("regions") {
            let slot = Slot { name: name.to_owned(), variadic: record?.is("VariadicRegion"), ..Slot::default() };
            read.regions.push((slot, record?.text("summary").to_owned()));
        }
        op.traits().into_iter().for_each(|record| read.add_trait(record));
        read.traits.sort();
        read.traits.dedup();
        Some(read)
    }

    fn add(&mut self, name: String, record: Record<'_>, is_result: bool, intern: &mut dyn FnMut(Predicate) -> usize) {
        let mut slot = Slot { name, variadic: record.is("Variadic"), ..Slot::default() };
        if record.is("TypeConstraint") {
            (slot.optional, slot.predicate) =
                (record.is("Optional"), intern(Predicate::read(record.record("predicate"))));
            if record.is("VariadicOfVariadic") {
                self.subdivisions.push(record.text("segmentAttrName").to_owned());
            }
            if is_result { &mut self.results } else { &mut self.operands }.push(slot);
        } else if !record.is("DerivedAttr") {
            self.has_properties |= record.is("Property");
            slot.optional = record.flag("isOptional") || !record.text("defaultValue").is_empty();
            slot.predicate =
                intern(if record.is("Property") { property_predicate(record) } else { attr_predicate(record) });
            self.attrs.push(slot);
        }
    }

    fn add_trait(&mut self, record: Record<'_>) {
        let owned = |names: Vec<&str>| names.into_iter().map(str::to_owned).collect();
        let matching = ["AllTypesMatch", "AllElementTypesMatch", "AllShapesMatch", "AllRanksMatch"];
        if let Some(class) = matching.into_iter().find(|class| record.is(class)) {
            self.matches.push((class.to_owned(), owned(record.texts("values"))));
        } else if record.is("TypesMatchWith") {
            self.matches.push((plain(record.text("transformer")), owned(vec![record.text("lhs"), record.text("rhs")])));
        } else if record.is("MemoryEffects") && record.records("effects").is_empty() {
            self.traits.push("NoMemoryEffect".to_owned());
        } else if record.is("NativeTrait") {
            let interface = record.text("cppInterfaceName");
            self.traits.push(plain(if interface.is_empty() { record.text("trait") } else { interface }));
        }
    }

    pub fn dialect(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    fn has(&self, name: &str) -> bool {
        self.traits.iter().any(|own| own == name)
    }

    /// The ops that a trait such as `HasParent<A,B>::Impl` names.
    fn ops_in(&self, template: &str, classes: &BTreeMap<String, String>) -> Vec<String> {
        let lists = self.traits.iter().filter_map(|name| name.strip_prefix(template)?.split_once('>'));
        let op = |class: &str| {
            let mut fitting = classes.iter().filter(|(path, _)| names_class(class, path)).map(|(_, op)| op);
            let own = fitting.clone().find(|op| op.split('.').next() == Some(self.dialect()));
            match (own, class) {
                (None, "ModuleOp") => Some("builtin.module".to_owned()),
                (None, "func::FuncOp") => Some("func.func".to_owned()),
                _ => own.or(fitting.next()).cloned(),
            }
        };
        lists.flat_map(|(list, _)| list.split(',')).filter_map(op).collect()
    }

    pub fn describe(&self, context: &Context<'_>) -> Description {
        let group = |slot: &Slot| {
            let arity = match slot {
                Slot { variadic: true, .. } => Arity::Variadic,
                Slot { optional: true, .. } => Arity::Optional,
                _ => Arity::One,
            };
            Group::new(&slot.name, arity, (context.type_constraint)(slot.predicate))
        };
        let attribute = |slot: &Slot| {
            let constraint = match slot.name.as_str() {
                "sym_visibility" => AttrConstraint::one_of(["private", "public", "nested"].map(Attr::str)),
                _ => (context.attr_constraint)(slot.predicate),
            };
            let seen = if self.subdivisions.contains(&slot.name) { vec![Attr::i32s(&[])] } else { Vec::new() };
            Attribute { name: slot.name.clone(), constraint, optional: slot.optional, seen }
        };
        let segments = |name: &str, [new, old]: [&str; 2]| {
            self.has(name).then(|| if context.has_properties { new } else { old }.to_owned())
        };
        let function = self.has("FunctionOpInterface");
        Description {
            operands: self.operands.iter().map(group).collect(),
            results: self.results.iter().map(group).collect(),
            operand_segments: segments("AttrSizedOperandSegments", ["operandSegmentSizes", "operand_segment_sizes"]),
            result_segments: segments("AttrSizedResultSegments", ["resultSegmentSizes", "result_segment_sizes"]),
            attrs: self.attrs.iter().map(attribute).collect(),
            uses_properties: self.has_properties && context.has_properties,
            relations: self.relations(),
            regions: self.regions.iter().map(|(slot, summary)| self.body(slot, summary, context)).collect(),
            parents: self.ops_in("HasParent<", context.op_classes),
            traits: Traits {
                terminator: self.has("IsTerminator"),
                branch: self.has_successors,
                pure: self.has("NoMemoryEffect") && self.regions.is_empty() && !self.results.is_empty(),
                isolated: self.has("IsIsolatedFromAbove"),
                symbol: self.has("SymbolOpInterface"),
                symbol_table: self.has("SymbolTable"),
                function,
                kernel: false,
            },
            ..Description::new(&self.name)
        }
    }

    fn body(&self, slot: &Slot, summary: &str, context: &Context<'_>) -> Body {
        let blocks = match summary {
            _ if self.has("HasOnlyGraphRegion") && self.has("NoTerminator") => Blocks::Graph,
            "region with 1 blocks" => Blocks::One,
            "region with at most 1 blocks" => Blocks::AtMostOne,
            _ if self.has("SingleBlock") => Blocks::AtMostOne,
            _ => Blocks::Any,
        };
        let terminator = match self.ops_in("SingleBlockImplicitTerminator<", context.op_classes).pop() {
            Some(name) => Terminator::Named(name),
            None if self.has("NoTerminator") => Terminator::None,
            None => Terminator::Any,
        };
        let args = self.has("NoRegionArguments").then(Vec::new);
        Body { blocks, terminator, args, variadic: slot.variadic, ..Body::new(&slot.name) }
    }

    fn relations(&self) -> Vec<Relation> {
        use RelationKind::{BoolOf, ElementTypeOf, HeldBy, SameElementType, SameRank, SameShape, SameType};
        const BY_TRAIT: [(&str, RelationKind, bool); 9] = [
            ("SameOperandsAndResultType", SameType, true),
            ("SameOperandsAndResultShape", SameShape, true),
            ("SameOperandsAndResultElementType", SameElementType, true),
            ("SameOperandsAndResultRank", SameRank, true),
            ("SameTypeOperands", SameType, false),
            ("SameOperandsShape", SameShape, false),
            ("SameOperandsElementType", SameElementType, false),
            // These two allow more, but are never broken by equal shapes.
            ("Elementwise", SameShape, true),
            ("ResultsBroadcastableShape", SameShape, true),
        ];
        let mut relations = Vec::new();
        let mut relate = |names: &[&String], kind| {
            relations.extend(names.iter().skip(1).map(|subject| Relation::new(subject, kind, names[0])));
        };
        for (_, kind, with_results) in BY_TRAIT.into_iter().filter(|(name, ..)| self.has(name)) {
            let results = if with_results { &self.results[..] } else { &[] };
            relate(&self.operands.iter().chain(results).map(|slot| &slot.name).collect::<Vec<_>>(), kind);
        }
        for (how, names) in &self.matches {
            let is_getter = how.starts_with("cast<") && how.ends_with("Type()") && how.matches('(').count() == 2;
            let kind = match how.as_str() {
                "AllTypesMatch" | "$_self" | "cast<Type>($_self)" => SameType,
                "AllElementTypesMatch" => SameElementType,
                "AllShapesMatch" => SameShape,
                "AllRanksMatch" => SameRank,
                "getElementTypeOrSelf($_self)" => ElementTypeOf,
                _ if is_getter && is_on_shaped(how) => ElementTypeOf,
                _ if is_getter => HeldBy,
                _ if how.contains("I1SameShape") || (how.contains(".clone") && how.ends_with(",1))")) => BoolOf,
                _ => continue,
            };
            relate(&names.iter().collect::<Vec<_>>(), kind);
        }
        relations
    }
}
