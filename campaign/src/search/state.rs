//! `--state`: what campaigns hand on to each other.
//!
//! Every file appears by a rename, and is named after its contents or its shard. So a kill leaves only whole files,
//! campaigns can share a folder, and two folders merge by copying one into the other. None holds an address in the
//! compiler, so it serves a rebuilt one too.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use plumbline_ir::{Literal, Op, Placement};
use plumbline_reports::{Finding, Header};

use super::affinity::Records;
use super::corpus::Entry;
use crate::input::files::{self, File};
use crate::output::reading::entries;
use crate::output::store::{CASE, write_whole};
use crate::{Error, Result};

const CORPUS: &str = "corpus";
const BUGS: &str = "bugs";
const PASSES: &str = "passes";

pub(crate) struct State {
    folder: PathBuf,
    shard: u64,
}

fn case_file(entry: &Entry) -> String {
    let mut header = Header::default();
    (header.passes, header.drawn) = (Some(entry.pipeline.to_string()), true);
    if let Some(input) = entry.inputs.first() {
        header.entry = entry.module.functions().next().and_then(Op::symbol).map(str::to_owned);
        // The elements alone do not tell the shape of a splat.
        let literal = |value| match Placement::split(value).0 {
            dense if dense.as_dense().is_some() => dense.to_string(),
            scalar => Literal(scalar).to_string(),
        };
        header.args = input.iter().map(literal).collect();
    }
    format!("{header}{}", entry.module)
}

fn read_entry(path: &Path) -> Option<Entry> {
    let file = File::read(path).ok()?;
    let piece = file.pieces().into_iter().next()?;
    let (header, module) = (file.header(&piece).ok()??, file.parse(&piece, None).ok()?);
    let function = header.entry.as_deref().and_then(|entry| module.function(entry));
    let input = function.and_then(|function| files::arguments(function, &header.args).ok());
    Some(Entry::new(module, Vec::from_iter(input), header.passes?.parse().ok()?))
}

impl State {
    pub fn open(folder: &Path, shard: u64) -> Result<State> {
        for part in [CORPUS, BUGS, PASSES].map(|part| folder.join(part)) {
            std::fs::create_dir_all(&part).map_err(Error::io("create", &part))?;
        }
        Ok(State { folder: folder.to_owned(), shard })
    }

    /// The entries, in an order that depends on their contents alone, and the number of files that are none.
    pub fn corpus(&self) -> Result<(Vec<Entry>, usize)> {
        let paths = entries(&self.folder.join(CORPUS))?;
        let mut corpus: Vec<Entry> = paths.iter().filter_map(|path| read_entry(path)).collect();
        corpus.sort_by_key(|entry| entry.size);
        let unreadable = paths.len() - corpus.len();
        Ok((corpus, unreadable))
    }

    fn path_of(&self, case_file: &str) -> PathBuf {
        self.folder.join(CORPUS).join(format!("{:016x}.mlir", rustc_hash::FxBuildHasher.hash_one(case_file)))
    }

    pub fn keep(&self, entry: &Entry) -> Result<()> {
        let text = case_file(entry);
        write_whole(&self.path_of(&text), &text)
    }

    /// Another shard may have been quicker.
    pub fn forget(&self, entry: &Entry) {
        _ = std::fs::remove_file(self.path_of(&case_file(entry)));
    }

    /// The folder of the bugs that earlier campaigns found, as `--known` takes it.
    pub fn bugs(&self) -> PathBuf {
        self.folder.join(BUGS)
    }

    /// Remembers a finding in the output folder `out`.
    pub fn keep_bug(&self, finding: &Finding, out: &Path) -> Result<()> {
        let path = self.bugs().join(format!("{}.mlir", finding.id));
        // A job may be replacing the finding just now. The next save finds it.
        match (path.exists(), std::fs::read_to_string(out.join(&finding.path).join(CASE))) {
            (false, Ok(case)) => write_whole(&path, &case),
            _ => Ok(()),
        }
    }

    /// What each shard had learned about passes. It only saves time, so a file that cannot be read is left out.
    pub fn passes(&self) -> Result<Vec<Records>> {
        let read = |path: PathBuf| serde_json::from_slice(&std::fs::read(path).ok()?).ok();
        Ok(entries(&self.folder.join(PASSES))?.into_iter().filter_map(read).collect())
    }

    pub fn keep_passes(&self, records: &Records) -> Result<()> {
        let path = self.folder.join(PASSES).join(format!("shard-{}.json", self.shard));
        write_whole(&path, &serde_json::to_string(records).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_comes_back_whole_past_a_broken_file_and_can_be_forgotten() {
        let folder = tempfile::tempdir().unwrap();
        let state = State::open(folder.path(), 0).unwrap();
        let module = plumbline_ir::parse("func.func @f(%x: i8, %t: tensor<?xf32>) -> i8 { return %x : i8 }").unwrap();
        let input = ["-3 : i8", "dense<1.5> : tensor<2xf32>"].map(|text| plumbline_ir::parse_attr(text).unwrap());
        let entry = Entry::new(module, vec![input.to_vec()], "--canonicalize=top-down=false".parse().unwrap());
        state.keep(&entry).unwrap();
        std::fs::write(folder.path().join("corpus/torn.mlir"), "// plumbline: 1\n// passes: none\nfunc.fu").unwrap();
        let (read, unreadable) = state.corpus().unwrap();
        assert_eq!((read.len(), unreadable), (1, 1));
        assert_eq!((&read[0].inputs, &read[0].pipeline), (&entry.inputs, &entry.pipeline));
        assert_eq!(read[0].module.to_string(), entry.module.to_string());
        state.forget(&read[0]);
        assert!(state.corpus().unwrap().0.is_empty());
    }
}
