//! Which programs Triton is given.
//!
//! A file is data. plumbline stops before Triton links a library or starts an assembler, but a finding's scripts go on
//! to both. So an op that is not listed here is refused, and with it all that could name a library or hold assembly.

use plumbline_ir::dialects::triton::Arch;
use plumbline_ir::dialects::triton::kernel::{self, MODULE_LANES, MODULE_TARGET};
use plumbline_ir::{Attr, Module, Op};

use super::spelling::DIALECTS;

/// Ops that plumbline does not declare, and that only compute, wait, or call the program's own functions.
const UNDECLARED: [&str; 17] = [
    "gpu.barrier",
    "llvm.intr.assume",
    "tt.advance",
    "tt.assert",
    "tt.atomic_cas",
    "tt.call",
    "tt.cat",
    "tt.clampf",
    "tt.dot_scaled",
    "tt.fp_to_fp",
    "tt.int_to_ptr",
    "tt.make_tensor_ptr",
    "tt.precise_divf",
    "tt.precise_sqrt",
    "tt.ptr_to_int",
    "ttg.fp4_to_fp",
    "ttg.memdesc_reshape",
];
/// More than any GPU has in a block.
const MOST_WARPS: i64 = 64;

fn is_listed(op: &Op) -> bool {
    let is_external = op.is_function() && op.block(0).is_none();
    !is_external && op.kind().map_or_else(|| UNDECLARED.contains(&op.name()), |kind| DIALECTS.contains(&kind.dialect()))
}

pub(super) fn check(program: &Module, arch: Arch) -> Result<(), String> {
    let mut unlisted = None;
    program.walk(&mut |op| unlisted = unlisted.or((!is_listed(op)).then(|| op.name())));
    if let Some(name) = unlisted {
        return Err(format!("{name}, which is not known to be harmless"));
    }
    if !program.resources.is_empty() {
        return Err("a file with resources".to_owned());
    }
    let target = program.attrs.get(MODULE_TARGET).and_then(Attr::as_str);
    let lanes = program.attrs.get(MODULE_LANES).and_then(Attr::as_int);
    if target.is_some_and(|target| target != arch.target()) || lanes.is_some_and(|lanes| lanes != arch.lanes()) {
        return Err(format!("layouts for another GPU than {}", arch.name()));
    }
    Ok(())
}

/// What Triton's passes take for granted, and its verifier does not check.
pub(super) fn check_launch(program: &Module) -> Result<(), String> {
    let (entry, warps) = (kernel::entry(program).ok_or("a program without a public tt.func")?, kernel::warps(program));
    let mut parameters = entry.block(0).into_iter().flat_map(|body| &body.args);
    if parameters.any(|it| it.ty.shaped().is_some()) || entry.returns().any(|exit| !exit.operands.is_empty()) {
        return Err("a kernel that takes tensors or returns values".to_owned());
    }
    if !(1..=MOST_WARPS).contains(&warps) || warps.count_ones() != 1 {
        return Err(format!("a number of warps that is no power of two up to {MOST_WARPS}"));
    }
    // The front end writes none, and lowering gives every thread the same elements of one, whatever the layout.
    let mut varies = false;
    program.walk(&mut |op| varies |= op.constant().and_then(Attr::as_dense).is_some_and(|dense| !dense.is_splat()));
    if varies {
        return Err("a constant whose elements differ".to_owned());
    }
    let (has_layouts, mut is_mixed) = (kernel::has_layouts(program), false);
    program.walk(&mut |op| is_mixed |= op.types().any(|ty| ty.is_tensor() && ty.encoding().is_some() != has_layouts));
    if is_mixed || (has_layouts && program.attrs.get(MODULE_TARGET).is_none()) {
        return Err("layouts on only some tensors, or without `ttg.num-warps` and `ttg.target`".to_owned());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(op: &str) -> Module {
        let attrs = r#"{sym_name = "k", function_type = () -> ()}"#;
        plumbline_ir::parse(&format!(r#""tt.func"() ({{ {op} "tt.return"() : () -> () }}) {attrs} : () -> ()"#))
            .unwrap()
    }

    #[test]
    fn a_constant_is_compiled_only_if_it_is_a_splat() {
        let verdict =
            |elements: &str| check_launch(&kernel(&format!("%c = arith.constant dense<{elements}> : tensor<2xi32>")));
        assert_eq!(verdict("1"), Ok(()));
        assert!(verdict("[0, 1]").is_err());
    }

    #[test]
    fn what_could_name_a_library_or_hold_assembly_is_refused() {
        let verdict = |op: &str| check(&kernel(op), Arch::Sm90);
        assert_eq!(verdict(r#""gpu.barrier"() : () -> ()"#), Ok(()));
        for name in ["tt.extern_elementwise", "tt.elementwise_inline_asm", "llvm.inline_asm", "llvm.call"] {
            assert!(verdict(&format!(r#""{name}"() : () -> ()"#)).is_err_and(|why| why.contains(name)), "{name}");
        }
    }
}
