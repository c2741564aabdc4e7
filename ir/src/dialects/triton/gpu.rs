//! What a kernel is compiled for, and by which release.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Arch {
    #[default]
    Sm90,
    Sm80,
    Gfx942,
}

impl Arch {
    /// The default comes first.
    pub const ALL: [Arch; 3] = [Arch::Sm90, Arch::Sm80, Arch::Gfx942];

    pub fn name(self) -> &'static str {
        match self {
            Arch::Sm90 => "sm90",
            Arch::Sm80 => "sm80",
            Arch::Gfx942 => "gfx942",
        }
    }

    /// As a module's `ttg.target` names it.
    pub fn target(self) -> &'static str {
        match self {
            Arch::Sm90 => "cuda:90",
            Arch::Sm80 => "cuda:80",
            Arch::Gfx942 => "hip:gfx942",
        }
    }

    /// The threads in a warp.
    pub fn lanes(self) -> i64 {
        if self == Arch::Gfx942 { 64 } else { 32 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu {
    pub arch: Arch,
    /// Triton's version as `100 * major + minor`: 3.2.0 is 302.
    pub release: u32,
}

impl Default for Gpu {
    fn default() -> Gpu {
        Gpu { arch: Arch::default(), release: u32::MAX }
    }
}

impl Gpu {
    /// Whether linear layouts can be written, and a dot operand's layout is one like any other.
    pub fn has_linear_layouts(self) -> bool {
        self.release >= 304
    }
}
