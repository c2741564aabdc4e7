//! The options that all commands with a target share, and how they combine with a case file's header and with
//! `plumbline.toml`: a flag comes first, and the header second.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use plumbline_ir::{Module, Pipeline, schedule};
use plumbline_reports::{Header, Priority};
use plumbline_targets::{Info, Settings, Target};

use super::files::File;
use super::{Named, Wanted, globs};
use crate::judge::{Judge, Lowerings, Preserving};
use crate::{Error, Result};

const BUILTIN: &str = "builtin";

#[derive(Clone, Default)]
pub struct Options {
    pub target: Option<String>,
    /// Alternatives. With none, the file's own or the target's usual ones are used.
    pub passes: Vec<Pipeline>,
    /// They came from a glob, so nobody has said of each that it keeps a program's meaning, or changes anything.
    pub has_globbed_passes: bool,
    pub skip_passes: Vec<String>,
    /// The pipelines that give unknown ops their meaning.
    pub lower: Vec<Pipeline>,
    /// The transform schedule that each program is to be put under, in place of its own.
    pub(crate) schedule: Option<Module>,
    pub timeout: Option<Duration>,
    /// The lowest priority at which a new finding fails the job.
    pub fail_on: Option<Priority>,
    pub settings: Settings,
    /// What `plumbline.toml` says.
    pub default_target: Option<String>,
    pub named: BTreeMap<String, Named>,
    /// Probing a compiler takes a while, so each is opened once however many files name it.
    opened: Arc<Mutex<BTreeMap<String, Arc<dyn Target>>>>,
}

fn or_else(flag: &[String], file: Vec<String>) -> Vec<String> {
    if flag.is_empty() { file } else { flag.to_vec() }
}

impl Options {
    /// The target's name, where no case has a say.
    fn target_name(&self) -> &str {
        self.target.as_deref().or(self.default_target.as_deref()).unwrap_or(BUILTIN)
    }

    /// How `plumbline.toml` and the flags together set up a target.
    fn setup_of(&self, name: &str) -> Named {
        let named = self.named.get(name).cloned().unwrap_or_default();
        Named {
            args: or_else(&self.settings.args, named.args),
            faults: or_else(&self.settings.faults, named.faults),
            skip_passes: or_else(&self.skip_passes, named.skip_passes),
            ..named
        }
    }

    pub(crate) fn setup(&self) -> Named {
        self.setup_of(self.target_name())
    }

    fn open(&self, name: &str, setup: &Named) -> Result<Arc<dyn Target>> {
        let mut settings = self.settings.clone();
        (settings.args, settings.faults) = (setup.args.clone(), setup.faults.clone());
        let target = plumbline_targets::open(setup.tool.as_deref().unwrap_or(name), &settings)?;
        let mut setup = setup.clone();
        for glob in setup.skip_passes.extract_if(.., |name| globs::is_glob(name)).collect::<Vec<_>>() {
            setup.skip_passes.extend(globs::passes(&glob, &*target)?.into_iter().cloned());
        }
        let plain = !self.named.contains_key(name) && setup.skip_passes.is_empty();
        Ok(if plain { target } else { setup.tailor(name, target)? }.into())
    }

    /// The target that the flag names, else the last that the case affects, else the default one.
    pub fn target(&self, header: Option<&Header>) -> Result<Arc<dyn Target>> {
        let name = match (&self.target, header.and_then(|header| header.affects.last())) {
            (None, Some(name)) if plumbline_targets::is_known_name(name) || self.named.contains_key(name) => name,
            (None, Some(name)) if self.default_target.is_none() => {
                return Err(Error::Usage(format!(
                    "the case names `{name}`, and a file cannot choose a program to run; pass --target"
                )));
            }
            _ => self.target_name(),
        };
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(target) = opened.get(name) {
            return Ok(Arc::clone(target));
        }
        let target = self.open(name, &self.setup_of(name))?;
        self.passes.iter().try_for_each(|pipeline| target.check_pipeline(pipeline))?;
        opened.insert(name.to_owned(), Arc::clone(&target));
        Ok(target)
    }

    /// Replaces each pipeline that has a glob by those that it stands for on the target.
    pub fn expand_globs(&mut self) -> Result<()> {
        self.has_globbed_passes = self.passes.iter().flat_map(|it| &it.passes).any(|pass| globs::is_glob(&pass.name));
        if self.has_globbed_passes {
            let written = std::mem::take(&mut self.passes);
            let target = self.target(None)?;
            for pipeline in &written {
                self.passes.extend(globs::pipelines(pipeline, &*target)?);
            }
            self.passes.iter().try_for_each(|pipeline| target.check_pipeline(pipeline))?;
        }
        Ok(())
    }

    /// Reads the file of `--schedule`.
    pub fn read_schedule(&mut self, path: &Path) -> Result<()> {
        let file = File::read(path)?;
        let module = file.parse(&file.source.whole(), Some(&*self.target(None)?))?;
        if schedule::roots(&module).is_empty() {
            return Err(Error::Usage(format!("{} holds no transform schedule", path.display())));
        }
        self.schedule = Some(module);
        Ok(())
    }

    /// A compiler to compare the target with. It gets the same arguments unless it has its own, and never the faults.
    pub(crate) fn baseline(&self, name: &str) -> Result<Arc<dyn Target>> {
        let alike = || Named { args: self.setup().args, ..Named::default() };
        let setup = self.named.get(name).cloned().unwrap_or_else(alike);
        self.open(name, &Named { passes: Vec::new(), skip_passes: Vec::new(), ..setup })
    }

    /// Options under which a stored case runs on the campaign's target, with its own passes.
    pub(crate) fn for_stored_cases(&self) -> Options {
        Options {
            target: Some(self.target_name().to_owned()),
            passes: Vec::new(),
            lower: Vec::new(),
            schedule: None,
            ..self.clone()
        }
    }

    /// The pipelines that the flags name, or else `plumbline.toml`.
    pub(crate) fn named_pipelines(&self) -> Vec<Pipeline> {
        if self.passes.is_empty() { self.setup().passes } else { self.passes.clone() }
    }

    /// The pipelines whose passes the user named one by one, less those that are skipped.
    pub(crate) fn passes_that_must_act<'a>(&'a self, info: &'a Info) -> &'a [Pipeline] {
        if self.has_globbed_passes {
            &[]
        } else if self.passes.is_empty() && !self.setup().passes.is_empty() {
            info.kind.pipelines()
        } else {
            &self.passes
        }
    }

    /// The lowerings that the flags name, else those of a case's header, else those of `plumbline.toml`.
    pub(crate) fn lowerings(&self, target: &dyn Target, header: &[String]) -> Result<Lowerings> {
        let mut pipelines = self.lower.clone();
        if pipelines.is_empty() {
            pipelines = header.iter().map(|text| text.parse()).collect::<std::result::Result<_, _>>()?;
        }
        if pipelines.is_empty() {
            pipelines = self.setup_of(self.target_name()).lower;
        }
        if pipelines.iter().any(Pipeline::is_empty) {
            return Ok(Lowerings::default());
        }
        pipelines.iter().try_for_each(|pipeline| target.check_pipeline(pipeline))?;
        Ok(pipelines.into())
    }

    /// Whether the user named lowerings, or said that there are to be `none`.
    pub(crate) fn names_lowerings(&self) -> bool {
        !self.lower.is_empty() || !self.setup().lower.is_empty()
    }

    /// What the flags ask to be generated, or else `plumbline.toml`.
    pub fn wanted(&self, flags: Wanted) -> Wanted {
        if flags.dialects.is_empty() && flags.ops.is_empty() {
            Wanted { defs: flags.defs, ..self.setup().wanted }
        } else {
            flags
        }
    }

    pub(crate) fn judge<'t>(&self, target: &'t dyn Target, preserving: Preserving) -> Judge<'t> {
        let usual = target.info().speed.timeout();
        let own = self.named.get(&target.info().name).and_then(|named| named.timeout);
        Judge::new(target, preserving, self.timeout.or(own).unwrap_or(usual))
    }
}
