//! The `tpu` dialect.

dialect! {
    Tpu "tpu", docs: "Tpu dialect documentation";
}
