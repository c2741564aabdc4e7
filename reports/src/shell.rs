//! Commands as a shell reads them.

/// The words, quoted so that each stays one word and nothing in it runs.
pub fn command_line(words: &[String]) -> String {
    let plain = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_=./,:@+".contains(&byte))
    };
    let quote = |word: &String| match plain(word) {
        true => word.clone(),
        // No argument can hold a NUL, which is all that quoting can fail on.
        false => shlex::try_quote(&word.replace('\0', "")).unwrap_or_default().into_owned(),
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// A script that runs a command line in the script's own folder.
pub fn script(line: &str) -> String {
    format!("#!/bin/sh\ncd \"$(dirname \"$0\")\" || exit 2\n{line}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_stay_words() {
        let words = ["mlir-opt", "--a=b", "f(x{y=1})", "$(touch x)`id`'", ""].map(String::from);
        assert_eq!(shlex::split(&command_line(&words)).unwrap(), words);
        assert!(command_line(&words).starts_with("mlir-opt --a=b '"));
    }
}
