//! `plumbline.toml`: a team's own tools, and its defaults for flags.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};
use std::time::Duration;

use plumbline_campaign::input::{Named, Wanted};
use plumbline_campaign::{Error, Result};
use plumbline_ir::{Pipeline, Source};
use plumbline_reports::Priority;
use serde::Deserialize;
use serde::de::{Deserializer, Error as _};

const NAME: &str = "plumbline.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub target: Option<String>,
    pub baseline: Option<String>,
    pub known: Vec<PathBuf>,
    pub fail_on: Option<Priority>,
    pub state: Option<PathBuf>,
    pub guide: Option<crate::args::Switch>,
    #[serde(deserialize_with = "duration")]
    pub time: Option<Duration>,
    pub cases: Option<u64>,
    pub jobs: Option<NonZeroU16>,
    pub batch: Option<NonZeroU32>,
    pub native: Option<u8>,
    /// In MiB.
    pub memory: Option<NonZeroU32>,
    targets: BTreeMap<String, Target>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Target {
    tool: Option<String>,
    args: Vec<String>,
    #[serde(deserialize_with = "pipelines")]
    passes: Vec<Pipeline>,
    #[serde(deserialize_with = "pipelines")]
    lower: Vec<Pipeline>,
    skip_passes: Vec<String>,
    dialects: Vec<String>,
    ops: Vec<String>,
    #[serde(deserialize_with = "duration")]
    timeout: Option<Duration>,
    faults: Vec<String>,
}

fn duration<'de, D: Deserializer<'de>>(value: D) -> std::result::Result<Option<Duration>, D::Error> {
    let text = match toml::Value::deserialize(value)? {
        toml::Value::String(text) => text,
        toml::Value::Integer(seconds) => seconds.to_string(),
        toml::Value::Float(seconds) => seconds.to_string(),
        _ => String::new(),
    };
    crate::args::duration(&text).map(Some).map_err(D::Error::custom)
}

fn pipelines<'de, D: Deserializer<'de>>(value: D) -> std::result::Result<Vec<Pipeline>, D::Error> {
    Vec::<String>::deserialize(value)?.iter().map(|text| text.parse().map_err(D::Error::custom)).collect()
}

/// Serde's complaint about an unknown key lists the right ones. This picks the one that was meant.
fn suggest(message: &str) -> Option<String> {
    let mut names = message.strip_prefix("unknown field ")?.split('`').skip(1).step_by(2);
    let (key, keys): (&str, Vec<&str>) = (names.next()?, names.collect());
    let nearest = keys.iter().map(|known| (strsim::jaro_winkler(key, known), known)).max_by(|a, b| a.0.total_cmp(&b.0));
    let unknown_in = |text: String| {
        let error = toml::from_str::<Config>(&text).err();
        error.is_some_and(|error| !error.message().starts_with("invalid") && !error.message().starts_with("expected"))
    };
    let hint = match nearest {
        _ if !unknown_in(format!("targets.t.{key} = true")) => "it belongs under `[targets.NAME]`".to_owned(),
        _ if !unknown_in(format!("{key} = true")) => "it belongs above the first `[targets.NAME]`".to_owned(),
        Some((likeness, known)) if likeness > 0.75 => format!("did you mean `{known}`?"),
        _ => format!("the keys here are {}", keys.join(", ")),
    };
    Some(format!("unknown key `{key}`; {hint}"))
}

/// In the current folder, or above it within the same repository. A file further up could be anybody's.
fn find() -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let depth = here.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    (0..=depth).map(|up| PathBuf::from("../".repeat(up)).join(NAME)).find(|path| path.exists())
}

impl Config {
    /// Reads the given file, or else the nearest `plumbline.toml`, if there is one.
    pub fn load(path: Option<&Path>) -> Result<Config> {
        let Some(path) = path.map(Path::to_owned).or_else(find) else { return Ok(Config::default()) };
        let text = std::fs::read_to_string(&path).map_err(Error::io("read", &path))?;
        let source = Source::new(path.display().to_string(), &text);
        let mut config: Config = toml::from_str(source.text()).map_err(|error| {
            let message = suggest(error.message()).unwrap_or_else(|| error.message().to_owned());
            Error::Unreadable(source.message(error.span().map_or(0, |span| span.start), &message))
        })?;
        let refuse = |why: &str| Err(Error::Unreadable(format!("{}: {why}", path.display())));
        if config.time.is_some() && config.cases.is_some() {
            return refuse("give `time` or `cases`, not both");
        }
        if config.native > Some(100) {
            return refuse("`native` is a percentage, from 0 to 100");
        }
        if config.targets.keys().any(|name| name.is_empty() || name.contains(|c: char| c.is_whitespace() || c == ',')) {
            return refuse("a target's name goes into case files, so it can hold no space or comma");
        }
        config.anchor(path.parent().unwrap_or(Path::new("")));
        Ok(config)
    }

    /// Paths are relative to the file.
    fn anchor(&mut self, folder: &Path) {
        self.known.iter_mut().chain(&mut self.state).for_each(|path| *path = folder.join(&*path));
        let tools = self.targets.values_mut().map(|target| &mut target.tool);
        for tool in tools.chain([&mut self.target, &mut self.baseline]).flatten().filter(|tool| tool.contains('/')) {
            *tool = folder.join(&*tool).display().to_string();
        }
    }

    pub fn named(&self) -> BTreeMap<String, Named> {
        let named = |target: &Target| Named {
            tool: target.tool.clone(),
            args: target.args.clone(),
            faults: target.faults.clone(),
            passes: target.passes.clone(),
            lower: target.lower.clone(),
            skip_passes: target.skip_passes.clone(),
            wanted: Wanted { dialects: target.dialects.clone(), ops: target.ops.clone(), ..Wanted::default() },
            timeout: target.timeout,
        };
        self.targets.iter().map(|(name, target)| (name.clone(), named(target))).collect()
    }
}
