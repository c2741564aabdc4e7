//! The findings and summaries of plumbline, and their renderings.
