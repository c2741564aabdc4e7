//! Programs, ill-typed mutants, inputs and pass pipelines for plumbline.
