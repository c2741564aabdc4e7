//! The user's tests by their ops and passes. An op or a pass is drawn first and a test of it second, so that one with
//! few tests gets as much time as one with hundreds.

use std::collections::{BTreeMap, BTreeSet};

use arbitrary::Unstructured;
use plumbline_generators::{Corpus, is_stock_op, is_stock_pass, is_test_pass};
use plumbline_ir::adapters::unknown_dialects;
use plumbline_ir::registry::Registry;
use plumbline_ir::{Module, Op, Pass, Pipeline};
use plumbline_targets::Info;

use crate::input::Wanted;
use crate::input::seeds::SeedFile;
use crate::judge::Lowerings;
pub(super) use crate::search::sources::weighted;

/// A file is drawn for one of its ops, for one of its passes, or just so. Programs whose results can be compared get
/// turns of their own, since only they can show a wrong result.
const WAYS: [(Way, usize); 5] =
    [(Way::ByOp, 34), (Way::ByPass, 14), (Way::ByLowerableOp, 28), (Way::ByComparedPass, 22), (Way::Any, 2)];
/// Of the files that run a pass, one that has a project's own op is this much likelier.
const OWN_OP_WEIGHT: usize = 6;
/// Words in the name of a pass that only shows something, or that brings in or puts out more than the program. Such a
/// pass, like a whole pipeline, is run only if a test runs it.
const UNASKED: [&str; 10] =
    ["test", "print", "dump", "debug", "view", "import", "export", "link", "serialize", "pipeline"];

#[derive(Clone, Copy)]
enum Way {
    ByOp,
    ByPass,
    ByLowerableOp,
    ByComparedPass,
    Any,
}

/// Positions of files.
type Files = Vec<usize>;

pub(crate) struct SeedIndex {
    pub(in crate::search) corpus: Corpus,
    /// The tests have ops or passes that stock MLIR lacks.
    pub(in crate::search) has_own: bool,
    /// `--ops` or `--dialect` name only what the tests have, and plumbline cannot generate.
    pub(in crate::search) is_all_that_is_wanted: bool,
    /// The ops to aim at: those that were named, else the project's own, else those that were learned.
    aimed_at: BTreeMap<String, Files>,
    /// Every program must have one of those.
    is_named: bool,
    with_an_aimed_op: BTreeSet<usize>,
    /// The files whose `RUN` lines have each pass: the project's own, if it has any.
    by_pass: BTreeMap<String, Files>,
    /// Those of `aimed_at` and `by_pass` with a program that the interpreter can run, as it is or lowered.
    lowerable: BTreeMap<String, Files>,
    by_compared_pass: BTreeMap<String, Files>,
    /// The pipelines of the files that have each op.
    pub(super) pipelines_by_op: BTreeMap<String, Vec<Pipeline>>,
    /// Each pass with the options and anchors that it has in the tests.
    pub(super) forms: BTreeMap<String, Vec<Pass>>,
    /// The passes that stock MLIR lacks, and that may be run unasked.
    pub(super) own_passes: Vec<String>,
}

fn any_entry<'m>(u: &mut Unstructured<'_>, map: &'m BTreeMap<String, Files>) -> Option<(&'m String, &'m Files)> {
    map.iter().nth(u.choose_index(map.len()).ok()?)
}

/// The names of the ops that do a program's work.
pub(super) fn working_ops(module: &Module) -> BTreeSet<&str> {
    module.counted_ops().into_iter().map(Op::name).collect()
}

fn add<T: PartialEq + Clone>(map: &mut BTreeMap<String, Vec<T>>, key: &str, item: &T) {
    let items = map.entry(key.to_owned()).or_default();
    if !items.contains(item) {
        items.push(item.clone());
    }
}

/// The entries whose names pass the test, or all if none does.
fn preferring(mut map: BTreeMap<String, Files>, test: impl Fn(&str) -> bool) -> BTreeMap<String, Files> {
    if map.keys().any(|name| test(name)) {
        map.retain(|name, _| test(name));
    }
    map
}

fn narrowed(map: &BTreeMap<String, Files>, keep: impl Fn(&str, usize) -> bool) -> BTreeMap<String, Files> {
    let mut map = map.clone();
    map.retain(|name, files| {
        files.retain(|&file| keep(name, file));
        !files.is_empty()
    });
    map
}

impl SeedIndex {
    pub fn new(
        files: &[SeedFile],
        info: &Info,
        wanted: &Wanted,
        registry: &Registry,
        lowerings: &Lowerings,
    ) -> SeedIndex {
        let (mut by_op, mut by_pass) = (BTreeMap::new(), BTreeMap::new());
        let (mut pipelines_by_op, mut forms) = (BTreeMap::new(), BTreeMap::new());
        for (at, file) in files.iter().enumerate() {
            for op in file.programs.iter().flat_map(working_ops).collect::<BTreeSet<_>>() {
                add(&mut by_op, op, &at);
                file.pipelines.iter().for_each(|pipeline| add(&mut pipelines_by_op, op, pipeline));
            }
            for pass in file.pipelines.iter().flat_map(|pipeline| &pipeline.passes) {
                add(&mut by_pass, &pass.name, &at);
                add(&mut forms, &pass.name, pass);
            }
        }
        let names = wanted.names();
        let is_named = by_op.keys().any(|op| names.is_match(op));
        let has_own = by_op.keys().any(|op| !is_stock_op(op)) || by_pass.keys().any(|pass| !is_stock_pass(pass));
        let mut aimed_at = preferring(by_op, |op| names.is_match(op));
        if !is_named {
            aimed_at = preferring(preferring(aimed_at, |op| !is_stock_op(op)), |op| registry.description(op).is_some());
        }
        let may_run =
            |name: &&String| forms.contains_key(*name) || !name.split('-').any(|word| UNASKED.contains(&word));
        let own_passes = info.passes.keys().filter(|name| !is_stock_pass(name) && !is_test_pass(name)).filter(may_run);
        let by_pass = preferring(by_pass, |pass| !is_stock_pass(pass));
        let comparable = |file: &SeedFile| -> BTreeSet<String> {
            let programs = file.programs.iter().filter(|it| lowerings.may_take(it) || unknown_dialects(it).is_empty());
            programs.flat_map(working_ops).map(str::to_owned).collect()
        };
        let comparable_ops: Vec<_> = files.iter().map(comparable).collect();
        SeedIndex {
            lowerable: narrowed(&aimed_at, |op, file| comparable_ops[file].contains(op)),
            by_compared_pass: narrowed(&by_pass, |_, file| !comparable_ops[file].is_empty()),
            corpus: Corpus::new(files.iter().flat_map(|file| &file.programs)),
            has_own,
            is_all_that_is_wanted: is_named && wanted.declared(registry).is_empty(),
            with_an_aimed_op: aimed_at.values().flatten().copied().collect(),
            aimed_at,
            is_named,
            by_pass,
            pipelines_by_op,
            own_passes: own_passes.cloned().collect(),
            forms,
        }
    }

    /// Whether there are tests, with the ops that were named if any were.
    pub fn has_what_is_wanted(&self, wanted: &Wanted) -> bool {
        self.is_named || (wanted.is_empty() && !self.aimed_at.is_empty())
    }

    pub(super) fn is_of_interest(&self, module: &Module) -> bool {
        working_ops(module).into_iter().any(|op| self.aimed_at.contains_key(op))
    }

    fn file_that_runs(&self, u: &mut Unstructured<'_>, files: &Files) -> Option<usize> {
        let weight =
            |file| if self.with_an_aimed_op.contains(file) { OWN_OP_WEIGHT } else { usize::from(!self.is_named) };
        weighted(u, &files.iter().map(|file| (*file, weight(file))).collect::<Vec<_>>())
    }

    /// Programs of one file, and its pipelines. A file that runs a pass of `given` is likelier.
    pub(super) fn draw<'f>(
        &self,
        u: &mut Unstructured<'_>,
        files: &'f [SeedFile],
        given: Option<&Pipeline>,
    ) -> (Vec<&'f Module>, Vec<Pipeline>) {
        let tested = given.and_then(|given| given.passes.iter().find_map(|pass| self.by_pass.get(&pass.name)));
        let way = weighted(u, &WAYS);
        let of_a_pass = |u: &mut Unstructured<'_>, passes| {
            any_entry(u, passes).and_then(|(_, files)| self.file_that_runs(u, files))
        };
        let at = match (way, tested) {
            (_, Some(files)) if u.ratio(2, 3).unwrap_or(true) => self.file_that_runs(u, files),
            (Some(Way::ByPass), _) => of_a_pass(u, &self.by_pass),
            (Some(Way::ByComparedPass), _) => of_a_pass(u, &self.by_compared_pass),
            (Some(Way::Any), _) if !self.is_named => u.choose_index(files.len()).ok(),
            _ => None,
        };
        let is_lowerable = matches!(way, Some(Way::ByLowerableOp)) && !self.lowerable.is_empty();
        let (op, at) = match (at, any_entry(u, if is_lowerable { &self.lowerable } else { &self.aimed_at })) {
            (None, Some((op, with_it))) => (Some(op.as_str()), u.choose(with_it).ok().copied()),
            _ => (None, at),
        };
        let Some(file) = files.get(at.unwrap_or(0)) else { return Default::default() };
        let suits = |program: &&Module| match op {
            Some(op) => working_ops(program).contains(op),
            None => !self.is_named || self.is_of_interest(program),
        };
        (file.programs.iter().filter(suits).collect(), file.pipelines.clone())
    }
}
