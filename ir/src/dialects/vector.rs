//! The `vector` dialect.

dialect! {
    Vector "vector", docs: "Vector dialect documentation";
}
