//! The files of a finding that need only Triton.

use std::sync::LazyLock;

use plumbline_ir::Module;
use plumbline_ir::dialects::triton::Arch;
use plumbline_ir::dialects::triton::kernel::{entry, grid, has_layouts, warps};
use regex::Regex;

use super::jit;
use crate::Reproducer;
use crate::normalise::regex;

pub(super) const PASSES: (&str, &str) = ("triton_passes.py", include_str!("../../workers/triton_passes.py"));
pub(super) const NATIVE: (&str, &str) = ("triton_native.py", include_str!("../../workers/triton_native.py"));
const LAUNCH: (&str, &str) = ("triton_launch.py", include_str!("../../workers/triton_launch.py"));
pub(super) const REPRODUCE: &str = "reproduce.py";
const KERNEL: &str = "kernel.py";

/// Old releases always print where each op was in the worker's file.
pub(super) fn without_locations(text: &str) -> String {
    static LOCATION: LazyLock<Regex> = LazyLock::new(|| regex(r#"(?m)^#loc.*\n| loc\((#loc\d*|"[^"]*":\d+:\d+)\)"#));
    LOCATION.replace_all(text, "").into_owned()
}

pub(super) struct Kernel<'m> {
    pub program: &'m Module,
    /// As the release spells it.
    pub text: String,
    pub arch: Arch,
    pub is_valid: bool,
}

impl Kernel<'_> {
    /// Triton tells the level of a file by its extension.
    fn file(&self) -> &'static str {
        if has_layouts(self.program) { "kernel.ttgir" } else { "kernel.ttir" }
    }

    fn with_passes(&self, length: usize) -> String {
        let (file, arch, warps) = (self.file(), self.arch.name(), warps(self.program));
        let has_layouts = if has_layouts(self.program) { "True" } else { "False" };
        format!(
            "\"\"\"Runs Triton's own passes on {file}, up to the one that is blamed, and prints the IR.\"\"\"\n\n\
             from triton_native import print_generic_form\n\
             from triton_passes import parse, run, up_to\n\n\
             print_generic_form()\n\
             module = parse(\"{file}\", \"{arch}\")\n\
             run(module, up_to({length}, \"{arch}\", warps={warps}, has_layouts={has_layouts}))\n\
             print(module.str())\n"
        )
    }

    /// The script, and what it launches.
    fn with_launch(&self) -> Option<(String, String)> {
        let function = entry(self.program)?;
        let [x, y, z] = grid(&self.program.attrs)?;
        let target = match self.arch {
            Arch::Gfx942 => r#"("hip", "gfx942", 64)"#,
            Arch::Sm80 => r#"("cuda", 80, 32)"#,
            Arch::Sm90 => r#"("cuda", 90, 32)"#,
        };
        let launch = format!("launch(source, {target}, grid=({x}, {y}, {z}), num_warps={})\n", warps(self.program));
        let python = if has_layouts(self.program) { None } else { jit::source(function) };
        Some(match python {
            Some(python) => (
                format!(
                    "import triton\nimport triton.language as tl\nfrom triton_launch import from_python, launch\n\n\n{python}{launch}"
                ),
                "the same kernel written with `@triton.jit`, which the front end may turn into other ops".to_owned(),
            ),
            None => (
                format!("from triton_launch import launch\n\nsource = \"{}\"\n{launch}", self.file()),
                format!("`{}`", self.file()),
            ),
        })
    }

    /// Its command lacks the interpreter.
    pub fn reproducer(self, length: usize) -> Reproducer {
        let owned = |(name, text): (&str, &str)| (name.to_owned(), text.to_owned());
        let mut files = vec![
            (REPRODUCE.to_owned(), self.with_passes(length)),
            owned(NATIVE),
            owned(PASSES),
            owned((self.file(), &self.text)),
        ];
        let mut notes = Vec::new();
        if self.is_valid
            && let Some((script, what)) = self.with_launch()
        {
            files.extend([(KERNEL.to_owned(), script), owned(LAUNCH)]);
            notes.push(format!(
                "`{KERNEL}` compiles {what}. With torch and a GPU it also runs it on the case's arguments."
            ));
            notes.push(
                "Results come from interpreting Triton's IR and simulating its LLVM dialect, not from a GPU."
                    .to_owned(),
            );
        }
        Reproducer { command: vec![REPRODUCE.to_owned()], files, notes, ..Reproducer::default() }
    }
}
