//! The functions of the C library and of MLIR's run time that the interpreter has no meaning for. A compiler may know
//! what they do, so they cannot be treated as arbitrary.

/// Each also has a form that ends in `f`, and one that ends in `l`.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cabs carg cbrt ccos ceil cexp clog conj copysign cos cosh \
    cpow csin csqrt ctan ctanh erf erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp \
    lgamma llrint llround log log10 log1p log2 logb lrint lround modf nearbyint nextafter pow remainder rint round \
    roundeven rsqrt scalbn sin sincos sinh sqrt tan tanh tgamma trunc";

const OTHERS: &str = "abort abs aligned_alloc calloc exit _exit fflush fprintf fputc fputs free fwrite labs llabs \
    malloc memcmp memcpy memmove memset posix_memalign printf putchar puts realloc strcmp strcpy strlen \
    memrefCopy mlirAlloc mlirAlignedAlloc mlirFree mlirAlignedFree printApFloat printString rtdrand \
    rtrand rtsrand shuffle";

pub(super) fn has(name: &str) -> bool {
    let name = name.strip_prefix("_mlir_ciface_").unwrap_or(name);
    let is_math = |base: &str| matches!(name.strip_prefix(base), Some("" | "f" | "l"));
    // C keeps the names with two underscores for compilers.
    ["__", "llvm.", "_mlir_"].iter().any(|prefix| name.starts_with(prefix))
        || MATH.split_whitespace().any(is_math)
        || OTHERS.split_whitespace().any(|other| other == name)
}
