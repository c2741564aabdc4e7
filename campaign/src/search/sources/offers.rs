//! Draws a pass for the programs of a dialect from all that the target lists, by its name and its summary.

use std::collections::{BTreeMap, BTreeSet};

use arbitrary::Unstructured;
use plumbline_generators::{CANONICALIZE, has_unlisted_options, is_listed, is_stock_pass};
use plumbline_ir::{Pass, PassOption, Pipeline};
use plumbline_targets::{Info, OptionValues, PassHelp};

use super::weighted;
use crate::judge::Preserving;
use crate::search::block::Block;

/// Words of a pass that only tests or shows something, or that brings in or puts out more than the program.
const UNASKED: [&str; 11] =
    ["test", "print", "prints", "dump", "dumps", "debug", "view", "import", "export", "link", "serialize"];
/// No zero: that is nonsense to many a tile size and factor.
const NUMBERS: [u32; 7] = [1, 2, 2, 4, 8, 32, 64];
const OPTION_PERCENT: u8 = 40;
/// How often a listed pass also gets options that its table lacks. Its results are then not compared.
const UNLISTED_OPTIONS_PERCENT: u8 = 20;
/// The weight of a pass that has not yet met a dialect's programs. One that always changes them has 100.
const UNTRIED_PERCENT: usize = 600;
/// On a tool with passes of its own, one of those is this much likelier than a stock one.
const OWN_WEIGHT: usize = 8;

/// How a pass is looked for.
#[derive(Clone, Copy)]
enum Way {
    /// It is about the dialect of the round.
    Theme,
    /// It is about another dialect in the programs.
    Company,
    /// It is about no dialect.
    General,
    Canonicalize,
    Any,
}

const WAYS: [(Way, usize); 5] =
    [(Way::Theme, 50), (Way::Company, 12), (Way::General, 20), (Way::Canonicalize, 8), (Way::Any, 10)];

pub(super) struct Offer {
    pub name: String,
    help: PassHelp,
    /// The dialects that it mentions, each with how likely it is to act on their ops.
    dialects: BTreeMap<String, usize>,
    pub is_own: bool,
}

pub(super) struct Offers(Vec<Offer>);

/// How often a pass has been tried on a dialect's programs, and how often it changed some.
#[derive(Default)]
pub(super) struct Experience(BTreeMap<(String, String), (usize, usize)>);

/// The words of a text, with a dash before and after each.
fn dashed(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    format!("-{}-", words.collect::<Vec<_>>().join("-").to_lowercase())
}

/// How likely a pass is to act on a dialect's ops, by its dashed name and summary.
fn relevance(name: &str, summary: &str, dialect: &str) -> usize {
    let first_word = dialect.split('_').next().filter(|word| word.len() > 4).unwrap_or(dialect);
    let spellings = [dialect, &dialect.replace('_', ""), first_word].map(dashed);
    let mentions = |text: &str| spellings.iter().any(|spelling| text.contains(spelling));
    match name.find("-to-").map_or((name, ""), |at| (&name[..=at], &name[at..])) {
        (source, _) if mentions(source) => 12,
        (_, result) if mentions(result) => 1,
        _ if mentions(summary) => 4,
        _ => 0,
    }
}

/// Whether the pipeline seems to be about the dialect.
pub(super) fn is_about(pipeline: &Pipeline, dialect: &str) -> bool {
    pipeline.passes.iter().any(|pass| relevance(&dashed(&pass.name), "", dialect) > 1)
}

impl Experience {
    pub fn add(&mut self, dialect: &str, pass: &str, changed: bool) {
        let (tries, changes) = self.0.entry((dialect.to_owned(), pass.to_owned())).or_default();
        (*tries, *changes) = (*tries + 1, *changes + usize::from(changed));
    }

    fn percent(&self, dialect: &str, pass: &str) -> usize {
        let (tries, changes) = self.0.get(&(dialect.to_owned(), pass.to_owned())).copied().unwrap_or_default();
        if tries == 0 { UNTRIED_PERCENT } else { 100 * (1 + 3 * changes) / (1 + 3 * tries) }
    }
}

impl Offers {
    pub fn new(info: &Info, dialects: &BTreeSet<&str>) -> Offers {
        let offer = |(pass, help): (&String, &PassHelp)| {
            let (name, summary) = (dashed(pass), dashed(&help.summary));
            let is_unasked = |word: &&str| name.contains(&dashed(word)) || summary.starts_with(&dashed(word));
            if !info.passes.contains_key(pass) || UNASKED.iter().any(is_unasked) {
                return None;
            }
            let dialects = dialects.iter().map(|&dialect| (dialect.to_owned(), relevance(&name, &summary, dialect)));
            let dialects = dialects.filter(|(_, weight)| *weight > 0).collect();
            Some(Offer { name: pass.clone(), help: help.clone(), dialects, is_own: !is_stock_pass(pass) })
        };
        Offers(info.pass_help.iter().filter_map(offer).collect())
    }

    pub fn all(&self) -> &[Offer] {
        &self.0
    }

    pub fn has_own(&self) -> bool {
        self.0.iter().any(|offer| offer.is_own)
    }

    /// How many passes are about the dialect.
    pub fn count_for(&self, dialect: &str) -> usize {
        self.0.iter().filter(|offer| offer.is_about(dialect)).count()
    }

    /// A pass for programs of the dialect `theme`, which also have ops of `company`.
    pub fn draw(
        &self,
        block: &Block<'_>,
        u: &mut Unstructured<'_>,
        theme: &str,
        company: &BTreeSet<&str>,
        experience: &Experience,
    ) -> Option<Pipeline> {
        let weight = |way: Way, offer: &Offer| {
            let about = |dialect: &str| offer.dialects.get(dialect).copied().unwrap_or(0);
            let weight = match way {
                Way::Theme => about(theme),
                Way::Company => company.iter().map(|dialect| about(dialect)).max().unwrap_or(0),
                Way::General => usize::from(offer.dialects.is_empty()),
                Way::Canonicalize => usize::from(offer.name == CANONICALIZE),
                Way::Any => 1,
            };
            match weight * if offer.is_own { OWN_WEIGHT } else { 1 } {
                0 => 0,
                weight => {
                    weight * (1 + experience.percent(theme, &offer.name)) * block.feedback.pass_weight(&offer.name)
                }
            }
        };
        let offer = (0..4).find_map(|_| {
            let way = weighted(u, &WAYS)?;
            weighted(u, &self.0.iter().map(|offer| (offer, weight(way, offer))).collect::<Vec<_>>())
        })?;
        offer.pipeline(block, u)
    }
}

impl Offer {
    pub fn is_about(&self, dialect: &str) -> bool {
        self.dialects.get(dialect) > Some(&1)
    }

    /// The pass with drawn options, after those that it needs. `None` if it is never to be drawn.
    pub fn pipeline(&self, block: &Block<'_>, u: &mut Unstructured<'_>) -> Option<Pipeline> {
        let bare = Pass::new(&self.name, "");
        if !is_listed(&bare) {
            let is_presumed_to_preserve = block.campaign.judge.preserving == Preserving::Presumed;
            return Some(vec![if is_presumed_to_preserve { bare } else { self.with_options(u) }].into());
        }
        let mut pipeline = block.campaign.menu.listed(u, &self.name)?;
        if let (Some(pass), Ok(true)) = (pipeline.passes.last_mut(), u.ratio(UNLISTED_OPTIONS_PERCENT, 100)) {
            let is_unlisted = |option: &&PassOption| has_unlisted_options(&Pass::new(&self.name, &option.name));
            pass.options =
                pass.options.iter().chain(self.with_options(u).options.iter().filter(is_unlisted)).cloned().collect();
        }
        Some(pipeline)
    }

    fn with_options(&self, u: &mut Unstructured<'_>) -> Pass {
        let mut settings = Vec::new();
        for (option, values) in &self.help.options {
            let value = match values {
                OptionValues::Switch => u.choose(&[true, true, false]).map(bool::to_string),
                // An index or a word must be of a width that machines have.
                OptionValues::Number if option.contains("width") => u.choose(&[32, 64]).map(u32::to_string),
                OptionValues::Number => u.choose(&NUMBERS).map(u32::to_string),
                OptionValues::OneOf(keywords) => u.choose(keywords).cloned(),
            };
            let is_unasked = option.split('-').any(|word| UNASKED.contains(&word));
            if let (Ok(value), Ok(true), false) = (value, u.ratio(OPTION_PERCENT, 100), is_unasked) {
                settings.push(format!("{option}={value}"));
            }
        }
        Pass::new(&self.name, &settings.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_is_likelier_for_the_dialect_that_it_takes_than_for_the_one_that_it_makes() {
        let of = |dialect| relevance(&dashed("convert-fixed-point-to-dsp"), &dashed("Uses FIR filters."), dialect);
        assert_eq!(["fixed_point", "dsp", "fir", "fix"].map(of), [12, 1, 4, 0]);
    }
}
