//! What the name of a pass that is not listed suggests.

/// Words of a pass that replaces ops with simpler ones.
const LOWERS: [&str; 7] = ["to", "lower", "convert", "decompose", "expand", "legalize", "implement"];
/// Words of a pass that is not meant to keep results exact.
const INEXACT: [&str; 3] = ["approx", "quantiz", "strip"];

fn squeezed(name: &str) -> String {
    name.replace(['-', '_'], "")
}

/// Whether the pass converts into the dialect.
pub fn leads_to(pass: &str, dialect: &str) -> bool {
    pass.rsplit_once("-to-").is_some_and(|(_, destination)| squeezed(destination).starts_with(&squeezed(dialect)))
}

/// What speaks for a pass being a dialect's lowering, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    /// It lowers something, and the dialect's tests often run it.
    Usual,
    NamesDialect,
    ToLlvm,
    Named,
    NamedAndTested,
}

/// `runs` of the `files` that test the dialect run the pass. `None` if it is not worth a try.
pub fn lowering_likelihood(pass: &str, dialect: &str, runs: usize, files: usize) -> Option<Likelihood> {
    let (is_tested, is_usual) = (runs > 0, 5 * runs >= files.max(1));
    let source = pass.split("-to-").next().unwrap_or(pass);
    let names_it = squeezed(source).contains(&squeezed(dialect));
    let says_lowering = pass.split('-').any(|word| LOWERS.contains(&word));
    match (names_it, says_lowering) {
        _ if INEXACT.iter().any(|word| pass.contains(word)) => None,
        // The interpreter runs only the arithmetic of `llvm`, so a whole pipeline to it is of no use.
        _ if leads_to(pass, "llvm") && squeezed(source.trim_start_matches("convert-")) != squeezed(dialect) => None,
        (true, true) if leads_to(pass, "llvm") => Some(Likelihood::ToLlvm),
        (true, true) if is_tested => Some(Likelihood::NamedAndTested),
        (true, true) => Some(Likelihood::Named),
        (true, false) if is_tested => Some(Likelihood::NamesDialect),
        (false, true) if is_usual && source == pass => Some(Likelihood::Usual),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_from_a_dialect_outranks_one_that_only_mentions_it_and_one_to_it_is_out() {
        let rank = |pass| lowering_likelihood(pass, "fixed_point", 1, 1);
        assert!(
            rank("fixed-point-to-arith") > rank("fixed-point-tidy") && rank("fixed-point-tidy") > rank("lower-all")
        );
        assert_eq!(["arith-to-fixed-point", "canonicalize", "fixed-point-approximate"].map(rank), [None; 3]);
    }
}
