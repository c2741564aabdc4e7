//! The records that `llvm-tblgen --dump-json` prints. A field that is missing, or of another kind, reads as empty.

use serde_json::Value;

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    dump: &'a Value,
    fields: &'a Value,
}

/// One argument of a dag such as `(ins I32:$size, "bool":$flag)`.
pub(super) struct Argument<'a> {
    pub name: &'a str,
    pub record: Option<Record<'a>>,
    /// Set when it is a string and no record.
    pub text: &'a str,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The records of a class.
pub(super) fn instances<'a>(dump: &'a Value, class: &str) -> impl Iterator<Item = Record<'a>> + use<'a> {
    let names = items(&dump["!instanceof"][class]).iter();
    names.filter_map(move |name| Some(Record { dump, fields: dump.get(name.as_str()?)? }))
}

impl<'a> Record<'a> {
    fn follow(self, reference: &Value) -> Option<Record<'a>> {
        Some(Record { fields: self.dump.get(reference["def"].as_str()?)?, ..self })
    }

    pub fn is(self, class: &str) -> bool {
        items(&self.fields["!superclasses"]).iter().any(|name| name == class)
    }

    pub fn text(self, field: &str) -> &'a str {
        self.fields[field].as_str().unwrap_or_default()
    }

    pub fn texts(self, field: &str) -> Vec<&'a str> {
        items(&self.fields[field]).iter().filter_map(Value::as_str).collect()
    }

    pub fn int(self, field: &str) -> Option<i64> {
        self.fields[field].as_i64()
    }

    pub fn flag(self, field: &str) -> bool {
        self.int(field) == Some(1)
    }

    pub fn record(self, field: &str) -> Option<Record<'a>> {
        self.follow(&self.fields[field])
    }

    pub fn records(self, field: &str) -> Vec<Record<'a>> {
        items(&self.fields[field]).iter().filter_map(|item| self.follow(item)).collect()
    }

    pub fn dag(self, field: &str) -> Vec<Argument<'a>> {
        let argument = |pair: &'a Value| Argument {
            name: pair[1].as_str().unwrap_or_default(),
            record: self.follow(&pair[0]),
            text: pair[0].as_str().unwrap_or_default(),
        };
        items(&self.fields[field]["args"]).iter().map(argument).collect()
    }

    /// The traits, with those in lists and those that they depend on.
    pub fn traits(self) -> Vec<Record<'a>> {
        /// A file can make the lists circular.
        const MOST: usize = 256;
        let (mut traits, mut next) = (self.records("traits"), 0);
        while next < traits.len() && traits.len() < MOST {
            let inner = ["traits", "dependentTraits", "baseInterfaces"].map(|field| traits[next].records(field));
            traits.extend(inner.concat());
            next += 1;
        }
        traits
    }
}

/// C++ without its spaces, and without the namespaces that definitions write in several ways.
pub(super) fn plain(code: &str) -> String {
    let code: String = code.split_whitespace().collect();
    let code = ["::mlir::", "mlir::", "::llvm::", "llvm::"].iter().fold(code, |code, prefix| code.replace(prefix, ""));
    code.trim_start_matches("::").replace("<::", "<")
}

/// Whether C++ code can mean the class at `path` by `name`.
pub(super) fn names_class(name: &str, path: &str) -> bool {
    path.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
}
