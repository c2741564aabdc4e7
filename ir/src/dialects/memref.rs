//! The `memref` dialect.

dialect! {
    MemRef "memref", docs: "MemRef dialect documentation";
}
