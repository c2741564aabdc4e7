//! The `affine` dialect.

dialect! {
    Affine "affine", docs: "Affine dialect documentation";
}
