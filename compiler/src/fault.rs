//! The bugs that can be switched on. Each is a slip at the place where a real compiler made it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    BoolSignExtended,
    CeilDivNegatesMin,
    AddZeroDropsSign,
    CastIgnoresEncoding,
}

const TABLE: &[(Fault, &str, &str)] = &[
    (Fault::BoolSignExtended, "bool-sign-extended", "`fold` zero-extends `true` to -1"),
    (Fault::CeilDivNegatesMin, "ceildiv-negates-min", "`fold` negates a negative dividend, which overflows at MIN"),
    (Fault::AddZeroDropsSign, "add-zero-drops-sign", "`simplify` turns `x + 0.0` into `x`, which is wrong for -0.0"),
    (Fault::CastIgnoresEncoding, "cast-ignores-encoding", "the verifier lets a cast change a tensor's encoding"),
];

/// Each fault's name, and a line on what it breaks.
pub fn faults() -> Vec<(&'static str, &'static str)> {
    TABLE.iter().map(|&(_, name, summary)| (name, summary)).collect()
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no fault `{name}`; the faults are {}", TABLE.iter().map(|row| row.1).collect::<Vec<_>>().join(", "))]
pub struct UnknownFault {
    name: String,
}

/// The faults that are switched on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Faults(u64);

impl Faults {
    pub fn named(names: &[String]) -> Result<Faults, UnknownFault> {
        names.iter().try_fold(Faults::default(), |faults, name| {
            let row = TABLE.iter().find(|row| row.1 == name).ok_or_else(|| UnknownFault { name: name.clone() })?;
            Ok(Faults(faults.0 | 1 << row.0 as u32))
        })
    }

    pub fn has(self, fault: Fault) -> bool {
        self.0 >> fault as u32 & 1 == 1
    }
}
