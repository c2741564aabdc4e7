//! The `tosa` dialect.

dialect! {
    Tosa "tosa", docs: "Tosa dialect documentation";
}
