//! The `linalg` dialect.
//!
//! Most of its ops are loop nests around a body. A named op is one row of a table, from which its indexing maps
//! ([`Nest`]) and its body ([`implicit_body`]) follow.

mod nest;
mod payload;
mod relayout;
mod rules;
mod syntax;

pub use nest::{Nest, is_permutation};
pub use payload::{FUNCTIONS, Payload, has_altered_body, implicit_body};
pub use relayout::Packing;

use crate::decl::Typing::ElemOf;
use crate::decl::{ANY, AttrKind, INDEX, RANKED_TENSOR, Role, op};
use Payload::{Cast, Chosen, Function, Pool, Product, Quantized};
use rules::{ARRAY, ITERATORS, MAPS, one_to_one, structured};

/// Declares the dialect, with one row for each named op: its payload, and its loops.
///
/// The loops read `"loops: input,input -> output"`, with one letter for each loop; those that the output lacks are
/// reductions. Where `h` has a window loop `H`, the first input is indexed by `h * stride + H * dilation`. An op with
/// no such text is elementwise at any rank.
macro_rules! linalg {
    ({ $($variant:ident $name:literal => $def:expr,)* } { $($named:ident $word:literal => $payload:expr, $loops:literal;)* }) => {
        dialect! {
            Linalg "linalg", docs: "Linalg dialect documentation (LinalgStructuredOps.td, LinalgInterfaces.td)";
            $($variant $name => $def,)*
            $($named $word => rules::named(Linalg::$named),)*
        }

        impl Linalg {
            /// The payload and the loops of a named op.
            pub fn row(self) -> Option<(Payload, &'static str)> {
                match self {
                    $(Linalg::$named => Some(($payload, $loops)),)*
                    _ => None,
                }
            }
        }
    };
}

linalg! {
    {
        Yield "yield" => op()
            .operands("values", ANY)
            .terminator()
            .syntax("(? $values ?) attrs (? : type:values ?)")
            .rule("parent", rules::IN_NEST, rules::in_nest),
        Index "index" => op()
            .result("result", INDEX)
            .attr("dim", AttrKind::I64)
            .syntax("$dim attrs : type:result")
            .rule("parent", rules::IN_NEST, rules::in_nest)
            .rule("dim-range", "`dim` names a loop of the enclosing op", |op, scope| {
                Some((0..Nest::of(scope.parent()?)?.reduces.len() as i64).contains(&op.int("dim")?))
            }),
        Generic "generic" => structured(rules::segmented())
            .role(Role::Payload)
            .attr("indexing_maps", MAPS)
            .attr("iterator_types", ITERATORS)
            .tolerates(&["doc", "library_call"])
            .custom_syntax(syntax::generic),
        Map "map" => structured(op().operands("inputs", ARRAY).operand("outputs", ARRAY))
            .custom_syntax(syntax::map)
            .rule("same-shape", "each input has the shape of the output", |op, _| {
                Some(op.group("inputs").iter().all(|input| Some(input.ty.dims()) == op.ty("outputs").map(crate::Type::dims)))
            }),
        Reduce "reduce" => structured(op().operands("inputs", ARRAY).operands("outputs", ARRAY))
            .attr("dimensions", AttrKind::I64S)
            .custom_syntax(syntax::reduce)
            .rule("dimensions", "`dimensions` lists dimensions of the input, in increasing order", |op, _| {
                let (rank, listed) = (op.ty("inputs")?.rank()? as i64, op.ints("dimensions")?);
                Some(listed.is_sorted_by(|a, b| a < b) && listed.iter().all(|dim| (0..rank).contains(dim)))
            })
            .rule("reduced-shape", "the inputs have one shape, and the outputs have it without `dimensions`", rules::exact_shapes),
        Transpose "transpose" => one_to_one("permutation")
            .rule("permutation", "`permutation` lists each dimension of the input once", |op, _| {
                Some(is_permutation(&op.ints("permutation")?, op.ty("inputs")?.rank()?))
            })
            .rule("permuted-shape", "the output has the permuted shape of the input", rules::exact_shapes),
        Broadcast "broadcast" => one_to_one("dimensions")
            .rule("dimensions", "`dimensions` lists distinct dimensions of the output", |op, _| {
                Some(nest::are_distinct_dims(&op.ints("dimensions")?, op.ty("outputs")?.rank()?))
            })
            .rule("broadcast-shape", "the input has the shape of the output without `dimensions`", rules::exact_shapes),
        Softmax "softmax" => op()
            .operand("input", ARRAY)
            .operand("output", ARRAY)
            .results("result", RANKED_TENSOR)
            .attr("dimension", AttrKind::I64)
            .writes_memrefs()
            .syntax("attrs dimension ( $dimension ) ins ( $input : type:input ) outs ( $output : type:output ) (? -> type:result ?)")
            .rule("same-shape", "`output` has the shape of `input`", |op, _| Some(op.ty("input")?.shape_fits(op.ty("output")?)))
            .rule("result-types", rules::RESULT_TYPES, |op, _| Some(rules::tied_results(op, op.group("output"))))
            .rule("dimension-range", "`dimension` is a dimension of `input`", |op, _| {
                Some((0..op.ty("input")?.rank()? as i64).contains(&op.int("dimension")?))
            }),
        Pack "pack" => relayout::declare(relayout::ends().optional_operand("padding_value", ElemOf("source")))
            .segments()
            .syntax("$source (? padding_value ( $padding_value : type:padding_value ) ?) (? outer_dims_perm = $outer_dims_perm ?) \
                inner_dims_pos = $inner_dims_pos inner_tiles = mixed:inner_tiles:static_inner_tiles \
                into $dest attrs : type:source -> type:dest")
            .rule("full-tiles", "without `padding_value`, each tile size divides its dimension", |op, _| {
                Some(op.ty("padding_value").is_some() || Packing::of(op)?.divides(op.ty("source")?.dims()?))
            }),
        Unpack "unpack" => relayout::declare(relayout::ends())
            .syntax("$source (? outer_dims_perm = $outer_dims_perm ?) \
                inner_dims_pos = $inner_dims_pos inner_tiles = mixed:inner_tiles:static_inner_tiles \
                into $dest attrs : type:source -> type:dest"),
    }
    {
        Fill "fill" => Cast, "";
        Copy "copy" => Cast, "";
        Elementwise "elementwise" => Chosen("kind"), "";
        ElemwiseUnary "elemwise_unary" => Chosen("fun"), "";
        ElemwiseBinary "elemwise_binary" => Chosen("fun"), "";
        Exp "exp" => Function("exp"), "";
        Log "log" => Function("log"), "";
        Abs "abs" => Function("abs"), "";
        Ceil "ceil" => Function("ceil"), "";
        Floor "floor" => Function("floor"), "";
        NegF "negf" => Function("negf"), "";
        Reciprocal "reciprocal" => Function("reciprocal"), "";
        Round "round" => Function("round"), "";
        Sqrt "sqrt" => Function("sqrt"), "";
        Rsqrt "rsqrt" => Function("rsqrt"), "";
        Square "square" => Function("square"), "";
        Tanh "tanh" => Function("tanh"), "";
        Erf "erf" => Function("erf"), "";
        Add "add" => Function("add"), "";
        Sub "sub" => Function("sub"), "";
        Mul "mul" => Function("mul"), "";
        Div "div" => Function("div"), "";
        DivUnsigned "div_unsigned" => Function("div_unsigned"), "";
        Max "max" => Function("max_signed"), "";
        Min "min" => Function("min_signed"), "";
        PowF "powf" => Function("powf"), "";
        Select "select" => Function("select"), "";

        Contract "contract" => Product, "";
        Dot "dot" => Product, "k: k,k -> ";
        Matvec "matvec" => Product, "mk: mk,k -> m";
        Vecmat "vecmat" => Product, "nk: k,kn -> n";
        Matmul "matmul" => Product, "mnk: mk,kn -> mn";
        MatmulUnsigned "matmul_unsigned" => Product, "mnk: mk,kn -> mn";
        MatmulTransposeA "matmul_transpose_a" => Product, "mnk: km,kn -> mn";
        MatmulTransposeB "matmul_transpose_b" => Product, "mnk: mk,nk -> mn";
        QuantizedMatmul "quantized_matmul" => Quantized, "mnk: mk,kn,, -> mn";
        Mmt4d "mmt4d" => Product, "mnkMNK: mkMK,nkNK -> mnMN";
        BatchMatvec "batch_matvec" => Product, "bmk: bmk,bk -> bm";
        BatchVecmat "batch_vecmat" => Product, "bnk: bk,bkn -> bn";
        BatchMatmul "batch_matmul" => Product, "bmnk: bmk,bkn -> bmn";
        BatchMatmulTransposeA "batch_matmul_transpose_a" => Product, "bmnk: bkm,bkn -> bmn";
        BatchMatmulTransposeB "batch_matmul_transpose_b" => Product, "bmnk: bmk,bnk -> bmn";
        QuantizedBatchMatmul "quantized_batch_matmul" => Quantized, "bmnk: bmk,bkn,, -> bmn";
        BatchReduceMatmul "batch_reduce_matmul" => Product, "bmnk: bmk,bkn -> mn";
        BatchMmt4d "batch_mmt4d" => Product, "bmnkMNK: bmkMK,bnkNK -> bmnMN";

        Conv1d "conv_1d" => Product, "wW: w,W -> w";
        Conv2d "conv_2d" => Product, "hwHW: hw,HW -> hw";
        Conv3d "conv_3d" => Product, "dhwDHW: dhw,DHW -> dhw";
        Conv1dNwcWcf "conv_1d_nwc_wcf" => Product, "nwfWc: nwc,Wcf -> nwf";
        Conv1dNcwFcw "conv_1d_ncw_fcw" => Product, "nfwcW: ncw,fcW -> nfw";
        Conv2dNhwcHwcf "conv_2d_nhwc_hwcf" => Product, "nhwfHWc: nhwc,HWcf -> nhwf";
        Conv2dNhwcFhwc "conv_2d_nhwc_fhwc" => Product, "nhwfHWc: nhwc,fHWc -> nhwf";
        Conv2dNhwcHwcfQ "conv_2d_nhwc_hwcf_q" => Quantized, "nhwfHWc: nhwc,HWcf,, -> nhwf";
        Conv2dNhwcFhwcQ "conv_2d_nhwc_fhwc_q" => Quantized, "nhwfHWc: nhwc,fHWc,, -> nhwf";
        Conv2dNchwFchwQ "conv_2d_nchw_fchw_q" => Quantized, "nfhwcHW: nchw,fcHW,, -> nfhw";
        Conv2dNchwFchw "conv_2d_nchw_fchw" => Product, "nfhwcHW: nchw,fcHW -> nfhw";
        Conv2dNgchwFgchw "conv_2d_ngchw_fgchw" => Product, "ngfhwcHW: ngchw,fgcHW -> ngfhw";
        Conv2dNgchwGfchw "conv_2d_ngchw_gfchw" => Product, "ngfhwcHW: ngchw,gfcHW -> ngfhw";
        Conv2dNhwgcGfhwc "conv_2d_nhwgc_gfhwc" => Product, "nhwgfHWc: nhwgc,gfHWc -> nhwgf";
        Conv2dNhwgcGfhwcQ "conv_2d_nhwgc_gfhwc_q" => Quantized, "nhwgfHWc: nhwgc,gfHWc,, -> nhwgf";
        Conv2dNgchwGfchwQ "conv_2d_ngchw_gfchw_q" => Quantized, "ngfhwcHW: ngchw,gfcHW,, -> ngfhw";
        Conv3dNdhwcDhwcf "conv_3d_ndhwc_dhwcf" => Product, "ndhwfDHWc: ndhwc,DHWcf -> ndhwf";
        Conv3dNdhwcDhwcfQ "conv_3d_ndhwc_dhwcf_q" => Quantized, "ndhwfDHWc: ndhwc,DHWcf,, -> ndhwf";
        Conv3dNcdhwFcdhw "conv_3d_ncdhw_fcdhw" => Product, "nfdhwcDHW: ncdhw,fcDHW -> nfdhw";
        DepthwiseConv1dNwcWc "depthwise_conv_1d_nwc_wc" => Product, "nwcW: nwc,Wc -> nwc";
        DepthwiseConv1dNcwCw "depthwise_conv_1d_ncw_cw" => Product, "nwcW: ncw,cW -> ncw";
        DepthwiseConv1dNwcWcm "depthwise_conv_1d_nwc_wcm" => Product, "nwcmW: nwc,Wcm -> nwcm";
        DepthwiseConv2dNhwcHwc "depthwise_conv_2d_nhwc_hwc" => Product, "nhwcHW: nhwc,HWc -> nhwc";
        DepthwiseConv2dNchwChw "depthwise_conv_2d_nchw_chw" => Product, "nhwcHW: nchw,cHW -> nchw";
        DepthwiseConv2dNhwcHwcQ "depthwise_conv_2d_nhwc_hwc_q" => Quantized, "nhwcHW: nhwc,HWc,, -> nhwc";
        DepthwiseConv2dNhwcHwcm "depthwise_conv_2d_nhwc_hwcm" => Product, "nhwcmHW: nhwc,HWcm -> nhwcm";
        DepthwiseConv2dNhwcHwcmQ "depthwise_conv_2d_nhwc_hwcm_q" => Quantized, "nhwcmHW: nhwc,HWcm,, -> nhwcm";
        DepthwiseConv3dNdhwcDhwc "depthwise_conv_3d_ndhwc_dhwc" => Product, "ndhwDHWc: ndhwc,DHWc -> ndhwc";
        DepthwiseConv3dNcdhwCdhw "depthwise_conv_3d_ncdhw_cdhw" => Product, "ndhwDHWc: ncdhw,cDHW -> ncdhw";
        DepthwiseConv3dNdhwcDhwcm "depthwise_conv_3d_ndhwc_dhwcm" => Product, "ndhwmDHWc: ndhwc,DHWcm -> ndhwcm";
        PoolingNhwcSum "pooling_nhwc_sum" => Pool("add"), "nhwcHW: nhwc,HW -> nhwc";
        PoolingNchwSum "pooling_nchw_sum" => Pool("add"), "nchwHW: nchw,HW -> nchw";
        PoolingNhwcMax "pooling_nhwc_max" => Pool("max_signed"), "nhwcHW: nhwc,HW -> nhwc";
        PoolingNhwcMaxUnsigned "pooling_nhwc_max_unsigned" => Pool("max_unsigned"), "nhwcHW: nhwc,HW -> nhwc";
        PoolingNchwMax "pooling_nchw_max" => Pool("max_signed"), "nchwHW: nchw,HW -> nchw";
        PoolingNhwcMin "pooling_nhwc_min" => Pool("min_signed"), "nhwcHW: nhwc,HW -> nhwc";
        PoolingNhwcMinUnsigned "pooling_nhwc_min_unsigned" => Pool("min_unsigned"), "nhwcHW: nhwc,HW -> nhwc";
        PoolingNwcSum "pooling_nwc_sum" => Pool("add"), "nwcW: nwc,W -> nwc";
        PoolingNcwSum "pooling_ncw_sum" => Pool("add"), "ncwW: ncw,W -> ncw";
        PoolingNwcMax "pooling_nwc_max" => Pool("max_signed"), "nwcW: nwc,W -> nwc";
        PoolingNwcMaxUnsigned "pooling_nwc_max_unsigned" => Pool("max_unsigned"), "nwcW: nwc,W -> nwc";
        PoolingNcwMax "pooling_ncw_max" => Pool("max_signed"), "ncwW: ncw,W -> ncw";
        PoolingNwcMin "pooling_nwc_min" => Pool("min_signed"), "nwcW: nwc,W -> nwc";
        PoolingNwcMinUnsigned "pooling_nwc_min_unsigned" => Pool("min_unsigned"), "nwcW: nwc,W -> nwc";
        PoolingNdhwcSum "pooling_ndhwc_sum" => Pool("add"), "ndhwcDHW: ndhwc,DHW -> ndhwc";
        PoolingNdhwcMax "pooling_ndhwc_max" => Pool("max_signed"), "ndhwcDHW: ndhwc,DHW -> ndhwc";
        PoolingNdhwcMin "pooling_ndhwc_min" => Pool("min_signed"), "ndhwcDHW: ndhwc,DHW -> ndhwc";
    }
}
