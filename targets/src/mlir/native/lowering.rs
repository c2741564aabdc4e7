//! The passes that take a program down to the `llvm` dialect.

use plumbline_ir::dialects::vector::Vector;
use plumbline_ir::{Dialect, Float, Module, Pass, Pipeline, Type};

use crate::Info;

/// A pass, with every option that some release needs. Those that a release lacks are left out.
type Step = (&'static str, &'static str);

const TOSA: &[Step] = &[
    ("tosa-to-scf", ""),
    ("tosa-optional-decompositions", ""),
    ("tosa-to-linalg-named", ""),
    ("tosa-to-linalg", ""),
    ("tosa-to-tensor", ""),
    ("tosa-to-arith", "include-apply-rescale"),
];

const TENSORS: &[Step] = &[
    ("convert-elementwise-to-linalg", ""),
    ("convert-tensor-to-linalg", ""),
    ("empty-tensor-to-alloc-tensor", ""),
    (
        "one-shot-bufferize",
        "bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map \
         allow-return-allocs allow-return-allocs-from-loops create-deallocs=false",
    ),
];

const BUFFERS: &[Step] = &[
    ("bufferization-lower-deallocations", ""),
    ("convert-bufferization-to-memref", ""),
    ("convert-linalg-to-loops", ""),
    ("lower-vector-mask", ""),
    ("lower-vector-multi-reduction", ""),
    ("convert-vector-to-scf", ""),
    ("expand-realloc", ""),
    ("memref-expand", ""),
    ("expand-strided-metadata", ""),
    ("affine-expand-index-ops", ""),
    ("lower-affine", ""),
];

const SCALARS: &[Step] = &[
    ("convert-scf-to-cf", ""),
    ("convert-complex-to-standard", ""),
    ("convert-complex-to-llvm", ""),
    ("convert-math-to-funcs", ""),
    ("convert-math-to-llvm", ""),
    ("convert-math-to-libm", ""),
    ("arith-expand", ""),
    // By default, masks compare indices in 32 bits.
    ("convert-vector-to-llvm", "force-32bit-vector-indices=false"),
    // Before `memref` too, which cannot lower an atomic region that still holds `arith` ops.
    ("convert-arith-to-llvm", ""),
    ("finalize-memref-to-llvm", ""),
    ("convert-memref-to-llvm", ""),
    ("convert-arith-to-llvm", ""),
    ("convert-index-to-llvm", ""),
    ("convert-ub-to-llvm", ""),
    ("convert-func-to-llvm", ""),
    ("convert-cf-to-llvm", ""),
    ("reconcile-unrealized-casts", ""),
];

/// Says which of the program's types this machine has no code for.
pub(super) fn check_types(program: &Module) -> Result<(), String> {
    let lacks = |ty: &&Type| {
        ty.is_quantized() || ty.is_scalable() || ty.elem().is_scalable() || ty.float().is_some_and(Float::is_narrow)
    };
    let mut lacking = None;
    program.walk(&mut |op| {
        let vscale = || op.is(Vector::VScale).then(|| op.name().to_owned());
        lacking = lacking.take().or_else(|| op.types().find(lacks).map(Type::to_string)).or_else(vscale);
    });
    lacking.map_or(Ok(()), |what| Err(format!("there is no native code for {what}")))
}

/// The highest level that a program uses. There are few, so that a batch needs few processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Scalars,
    Buffers,
    Tensors,
    Tosa,
}

impl Level {
    pub fn of(program: &Module) -> Level {
        let mut level = Level::Scalars;
        program.walk(&mut |op| {
            let types = || op.types().chain(op.blocks().flat_map(|block| &block.args).map(|arg| &arg.ty));
            level = level.max(match op.kind().map(|kind| kind.dialect()) {
                Some(Dialect::Tosa) => Level::Tosa,
                _ if types().any(Type::is_tensor) => Level::Tensors,
                Some(Dialect::Affine | Dialect::Vector | Dialect::Linalg) => Level::Buffers,
                _ if types().any(Type::is_memref) => Level::Buffers,
                _ => Level::Scalars,
            });
        });
        level
    }

    pub fn pipeline(self, info: &Info) -> Pipeline {
        let stages = [SCALARS, BUFFERS, TENSORS, TOSA];
        let pass = |&(name, options): &Step| {
            let known = info.passes.get(name)?;
            let mut pass = Pass::new(name, options);
            pass.options = pass.options.iter().filter(|option| known.contains(&option.name)).cloned().collect();
            Some(pass)
        };
        stages[..=self as usize].iter().rev().copied().flatten().filter_map(pass).collect::<Vec<_>>().into()
    }
}
