//! The `tensor` dialect.

dialect! {
    Tensor "tensor", docs: "Tensor dialect documentation";
}
