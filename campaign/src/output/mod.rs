//! The output folder, and the counts that go into its summary.

pub(crate) mod coverage;
mod ledger;
pub(crate) mod reading;
pub(crate) mod store;

pub(crate) use self::ledger::{Ledger, target_record};
pub(crate) use self::store::{Folder, Store};
