//! The `bufferization` dialect.

dialect! {
    Bufferization "bufferization", docs: "Bufferization dialect documentation";
}
