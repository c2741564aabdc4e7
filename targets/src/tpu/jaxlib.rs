//! jaxlib's copy of MLIR: the verifier of every TPU target, and their compiler up to 0.8.1.

use std::path::PathBuf;
use std::sync::Arc;

use plumbline_ir::OpKind;
use plumbline_ir::versions::{Change, Difference, Spelling, When, differences};
use serde_json::{Value, json};

use super::release::{mlir_version, number};
use super::script::MOSAIC_CONTEXT;
use super::verdict;
use crate::mlir::spelling_from;
use crate::python::{Bindings, Launch, OFFLINE, PROBE_TIME, Pool, Reply};
use crate::{Cancel, TargetError};

const WORKER: (&str, &str) = ("mosaic_worker.py", include_str!("../../workers/mosaic_worker.py"));
/// Rows of the version tables give jaxlib's versions from this number up, and MLIR's below it.
const FIRST_JAXLIB_NUMBER: u32 = 100;

pub(super) fn open(jax: &str, python: PathBuf, cancel: &Cancel) -> Result<Bindings, TargetError> {
    let launch = Launch { python, files: vec![WORKER, OFFLINE, MOSAIC_CONTEXT], args: Vec::new() };
    let mut bindings = Bindings { pool: Pool::new(launch, cancel), spelling: Arc::default(), sentence: verdict::core };
    bindings.spelling = Arc::new(spelling(&bindings, jax)?);
    Ok(bindings)
}

/// The passes that JAX itself ran, with those of their options that this release has.
pub(super) fn passes(bindings: &Bindings, generation: u32) -> Result<Vec<String>, TargetError> {
    let mxu = if generation < 6 { 128 } else { 256 };
    let options = [
        format!("hardware-generation={generation}"),
        "sublane-count=8".to_owned(),
        "lane-count=128".to_owned(),
        format!("mxu-contracting-size={mxu}"),
        format!("mxu-noncontracting-size={mxu}"),
        "max-sublanes-in-scratch=72".to_owned(),
    ];
    let order = [
        "tpu-infer-memref-layout",
        "canonicalize",
        "cse",
        "tpu-canonicalize-mosaic",
        "tpu-infer-vector-layout",
        "tpu-relayout-insertion",
        "tpu-apply-vector-layout",
        "canonicalize",
        "cse",
    ];
    let mut passes = Vec::new();
    for name in order {
        let forms = [name.to_owned()].into_iter().chain(options.iter().map(|option| format!("{name}{{{option}}}")));
        let cases: Vec<Value> = forms.map(|form| json!({ "text": "", "passes": [form] })).collect();
        let replies = bindings.pool.ask(&cases, PROBE_TIME)?;
        let mut works = replies.iter().map(|reply| matches!(reply, Reply::Done(_)));
        if works.next() == Some(true) {
            let kept: Vec<&str> = options.iter().filter(|_| works.next() == Some(true)).map(String::as_str).collect();
            passes.push(if kept.is_empty() { name.to_owned() } else { format!("{name}{{{}}}", kept.join(" ")) });
        } else if name != "tpu-relayout-insertion" {
            return Err(TargetError::Broken(format!("this jaxlib cannot run `{name}`")));
        }
    }
    Ok(passes)
}

/// Which ops it has, and which rows of the version tables apply to it.
fn spelling(bindings: &Bindings, jax: &str) -> Result<Spelling, TargetError> {
    let former = |row: &Difference| if let Change::Renamed(then) = row.change { Some(then) } else { None };
    let names: Vec<&str> = OpKind::all().map(OpKind::name).chain(differences().iter().filter_map(former)).collect();
    let known = bindings.registered(&names)?;

    let has_dialect = |op: &OpKind| op.dialect().ops().iter().any(|op| known.contains(op.name()));
    let probe = |row: &Difference| match row.when {
        When::ProbeFails { program, .. } if row.ops.iter().any(has_dialect) => Some(program),
        _ => None,
    };
    let programs: Vec<&str> = differences().iter().filter_map(probe).collect();
    let cases: Vec<Value> = programs.iter().map(|text| json!({ "text": text, "print": "generic" })).collect();
    let text = |reply| if let Reply::Done(text) = reply { text } else { String::new() };
    let printed = programs.into_iter().zip(bindings.pool.ask(&cases, PROBE_TIME)?.into_iter().map(text)).collect();

    let before = |version| version > if version < FIRST_JAXLIB_NUMBER { mlir_version(jax) } else { number(jax) };
    Ok(spelling_from(OpKind::all(), &|name| !known.contains(name), &printed, &before))
}
