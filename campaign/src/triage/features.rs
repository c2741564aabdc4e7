//! What sets a case apart from an ordinary program.

use std::collections::BTreeSet;

use plumbline_ir::{Attr, DYNAMIC, Module, Op, Pipeline, Placement, Sign, Type, int};

/// The largest magnitude of an ordinary number. Its inverse is the smallest of an ordinary float.
const LARGEST: i128 = 1 << 20;

pub(super) type Features = BTreeSet<Feature>;

macro_rules! features {
    ($($(#[$doc:meta])* $variant:ident $name:literal $rarity:literal $tells:literal;)*) => {
        /// Those that say the most about a bug come first.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(super) enum Feature { $($(#[$doc])* $variant,)* }

        const TABLE: &[(Feature, &str, u32, bool)] = &[$((Feature::$variant, $name, $rarity, $tells),)*];
    };
}

// The name, the rarity, and whether it tells bugs apart. The others often outlast reduction by chance.
features! {
    IllTyped "ill-typed" 3 true;
    RankReducing "rank-reducing" 1 true;
    Unranked "unranked" 3 true;
    Encoding "encoding" 2 true;
    Scalable "scalable" 1 true;
    EmptyShape "empty-shape" 3 true;
    OddWidth "odd-width" 3 true;
    RankZero "rank-0" 1 true;
    /// `i1`, where the op would take any integer.
    Boolean "boolean" 1 true;
    IndexElements "index-elements" 1 true;
    Signedness "signedness" 1 true;
    Aliasing "aliasing" 1 true;
    NonFinite "non-finite" 1 true;
    SignedZero "signed-zero" 1 true;
    ExtremeValues "extreme-values" 1 true;
    /// Floats of ordinary size, for which no round number will do.
    ParticularValues "particular-values" 1 false;
    DynamicShape "dynamic-shape" 1 false;
    Options "options" 1 false;
    /// Of 8 bits or fewer.
    NarrowFloat "narrow-float" 1 false;
    Layout "layout" 0 false;
    HalfPrecision "half-precision" 0 false;
}

impl Feature {
    pub fn named(name: &str) -> Option<Feature> {
        TABLE.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    /// From 0 for what most programs have to 3 for what hardly any has.
    pub fn rarity(self) -> u32 {
        TABLE[self as usize].2
    }

    pub fn is_very_rare(self) -> bool {
        self.rarity() == 3
    }

    pub fn is_of_values(self) -> bool {
        (Feature::Aliasing..=Feature::ParticularValues).contains(&self)
    }
}

/// Those that tell one bug from another.
pub(super) fn telling(features: &Features) -> Features {
    features.iter().copied().filter(|&feature| TABLE[feature as usize].3).collect()
}

/// The float in a lane, or the two of a complex number.
pub(super) fn floats(bits: u128, elem: &Type) -> Vec<f64> {
    match (elem.float(), elem.complex()) {
        (Some(format), _) => vec![format.decode(bits)],
        (_, Some(format)) => format.split(bits).map(|part| format.decode(part)).into(),
        _ => Vec::new(),
    }
}

fn of_float(value: f64) -> Option<Feature> {
    let largest = LARGEST as f64;
    match value {
        _ if !value.is_finite() => Some(Feature::NonFinite),
        0.0 => value.is_sign_negative().then_some(Feature::SignedZero),
        _ => (!(1.0 / largest..=largest).contains(&value.abs())).then_some(Feature::ExtremeValues),
    }
}

fn of_lane(bits: u128, elem: &Type) -> Option<Feature> {
    if elem.float().or(elem.complex()).is_some() {
        return floats(bits, elem).into_iter().filter_map(of_float).min();
    }
    let width = elem.width().filter(|width| (2..=128).contains(width))?;
    let value = int::signed(bits, width);
    (!(-LARGEST..=LARGEST).contains(&value) || value == int::min_signed(width)).then_some(Feature::ExtremeValues)
}

/// Those of a constant or an input.
pub(super) fn of_value(value: &Attr) -> Features {
    let Some((ty, lanes)) = value.ty().zip(value.bits()) else { return Features::new() };
    lanes.iter().filter_map(|&bits| of_lane(bits, ty.elem())).collect()
}

pub(super) fn is_rank_zero(ty: &Type) -> bool {
    ty.shaped().is_some() && ty.rank() == Some(0)
}

fn add_type(ty: &Type, features: &mut Features) {
    let (elem, shaped, dims) = (ty.elem(), ty.shaped(), ty.dims());
    let is_usual = |width: u32| [8, 16, 32, 64].contains(&width) || *elem == Type::I1;
    let present = [
        (Feature::Unranked, shaped.is_some() && dims.is_none()),
        (Feature::Encoding, ty.encoding().is_some()),
        (Feature::Scalable, ty.is_scalable()),
        (Feature::EmptyShape, dims.is_some_and(|dims| dims.contains(&0))),
        (Feature::OddWidth, elem.width().is_some_and(|width| !is_usual(width))),
        (Feature::RankZero, is_rank_zero(ty)),
        (Feature::Signedness, matches!(elem, Type::Int(_, Sign::Signed | Sign::Unsigned))),
        (Feature::DynamicShape, dims.is_some_and(|dims| dims.contains(&DYNAMIC))),
        (Feature::Layout, shaped.is_some_and(|shaped| shaped.layout.is_some())),
        (Feature::NarrowFloat, elem.float().is_some_and(|format| format.width() <= 8)),
        (Feature::HalfPrecision, elem.float().is_some_and(|format| format.width() == 16)),
    ];
    features.extend(present.into_iter().filter(|it| it.1).map(|it| it.0));
}

/// Whether it takes a slice whose type has fewer dimensions than it states sizes for.
fn reduces_rank(op: &Op) -> bool {
    let Some(Attr::List(_, sizes)) = op.attr("static_sizes") else { return false };
    op.operands.iter().any(|whole| whole.ty.rank() == Some(sizes.len()))
        && op.types().filter(|ty| ty.shaped().is_some()).filter_map(Type::rank).any(|rank| rank < sizes.len())
}

fn add_op(op: &Op, features: &mut Features) {
    let block_args = op.blocks().flat_map(|block| &block.args).map(|arg| &arg.ty);
    op.types().chain(block_args).for_each(|ty| add_type(ty, features));
    if reduces_rank(op) {
        features.insert(Feature::RankReducing);
    }
    let floats = op.all_attrs().map(|(_, attr)| attr).filter(|attr| attr.ty().is_some_and(|ty| ty.float().is_some()));
    features.extend(op.constant().into_iter().chain(floats).flat_map(of_value));
    // In a list such as `static_sizes`, the smallest number stands for an operand.
    let is_extreme = |name: &str, number: i64| {
        i128::from(number).abs() > LARGEST && !(number == DYNAMIC && name.starts_with("static"))
    };
    if op
        .all_attrs()
        .any(|(name, attr)| matches!(attr, Attr::List(_, list) if list.iter().any(|&it| is_extreme(name, it))))
    {
        features.insert(Feature::ExtremeValues);
    }
    let Some(def) = op.def().filter(|def| !def.terminator && def.constant.is_none() && def.regions.is_empty()) else {
        return;
    };
    for group in def.operands.iter().chain(&def.results) {
        let takes_any = |ty: &&Type| group.typing.set().is_some_and(|set| set.contains(&ty.with_elem(Type::I32)));
        for ty in op.group(group.name).iter().map(|value| &value.ty).filter(takes_any) {
            if *ty.elem() == Type::I1 {
                features.insert(Feature::Boolean);
            } else if *ty.elem() == Type::Index && ty.shaped().is_some() {
                features.insert(Feature::IndexElements);
            }
        }
    }
}

/// All that can be read off a case.
pub(super) fn of(module: &Module, inputs: &[Attr], pipeline: &Pipeline) -> Features {
    let mut features: Features = inputs.iter().flat_map(|input| of_value(Placement::split(input).0)).collect();
    module.walk(&mut |op| add_op(op, &mut features));
    if Placement::any_alias(inputs) {
        features.insert(Feature::Aliasing);
    }
    if pipeline.passes.iter().any(|pass| !pass.options.is_empty()) {
        features.insert(Feature::Options);
    }
    features
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(arguments: &str, body: &str, inputs: &[Attr]) -> String {
        let module = plumbline_ir::parse(&format!("func.func @f({arguments}) {{ {body} return }}")).unwrap();
        Vec::from_iter(of(&module, inputs, &Pipeline::default()).into_iter().map(Feature::name)).join(" ")
    }

    #[test]
    fn only_what_is_unusual_is_a_feature() {
        assert_eq!(names("%c: i1, %x: i32", "%y = arith.select %c, %x, %x : i32", &[Attr::i32(-70000)]), "");
        assert_eq!(names("%x: i1", "%y = arith.addi %x, %x : i1", &[]), "boolean");
        assert_eq!(
            names("%x: tensor<*xi7>, %y: tensor<0x?xf32>", "", &[]),
            "unranked empty-shape odd-width dynamic-shape"
        );
        assert_eq!(names("%x: vector<2xf8E4M3FN>, %y: bf16", "", &[]), "narrow-float half-precision");
        let slice = "%y = tensor.extract_slice %x[0, 0] [1, 2] [1, 1] : tensor<2x2xf32> to tensor<2xf32>";
        assert_eq!(names("%x: tensor<2x2xf32>", slice, &[]), "rank-reducing");
        assert_eq!(
            names("", "", &[plumbline_ir::parse_attr("dense<(1.0, -0.0)> : tensor<complex<f32>>").unwrap()]),
            "signed-zero"
        );
        let floats = [-0.0, f64::NAN, 1e-30, 0.0].map(|value| Attr::float(value, plumbline_ir::Float::F32));
        assert_eq!(names("", "", &floats), "non-finite signed-zero extreme-values");
    }
}
