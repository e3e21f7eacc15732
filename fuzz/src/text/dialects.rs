//! The words and forms that are tried in each language.

use super::Dialect;

const NUMBERS: &str = "0 1 2 3 4 7 8 15 16 17 31 32 33 63 64 65 255 256 1000 65535 65536 100000 268435456 2147483647 \
    2147483648 4294967295u 4294967296 0x7fffffffffffffff 0xffffffffffffffff 99999999999999999999 (-1) (-2147483647-1) \
    0.0f 1.0 1.5h 1e38f 1e999 0x1p-149f 0x1p99999999999 08 1e 0x 'a' '\\xfffff' '' \"text\" true \
    1ULL (-1LL) (1LL<<127) 0xffffffffffffffffffffffffffffffff L'é' 2.0if CLK_NULL_EVENT CLK_NULL_QUEUE";
const OPERATORS: &str = "+ - * / % << >> & | ^ && || < > <= >= == != ,";
const ASSIGNMENTS: &str = "= += -= *= /= %= <<= >>= &= |= ^=";
const PUNCTUATION: &str = "( ) [ ] { } ; : ? . -> ... ++ -- ! ~ # ## \\ \" ' /* */ //";

pub const OPENCL_C: Dialect = Dialect {
    families: &[
        "int uint float char uchar short ushort long ulong half double bool void size_t unsigned char2 uchar3 uchar4 \
         char16 short3 ushort8 int2 int3 int4 uint4 uint16 long2 ulong3 long16 half2 half3 half8 float2 float3 float4 \
         float8 float16 double2 double3 double16 int* void* event_t sampler_t image2d_t image3d_t image1d_array_t \
         atomic_int atomic_float atomic_flag __int128 __uint128_t queue_t clk_event_t reserve_id_t ndrange_t \
         _BitInt(7) _BitInt(100) typeof(1.0fi) typeof(2.0i)",
        NUMBERS,
        OPERATORS,
        ASSIGNMENTS,
        PUNCTUATION,
        "global __global local __local constant __constant private generic const volatile restrict static extern \
         inline typedef register kernel __kernel read_only write_only read_write pipe _Complex",
        "if while switch for do else break continue return goto case default sizeof vec_step typeof _Alignof _Generic \
         _Static_assert __attribute__",
        "struct union enum",
        "define undef ifdef ifndef elif endif include pragma line error defined _Pragma __VA_ARGS__ __VA_OPT__ \
         __LINE__ __FILE__ __COUNTER__ __has_include __func__",
        "aligned packed overloadable ext_vector_type vector_size reqd_work_group_size work_group_size_hint \
         vec_type_hint opencl_unroll_hint always_inline mode weak internal_linkage intel_reqd_sub_group_size cleanup",
        "x y z w xy xx wzyx lo hi even odd s0 s3 sf s012 rgb",
        "get_global_id get_local_id get_group_id get_local_size get_global_size get_num_groups get_global_offset \
         barrier mem_fence sub_group_barrier",
        "sqrt exp log sin tanpi fabs floor round abs clz popcount length normalize any all isnan signbit as_int \
         as_float as_uchar4 convert_int convert_float4 convert_uchar4_sat convert_half_rtz convert_long_sat_rte \
         sub_group_reduce_add work_group_reduce_max work_group_scan_inclusive_add atomic_inc printf \
         __real__ __imag__ ndrange_1D get_kernel_work_group_size retain_event get_pipe_num_packets __builtin_reduce_add",
        "min max fmin fmax pow fmod dot cross rotate mul_hi add_sat hadd upsample ldexp frexp step shuffle vload4 \
         vload3 vload_half atomic_add atomic_min atomic_or atomic_xchg sub_group_broadcast read_pipe \
         write_pipe reserve_read_pipe intel_sub_group_shuffle __builtin_complex __builtin_elementwise_max",
        "mad fma clamp mix select bitselect mad24 mad_sat shuffle2 vstore4 vstore_half atomic_cmpxchg read_imagef \
         write_imagef",
    ],
    wrappers: &[
        "(@)$",
        "(@)($, $)",
        "($)",
        "-$",
        "!$",
        "~$",
        "*$",
        "&$",
        "++$",
        "$--",
        "$[0]",
        "$.x",
        "$.xy",
        "$.hi",
        "sizeof($)",
        "vec_step($)",
        "($ ? $ : (@)0)",
        "($, $)",
        "($ = $)",
        "($ && $)",
        "($ / 0)",
        "($ << (@)70)",
        "({ $; })",
        "(@){$}",
        "^{ return $; }()",
        "^@(@ p) { return p + $; }($)",
        "enqueue_kernel(get_default_queue(), 0, ndrange_1D(2), ^{ $; })",
        "((union { @ a; int b; })$).b",
        "(__builtin_trap(), $)",
        "(@[]){$, [3] = $}",
        "*(@ *)&$",
        "((global @ *)$)",
        "as_@($)",
        "convert_@($)",
        "__builtin_astype($, @)",
        "(typeof($))0",
        "((long long)$ * $ % $ >> $)",
        "({ @ fresh __attribute__((mode(TI), aligned(4096))) = $; fresh; })",
        "(union { @ a[2]; @ b; }){.a[1] = $, .b = $}.b",
        "((union { @ a; @ b; }){$}).b",
        "(get_global_id(0) + $)",
        "(struct { @ a[0]; }){}",
        "printf(\"%v4hlf %s\", $, $)",
        "{ $ $ }",
        "if (get_global_id(0) & 1) { $ }",
        "if (get_local_id(1)) return; $;",
        "for (@ n = 0; n < 5; n++) { $ }",
        "while (1) { $ }",
        "do { $ continue; } while (0);",
        "again: $ if (get_local_id(0)) goto again;",
        "goto inside; for (;;) { inside: $ }",
        "switch ((@)get_global_id(0)) { $ case 1: $ case 2 ... 9: break; default: $ }",
        "barrier(CLK_LOCAL_MEM_FENCE); $;",
        "@ fresh[3][2] = {1}; $;",
        "local @ fresh[9]; $;",
        "static constant @ fresh = 1; $;",
        "\n#if 0\n$\n#endif\n",
        "\n#pragma unroll\n$\n",
        "\n#define WHOLE(...) __VA_ARGS__\nWHOLE($)\n",
        "\n#include \"header.h\"\n$\n",
        "\n#line 4294967295 \"a\"\n$\n",
    ],
};

pub const OPTIONS: Dialect = Dialect {
    families: &[
        "int N kernel defined __VA_ARGS__ __LINE__ __OPENCL_VERSION__ M(a) M(a,a) M( M(...) é 1",
        "-D -U -I -x -W - -- -cl-std= -cl-std=CL1.1 -cl-std=CL9 -x\twgsl -create-library -cl-uniform-work-group-size",
        "D U I x cl CL3 wgsl",
        "= == =\" \\\" \\\\",
        NUMBERS,
        PUNCTUATION,
    ],
    wrappers: &[
        "\"$\"",
        "\\\"$",
        "'$'",
        "$=$",
        "$\n",
        "$\\\n",
        "$/*",
        "$ -D@=@",
        "$ -D@=#@",
        "$ -U@",
        "$ \"-D@\n#if\"",
    ],
};

pub const WGSL: Dialect = Dialect {
    families: &[
        "u32 i32 f32 f16 bool vec2u vec3u vec4u vec2i vec3i vec2f vec3f vec4f vec3h vec3<bool> mat2x2f mat3x3f mat4x2f \
         atomic<u32> array<u32,3> array<vec3f,100000> array<u32>",
        NUMBERS,
        OPERATORS,
        ASSIGNMENTS,
        PUNCTUATION,
        "var let const override",
        "storage uniform workgroup private function read read_write",
        "if while switch for loop continuing else break continue return discard case default",
        "x y z w xy xxx wzyx",
        "global_invocation_id local_invocation_id local_invocation_index workgroup_id num_workgroups",
        "abs sqrt floor sign fract length normalize transpose determinant countOneBits firstLeadingBit reverseBits \
         modf frexp all any pack4x8unorm unpack2x16float quantizeToF16 arrayLength atomicLoad workgroupUniformLoad",
        "min max pow dot cross step ldexp reflect dot4I8Packed atomicAdd atomicMax atomicStore atomicExchange",
        "clamp mix fma select smoothstep extractBits atomicCompareExchangeWeak",
    ],
    wrappers: &[
        "@($)",
        "@($, $)",
        "bitcast<@>($)",
        "-$",
        "!$",
        "~$",
        "*&$",
        "$[0]",
        "$.x",
        "$.xy",
        "($ / $)",
        "($ * @())",
        "select($, $, true)",
        "array($, $)[1]",
        "vec3($).z",
        "abs($)",
        "{ $ $ }",
        "if true { $ }",
        "loop { $ continuing { break if true; } }",
        "switch 1 { case 1, 2: { $ } default: {} }",
        "var fresh: @; $ _ = fresh;",
        "workgroupBarrier(); $;",
    ],
};
