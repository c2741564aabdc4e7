//! Names the cause of a failure, so that the same bug gets the same id from any program and any seed.

use std::collections::BTreeSet;

use plumbline_generators::{CANONICALIZE, PassMenu, runs_code_of};
use plumbline_ir::{Module, Pass, Pipeline};
use plumbline_reports::Kind;

use super::Failing;
use super::outline::Outline;
use super::telling_ops::{self, dialects, loses_a_body, names};
use super::wording::{self, is_in_analysis};
use crate::judge::Failure;

/// The longest part of an id that names its pass or rule.
const LABEL_BYTES: usize = 48;

/// Enough to recognise a cause in a failure that has not been reduced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Signature {
    kind: Kind,
    native: bool,
    words: String,
    /// The pass that must be in the pipeline.
    pass: Option<String>,
    /// The ops that must be in the program. For a round trip, their dialects.
    ops: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Cause {
    pub id: String,
    /// With all of the reduced program's ops.
    pub narrow: Signature,
    /// With only those that the id is made of.
    pub wide: Signature,
}

/// What a failure shows before it is reduced.
pub(super) struct Symptoms<'a> {
    pub kind: Kind,
    native: bool,
    words: String,
    pub pipeline: &'a Pipeline,
    ops: BTreeSet<String>,
    /// For a wrong result.
    pub outline: Option<Outline>,
}

/// 64-bit FNV-1a. Ids are stored, so this must never change.
fn hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

/// The kind, a label for the reader, and a hash of `key`.
fn id(kind: Kind, label: Option<&str>, key: &str) -> String {
    let label = label.map(|label| format!("-{label}")).unwrap_or_default();
    let plain = |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte) } else { '-' };
    let label: String = label.bytes().take(LABEL_BYTES).map(plain).collect();
    format!("{kind}{label}-{:08x}", hash(key) >> 32)
}

/// Another id that starts as `id` does.
pub(super) fn sibling_id(id: &str, distinction: &str) -> String {
    let start = id.rsplit_once('-').map_or(id, |(start, _)| start);
    format!("{start}-{:08x}", hash(&format!("{id}|{distinction}")) >> 32)
}

/// A dialect's ops share their ways of printing, so one slip there shows in dozens of them.
fn ops_or_dialects(ops: BTreeSet<String>, failure: &Failure) -> BTreeSet<String> {
    if wording::is_of_syntax(failure) { dialects(&ops) } else { ops }
}

impl Cause {
    /// The cause of a reduced failure.
    pub fn of(failing: &Failing) -> Cause {
        let (failure, blamed) = (&failing.failure, failing.pass().map(|pass| pass.name.as_str()));
        let (kind, words) = (failure.kind, wording::words(failure));
        let is_nameless_crash = wording::is_nameless(failure);
        let of_bystander = wording::of_bystander(failure).is_some();
        let is_generic = failure.is_generic() && !of_bystander;
        let told_by_ops = words.is_empty() || is_generic;
        // One broken builder, verifier or analysis shows in many passes, and the message or the stack says which it is.
        let told_by_pass = told_by_ops || of_bystander || (kind == Kind::Crash && !is_in_analysis(&words));
        let pass = if told_by_pass { blamed } else { None };
        // The canonicalizer, printers and lowerings have code for each op. Any other pass breaks IR in one way whatever the op.
        let has_code_for_each_op = blamed == Some(CANONICALIZE)
            || failure.round_trip.is_some()
            || PassMenu::lowers(&failing.case.pipeline)
            || failing.case.pipeline.runs_schedule();
        let ops_in_id = is_nameless_crash || words.is_empty() || (is_generic && has_code_for_each_op);
        let ops = if ops_in_id { telling_ops::of_reduced(failing) } else { BTreeSet::new() };
        let words_in_id = if is_nameless_crash {
            ""
        } else if loses_a_body(failing, &ops) {
            "body"
        } else {
            &words
        };
        let ops = ops_or_dialects(ops, failure);
        let op_list = ops.iter().map(String::as_str).collect::<Vec<_>>().join(",");
        let key = format!("{kind}|{}|{words_in_id}|{op_list}", pass.unwrap_or_default());
        let id = id(kind, pass.or(failure.violation.as_ref().map(|_| words.as_str())), &key);
        let signature = |ops| Signature {
            kind,
            native: failure.is_native(),
            words: words.clone(),
            pass: pass.map(str::to_owned),
            ops: if told_by_ops { ops } else { BTreeSet::new() },
        };
        let all_ops = ops_or_dialects(names(failing.case.module.counted_ops()), failure);
        Cause { id, narrow: signature(all_ops), wide: signature(ops) }
    }

    /// A signature for failures that look as `original` did before it was reduced to this cause.
    pub fn signature_for(&self, original: &Failing) -> Signature {
        let seen = Symptoms::new(&original.case.module, &original.case.pipeline, &original.failure);
        let mut ops = self.narrow.ops.clone();
        // Where the failure was met in native code, or under another message, only the ops connect it to the cause.
        if seen.native != self.narrow.native || seen.words != self.narrow.words {
            ops.retain(|op| seen.ops.contains(op));
            if ops.is_empty() {
                ops = seen.ops;
            }
        }
        let pass = if seen.native { None } else { self.narrow.pass.clone() };
        Signature { kind: seen.kind, native: seen.native, words: seen.words, pass, ops }
    }
}

impl<'a> Symptoms<'a> {
    pub fn new(module: &Module, pipeline: &'a Pipeline, failure: &Failure) -> Symptoms<'a> {
        let module = failure.round_trip.as_ref().map_or(module, |round_trip| &round_trip.program);
        let slice = failure.wrong.as_ref().and_then(|wrong| telling_ops::slice(module, wrong));
        let module = slice.as_ref().unwrap_or(module);
        Symptoms {
            kind: failure.kind,
            native: failure.is_native(),
            words: wording::words(failure),
            pipeline,
            ops: ops_or_dialects(names(module.counted_ops()), failure),
            outline: failure.wrong.as_ref().map(|wrong| Outline::new(module, wrong)),
        }
    }

    pub fn matches(&self, signature: &Signature) -> bool {
        // A bug in what passes share may show in any of them.
        let runs = |pass: &Pass, name: &str| pass.name == name || runs_code_of(pass).contains(&name);
        let has_pass = |name: &str| name == CANONICALIZE || self.pipeline.passes.iter().any(|pass| runs(pass, name));
        (self.kind, self.native, &self.words) == (signature.kind, signature.native, &signature.words)
            && signature.pass.as_deref().is_none_or(has_pass)
            && signature.ops.is_subset(&self.ops)
    }
}

impl Signature {
    pub fn in_any_pass(&self) -> Signature {
        Signature { pass: None, ..self.clone() }
    }

    /// Whether ops alone decide a match, so that a new bug could be mistaken for this one.
    pub fn is_a_guess(&self) -> bool {
        !self.ops.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_behind_stored_ids_is_fnv_1a() {
        assert_eq!(hash("a"), 0xaf63_dc4c_8601_ec8c);
    }
}
