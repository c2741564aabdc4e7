//! Block coverage of a stock binary, by one-shot breakpoints in a copy of its code. The binary itself is only read.

mod blocks;
pub(crate) mod events;
mod hooks;
mod image;
pub(crate) mod protocol;
mod vtables;

use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

pub use self::hooks::HookKind;
use self::image::Image;
use self::protocol::Mapping;
use crate::TargetError;
use crate::process::path_of;

type Elf<'d> = object::read::elf::ElfFile64<'d>;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/coverage.so"));

/// A basic block of the compiler. Its number means nothing on another build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub(crate) u32);

/// Why coverage cannot be measured.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NoCoverage {
    #[error("it needs x86-64 Linux with glibc")]
    Platform,
    #[error("no library can be preloaded into the tool, or it does not read its standard input itself")]
    NotPreloaded,
    #[error("neither the tool nor its libraries hold MLIR's code with unwind tables")]
    NoCode,
    #[error("the tool does not work with breakpoints in it")]
    Disturbed,
    #[error("the tool's code cannot be copied: {0}")]
    Copy(#[from] io::Error),
    #[error(transparent)]
    Target(#[from] TargetError),
}

/// The compiler's code, and which of it has been reached.
pub struct Code {
    reached: Vec<AtomicBool>,
    count: AtomicUsize,
    hooks: Vec<((HookKind, String), Vec<BlockId>)>,
}

/// A file in memory, so that nothing is left of it however plumbline ends.
#[cfg(target_os = "linux")]
fn nameless_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("plumbline", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

#[cfg(not(target_os = "linux"))]
fn nameless_file() -> io::Result<File> {
    tempfile::tempfile()
}

/// The files that a traced run loads.
pub(crate) struct Preload {
    library: File,
    image: Option<File>,
}

impl Preload {
    /// One that only has the compiler print its memory map.
    pub fn new() -> Result<Preload, NoCoverage> {
        if LIBRARY.is_empty() {
            return Err(NoCoverage::Platform);
        }
        let mut library = nameless_file()?;
        library.write_all(LIBRARY)?;
        Ok(Preload { library, image: None })
    }

    /// Sets breakpoints in the MLIR code that a memory map names.
    pub fn instrument(&mut self, memory_map: &str) -> Result<Code, NoCoverage> {
        let mut mappings: Vec<_> = memory_map.lines().filter_map(Mapping::of_code).collect();
        if mappings.is_empty() {
            return Err(NoCoverage::NotPreloaded);
        }
        mappings.sort_by_key(|mapping| (mapping.path, mapping.offset));
        mappings.dedup_by_key(|mapping| (mapping.path, mapping.offset));
        let mut image = Image::default();
        mappings.into_iter().for_each(|mapping| _ = image.add(mapping));
        if image.blocks() == 0 {
            return Err(NoCoverage::NoCode);
        }
        image.write(self.image.insert(nameless_file()?))?;
        let reached = std::iter::repeat_with(AtomicBool::default).take(image.blocks()).collect();
        Ok(Code { reached, count: AtomicUsize::new(0), hooks: image.hooks.into_iter().collect() })
    }

    pub fn environment(&self) -> io::Result<Vec<(&'static str, String)>> {
        // The user's own library comes first, as a sanitizer's must.
        let libraries: Vec<String> = std::env::var("LD_PRELOAD").into_iter().chain([path_of(&self.library)?]).collect();
        let image = self.image.as_ref().map(path_of).transpose()?.map(|path| (protocol::IMAGE, path));
        Ok([("LD_PRELOAD", libraries.join(":"))].into_iter().chain(image).collect())
    }
}

impl Code {
    /// Says whether it is new. Two runs can hit one breakpoint at the same moment.
    pub(crate) fn reach(&self, block: BlockId) -> bool {
        let is_new = self.reached.get(block.0 as usize).is_some_and(|reached| !reached.swap(true, Relaxed));
        self.count.fetch_add(is_new.into(), Relaxed);
        is_new
    }

    pub fn reached_blocks(&self) -> usize {
        self.count.load(Relaxed)
    }

    pub fn total_blocks(&self) -> usize {
        self.reached.len()
    }

    /// The name of each hook of a kind, in order, and whether it has been entered.
    pub fn hooks(&self, kind: HookKind) -> impl Iterator<Item = (&str, bool)> {
        let is_entered = |entries: &[BlockId]| entries.iter().any(|block| self.reached[block.0 as usize].load(Relaxed));
        let of_kind = self.hooks.iter().filter(move |((own, _), _)| *own == kind);
        of_kind.map(move |((_, name), entries)| (name.as_str(), is_entered(entries)))
    }
}
