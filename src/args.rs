//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

#[derive(Debug, Parser)]
#[command(version, about)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Print generated programs
    Generate(Generate),
    /// Check files against the reference typing rules
    Verify(Verify),
    /// Run a function in the reference interpreter
    Run(Run),
}

#[derive(Debug, Args)]
pub struct Generate {
    #[arg(long, value_delimiter = ',')]
    pub dialect: Vec<String>,
    #[arg(long, value_delimiter = ',')]
    pub ops: Vec<String>,
    #[arg(long)]
    pub ill_typed: bool,
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    #[arg(long, default_value_t = 1)]
    pub count: u64,
    #[arg(long)]
    pub target: Option<String>,
}

#[derive(Debug, Args)]
pub struct Verify {
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Run {
    pub file: PathBuf,
    #[arg(long)]
    pub entry: Option<String>,
    #[arg(long = "arg", allow_hyphen_values = true)]
    pub args: Vec<String>,
}
