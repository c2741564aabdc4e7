//! Layouts: the encodings that say which thread holds which element of a tensor, or where it lies in shared memory.

use crate::{Attr, Attrs, parse_attr};

/// No layout of a real kernel is longer. Nested ones are parsed again at each level, so this also bounds that work.
const LONGEST_TEXT: usize = 2000;

/// Each list has one entry for each dimension. The tile that they make is repeated or cut to fit the tensor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Blocked {
    pub size_per_thread: Vec<i64>,
    pub lanes: Vec<i64>,
    pub warps: Vec<i64>,
    /// The fastest dimension first.
    pub order: Vec<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    Blocked(Blocked),
    /// What is left of `parent` without one dimension.
    Slice {
        dim: usize,
        parent: Box<Layout>,
    },
    /// For each bit of the register, the lane and the warp: the index that it adds. Zeros replicate the data.
    Linear([Vec<Vec<i64>>; 3]),
    /// The accumulator of NVIDIA's `mma.sync`.
    Mma {
        warps: Vec<i64>,
    },
    /// The accumulator of AMD's matrix instruction of this M, N and K.
    Mfma {
        warps: Vec<i64>,
        instruction: Vec<i64>,
        transposed: bool,
    },
    /// The left (0) or right (1) factor of a product whose accumulator is `parent`.
    DotOperand {
        index: i64,
        parent: Box<Layout>,
        k_width: i64,
    },
    /// In shared memory.
    Swizzled {
        vec: i64,
        per_phase: i64,
        max_phase: i64,
        order: Vec<i64>,
    },
}

impl Blocked {
    /// One element for each thread, with lanes along the last dimension and warps along the first.
    pub fn plain(rank: usize, lanes: i64, warps: i64) -> Blocked {
        let only = |at: usize, count: i64| (0..rank).map(|dim| if dim == at { count } else { 1 }).collect();
        Blocked {
            size_per_thread: vec![1; rank],
            lanes: only(rank.saturating_sub(1), lanes),
            warps: only(0, warps),
            order: (0..rank as i64).rev().collect(),
        }
    }
}

impl Layout {
    /// `None` for any other attribute, and for a layout with a parameter that is not understood.
    pub fn read(attr: &Attr) -> Option<Layout> {
        let Attr::Dialect(name, body) = attr else { return None };
        let kind = name.strip_prefix("ttg.")?;
        if body.len() > LONGEST_TEXT {
            return None;
        }
        let Ok(Attr::Dict(mut fields)) = parse_attr(body) else { return None };
        let layout = Layout::take(kind, &mut fields)?;
        fields.is_empty().then_some(layout)
    }

    fn take(kind: &str, fields: &mut Attrs) -> Option<Layout> {
        let mut take = |name: &str| fields.remove(name);
        let bases = |attr: Attr| attr.as_array()?.iter().map(Attr::as_ints).collect::<Option<Vec<_>>>();
        Some(match kind {
            "blocked" => Layout::Blocked(Blocked {
                size_per_thread: take("sizePerThread")?.as_ints()?,
                lanes: take("threadsPerWarp")?.as_ints()?,
                warps: take("warpsPerCTA")?.as_ints()?,
                order: take("order")?.as_ints()?,
            }),
            "slice" => Layout::read(&take("parent")?)?.slice(usize::try_from(take("dim")?.as_int()?).ok()?),
            "linear" if bases(take("block")?)?.is_empty() => {
                Layout::Linear([bases(take("register")?)?, bases(take("lane")?)?, bases(take("warp")?)?])
            }
            "nvidia_mma"
                if [take("versionMajor")?.as_int()?, take("versionMinor")?.as_int()?] == [2, 0]
                    && take("instrShape")?.as_ints()? == [16, 8] =>
            {
                Layout::Mma { warps: take("warpsPerCTA")?.as_ints()? }
            }
            "amd_mfma" if take("version")?.as_int()? == 3 => Layout::Mfma {
                warps: take("warpsPerCTA")?.as_ints()?,
                instruction: take("instrShape")?.as_ints()?,
                transposed: take("isTransposed")?.as_int()? != 0,
            },
            "dot_op" => Layout::DotOperand {
                index: take("opIdx")?.as_int()?,
                parent: Layout::read(&take("parent")?)?.into(),
                k_width: take("kWidth").map_or(Some(0), |width| width.as_int())?,
            },
            "swizzled_shared" => Layout::Swizzled {
                vec: take("vec")?.as_int()?,
                per_phase: take("perPhase")?.as_int()?,
                max_phase: take("maxPhase")?.as_int()?,
                order: take("order")?.as_ints()?,
            },
            _ => return None,
        })
    }

    /// As Triton prints it.
    pub fn to_attr(&self) -> Attr {
        let (kind, fields) = match self {
            Layout::Blocked(Blocked { size_per_thread: size, lanes, warps, order }) => (
                "blocked",
                format!(
                    "sizePerThread = {size:?}, threadsPerWarp = {lanes:?}, warpsPerCTA = {warps:?}, order = {order:?}"
                ),
            ),
            Layout::Slice { dim, parent } => ("slice", format!("dim = {dim}, parent = {}", parent.to_attr())),
            Layout::Linear([register, lane, warp]) => {
                ("linear", format!("register = {register:?}, lane = {lane:?}, warp = {warp:?}, block = []"))
            }
            Layout::Mma { warps } => (
                "nvidia_mma",
                format!("versionMajor = 2, versionMinor = 0, warpsPerCTA = {warps:?}, instrShape = [16, 8]"),
            ),
            Layout::Mfma { warps, instruction, transposed } => (
                "amd_mfma",
                format!(
                    "version = 3, warpsPerCTA = {warps:?}, instrShape = {instruction:?}, isTransposed = {transposed}"
                ),
            ),
            Layout::DotOperand { index, parent, k_width } => {
                let width = if *k_width == 0 { String::new() } else { format!(", kWidth = {k_width}") };
                ("dot_op", format!("opIdx = {index}, parent = {}{width}", parent.to_attr()))
            }
            Layout::Swizzled { vec, per_phase, max_phase, order } => (
                "swizzled_shared",
                format!("vec = {vec}, perPhase = {per_phase}, maxPhase = {max_phase}, order = {order:?}"),
            ),
        };
        Attr::dialect(&format!("ttg.{kind}"), &format!("{{{fields}}}"))
    }

    pub fn slice(self, dim: usize) -> Layout {
        Layout::Slice { dim, parent: self.into() }
    }

    /// The layout that it is a slice or an operand of, or else itself.
    pub fn root(&self) -> &Layout {
        match self {
            Layout::Slice { parent, .. } | Layout::DotOperand { parent, .. } => parent.root(),
            root => root,
        }
    }

    pub fn root_mut(&mut self) -> &mut Layout {
        match self {
            Layout::Slice { parent, .. } | Layout::DotOperand { parent, .. } => parent.root_mut(),
            root => root,
        }
    }

    /// Whether its parameters fit one shape only.
    pub fn depends_on_shape(&self) -> bool {
        matches!(self.root(), Layout::Linear(_))
    }

    /// `None` if its parts disagree.
    pub fn rank(&self) -> Option<usize> {
        let common = |lists: &[&Vec<i64>]| {
            let rank = lists.first()?.len();
            lists.iter().all(|list| list.len() == rank).then_some(rank)
        };
        match self {
            Layout::Blocked(it) => common(&[&it.size_per_thread, &it.lanes, &it.warps, &it.order]),
            Layout::Slice { dim, parent } => parent.rank().filter(|rank| dim < rank).map(|rank| rank - 1),
            Layout::Linear(bases) => common(&Vec::from_iter(bases.iter().flatten())),
            Layout::Mma { warps } | Layout::Mfma { warps, .. } => Some(warps.len()),
            Layout::DotOperand { parent, .. } => parent.rank(),
            Layout::Swizzled { order, .. } => Some(order.len()),
        }
    }

    /// The lanes of a warp and the warps that it spreads a tensor over.
    pub fn threads(&self) -> Option<[i64; 2]> {
        let product = |list: &[i64]| list.iter().try_fold(1i64, |product, &count| product.checked_mul(count));
        let span = |bases: &[Vec<i64>]| 2i64.checked_pow(u32::try_from(bases.len()).ok()?);
        match self.root() {
            Layout::Blocked(blocked) => Some([product(&blocked.lanes)?, product(&blocked.warps)?]),
            Layout::Linear([_, lane, warp]) => Some([span(lane)?, span(warp)?]),
            Layout::Mma { warps } => Some([32, product(warps)?]),
            Layout::Mfma { warps, .. } => Some([64, product(warps)?]),
            _ => None,
        }
    }
}
