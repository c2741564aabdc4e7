//! The `stablehlo` dialect. Each rule has the number of its constraint in the specification: `while.C1`.
//!
//! A dynamic size fits any other, as the specification's section on dynamism says. The constraints that only quantized
//! types can break are left out, since ops on those types are not checked.

mod control;
mod dynamic;
mod elementwise;
mod indexing;
mod layout;
mod legacy;
mod linear;
mod numbers;
mod products;
mod reductions;
mod shape;
mod syntax;
mod types;

pub use dynamic::{dynamic_form, static_form, static_kind};
pub use elementwise::DIRECTIONS;
pub use legacy::general_form;
pub use numbers::{Indexing, Record, RecordKind, padding};
pub use products::precision;
pub use shape::{Axis, result_dims, window, without};
pub use types::{is_element, is_promotable};

use elementwise::{approximate, binary, unary};
use types::{BITS, FLOATS, INEXACT, INTEGERS, NUMBERS, SIGNED, TENSOR};

dialect! {
    Stablehlo "stablehlo", docs: "StableHLO specification (spec.md)";

    Constant "constant" => layout::constant(),
    Iota "iota" => layout::iota(),

    Abs "abs" => elementwise::part(SIGNED),
    Real "real" => elementwise::part(INEXACT),
    Imag "imag" => elementwise::part(INEXACT),
    Cbrt "cbrt" => approximate(),
    Ceil "ceil" => unary(FLOATS),
    Cosine "cosine" => approximate(),
    CountLeadingZeros "count_leading_zeros" => unary(INTEGERS),
    Exponential "exponential" => approximate(),
    ExponentialMinusOne "exponential_minus_one" => approximate(),
    Exp2 "exp2" => approximate(),
    Floor "floor" => unary(FLOATS),
    Log "log" => approximate(),
    Log2 "log2" => approximate(),
    LogPlusOne "log_plus_one" => approximate(),
    Logistic "logistic" => approximate(),
    Negate "negate" => unary(NUMBERS),
    Not "not" => unary(BITS),
    Popcnt "popcnt" => unary(INTEGERS),
    RoundNearestAfz "round_nearest_afz" => unary(FLOATS),
    RoundNearestEven "round_nearest_even" => unary(FLOATS),
    Rsqrt "rsqrt" => approximate(),
    Sign "sign" => unary(SIGNED),
    Sine "sine" => approximate(),
    Sqrt "sqrt" => approximate(),
    Tan "tan" => approximate(),
    Tanh "tanh" => approximate(),
    IsFinite "is_finite" => elementwise::is_finite(),
    ReducePrecision "reduce_precision" => elementwise::reduce_precision(),
    Convert "convert" => elementwise::convert(),
    BitcastConvert "bitcast_convert" => elementwise::bitcast_convert(),
    UniformQuantize "uniform_quantize" => elementwise::uniform_quantize(),
    UniformDequantize "uniform_dequantize" => elementwise::uniform_dequantize(),

    Add "add" => binary(TENSOR),
    And "and" => binary(BITS),
    Atan2 "atan2" => binary(INEXACT),
    Divide "divide" => binary(NUMBERS),
    Maximum "maximum" => binary(TENSOR),
    Minimum "minimum" => binary(TENSOR),
    Multiply "multiply" => binary(TENSOR),
    Or "or" => binary(BITS),
    Power "power" => binary(NUMBERS),
    Remainder "remainder" => binary(NUMBERS),
    ShiftLeft "shift_left" => binary(INTEGERS),
    ShiftRightArithmetic "shift_right_arithmetic" => binary(INTEGERS),
    ShiftRightLogical "shift_right_logical" => binary(INTEGERS),
    Subtract "subtract" => binary(NUMBERS),
    Xor "xor" => binary(BITS),
    Compare "compare" => elementwise::compare(),
    Complex "complex" => elementwise::complex(),
    Fma "fma" => elementwise::fma(),
    Select "select" => elementwise::select(),
    Clamp "clamp" => elementwise::clamp(),

    BroadcastInDim "broadcast_in_dim" => layout::broadcast_in_dim(),
    Concatenate "concatenate" => layout::concatenate(),
    DynamicSlice "dynamic_slice" => layout::dynamic_slice(),
    DynamicUpdateSlice "dynamic_update_slice" => layout::dynamic_update_slice(),
    GetDimensionSize "get_dimension_size" => layout::get_dimension_size(),
    Pad "pad" => layout::pad(),
    Reshape "reshape" => layout::reshape(),
    Reverse "reverse" => layout::reverse(),
    Slice "slice" => layout::slice(),
    Transpose "transpose" => layout::transpose(),
    Gather "gather" => indexing::gather(),
    Scatter "scatter" => indexing::scatter(),

    DotGeneral "dot_general" => products::dot_general(),
    Convolution "convolution" => products::convolution(),
    Fft "fft" => linear::fft(),
    TriangularSolve "triangular_solve" => linear::triangular_solve(),
    Map "map" => reductions::map(),
    Reduce "reduce" => reductions::reduce(),
    ReduceWindow "reduce_window" => reductions::reduce_window(),
    SelectAndScatter "select_and_scatter" => reductions::select_and_scatter(),
    Sort "sort" => reductions::sort(),

    DynamicBroadcastInDim "dynamic_broadcast_in_dim" => dynamic::broadcast_in_dim(),
    DynamicConv "dynamic_conv" => products::dynamic_conv(),
    DynamicGather "dynamic_gather" => indexing::dynamic_gather(),
    DynamicIota "dynamic_iota" => dynamic::iota(),
    DynamicPad "dynamic_pad" => dynamic::pad(),
    DynamicReshape "dynamic_reshape" => dynamic::reshape(),
    RealDynamicSlice "real_dynamic_slice" => dynamic::slice(),
    Broadcast "broadcast" => legacy::broadcast(),
    Dot "dot" => legacy::dot(),

    Case "case" => control::case(),
    If "if" => control::if_else(),
    While "while" => control::while_loop(),
    Return "return" => control::terminator(),
    Composite "composite" => control::composite(),
    CustomCall "custom_call" => control::custom_call(),
    OptimizationBarrier "optimization_barrier" => control::optimization_barrier(),
    Tuple "tuple" => control::tuple(),
    GetTupleElement "get_tuple_element" => control::get_tuple_element(),
}
