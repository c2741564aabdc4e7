//! What a campaign hands over: the finding and summary records, the case file, and their renderings.

mod case_file;
mod markdown;
mod records;
mod shell;

pub use case_file::{Header, HeaderError};
pub use markdown::{Details, bug_report};
pub use records::{FORMAT, Finding, Kind, Native, Status, Summary, TargetRecord};
pub use shell::{command_line, script};
