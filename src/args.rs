//! The command line.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use plumbline_ir::Pipeline;
use plumbline_reports::Priority;

/// The end of a command's help.
macro_rules! examples {
    ($($line:literal),+) => { concat!("Examples:", $("\n  plumbline ", $line),+) };
}

const AFTER_HELP: &str = concat!(
    examples!(
        "fuzz --fault bool-sign-extended --time 10s",
        "fuzz --target build/bin/my-opt --time 10m --known corpus",
        "check test.mlir --target build/bin/my-opt --passes=--my-pass"
    ),
    "\n\nExit status: 2 for bad usage, an unreadable file or a missing target; else 1 for a new finding (see --fail-on); \
     else 3 if something could not be judged; else 0."
);

#[derive(Debug, Parser)]
#[command(version, about, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Generate programs, and report the bugs that they show in a compiler
    #[command(after_help = examples!(
        "fuzz --target mlir@22 --dialect arith,scf --time 10m",
        "fuzz --target build/bin/mlir-opt --baseline mlir@22",
        "fuzz --seed 7 --time 4h --shard 0/4 --known corpus --out shards/0"
    ))]
    Fuzz(Fuzz),
    /// Hold a compiler to every oracle on your own files, or on a test suite
    #[command(after_help = examples!(
        "check test.mlir --target build/bin/my-opt --passes=--my-pass",
        "check test/ --target build/bin/my-opt --known corpus",
        "check model.mlir --target mlir@22 --schedule tile.mlir",
        "check before.mlir --against after.mlir --entry f --arg -3"
    ))]
    Check(Check),
    /// Shrink a file that shows a bug
    #[command(after_help = examples!(
        "reduce big.mlir --target mlir@22 --passes=--canonicalize -o small.mlir",
        "reduce big.mlir --test ./interesting.sh"
    ))]
    Reduce(Reduce),
    /// Run stored cases again
    #[command(after_help = examples!("replay plumbline-out --target build/bin/mlir-opt", "replay corpus --expect"))]
    Replay(Replay),
    /// Merge output folders into one, with an HTML page, JUnit XML and a Markdown summary
    #[command(after_help = examples!("report plumbline-out --out report", "report shards/* --strict --out report"))]
    Report(Report),
    /// Copy findings into a corpus folder, which --known and replay read
    #[command(after_help = examples!("accept report/findings/crash-cse-1a2b3c4d --into corpus", "accept report --into corpus"))]
    Accept(Accept),
    /// Print generated programs, as a target spells them
    #[command(after_help = examples!("generate --dialect tosa --seed 1 --count 10", "generate --ill-typed --ops scf.for"))]
    Generate(Generate),
    /// Check files against the reference typing rules
    #[command(after_help = examples!("verify test/*.mlir"))]
    Verify(Verify),
    /// Run a function in the reference interpreter
    #[command(after_help = examples!("run f.mlir --arg -3 --arg 'dense<[1, 2]>'"))]
    Run(Run),
    /// List the compilers that can be tested, or install one
    #[command(after_help = examples!("targets", "targets install mlir@21"))]
    Targets(Targets),
    /// List each op, and whether it is verified, interpreted and generated
    #[command(after_help = examples!("ops", "ops --rules scf.for,tosa"))]
    Ops(Ops),
    /// Print a completion script for a shell
    #[command(after_help = examples!(
        "completions bash > ~/.local/share/bash-completion/completions/plumbline",
        "completions fish > ~/.config/fish/completions/plumbline.fish"
    ))]
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Args)]
#[command(next_help_heading = "The compiler")]
pub struct TargetArgs {
    /// `builtin`, a name such as `mlir@22`, a name in plumbline.toml, or the path of an mlir-opt-like tool
    #[arg(long, value_name = "T")]
    pub target: Option<String>,
    /// Flags ('--canonicalize --cse'), a textual pipeline, or `none`. Repeat it, or use `*`, for alternatives
    #[arg(long, value_name = "P", allow_hyphen_values = true)]
    pub passes: Vec<Pipeline>,
    /// A pipeline that gives unknown ops their meaning by lowering them, or `none`. Repeated, they must also agree
    #[arg(long, value_name = "P", allow_hyphen_values = true)]
    pub lower: Vec<Pipeline>,
    /// Passes that plumbline is not to pick; `*` matches any text
    #[arg(long = "skip-pass", value_name = "NAME,..", value_delimiter = ',')]
    pub skip_passes: Vec<String>,
    /// An argument to give the compiler on every run
    #[arg(long = "target-arg", value_name = "ARG", allow_hyphen_values = true)]
    pub target_args: Vec<String>,
    /// Seconds that one program may take [default: 10; 60 for TPU compilers]
    #[arg(long, value_name = "S", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// The memory that one compiler process may use [default: 2048; 4096 for Python workers]
    #[arg(long, value_name = "MIB")]
    pub memory: Option<NonZeroU32>,
    /// The file that names your own tools [default: the nearest plumbline.toml in this repository]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Switch on a bug in the built-in target; `plumbline targets` lists them
    #[arg(long = "fault", value_name = "NAME", value_delimiter = ',')]
    pub faults: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Programs {
    /// The dialects to generate [default: all that suit the target]
    #[arg(long = "dialect", value_name = "D,..", value_delimiter = ',')]
    pub dialects: Vec<String>,
    /// Ops to put in every program; with `*`, any one that matches
    #[arg(long, value_name = "OP,..", value_delimiter = ',')]
    pub ops: Vec<String>,
    /// Op definitions: a .td file, a folder of them, or llvm-tblgen's JSON [default: those beside the tool]
    #[arg(long, value_name = "PATH")]
    pub defs: Vec<PathBuf>,
    /// The same seed gives the same cases [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

#[derive(Debug, Args)]
pub struct Function {
    /// The function to run
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// One for each argument, as an MLIR literal: -3, true, 0x7FC00000, 'dense<[1, 2]>'
    #[arg(long = "arg", value_name = "VALUE", allow_hyphen_values = true)]
    pub args: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Results {
    /// A new or empty folder for the findings [default: plumbline-out]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Print summary.json on standard output
    #[arg(long)]
    pub json: bool,
    /// Exit 1 only for new findings of this priority or a higher one: high, normal or low [default: low]
    #[arg(long, value_name = "PRIORITY")]
    pub fail_on: Option<Priority>,
}

#[derive(Debug, Args)]
pub struct Fuzz {
    #[command(flatten)]
    pub programs: Programs,
    /// Learn ops and pipelines from these files, such as your own tests, and vary their functions
    #[arg(long, value_name = "DIR")]
    pub mutate: Vec<PathBuf>,
    /// How long to run, such as 90s, 10m or 1h30m [default: 1m]
    #[arg(long, value_parser = duration, conflicts_with = "cases")]
    pub time: Option<Duration>,
    /// How many cases to attempt, over all shards
    #[arg(long, value_name = "N")]
    pub cases: Option<u64>,
    /// How many compilers to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub jobs: Option<u16>,
    /// The most programs for one compiler process; with 1, each also loads the compiler afresh [default: 1024]
    #[arg(long, value_name = "N")]
    pub batch: Option<NonZeroU32>,
    /// A corpus or an earlier output folder: the causes of its cases are not new
    #[arg(long, value_name = "DIR")]
    pub known: Vec<PathBuf>,
    /// Fail only on what this build does not show too; the rest goes to the backlog
    #[arg(long, value_name = "T")]
    pub baseline: Option<String>,
    /// Start from the corpus, the knowledge and the bugs that earlier campaigns left in this folder, and add to them
    #[arg(long, value_name = "DIR")]
    pub state: Option<PathBuf>,
    /// Whether the compiler's code coverage steers the search [default: on]
    #[arg(long, value_name = "on|off", hide_possible_values = true)]
    pub guide: Option<Switch>,
    /// Run only part I of N, counted from 0
    #[arg(long, value_name = "I/N", default_value = "0/1", value_parser = shard)]
    pub shard: (u64, u64),
    /// The share of programs to run as native code [default: 3; 0 with --passes]
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(0..=100))]
    pub native: Option<u8>,
    #[command(flatten)]
    pub results: Results,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Switch {
    On,
    Off,
}

#[derive(Debug, Args)]
pub struct Check {
    /// MLIR files, or folders of them; `-` is standard input. Tests go through the passes of their RUN lines
    #[arg(required = true, value_name = "PATH")]
    pub files: Vec<PathBuf>,
    /// What a compiler made of the file. No passes are run
    #[arg(long, value_name = "AFTER", conflicts_with_all = ["passes", "schedule", "lower", "known"])]
    pub against: Option<PathBuf>,
    /// A transform schedule to run on each program, before any --passes
    #[arg(long, value_name = "FILE")]
    pub schedule: Option<PathBuf>,
    /// A corpus or an earlier output folder: the causes of its cases are not new
    #[arg(long, value_name = "DIR")]
    pub known: Vec<PathBuf>,
    /// How many files to check at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub jobs: Option<u16>,
    #[command(flatten)]
    pub function: Function,
    #[command(flatten)]
    pub results: Results,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Debug, Args)]
pub struct Reduce {
    /// An MLIR file; `-` is standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub function: Function,
    /// A transform schedule to run on the program, before any --passes
    #[arg(long, value_name = "FILE", conflicts_with = "test")]
    pub schedule: Option<PathBuf>,
    /// A program that gets a file, and exits 0 while it is interesting
    #[arg(long, value_name = "SCRIPT")]
    pub test: Option<PathBuf>,
    /// The exit status that means interesting, in place of 0
    #[arg(long, value_name = "N", requires = "test")]
    pub test_exit: Option<i32>,
    /// Where to write the result [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Debug, Args)]
pub struct Replay {
    /// Case files, folders of them, findings, output folders or libFuzzer artifacts
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Exit 1 only where the outcome contradicts the case's `affects` or `fixed`
    #[arg(long, conflicts_with = "bisect")]
    pub expect: bool,
    /// Turn exits 2 and 3 into 125, for `git bisect run`
    #[arg(long)]
    pub bisect: bool,
    /// The cargo-fuzz target that made these artifacts [default: the name of their folder]
    #[arg(long, value_name = "NAME")]
    pub fuzz_target: Option<String>,
    /// A new or empty folder for the findings that libFuzzer artifacts give [default: plumbline-out]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Print a summary as JSON on standard output
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Debug, Args)]
pub struct Report {
    /// Output folders, or folders that hold them
    #[arg(required = true, value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    /// A new or empty folder for the report
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Exit 2 if a shard is missing, repeated or unfinished
    #[arg(long)]
    pub strict: bool,
    /// Exit 1 only for new findings of this priority or a higher one [default: as the campaigns were told]
    #[arg(long, value_name = "PRIORITY")]
    pub fail_on: Option<Priority>,
    /// Print the merged summary.json on standard output
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Args)]
pub struct Accept {
    /// Findings, their case files, or output folders, of which the new findings are taken
    #[arg(required = true, value_name = "FINDING")]
    pub findings: Vec<PathBuf>,
    /// The corpus folder
    #[arg(long, value_name = "DIR")]
    pub into: PathBuf,
}

#[derive(Debug, Args)]
pub struct Generate {
    #[command(flatten)]
    pub programs: Programs,
    /// Programs that break exactly one typing rule
    #[arg(long)]
    pub ill_typed: bool,
    /// How many programs to print
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub count: u64,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Debug, Args)]
pub struct Verify {
    /// MLIR files; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Run {
    /// An MLIR file; `-` is standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub function: Function,
    /// How many times their least length scalable vectors are
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=16))]
    pub vscale: u8,
}

#[derive(Debug, Args)]
pub struct Targets {
    #[command(subcommand)]
    pub action: Option<TargetsAction>,
}

#[derive(Debug, Subcommand)]
pub enum TargetsAction {
    /// Fetch a compiler into your cache folder. Nothing else in plumbline uses the network
    Install {
        #[arg(value_name = "T")]
        target: String,
        /// The Python to build the target's environment from
        #[arg(long, value_name = "PATH")]
        base_python: Option<PathBuf>,
    },
}

#[derive(Debug, Args)]
pub struct Ops {
    /// List the typing rules of these ops or dialects instead, each with its source
    #[arg(long, value_name = "NAME,..", value_delimiter = ',')]
    pub rules: Vec<String>,
}

/// A plain number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(text).ok());
    let year = Duration::from_secs(365 * 24 * 3600);
    duration
        .filter(|duration| !duration.is_zero() && *duration <= year)
        .ok_or_else(|| "expected a time such as 30, 90s, 10m or 1h30m".to_owned())
}

fn shard(text: &str) -> Result<(u64, u64), String> {
    let parts = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    parts
        .filter(|(index, count)| index < count)
        .ok_or_else(|| "expected I/N with I from 0 to N-1, such as 0/4".to_owned())
}
