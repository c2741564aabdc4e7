//! Lets the verifier settle what descriptions leave open. What it accepts becomes examples, and what it refuses changes
//! the descriptions, or makes an op rarer.

use std::collections::BTreeMap;
use std::sync::Arc;

use arbitrary::Unstructured;
use plumbline_ir::registry::{AttrConstraint, Attribute, Description, Group, Registry, Terminator, TypeConstraint};
use plumbline_ir::{Attr, Module, Op, OpName, Type};
use rustc_hash::FxHashMap;

use super::refusals::{self, Demand};
use super::{Learned, learn_from_examples, signatures};
use crate::draw::Draw;
use crate::{Generator, Profile, Program};

/// The types that are remembered for one constraint, and the programs for one op.
const MOST_TYPES: usize = 24;
const MOST_PROGRAMS: usize = 2;
/// How often the builder may fail before a program is given up.
const ATTEMPTS: usize = 4;
/// The element types that most dialects take.
const COMMON_ELEMS: [Type; 8] =
    [Type::I32, Type::F32, Type::I32, Type::F32, Type::I64, Type::Index, Type::F16, Type::I8];

/// How an op has fared with the verifier.
#[derive(Clone, Debug, Default)]
struct Record {
    probes: usize,
    accepted: usize,
    refused: usize,
    /// Accepted programs, for an op that cannot be copied without the symbols around it.
    programs: Vec<Arc<Module>>,
}

#[derive(Clone, Debug)]
pub struct Learner {
    registry: Arc<Registry>,
    /// The ops to generate, by dialect.
    records: BTreeMap<String, BTreeMap<String, Record>>,
    /// Every program has one op of each of these sets.
    required: Vec<Vec<String>>,
    /// The types that have passed each constraint that only C++ can test. Many ops share one.
    passed: FxHashMap<TypeConstraint, Vec<Type>>,
    /// The unit attribute that an op needs on its module.
    module_attrs: BTreeMap<String, String>,
}

fn dialect_of(op: &str) -> &str {
    op.split('.').next().unwrap_or_default()
}

fn described_ops(program: &Module) -> Vec<&Op> {
    let mut ops = Vec::new();
    program.walk(&mut |op| ops.extend(op.description().map(|_| op)));
    ops
}

impl Learner {
    /// It generates the described ops that pass `is_selected`. Every program has an op of each set in `required`.
    pub fn new(registry: Registry, is_selected: impl Fn(&str) -> bool, required: Vec<Vec<String>>) -> Learner {
        let mut records: BTreeMap<String, BTreeMap<String, Record>> = BTreeMap::new();
        // No branch can be built from a description.
        for op in registry.descriptions().filter(|op| !op.traits.branch && is_selected(&op.name)) {
            records.entry(op.dialect().to_owned()).or_default().insert(op.name.clone(), Record::default());
        }
        Learner {
            registry: Arc::new(registry),
            records,
            required,
            passed: FxHashMap::default(),
            module_attrs: BTreeMap::new(),
        }
    }

    /// Learns from programs that the compiler accepted before the campaign.
    pub fn with_examples(mut self, mut programs: Vec<Module>) -> Learner {
        programs.iter_mut().for_each(|program| self.registry.bind(program));
        self.keep(&programs.iter().collect::<Vec<_>>());
        self
    }

    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Each dialect, with the number of its ops.
    pub fn dialects(&self) -> impl Iterator<Item = (&str, usize)> {
        self.records.iter().map(|(dialect, ops)| (dialect.as_str(), ops.len()))
    }

    pub fn has_required_ops(&self) -> bool {
        !self.required.is_empty()
    }

    fn record(&mut self, op: &str) -> Option<&mut Record> {
        self.records.get_mut(dialect_of(op))?.get_mut(op)
    }

    /// The dialect's ops that the verifier has never accepted, each with the number of its probes, the least tried first.
    pub fn unsettled(&self, u: &mut Unstructured<'_>, dialect: &str) -> Vec<(String, usize)> {
        let open = self.records.get(dialect).into_iter().flatten().filter(|(_, record)| record.accepted == 0);
        let mut ops: Vec<_> = open.map(|(name, record)| (name.clone(), record.probes)).collect();
        u.shuffle(&mut ops);
        ops.sort_by_key(|&(_, probes)| probes);
        ops
    }

    /// The op's description, with the types that have passed its constraints in any op.
    fn informed(&self, op: &str) -> Option<Arc<Description>> {
        let mut description = Arc::clone(self.registry.description(op)?);
        let news = |group: &Group| self.passed.get(&group.constraint).filter(|types| types.len() > group.seen.len());
        if description.operands.iter().chain(&description.results).any(|group| news(group).is_some()) {
            let Description { operands, results, .. } = Arc::make_mut(&mut description);
            for group in operands.iter_mut().chain(results) {
                group.seen.extend(news(group).into_iter().flatten().cloned());
            }
        }
        Some(description)
    }

    fn profile(&self, u: &mut Unstructured<'_>, generator: &Generator, ops: &[&str], extra: Option<&str>) -> Profile {
        let mut learned = Learned { registry: Arc::clone(&self.registry), ..Learned::default() };
        let required: Vec<&str> = self.required.iter().filter_map(|set| u.any_of(set)).map(String::as_str).collect();
        let required = extra.map_or(required, |op| vec![op]);
        for &op in ops.iter().chain(&required) {
            let Some(record) = self.records.get(dialect_of(op)).and_then(|ops| ops.get(op)) else { continue };
            // The more often an op is refused, the closer it keeps to its examples.
            let copy_percent = 100 - 70 * (1 + record.accepted) / (1 + record.accepted + 8 * record.refused);
            learned.copy_percents.insert(op.to_owned(), if record.accepted == 0 { 90 } else { copy_percent });
            if ops.contains(&op) {
                let weight = 1 + 20 * record.accepted / (record.accepted + record.refused + 1);
                learned.ops.extend(self.informed(op).map(|description| (description, weight)));
            }
        }
        learned.required = required.into_iter().filter_map(|op| self.informed(op)).collect();
        let mut profile = generator.profile(u);
        if extra.is_some() || u.chance(75) {
            profile.elems = COMMON_ELEMS.map(|elem| (elem, 1)).to_vec();
            profile.sizes = vec![4, 2, 8, 1, 4, 16];
        }
        (profile.learned, profile.learned_percent) = (learned, u.one_of([60, 85, 100]));
        (profile.longest, profile.encoding_percent) = (u.one_of([2, 3, 5]), 0);
        if extra.is_some() || u.chance(40) {
            (profile.ops, profile.fillers) = (Vec::new(), Vec::new());
        }
        profile
    }

    /// The entry function comes first, since that is the one that is called.
    fn finished(&self, mut module: Module) -> Module {
        module.ops.sort_by_key(|op| op.symbol() != Some(Program::ENTRY));
        let needed: Vec<&String> = module.op_names().into_iter().filter_map(|op| self.module_attrs.get(op)).collect();
        needed.into_iter().for_each(|name| module.attrs.set(name.clone(), Attr::Unit));
        module
    }

    fn build(&self, u: &mut Unstructured<'_>, generator: &Generator, profile: &Profile) -> Option<Module> {
        generator.program(u, profile).ok().map(|program| self.finished(program.module))
    }

    fn stored(&self, u: &mut Unstructured<'_>, op: &str) -> Option<Module> {
        let programs = &self.records.get(dialect_of(op))?.get(op)?.programs;
        u.any_of(programs).map(|program| Module::clone(program))
    }

    /// A program with this op and little else.
    pub fn probe(&mut self, u: &mut Unstructured<'_>, generator: &Generator, op: &str) -> Option<Module> {
        self.record(op)?.probes += 1;
        self.stored(u, op).or_else(|| {
            (0..ATTEMPTS).find_map(|_| {
                let profile = self.profile(u, generator, &[], Some(op));
                self.build(u, generator, &profile)
            })
        })
    }

    /// A few of the ops that the verifier has accepted, most of them of this dialect. Programs that share them are alike,
    /// so the same ops meet often.
    pub fn swarm(&self, u: &mut Unstructured<'_>, dialect: &str) -> Vec<String> {
        let guest = u.any_of(&self.records.keys().collect::<Vec<_>>()).map(|name| name.as_str());
        let mut ops = Vec::new();
        for (dialect, most) in [(Some(dialect), u.one_of([3, 6, 12, 24])), (guest, u.one_of([0, 0, 0, 0, 2]))] {
            let records = dialect.and_then(|dialect| self.records.get(dialect)).into_iter().flatten();
            let mut accepted: Vec<&String> = records.filter(|(_, it)| it.accepted > 0).map(|(name, _)| name).collect();
            accepted.retain(|op| self.registry.description(op).is_some_and(|op| !op.traits.terminator));
            u.shuffle(&mut accepted);
            ops.extend(accepted.into_iter().take(most).cloned());
        }
        ops
    }

    /// A program that chains these ops with each other and with declared ones. With none, it has declared ops alone.
    pub fn program(&self, u: &mut Unstructured<'_>, generator: &Generator, swarm: &[String]) -> Option<Module> {
        if swarm.is_empty() && self.required.is_empty() {
            let mut profile = generator.profile(u);
            profile.longest = 3;
            return (0..ATTEMPTS).find_map(|_| self.build(u, generator, &profile));
        }
        if self.required.is_empty()
            && let Some(op) = u.any_of(swarm)
            && let Some(program) = self.stored(u, op)
        {
            return Some(program);
        }
        let swarm: Vec<&str> = swarm.iter().map(String::as_str).collect();
        (0..ATTEMPTS).find_map(|_| {
            let profile = self.profile(u, generator, &swarm, None);
            self.build(u, generator, &profile).filter(Module::has_described_ops)
        })
    }

    /// The program with a dialect's types, encodings or attributes in a signature, or with an unranked argument.
    pub fn resigned(&self, u: &mut Unstructured<'_>, program: &Module, dialect: &str) -> Option<Module> {
        signatures::edit(u, program, &self.registry, dialect)
    }

    fn note_types(&mut self, op: &Op, count: usize) {
        let Some(description) = op.description() else { return };
        let groups = description.operands.iter().chain(&description.results);
        let typed = groups.flat_map(|group| {
            description.types_named(op, &group.name).into_iter().flatten().map(move |ty| (&group.constraint, ty))
        });
        for (constraint, ty) in typed.take(count).filter(|(constraint, ty)| constraint.test(ty).is_none()) {
            let types = self.passed.entry(constraint.clone()).or_default();
            if types.len() < MOST_TYPES && !types.contains(&ty) {
                types.push(ty);
            }
        }
    }

    fn keep(&mut self, programs: &[&Module]) {
        let (types, attrs) = (self.registry.types.len(), self.registry.attrs.len());
        let registry = Arc::make_mut(&mut self.registry);
        learn_from_examples(registry, programs);
        // These were drawn from the registry in the first place.
        registry.types.truncate(types);
        registry.attrs.truncate(attrs);
        for &program in programs {
            for op in described_ops(program) {
                self.note_types(op, usize::MAX);
                let has_examples = self.registry.description(op.name()).is_some_and(|op| !op.examples.is_empty());
                if let Some(record) = self.record(op.name())
                    && !has_examples
                    && record.programs.len() < MOST_PROGRAMS
                {
                    record.programs.push(Arc::new(program.clone()));
                }
            }
        }
    }

    pub fn accepted(&mut self, programs: &[&Module]) {
        self.keep(programs);
        for op in programs.iter().flat_map(|program| program.op_names()) {
            self.record(op).into_iter().for_each(|record| record.accepted += 1);
        }
    }

    /// Forgets an op that the compiler does not have.
    pub fn lacks(&mut self, complaint: &str) {
        if let Some(op) = complaint.split_once("unregistered operation '").and_then(|(_, rest)| rest.split('\'').next())
        {
            self.records.get_mut(dialect_of(op)).into_iter().for_each(|ops| _ = ops.remove(op));
            Arc::make_mut(&mut self.registry).remove(op);
        }
    }

    /// Gives up an attribute for functions that a complaint names, since it wants a value or a place that is not known.
    pub fn refused_mark(&mut self, complaint: &str) {
        let is_named = |name: &String| complaint.contains(name.as_str());
        if self.registry.discardable_attrs.iter().any(is_named) {
            Arc::make_mut(&mut self.registry).discardable_attrs.retain(|name| !is_named(name));
        }
    }

    /// Learns from a complaint. Where that says just what is wrong, gives the program with it put right.
    pub fn refused(&mut self, program: &Module, complaint: &str) -> Option<Module> {
        let mut suspects = described_ops(program);
        if let Some((name, _)) = refusals::subject(complaint) {
            suspects.retain(|op| op.name() == name);
        }
        for op in &suspects {
            self.record(op.name()).into_iter().for_each(|record| record.refused += 1);
        }
        let &[op] = suspects.as_slice() else { return None };
        let mut description = Description::clone(self.registry.description(op.name())?);
        match refusals::demand(complaint) {
            Demand::ResultTypes(types) => return refusals::with_result_types(program, op, types),
            Demand::OtherType { is_result, position } => {
                self.note_types(op, position.saturating_add(if is_result { op.operands.len() } else { 0 }));
                return None;
            }
            Demand::Attribute(name) => match description.attrs.iter_mut().find(|attr| attr.name == name) {
                Some(attr) => attr.optional = false,
                None if name == "sym_name" => description.traits.symbol = true,
                None => description.attrs.push(Attribute::required(name, AttrConstraint::Any)),
            },
            Demand::Parent(mut names) => {
                names.retain(|&name| name != op.name() && !matches!(self.registry.lookup(name), OpName::Unknown(_)));
                if names.is_empty() {
                    return None;
                }
                description.parents = names.into_iter().map(str::to_owned).collect();
            }
            Demand::ModuleLevel => description.parents = vec!["builtin.module".to_owned()],
            Demand::Terminator(name) => {
                description.regions.iter_mut().for_each(|body| body.terminator = Terminator::Named(name.to_owned()));
            }
            Demand::ModuleAttribute(name) if name.starts_with(op.name.dialect()) => {
                self.module_attrs.insert(op.name().to_owned(), name.to_owned());
                return Some(self.finished(program.clone()));
            }
            Demand::ModuleAttribute(_) | Demand::Unclear => {
                return refusals::with_named_case(program, op, complaint, &self.registry.attrs);
            }
        }
        Arc::make_mut(&mut self.registry).add(description);
        None
    }
}
