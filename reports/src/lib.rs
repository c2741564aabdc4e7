//! What a campaign hands over: the finding and summary records, the case file, and their renderings.

mod account;
mod case_file;
mod cause;
mod code_coverage;
mod coverage;
mod details;
mod facts;
mod lit;
mod markdown;
mod merge;
mod native_script;
mod order;
mod page;
mod records;
mod seeds;
mod shell;
mod short_names;
mod template;

pub use account::Account;
pub use case_file::{Header, HeaderError};
pub use cause::{Build, History, Priority, Rewrite, Symptom, UnknownPriority};
pub use code_coverage::{CodeCoverage, CoverageSample, Entered};
pub use coverage::{Coverage, PassUse};
pub use details::{Details, Lane, LaneRow, Lanes, Lowering, Reproduces};
pub use lit::{lit_test, native_lit_test};
pub use markdown::{bug_report, job_summary};
pub use merge::{Merged, merge};
pub use native_script::{NATIVE_PROGRAM, NativeRun, native_script};
pub use page::{Story, html_page, junit_xml};
pub use records::{
    BaselineRecord, FORMAT, Finding, Functions, Kind, Native, Origin, ShardRecord, Status, Summary, TargetRecord,
};
pub use seeds::{SeedsRecord, Unused};
pub use shell::{command_line, script};
pub use template::RenderError;
