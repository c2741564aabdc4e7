//! The `llvm` dialect.

dialect! {
    Llvm "llvm", docs: "Llvm dialect documentation";
}
