//! The bugs that can be switched on. Each is a slip of a kind that real compilers have made, and none looks for a
//! particular program. Searching the source for a fault's variant shows the one place that it changes.

/// A bug that can be switched on, and the finding that it should give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FaultInfo {
    pub name: &'static str,
    /// The kind of finding, as `summary.json` spells it.
    pub kind: &'static str,
    /// `None` for the verifier.
    pub pass: Option<&'static str>,
    pub effect: &'static str,
}

macro_rules! faults {
    ($($variant:ident $name:literal $kind:literal $pass:expr, $effect:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Fault { $($variant,)* }

        pub const FAULTS: &[FaultInfo] = &[$(FaultInfo { name: $name, kind: $kind, pass: $pass, effect: $effect },)*];
    };
}

faults! {
    CastIgnoresEncoding "cast-ignores-encoding" "accepts-invalid" None, "a cast may change a tensor's encoding";
    LoopConditionAnyRank "loop-condition-any-rank" "accepts-invalid" None, "a loop's condition may have any shape";
    IndexCastScalarOnly "index-cast-scalar-only" "rejects-valid" None, "a cast of a tensor of indices is refused";
    BoolSignExtended "bool-sign-extended" "wrong-result" Some("fold"), "zero-extending `true` gives -1";
    CeilDivNegatesMin "ceildiv-negates-min" "wrong-result" Some("fold"), "a negative dividend is negated, which overflows at MIN";
    AddZeroDropsSign "add-zero-drops-sign" "wrong-result" Some("simplify"), "`x + 0.0` becomes `x`, which is wrong for -0.0";
    TruncationWidens "truncation-widens" "invalid-output" Some("simplify"), "an extension and a truncation always merge into a truncation";
    CompareSwapsForever "compare-swaps-forever" "hang" Some("simplify"), "a constant moves to the right of a comparison, even past another";
    EmptyLoopRunsOnce "empty-loop-runs-once" "wrong-result" Some("simplify-control"), "a loop with equal bounds is taken to run once";
    ClampBoolSigned "clamp-bool-signed" "wrong-result" Some("lower-tosa"), "booleans are clamped as signed numbers";
    RoundingShiftByZero "rounding-shift-by-zero" "wrong-result" Some("lower-tosa"), "a rounding shift by 0 looks at bit -1";
    LoopBoundInclusive "loop-bound-inclusive" "wrong-result" Some("lower-loops"), "a loop also runs at its upper bound";
    ViewDropsOffset "view-drops-offset" "wrong-result" Some("fold-views"), "a slice's offset is lost along a squeezed dimension";
    SliceAssumesMatrix "slice-assumes-matrix" "crash" Some("infer-layout"), "a slice of rank 1 is indexed as a matrix";
    LoopStaysReplicated "loop-stays-replicated" "internal-error" Some("infer-layout"), "a loop keeps the replicated layout that it starts with";
    MaskWidthFixed "mask-width-fixed" "internal-error" Some("insert-relayout"), "a relayout cannot change a mask's width";
    PaddingInReduction "padding-in-reduction" "wrong-result" Some("apply-layout"), "a reduction masks the padding's rows but not its lanes";
    RotateOffByOne "rotate-off-by-one" "wrong-result" Some("apply-layout"), "a rotation wraps round one element early";
    SubelementsSwapped "subelements-swapped" "wrong-result" Some("apply-layout"), "a packed element is taken from the wrong end of its word";
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no fault `{name}`; the faults are {}", FAULTS.iter().map(|fault| fault.name).collect::<Vec<_>>().join(", "))]
pub struct UnknownFault {
    name: String,
}

/// The faults that are switched on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Faults(u64);

impl Faults {
    pub fn named(names: &[String]) -> Result<Faults, UnknownFault> {
        names.iter().try_fold(Faults::default(), |faults, name| {
            let position = FAULTS.iter().position(|fault| fault.name == name);
            Ok(Faults(faults.0 | 1 << position.ok_or_else(|| UnknownFault { name: name.clone() })?))
        })
    }

    pub fn has(self, fault: Fault) -> bool {
        self.0 >> fault as u32 & 1 == 1
    }
}
