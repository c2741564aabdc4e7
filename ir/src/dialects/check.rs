//! The `check` dialect.

dialect! {
    Check "check", docs: "Check dialect documentation";
}
