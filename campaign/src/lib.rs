//! The loop of plumbline: generate, batch, judge, blame, reduce, deduplicate, store.
