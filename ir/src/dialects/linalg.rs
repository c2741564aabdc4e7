//! The `linalg` dialect.

dialect! {
    Linalg "linalg", docs: "Linalg dialect documentation";
}
