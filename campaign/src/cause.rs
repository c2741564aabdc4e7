//! Names the cause of a failure, so that the same bug gets the same id from any program and any seed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use plumbline_generators::{PassMenu, follows_data_flow, looks_for};
use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::func::Func;
use plumbline_ir::dialects::linalg::Linalg;
use plumbline_ir::dialects::vector::Vector;
use plumbline_ir::{Attrs, Module, Op, OpKind, Pass, Pipeline, Type};
use plumbline_reports::Kind;
use regex::{Captures, Regex};

use crate::blame::{FOLDER, Failing, shares_code};
use crate::failure::{Failure, one_line};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are part of the source")
}

/// A compiler's message without what differs from one program to the next: places, types, names and numbers.
pub(crate) fn normalise(message: &str) -> String {
    static STEPS: LazyLock<[(Regex, &str); 8]> = LazyLock::new(|| {
        [
            (pattern(r"^(\S+:\d+:\d+: )?(error: )?"), ""),
            (pattern(r"\((d\d+(, )?)*\)(\[[s\d, ]*\])? -> \([^>']*\)"), "MAP"),
            (pattern(r"<[^<>]*(<[^<>]*(<[^<>]*>[^<>]*)*>[^<>]*)*>"), ""),
            (pattern(r"\b(tensor|vector|memref|[su]?i\d+|b?f\d+|index)\b([^._a-z]|$)"), "T$2"),
            (pattern(r"[@%][\w.$]+"), "X"),
            (pattern(r"-?\b(0x[0-9a-fA-F]+|\d+(\.\d+)?(e[-+]?\d+)?)\b|\?"), "N"),
            (pattern(r"'?\b[TN]\b'?(,\s*'?\b[TN]\b'?)*"), "_"),
            (pattern(r"\[_?\]|\(_?\)"), "_"),
        ]
    });
    let step =
        |text: String, (pattern, replacement): &(Regex, &str)| pattern.replace_all(&text, *replacement).into_owned();
    one_line(&STEPS.iter().fold(one_line(message, 2000), step), 160)
}

/// Whether a verifier's message says only that IR was broken somewhere, and nothing of what broke it.
pub(crate) fn is_generic(signature: &str) -> bool {
    const WORDS: [&str; 7] = [
        "return operand",
        "does not dominate",
        "outside the region",
        "operand is null",
        "null operand",
        "parser refuses",
        "verifier dies",
    ];
    WORDS.iter().any(|words| signature.contains(words))
}

/// Messages about an op that the pass did not mean to touch. Any other op would do as well, so the pass tells the cause.
const OF_BYSTANDERS: [&str; 4] = [
    "to have _ or _ blocks",
    "cannot be used as a",
    "must be variadic of _, but",
    "to match type of corresponding result",
];

/// Puts each op's family in place of its name.
fn by_family(signature: &str) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w+(\.\w+)+"));
    NAME.replace_all(signature, |name: &Captures<'_>| {
        OpKind::named(&name[0]).map_or_else(|| name[0].to_owned(), OpKind::family)
    })
    .into_owned()
}

/// What of a crash's signature stays when the compiler is built again: its last words, and the frames that have names.
fn portable(signature: &str) -> String {
    let (reason, frames) = signature.rsplit_once(" in ").unwrap_or((signature, ""));
    // A stray read gives a signal or an absurd size to allocate, as chance has it.
    const MUTE: [&str; 5] = ["SIG", "signal ", "exit status ", "LLVM ERROR: out of memory", "LLVM ERROR: SmallVector"];
    let is_mute = MUTE.iter().any(|start| reason.starts_with(start));
    let named = frames.split(" < ").flat_map(|frames| frames.split(", ")).filter(|frame| !frame.contains("+0x"));
    let parts = (!is_mute).then_some(reason).into_iter().chain(named);
    parts.filter(|part| !matches!(*part, "" | "nowhere")).collect::<Vec<_>>().join(" < ")
}

fn is_in_analysis(frames: &str) -> bool {
    ["::dataflow::", "::inferResultRanges"].iter().any(|frame| frames.contains(frame))
}

/// The words that tell a failure from others. A crash with no names in it is told by its addresses, within one campaign.
fn signature(failure: &Failure) -> String {
    match failure.kind {
        Kind::RejectsValid => by_family(&failure.signature),
        Kind::InvalidOutput => {
            let words = OF_BYSTANDERS.into_iter().find(|words| failure.signature.contains(words));
            words.unwrap_or(&failure.signature).to_owned()
        }
        Kind::Crash if !portable(&failure.signature).is_empty() => {
            // The frames below an analysis only say how it got there.
            let frames = portable(&failure.signature);
            let frames: Vec<&str> = frames.split(" < ").collect();
            frames.split_inclusive(|frame| is_in_analysis(frame)).next().unwrap_or_default().join(" < ")
        }
        _ => failure.signature.clone(),
    }
}

/// 64-bit FNV-1a. Ids are stored, so this must never change.
fn hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

fn names<'a>(ops: impl IntoIterator<Item = &'a Op>) -> BTreeSet<String> {
    ops.into_iter().map(|op| op.name().to_owned()).collect()
}

/// Enough to recognise a cause in a failure that has not been reduced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mark {
    kind: Kind,
    native: bool,
    signature: String,
    /// The pass that must be in the pipeline.
    pass: Option<String>,
    /// The ops that must be in the program.
    ops: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Cause {
    pub id: String,
    /// With all of the reduced program's ops.
    pub narrow: Mark,
    /// With only those that the id is made of.
    pub wide: Mark,
}

/// A kernel cannot do without ops that get its data and carry it to memory, so those tell only where nothing else is left.
fn drop_plumbing(ops: &mut Vec<&Op>) {
    let tests: [fn(&&Op) -> bool; 2] = [|op| !op.types().any(Type::is_memref), |op| !op.operands.is_empty()];
    for computes in tests {
        if ops.iter().any(computes) {
            ops.retain(computes);
        }
    }
    let carries = |op: &&Op| [Vector::ShapeCast, Vector::Extract, Vector::Broadcast].iter().any(|&kind| op.is(kind));
    ops.truncate(ops.iter().rposition(|op| !carries(op)).map_or(ops.len(), |last| last + 1));
}

/// The ops that tell this failure from others in its pass.
fn telling_ops(failing: &Failing) -> BTreeSet<String> {
    let mut ops = failing.case.module.counted_ops();
    if failing.case.module.has_kernel() {
        drop_plumbing(&mut ops);
    }
    let Some(pass) = failing.pass() else { return names(ops) };
    if follows_data_flow(pass) {
        // Any op can set up a range, and a comparison only shows it. The op in between is the one that was got wrong.
        // Narrowing is the exception: it acts on the analysis, and rewrites comparisons too.
        ops.retain(|op| op.successors.is_empty());
        if !pass.name.contains("narrowing") && ops.len() > 1 && ops.last().is_some_and(|last| last.is(Arith::CmpI)) {
            ops.pop();
        }
        return names(ops.pop());
    }
    let sought = names(ops.iter().copied().filter(|op| looks_for(pass, op.name())));
    let rewritten: BTreeSet<String> = sought.iter().filter(|name| is_rewritten(failing, name)).cloned().collect();
    [rewritten, sought].into_iter().find(|ops| !ops.is_empty()).unwrap_or_else(|| names(ops))
}

/// Whether the pass replaced or changed an op of this name. One that it left alone only sets the scene.
fn is_rewritten(failing: &Failing, name: &str) -> bool {
    fn forms<'m>(module: &'m Module, name: &str) -> Vec<(&'m Attrs, Vec<&'m Type>)> {
        let ops = module.counted_ops().into_iter().filter(|op| op.name() == name);
        ops.map(|op| (&op.attrs, op.types().collect())).collect()
    }
    let Some(after) = failing.failure.wrong.as_ref().and_then(|wrong| wrong.compiled.as_ref()) else { return false };
    let mut left = forms(after, name);
    !forms(&failing.case.module, name)
        .iter()
        .all(|form| left.iter().position(|other| other == form).map(|at| left.swap_remove(at)).is_some())
}

/// Whether the pass lost part of the body of an op that it rewrote, which is another bug than getting the op wrong.
fn loses_a_body(failing: &Failing, rewritten: &BTreeSet<String>) -> bool {
    let Some(after) = failing.failure.wrong.as_ref().and_then(|wrong| wrong.compiled.as_ref()) else { return false };
    let (left, mut lost) = (after.op_names(), false);
    for op in failing.case.module.counted_ops().into_iter().filter(|op| rewritten.contains(op.name())) {
        let inner = op.blocks().flat_map(|block| &block.ops).filter(|inner| !inner.is_terminator());
        let (kept, gone): (Vec<&Op>, Vec<&Op>) = inner.partition(|inner| left.contains(inner.name()));
        lost |= op.is(Linalg::Generic) && !kept.is_empty() && gone.iter().any(|inner| inner.constant().is_none());
    }
    lost
}

impl Cause {
    /// The cause of a reduced failure.
    pub fn of(failing: &Failing) -> Cause {
        let (failure, pass) = (&failing.failure, failing.pass().map(|pass| pass.name.clone()));
        let signature = signature(failure);
        let nameless = failure.kind == Kind::Crash && portable(&failure.signature).is_empty();
        let by_ops = signature.is_empty() || is_generic(&signature);
        // The folder and the lowerings have code for each op. Any other pass breaks IR in one way whatever the op.
        let has_patterns = pass.as_deref() == Some(FOLDER) || PassMenu::lowers(&failing.case.pipeline);
        let one_builder = is_generic(&signature) && !has_patterns;
        // One broken builder, verifier or analysis shows in many passes, and the message or the stack says which it is.
        let in_analysis = is_in_analysis(&signature);
        let of_bystander = OF_BYSTANDERS.contains(&signature.as_str());
        let keyed_pass =
            pass.clone().filter(|_| by_ops || of_bystander || (failure.kind == Kind::Crash && !in_analysis));
        let ops = if (by_ops && !one_builder) || nameless { telling_ops(failing) } else { BTreeSet::new() };
        let words = match () {
            _ if nameless => "",
            _ if loses_a_body(failing, &ops) => "body",
            _ => &signature,
        };
        let key = format!(
            "{}|{}|{words}|{}",
            failure.kind,
            keyed_pass.as_deref().unwrap_or_default(),
            Vec::from_iter(ops.iter().cloned()).join(",")
        );
        let ops = if by_ops { ops } else { BTreeSet::new() };
        let label = keyed_pass.clone().or_else(|| failure.violation.as_ref().map(|_| signature.clone()));
        let label: String = label
            .into_iter()
            .flat_map(|label| format!("-{label}").into_bytes())
            .take(48)
            .map(|byte| if byte.is_ascii_alphanumeric() { byte.into() } else { '-' })
            .collect();
        let wide = Mark { kind: failure.kind, native: failure.is_native(), signature, pass: keyed_pass, ops };
        let narrow = Mark {
            ops: if by_ops { names(failing.case.module.counted_ops()) } else { BTreeSet::new() },
            ..wide.clone()
        };
        Cause { id: format!("{}{label}-{:08x}", failure.kind, hash(&key) >> 32), narrow, wide }
    }

    /// A mark for failures that look as `original` did before it was reduced to this cause.
    pub fn mark_for(&self, original: &Failing) -> Mark {
        let seen = Sighting::new(&original.case.module, &original.case.pipeline, &original.failure);
        // Where the failure was met in native code, or under another message, only the ops connect it to the cause.
        let same = seen.native == self.narrow.native && seen.signature == self.narrow.signature;
        let ops =
            if same { self.narrow.ops.clone() } else { self.narrow.ops.intersection(&seen.ops).cloned().collect() };
        let ops = if ops.is_empty() && !same { seen.ops.clone() } else { ops };
        Mark {
            kind: seen.kind,
            native: seen.native,
            signature: seen.signature,
            pass: self.narrow.pass.clone().filter(|_| !seen.native),
            ops,
        }
    }
}

/// A failure as it comes out of a batch.
pub(crate) struct Sighting<'a> {
    kind: Kind,
    native: bool,
    signature: String,
    pipeline: &'a Pipeline,
    ops: BTreeSet<String>,
}

/// The ops that a wrong output depends on. Known bugs elsewhere in the program must not hide a new one here.
fn slice(module: &Module, failure: &Failure) -> Option<BTreeSet<String>> {
    let wrong = failure.wrong.as_ref()?;
    let mut module = module.clone();
    for exit in module
        .function_mut(&wrong.entry)?
        .blocks_mut()
        .filter_map(|block| block.ops.last_mut())
        .filter(|op| op.is(Func::Return))
    {
        exit.operands = vec![exit.operands.get(wrong.output()?)?.clone()];
    }
    module.remove_dead_ops();
    Some(names(module.counted_ops()))
}

impl<'a> Sighting<'a> {
    pub fn new(module: &Module, pipeline: &'a Pipeline, failure: &Failure) -> Sighting<'a> {
        let signature = signature(failure);
        let ops = slice(module, failure).unwrap_or_else(|| names(module.counted_ops()));
        Sighting { kind: failure.kind, native: failure.is_native(), signature, pipeline, ops }
    }

    pub fn matches(&self, mark: &Mark) -> bool {
        // A bug in what passes share may show in any of them.
        let shows = |name: &String, pass: &Pass| pass.name == *name || shares_code(pass, name);
        let has_pass = |name: &String| name == FOLDER || self.pipeline.passes.iter().any(|pass| shows(name, pass));
        (self.kind, self.native, &self.signature) == (mark.kind, mark.native, &mark.signature)
            && mark.pass.as_ref().is_none_or(has_pass)
            && mark.ops.is_subset(&self.ops)
    }
}

impl Mark {
    /// Whether ops alone decide a match, so that a new bug could be mistaken for this one.
    pub fn is_a_guess(&self) -> bool {
        !self.ops.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_lose_what_varies_and_keep_the_op() {
        let a = "<stdin>:3:8: error: 'tensor.cast' op operand type 'tensor<3x?xi8, #e<[1]>>' at #2 of @f is not [1, 2]";
        let b = "'tensor.cast' op operand type 'i32' at #0 of @main is not [7]";
        assert_eq!(normalise(a), normalise(b));
        assert_eq!(normalise("bad (d0, d1) -> (d0 * 2 + d1)"), normalise("bad (d0)[s0] -> ((d0 + s0) mod 3, d0)"));
        assert_ne!(normalise(b), normalise(&b.replace("tensor.cast", "memref.cast")));
    }

    #[test]
    fn a_crash_keeps_its_name_when_the_compiler_is_built_again() {
        assert_eq!(portable("SIGSEGV in libMLIR+0x3ee < mlir::a < mlir::b"), "mlir::a < mlir::b");
        assert_eq!(portable("signal 7 in libMLIR+0x3ea < mlir::a < mlir::b"), "mlir::a < mlir::b");
        assert_eq!(portable("LLVM ERROR: out of memory in libLLVM+0xbf6 < mlir::a"), "mlir::a");
        assert_eq!(portable("Assertion `x in y' in opt+0x123 < f"), "Assertion `x in y' < f");
        assert_eq!(portable("SIGSEGV in libMLIR+0xaf5 < libMLIR+0x87c"), "");
    }

    #[test]
    fn the_ops_that_feed_a_kernel_and_carry_its_result_do_not_name_a_cause() {
        let telling = |listed: &[&str]| {
            let value = Module::default().new_value(Type::I32);
            let op = |name: &&str| {
                let operands = if *name == "tpu.iota" { &[] } else { std::slice::from_ref(&value) };
                Op::new(OpKind::named(name).unwrap(), operands)
            };
            let ops: Vec<Op> = listed.iter().map(op).collect();
            let mut ops = ops.iter().collect();
            drop_plumbing(&mut ops);
            Vec::from_iter(names(ops)).join(" ")
        };
        assert_eq!(
            telling(&["vector.multi_reduction", "vector.shape_cast", "vector.extract"]),
            "vector.multi_reduction"
        );
        assert_eq!(telling(&["vector.broadcast", "vector.transpose"]), "vector.broadcast vector.transpose");
        assert_eq!(telling(&["tpu.iota", "vector.extract"]), "vector.extract");
        assert_eq!(telling(&["tpu.iota"]), "tpu.iota");
    }

    #[test]
    fn the_hash_behind_stored_ids_is_fnv_1a() {
        assert_eq!(hash("a"), 0xaf63_dc4c_8601_ec8c);
    }
}
