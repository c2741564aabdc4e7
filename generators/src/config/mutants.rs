//! Which op is made ill-typed, and how.

/// How often a mutant's op is drawn from all the selected ones. Programs favour the ops that passes rewrite, but a
/// verifier's holes are spread over all the rules.
pub const SWEEP_PERCENT: usize = 75;
/// In that draw an op weighs 1, and this much more for each rule of its own.
pub const SWEEP_RULE_WEIGHT: usize = 2;
/// A region has arguments and a terminator to get wrong.
pub const SWEEP_REGION_WEIGHT: usize = 4;
/// The weight of an op among those of its program. Functions, returns and constants, which all programs have, weigh 1.
pub const MUTATED_OP_WEIGHT: usize = 12;
/// More rules leave more room for a hole.
pub const MUTATED_RULE_WEIGHT: usize = 4;

/// How often a mutant aims at one rule, for each rule that its op has. Chance alone mostly breaks the same few.
pub const AIM_PERCENT_PER_RULE: usize = 25;
/// The rules that follow from an op's declared types are left to chance, so they need a share too.
pub const MOST_AIM_PERCENT: usize = 75;
/// An edit that misses its rule costs only one verification of one op.
pub const AIMED_EDITS: usize = 100;
/// Where any rule will do, a few edits mostly hit one.
pub const UNAIMED_EDITS: usize = 12;
/// Enough random bytes for an average edit.
pub const EDIT_BYTES: usize = 12;

#[derive(Clone, Copy)]
pub enum OpEdit {
    /// One operand or result gets another type.
    Retype,
    /// All that have the same type do, which keeps the rules that tie them.
    RetypeAlike,
    NewOperand,
    Attribute,
    /// The value of a constant operand changes.
    Constant,
    OperandCount,
    Block(BlockEdit),
    /// A result more, or no variadic regions or operands at all.
    Structure,
}

#[derive(Clone, Copy)]
pub enum BlockEdit {
    AddArgument,
    DropArgument,
    RetypeArgument,
    AddYielded,
    DropYielded,
    RetypeYielded,
}

/// Most rules are about types, and most others about attributes.
pub const OP_EDITS: [(OpEdit, usize); 6] = {
    use OpEdit::*;
    [(Retype, 7), (RetypeAlike, 2), (NewOperand, 1), (Attribute, 4), (Constant, 1), (OperandCount, 1)]
};
/// These join them for an op with regions, whose rules tie its blocks to its own types.
pub const REGION_EDITS: [(OpEdit, usize); 7] = {
    use BlockEdit::*;
    [
        (OpEdit::Block(AddArgument), 1),
        (OpEdit::Block(DropArgument), 1),
        (OpEdit::Block(RetypeArgument), 2),
        (OpEdit::Block(DropYielded), 1),
        (OpEdit::Block(AddYielded), 1),
        (OpEdit::Block(RetypeYielded), 2),
        (OpEdit::Structure, 1),
    ]
};

#[derive(Clone, Copy)]
pub enum TypeEdit {
    Element,
    ToScalar,
    Container,
    Sizes,
    /// The encoding, scalability, layout or memory space.
    Extra,
}

/// Generated verifiers check containers. Sizes and extras are checked by hand, which is where holes are.
pub const TYPE_EDITS: [(TypeEdit, usize); 5] = {
    use TypeEdit::*;
    [(Element, 3), (ToScalar, 1), (Container, 1), (Sizes, 4), (Extra, 3)]
};
/// How often a scalar becomes a vector or a tensor, and not another scalar. One rule catches all of those.
pub const WRAP_SCALAR_PERCENT: usize = 25;
/// How often a memref's layout is altered, where it has one. Rules about views compute with each stride.
pub const ALTER_LAYOUT_PERCENT: usize = 70;
/// How often an attribute is left out. One rule catches all of those.
pub const DROP_ATTRIBUTE_PERCENT: usize = 4;
/// How often a number's type changes, and not its value, which more rules look at.
pub const RETYPE_NUMBER_PERCENT: usize = 15;
/// The same for a shaped constant, whose type has more to get wrong.
pub const RETYPE_CONSTANT_PERCENT: usize = 25;
/// Below or above most ranges that a rule allows.
pub const UNUSUAL_NUMBERS: &[i64] = &[0, -1, 1, 99];
/// How far a number moves. Most holes are off by one.
pub const NUMBER_STEPS: [i64; 5] = [1, -1, 2, 1, 16];
