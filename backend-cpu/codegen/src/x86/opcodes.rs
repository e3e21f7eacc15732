//! The encodings of each instruction, by operand size.

use iced_x86::Code::{self, *};
use oxcl_ir::{BinaryOp, Scalar};

/// For 16 and for 32 bytes.
pub type Packed = [Code; 2];
/// For lanes of 32 and of 64 bits.
pub type PackedInt = [Packed; 2];
/// For 16 and 32 bytes of floats, the same of doubles, one float and one double.
pub type Float = [Code; 6];
/// For 32 and for 64 bits.
pub type General = [Code; 2];
/// With a register or memory, an 8-bit immediate, and a 32-bit immediate.
pub type Alu = [General; 3];

pub const FADD: Float = [
    VEX_Vaddps_xmm_xmm_xmmm128,
    VEX_Vaddps_ymm_ymm_ymmm256,
    VEX_Vaddpd_xmm_xmm_xmmm128,
    VEX_Vaddpd_ymm_ymm_ymmm256,
    VEX_Vaddss_xmm_xmm_xmmm32,
    VEX_Vaddsd_xmm_xmm_xmmm64,
];
pub const FSUB: Float = [
    VEX_Vsubps_xmm_xmm_xmmm128,
    VEX_Vsubps_ymm_ymm_ymmm256,
    VEX_Vsubpd_xmm_xmm_xmmm128,
    VEX_Vsubpd_ymm_ymm_ymmm256,
    VEX_Vsubss_xmm_xmm_xmmm32,
    VEX_Vsubsd_xmm_xmm_xmmm64,
];
pub const FMUL: Float = [
    VEX_Vmulps_xmm_xmm_xmmm128,
    VEX_Vmulps_ymm_ymm_ymmm256,
    VEX_Vmulpd_xmm_xmm_xmmm128,
    VEX_Vmulpd_ymm_ymm_ymmm256,
    VEX_Vmulss_xmm_xmm_xmmm32,
    VEX_Vmulsd_xmm_xmm_xmmm64,
];
pub const FDIV: Float = [
    VEX_Vdivps_xmm_xmm_xmmm128,
    VEX_Vdivps_ymm_ymm_ymmm256,
    VEX_Vdivpd_xmm_xmm_xmmm128,
    VEX_Vdivpd_ymm_ymm_ymmm256,
    VEX_Vdivss_xmm_xmm_xmmm32,
    VEX_Vdivsd_xmm_xmm_xmmm64,
];
pub const FMIN: Float = [
    VEX_Vminps_xmm_xmm_xmmm128,
    VEX_Vminps_ymm_ymm_ymmm256,
    VEX_Vminpd_xmm_xmm_xmmm128,
    VEX_Vminpd_ymm_ymm_ymmm256,
    VEX_Vminss_xmm_xmm_xmmm32,
    VEX_Vminsd_xmm_xmm_xmmm64,
];
pub const FMAX: Float = [
    VEX_Vmaxps_xmm_xmm_xmmm128,
    VEX_Vmaxps_ymm_ymm_ymmm256,
    VEX_Vmaxpd_xmm_xmm_xmmm128,
    VEX_Vmaxpd_ymm_ymm_ymmm256,
    VEX_Vmaxss_xmm_xmm_xmmm32,
    VEX_Vmaxsd_xmm_xmm_xmmm64,
];
pub const SQRT: Float = [
    VEX_Vsqrtps_xmm_xmmm128,
    VEX_Vsqrtps_ymm_ymmm256,
    VEX_Vsqrtpd_xmm_xmmm128,
    VEX_Vsqrtpd_ymm_ymmm256,
    VEX_Vsqrtss_xmm_xmm_xmmm32,
    VEX_Vsqrtsd_xmm_xmm_xmmm64,
];
pub const ROUND: Float = [
    VEX_Vroundps_xmm_xmmm128_imm8,
    VEX_Vroundps_ymm_ymmm256_imm8,
    VEX_Vroundpd_xmm_xmmm128_imm8,
    VEX_Vroundpd_ymm_ymmm256_imm8,
    VEX_Vroundss_xmm_xmm_xmmm32_imm8,
    VEX_Vroundsd_xmm_xmm_xmmm64_imm8,
];
pub const FCMP: Float = [
    VEX_Vcmpps_xmm_xmm_xmmm128_imm8,
    VEX_Vcmpps_ymm_ymm_ymmm256_imm8,
    VEX_Vcmppd_xmm_xmm_xmmm128_imm8,
    VEX_Vcmppd_ymm_ymm_ymmm256_imm8,
    VEX_Vcmpss_xmm_xmm_xmmm32_imm8,
    VEX_Vcmpsd_xmm_xmm_xmmm64_imm8,
];
/// By negated product, negated addend, and the order 132, 213 or 231.
pub const FMA: [[[Float; 3]; 2]; 2] = [
    [
        [
            [
                VEX_Vfmadd132ps_xmm_xmm_xmmm128,
                VEX_Vfmadd132ps_ymm_ymm_ymmm256,
                VEX_Vfmadd132pd_xmm_xmm_xmmm128,
                VEX_Vfmadd132pd_ymm_ymm_ymmm256,
                VEX_Vfmadd132ss_xmm_xmm_xmmm32,
                VEX_Vfmadd132sd_xmm_xmm_xmmm64,
            ],
            [
                VEX_Vfmadd213ps_xmm_xmm_xmmm128,
                VEX_Vfmadd213ps_ymm_ymm_ymmm256,
                VEX_Vfmadd213pd_xmm_xmm_xmmm128,
                VEX_Vfmadd213pd_ymm_ymm_ymmm256,
                VEX_Vfmadd213ss_xmm_xmm_xmmm32,
                VEX_Vfmadd213sd_xmm_xmm_xmmm64,
            ],
            [
                VEX_Vfmadd231ps_xmm_xmm_xmmm128,
                VEX_Vfmadd231ps_ymm_ymm_ymmm256,
                VEX_Vfmadd231pd_xmm_xmm_xmmm128,
                VEX_Vfmadd231pd_ymm_ymm_ymmm256,
                VEX_Vfmadd231ss_xmm_xmm_xmmm32,
                VEX_Vfmadd231sd_xmm_xmm_xmmm64,
            ],
        ],
        [
            [
                VEX_Vfmsub132ps_xmm_xmm_xmmm128,
                VEX_Vfmsub132ps_ymm_ymm_ymmm256,
                VEX_Vfmsub132pd_xmm_xmm_xmmm128,
                VEX_Vfmsub132pd_ymm_ymm_ymmm256,
                VEX_Vfmsub132ss_xmm_xmm_xmmm32,
                VEX_Vfmsub132sd_xmm_xmm_xmmm64,
            ],
            [
                VEX_Vfmsub213ps_xmm_xmm_xmmm128,
                VEX_Vfmsub213ps_ymm_ymm_ymmm256,
                VEX_Vfmsub213pd_xmm_xmm_xmmm128,
                VEX_Vfmsub213pd_ymm_ymm_ymmm256,
                VEX_Vfmsub213ss_xmm_xmm_xmmm32,
                VEX_Vfmsub213sd_xmm_xmm_xmmm64,
            ],
            [
                VEX_Vfmsub231ps_xmm_xmm_xmmm128,
                VEX_Vfmsub231ps_ymm_ymm_ymmm256,
                VEX_Vfmsub231pd_xmm_xmm_xmmm128,
                VEX_Vfmsub231pd_ymm_ymm_ymmm256,
                VEX_Vfmsub231ss_xmm_xmm_xmmm32,
                VEX_Vfmsub231sd_xmm_xmm_xmmm64,
            ],
        ],
    ],
    [
        [
            [
                VEX_Vfnmadd132ps_xmm_xmm_xmmm128,
                VEX_Vfnmadd132ps_ymm_ymm_ymmm256,
                VEX_Vfnmadd132pd_xmm_xmm_xmmm128,
                VEX_Vfnmadd132pd_ymm_ymm_ymmm256,
                VEX_Vfnmadd132ss_xmm_xmm_xmmm32,
                VEX_Vfnmadd132sd_xmm_xmm_xmmm64,
            ],
            [
                VEX_Vfnmadd213ps_xmm_xmm_xmmm128,
                VEX_Vfnmadd213ps_ymm_ymm_ymmm256,
                VEX_Vfnmadd213pd_xmm_xmm_xmmm128,
                VEX_Vfnmadd213pd_ymm_ymm_ymmm256,
                VEX_Vfnmadd213ss_xmm_xmm_xmmm32,
                VEX_Vfnmadd213sd_xmm_xmm_xmmm64,
            ],
            [
                VEX_Vfnmadd231ps_xmm_xmm_xmmm128,
                VEX_Vfnmadd231ps_ymm_ymm_ymmm256,
                VEX_Vfnmadd231pd_xmm_xmm_xmmm128,
                VEX_Vfnmadd231pd_ymm_ymm_ymmm256,
                VEX_Vfnmadd231ss_xmm_xmm_xmmm32,
                VEX_Vfnmadd231sd_xmm_xmm_xmmm64,
            ],
        ],
        [
            [
                VEX_Vfnmsub132ps_xmm_xmm_xmmm128,
                VEX_Vfnmsub132ps_ymm_ymm_ymmm256,
                VEX_Vfnmsub132pd_xmm_xmm_xmmm128,
                VEX_Vfnmsub132pd_ymm_ymm_ymmm256,
                VEX_Vfnmsub132ss_xmm_xmm_xmmm32,
                VEX_Vfnmsub132sd_xmm_xmm_xmmm64,
            ],
            [
                VEX_Vfnmsub213ps_xmm_xmm_xmmm128,
                VEX_Vfnmsub213ps_ymm_ymm_ymmm256,
                VEX_Vfnmsub213pd_xmm_xmm_xmmm128,
                VEX_Vfnmsub213pd_ymm_ymm_ymmm256,
                VEX_Vfnmsub213ss_xmm_xmm_xmmm32,
                VEX_Vfnmsub213sd_xmm_xmm_xmmm64,
            ],
            [
                VEX_Vfnmsub231ps_xmm_xmm_xmmm128,
                VEX_Vfnmsub231ps_ymm_ymm_ymmm256,
                VEX_Vfnmsub231pd_xmm_xmm_xmmm128,
                VEX_Vfnmsub231pd_ymm_ymm_ymmm256,
                VEX_Vfnmsub231ss_xmm_xmm_xmmm32,
                VEX_Vfnmsub231sd_xmm_xmm_xmmm64,
            ],
        ],
    ],
];

pub const PADD: PackedInt = [
    [VEX_Vpaddd_xmm_xmm_xmmm128, VEX_Vpaddd_ymm_ymm_ymmm256],
    [VEX_Vpaddq_xmm_xmm_xmmm128, VEX_Vpaddq_ymm_ymm_ymmm256],
];
pub const PSUB: PackedInt = [
    [VEX_Vpsubd_xmm_xmm_xmmm128, VEX_Vpsubd_ymm_ymm_ymmm256],
    [VEX_Vpsubq_xmm_xmm_xmmm128, VEX_Vpsubq_ymm_ymm_ymmm256],
];
pub const PCMPEQ: PackedInt = [
    [VEX_Vpcmpeqd_xmm_xmm_xmmm128, VEX_Vpcmpeqd_ymm_ymm_ymmm256],
    [VEX_Vpcmpeqq_xmm_xmm_xmmm128, VEX_Vpcmpeqq_ymm_ymm_ymmm256],
];
pub const PCMPGT: PackedInt = [
    [VEX_Vpcmpgtd_xmm_xmm_xmmm128, VEX_Vpcmpgtd_ymm_ymm_ymmm256],
    [VEX_Vpcmpgtq_xmm_xmm_xmmm128, VEX_Vpcmpgtq_ymm_ymm_ymmm256],
];
pub const PSLLV: PackedInt = [
    [VEX_Vpsllvd_xmm_xmm_xmmm128, VEX_Vpsllvd_ymm_ymm_ymmm256],
    [VEX_Vpsllvq_xmm_xmm_xmmm128, VEX_Vpsllvq_ymm_ymm_ymmm256],
];
pub const PSRLV: PackedInt = [
    [VEX_Vpsrlvd_xmm_xmm_xmmm128, VEX_Vpsrlvd_ymm_ymm_ymmm256],
    [VEX_Vpsrlvq_xmm_xmm_xmmm128, VEX_Vpsrlvq_ymm_ymm_ymmm256],
];
pub const PSLL: PackedInt =
    [[VEX_Vpslld_xmm_xmm_imm8, VEX_Vpslld_ymm_ymm_imm8], [VEX_Vpsllq_xmm_xmm_imm8, VEX_Vpsllq_ymm_ymm_imm8]];
pub const PSRL: PackedInt =
    [[VEX_Vpsrld_xmm_xmm_imm8, VEX_Vpsrld_ymm_ymm_imm8], [VEX_Vpsrlq_xmm_xmm_imm8, VEX_Vpsrlq_ymm_ymm_imm8]];
pub const BLENDV: PackedInt = [
    [VEX_Vblendvps_xmm_xmm_xmmm128_xmm, VEX_Vblendvps_ymm_ymm_ymmm256_ymm],
    [VEX_Vblendvpd_xmm_xmm_xmmm128_xmm, VEX_Vblendvpd_ymm_ymm_ymmm256_ymm],
];
pub const MOVMSK: PackedInt =
    [[VEX_Vmovmskps_r32_xmm, VEX_Vmovmskps_r32_ymm], [VEX_Vmovmskpd_r32_xmm, VEX_Vmovmskpd_r32_ymm]];
pub const MASKED_LOAD: PackedInt = [
    [VEX_Vmaskmovps_xmm_xmm_m128, VEX_Vmaskmovps_ymm_ymm_m256],
    [VEX_Vmaskmovpd_xmm_xmm_m128, VEX_Vmaskmovpd_ymm_ymm_m256],
];
pub const MASKED_STORE: PackedInt = [
    [VEX_Vmaskmovps_m128_xmm_xmm, VEX_Vmaskmovps_m256_ymm_ymm],
    [VEX_Vmaskmovpd_m128_xmm_xmm, VEX_Vmaskmovpd_m256_ymm_ymm],
];
pub const PSRAD: Packed = [VEX_Vpsrad_xmm_xmm_imm8, VEX_Vpsrad_ymm_ymm_imm8];
pub const PSRAVD: Packed = [VEX_Vpsravd_xmm_xmm_xmmm128, VEX_Vpsravd_ymm_ymm_ymmm256];
pub const PMULLD: Packed = [VEX_Vpmulld_xmm_xmm_xmmm128, VEX_Vpmulld_ymm_ymm_ymmm256];
pub const PMULDQ: Packed = [VEX_Vpmuldq_xmm_xmm_xmmm128, VEX_Vpmuldq_ymm_ymm_ymmm256];
pub const PMULUDQ: Packed = [VEX_Vpmuludq_xmm_xmm_xmmm128, VEX_Vpmuludq_ymm_ymm_ymmm256];
pub const PMINSD: Packed = [VEX_Vpminsd_xmm_xmm_xmmm128, VEX_Vpminsd_ymm_ymm_ymmm256];
pub const PMAXSD: Packed = [VEX_Vpmaxsd_xmm_xmm_xmmm128, VEX_Vpmaxsd_ymm_ymm_ymmm256];
pub const PMINUD: Packed = [VEX_Vpminud_xmm_xmm_xmmm128, VEX_Vpminud_ymm_ymm_ymmm256];
pub const PMAXUD: Packed = [VEX_Vpmaxud_xmm_xmm_xmmm128, VEX_Vpmaxud_ymm_ymm_ymmm256];
pub const PAND: Packed = [VEX_Vpand_xmm_xmm_xmmm128, VEX_Vpand_ymm_ymm_ymmm256];
pub const PANDN: Packed = [VEX_Vpandn_xmm_xmm_xmmm128, VEX_Vpandn_ymm_ymm_ymmm256];
pub const POR: Packed = [VEX_Vpor_xmm_xmm_xmmm128, VEX_Vpor_ymm_ymm_ymmm256];
pub const PXOR: Packed = [VEX_Vpxor_xmm_xmm_xmmm128, VEX_Vpxor_ymm_ymm_ymmm256];
pub const ANDPS: Packed = [VEX_Vandps_xmm_xmm_xmmm128, VEX_Vandps_ymm_ymm_ymmm256];
pub const XORPS: Packed = [VEX_Vxorps_xmm_xmm_xmmm128, VEX_Vxorps_ymm_ymm_ymmm256];
pub const PSHUFB: Packed = [VEX_Vpshufb_xmm_xmm_xmmm128, VEX_Vpshufb_ymm_ymm_ymmm256];
pub const UNPCKLPS: Packed = [VEX_Vunpcklps_xmm_xmm_xmmm128, VEX_Vunpcklps_ymm_ymm_ymmm256];
pub const UNPCKHPS: Packed = [VEX_Vunpckhps_xmm_xmm_xmmm128, VEX_Vunpckhps_ymm_ymm_ymmm256];
pub const SHUFPS: Packed = [VEX_Vshufps_xmm_xmm_xmmm128_imm8, VEX_Vshufps_ymm_ymm_ymmm256_imm8];
pub const BLENDPS: Packed = [VEX_Vblendps_xmm_xmm_xmmm128_imm8, VEX_Vblendps_ymm_ymm_ymmm256_imm8];
pub const PSHUFD: Packed = [VEX_Vpshufd_xmm_xmmm128_imm8, VEX_Vpshufd_ymm_ymmm256_imm8];

pub fn on_narrow_lanes(op: BinaryOp, lane: Scalar) -> Packed {
    match (op, lane == Scalar::I8) {
        (BinaryOp::Add, true) => [VEX_Vpaddb_xmm_xmm_xmmm128, VEX_Vpaddb_ymm_ymm_ymmm256],
        (BinaryOp::Add, false) => [VEX_Vpaddw_xmm_xmm_xmmm128, VEX_Vpaddw_ymm_ymm_ymmm256],
        (BinaryOp::Sub, true) => [VEX_Vpsubb_xmm_xmm_xmmm128, VEX_Vpsubb_ymm_ymm_ymmm256],
        (BinaryOp::Sub, false) => [VEX_Vpsubw_xmm_xmm_xmmm128, VEX_Vpsubw_ymm_ymm_ymmm256],
        (BinaryOp::SMin, true) => [VEX_Vpminsb_xmm_xmm_xmmm128, VEX_Vpminsb_ymm_ymm_ymmm256],
        (BinaryOp::SMin, false) => [VEX_Vpminsw_xmm_xmm_xmmm128, VEX_Vpminsw_ymm_ymm_ymmm256],
        (BinaryOp::SMax, true) => [VEX_Vpmaxsb_xmm_xmm_xmmm128, VEX_Vpmaxsb_ymm_ymm_ymmm256],
        (BinaryOp::SMax, false) => [VEX_Vpmaxsw_xmm_xmm_xmmm128, VEX_Vpmaxsw_ymm_ymm_ymmm256],
        (BinaryOp::UMin, true) => [VEX_Vpminub_xmm_xmm_xmmm128, VEX_Vpminub_ymm_ymm_ymmm256],
        (BinaryOp::UMin, false) => [VEX_Vpminuw_xmm_xmm_xmmm128, VEX_Vpminuw_ymm_ymm_ymmm256],
        (BinaryOp::UMax, true) => [VEX_Vpmaxub_xmm_xmm_xmmm128, VEX_Vpmaxub_ymm_ymm_ymmm256],
        (BinaryOp::UMax, false) => [VEX_Vpmaxuw_xmm_xmm_xmmm128, VEX_Vpmaxuw_ymm_ymm_ymmm256],
        (BinaryOp::Mul, false) => [VEX_Vpmullw_xmm_xmm_xmmm128, VEX_Vpmullw_ymm_ymm_ymmm256],
        (BinaryOp::Shl, false) => [VEX_Vpsllw_xmm_xmm_imm8, VEX_Vpsllw_ymm_ymm_imm8],
        (BinaryOp::LShr, false) => [VEX_Vpsrlw_xmm_xmm_imm8, VEX_Vpsrlw_ymm_ymm_imm8],
        (BinaryOp::AShr, false) => [VEX_Vpsraw_xmm_xmm_imm8, VEX_Vpsraw_ymm_ymm_imm8],
        _ => unreachable!("{op} on lanes of {lane:?} is not legal"),
    }
}

pub const PMADDUBSW: Packed = [VEX_Vpmaddubsw_xmm_xmm_xmmm128, VEX_Vpmaddubsw_ymm_ymm_ymmm256];
pub const PMADDWD: Packed = [VEX_Vpmaddwd_xmm_xmm_xmmm128, VEX_Vpmaddwd_ymm_ymm_ymmm256];
pub const PSADBW: Packed = [VEX_Vpsadbw_xmm_xmm_xmmm128, VEX_Vpsadbw_ymm_ymm_ymmm256];
pub const PABSD: Packed = [VEX_Vpabsd_xmm_xmmm128, VEX_Vpabsd_ymm_ymmm256];
pub const TESTPS: Packed = [VEX_Vtestps_xmm_xmmm128, VEX_Vtestps_ymm_ymmm256];
pub const CVTDQ2PS: Packed = [VEX_Vcvtdq2ps_xmm_xmmm128, VEX_Vcvtdq2ps_ymm_ymmm256];
pub const CVTTPS2DQ: Packed = [VEX_Vcvttps2dq_xmm_xmmm128, VEX_Vcvttps2dq_ymm_ymmm256];
pub const CVTDQ2PD: Packed = [VEX_Vcvtdq2pd_xmm_xmmm64, VEX_Vcvtdq2pd_ymm_xmmm128];
pub const CVTPS2PD: Packed = [VEX_Vcvtps2pd_xmm_xmmm64, VEX_Vcvtps2pd_ymm_xmmm128];
pub const CVTPH2PS: Packed = [VEX_Vcvtph2ps_xmm_xmmm64, VEX_Vcvtph2ps_ymm_xmmm128];
pub const CVTPD2PS: Packed = [VEX_Vcvtpd2ps_xmm_xmmm128, VEX_Vcvtpd2ps_xmm_ymmm256];
pub const CVTTPD2DQ: Packed = [VEX_Vcvttpd2dq_xmm_xmmm128, VEX_Vcvttpd2dq_xmm_ymmm256];
pub const CVTPS2PH: Packed = [VEX_Vcvtps2ph_xmmm64_xmm_imm8, VEX_Vcvtps2ph_xmmm128_ymm_imm8];
pub const LOAD: Packed = [VEX_Vmovups_xmm_xmmm128, VEX_Vmovups_ymm_ymmm256];
pub const STORE: Packed = [VEX_Vmovups_xmmm128_xmm, VEX_Vmovups_ymmm256_ymm];
/// By zero or sign, and by 8, 16 or 32 bits before.
pub const EXTEND: [[Packed; 3]; 2] = [
    [
        [VEX_Vpmovzxbd_xmm_xmmm32, VEX_Vpmovzxbd_ymm_xmmm64],
        [VEX_Vpmovzxwd_xmm_xmmm64, VEX_Vpmovzxwd_ymm_xmmm128],
        [VEX_Vpmovzxdq_xmm_xmmm64, VEX_Vpmovzxdq_ymm_xmmm128],
    ],
    [
        [VEX_Vpmovsxbd_xmm_xmmm32, VEX_Vpmovsxbd_ymm_xmmm64],
        [VEX_Vpmovsxwd_xmm_xmmm64, VEX_Vpmovsxwd_ymm_xmmm128],
        [VEX_Vpmovsxdq_xmm_xmmm64, VEX_Vpmovsxdq_ymm_xmmm128],
    ],
];
/// Unsigned and signed.
pub const BYTES_TO_SHORTS: [Packed; 2] =
    [[VEX_Vpmovzxbw_xmm_xmmm64, VEX_Vpmovzxbw_ymm_xmmm128], [VEX_Vpmovsxbw_xmm_xmmm64, VEX_Vpmovsxbw_ymm_xmmm128]];
/// By the logarithm of a lane's bytes.
pub const BROADCAST: [Packed; 4] = [
    [VEX_Vpbroadcastb_xmm_xmmm8, VEX_Vpbroadcastb_ymm_xmmm8],
    [VEX_Vpbroadcastw_xmm_xmmm16, VEX_Vpbroadcastw_ymm_xmmm16],
    [VEX_Vpbroadcastd_xmm_xmmm32, VEX_Vpbroadcastd_ymm_xmmm32],
    [VEX_Vpbroadcastq_xmm_xmmm64, VEX_Vpbroadcastq_ymm_xmmm64],
];
/// For 32-bit lanes and indices, 64-bit lanes with 32-bit indices, and 64-bit lanes and indices.
pub const GATHER: [Packed; 3] = [
    [VEX_Vgatherdps_xmm_vm32x_xmm, VEX_Vgatherdps_ymm_vm32y_ymm],
    [VEX_Vgatherdpd_xmm_vm32x_xmm, VEX_Vgatherdpd_ymm_vm32x_ymm],
    [VEX_Vgatherqpd_xmm_vm64x_xmm, VEX_Vgatherqpd_ymm_vm64y_ymm],
];

pub const ADD: Alu = [[Add_r32_rm32, Add_r64_rm64], [Add_rm32_imm8, Add_rm64_imm8], [Add_rm32_imm32, Add_rm64_imm32]];
pub const SUB: Alu = [[Sub_r32_rm32, Sub_r64_rm64], [Sub_rm32_imm8, Sub_rm64_imm8], [Sub_rm32_imm32, Sub_rm64_imm32]];
pub const AND: Alu = [[And_r32_rm32, And_r64_rm64], [And_rm32_imm8, And_rm64_imm8], [And_rm32_imm32, And_rm64_imm32]];
pub const OR: Alu = [[Or_r32_rm32, Or_r64_rm64], [Or_rm32_imm8, Or_rm64_imm8], [Or_rm32_imm32, Or_rm64_imm32]];
pub const XOR: Alu = [[Xor_r32_rm32, Xor_r64_rm64], [Xor_rm32_imm8, Xor_rm64_imm8], [Xor_rm32_imm32, Xor_rm64_imm32]];
pub const CMP: Alu = [[Cmp_r32_rm32, Cmp_r64_rm64], [Cmp_rm32_imm8, Cmp_rm64_imm8], [Cmp_rm32_imm32, Cmp_rm64_imm32]];
pub const IMUL: Alu = [
    [Imul_r32_rm32, Imul_r64_rm64],
    [Imul_r32_rm32_imm8, Imul_r64_rm64_imm8],
    [Imul_r32_rm32_imm32, Imul_r64_rm64_imm32],
];
pub const MOV: General = [Mov_r32_rm32, Mov_r64_rm64];
pub const LEA: General = [Lea_r32_m, Lea_r64_m];
pub const NEG: General = [Neg_rm32, Neg_rm64];
pub const TEST: General = [Test_rm32_r32, Test_rm64_r64];
pub const TEST_IMMEDIATE: General = [Test_rm32_imm32, Test_rm64_imm32];
pub const ANDN: General = [VEX_Andn_r32_r32_rm32, VEX_Andn_r64_r64_rm64];
pub const BLSR: General = [VEX_Blsr_r32_rm32, VEX_Blsr_r64_rm64];
pub const SHL: General = [Shl_rm32_imm8, Shl_rm64_imm8];
pub const SHR: General = [Shr_rm32_imm8, Shr_rm64_imm8];
pub const SAR: General = [Sar_rm32_imm8, Sar_rm64_imm8];
pub const SHLX: General = [VEX_Shlx_r32_rm32_r32, VEX_Shlx_r64_rm64_r64];
pub const SHRX: General = [VEX_Shrx_r32_rm32_r32, VEX_Shrx_r64_rm64_r64];
pub const SARX: General = [VEX_Sarx_r32_rm32_r32, VEX_Sarx_r64_rm64_r64];
pub const RORX: General = [VEX_Rorx_r32_rm32_imm8, VEX_Rorx_r64_rm64_imm8];
pub const ROL: General = [Rol_rm32_CL, Rol_rm64_CL];
pub const LZCNT: General = [Lzcnt_r32_rm32, Lzcnt_r64_rm64];
pub const TZCNT: General = [Tzcnt_r32_rm32, Tzcnt_r64_rm64];
pub const POPCNT: General = [Popcnt_r32_rm32, Popcnt_r64_rm64];
pub const MUL_WIDE: General = [Mul_rm32, Mul_rm64];
pub const IMUL_WIDE: General = [Imul_rm32, Imul_rm64];
pub const DIV: General = [Div_rm32, Div_rm64];
pub const IDIV: General = [Idiv_rm32, Idiv_rm64];
pub const XCHG: General = [Xchg_rm32_r32, Xchg_rm64_r64];
pub const XADD: General = [Xadd_rm32_r32, Xadd_rm64_r64];
pub const CMPXCHG: General = [Cmpxchg_rm32_r32, Cmpxchg_rm64_r64];
pub const TO_VECTOR: General = [VEX_Vmovd_xmm_rm32, VEX_Vmovq_xmm_rm64];
pub const FROM_VECTOR: General = [VEX_Vmovd_rm32_xmm, VEX_Vmovq_rm64_xmm];
pub const PEXTR: General = [VEX_Vpextrd_rm32_xmm_imm8, VEX_Vpextrq_rm64_xmm_imm8];
/// For floats and for doubles.
pub const CVTSI2S: [General; 2] = [
    [VEX_Vcvtsi2ss_xmm_xmm_rm32, VEX_Vcvtsi2ss_xmm_xmm_rm64],
    [VEX_Vcvtsi2sd_xmm_xmm_rm32, VEX_Vcvtsi2sd_xmm_xmm_rm64],
];
pub const CVTTS2SI: [General; 2] =
    [[VEX_Vcvttss2si_r32_xmmm32, VEX_Vcvttss2si_r64_xmmm32], [VEX_Vcvttsd2si_r32_xmmm64, VEX_Vcvttsd2si_r64_xmmm64]];

/// A test of the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

pub struct FlagCodes {
    pub short_jump: Code,
    pub jump: Code,
    pub set: Code,
    pub select: General,
}

impl Flag {
    pub fn opposite(self) -> Self {
        use Flag::*;
        [AboveOrEqual, Below, NotEqual, Equal, Above, BelowOrEqual, GreaterOrEqual, Less, Greater, LessOrEqual]
            [self as usize]
    }

    /// The same test of a comparison with its operands swapped.
    pub fn mirrored(self) -> Self {
        use Flag::*;
        [Above, BelowOrEqual, Equal, NotEqual, AboveOrEqual, Below, Greater, LessOrEqual, GreaterOrEqual, Less]
            [self as usize]
    }

    pub fn codes(self) -> FlagCodes {
        let (short_jump, jump, set, select) = match self {
            Self::Below => (Jb_rel8_64, Jb_rel32_64, Setb_rm8, [Cmovb_r32_rm32, Cmovb_r64_rm64]),
            Self::AboveOrEqual => (Jae_rel8_64, Jae_rel32_64, Setae_rm8, [Cmovae_r32_rm32, Cmovae_r64_rm64]),
            Self::Equal => (Je_rel8_64, Je_rel32_64, Sete_rm8, [Cmove_r32_rm32, Cmove_r64_rm64]),
            Self::NotEqual => (Jne_rel8_64, Jne_rel32_64, Setne_rm8, [Cmovne_r32_rm32, Cmovne_r64_rm64]),
            Self::BelowOrEqual => (Jbe_rel8_64, Jbe_rel32_64, Setbe_rm8, [Cmovbe_r32_rm32, Cmovbe_r64_rm64]),
            Self::Above => (Ja_rel8_64, Ja_rel32_64, Seta_rm8, [Cmova_r32_rm32, Cmova_r64_rm64]),
            Self::Less => (Jl_rel8_64, Jl_rel32_64, Setl_rm8, [Cmovl_r32_rm32, Cmovl_r64_rm64]),
            Self::GreaterOrEqual => (Jge_rel8_64, Jge_rel32_64, Setge_rm8, [Cmovge_r32_rm32, Cmovge_r64_rm64]),
            Self::LessOrEqual => (Jle_rel8_64, Jle_rel32_64, Setle_rm8, [Cmovle_r32_rm32, Cmovle_r64_rm64]),
            Self::Greater => (Jg_rel8_64, Jg_rel32_64, Setg_rm8, [Cmovg_r32_rm32, Cmovg_r64_rm64]),
        };
        FlagCodes { short_jump, jump, set, select }
    }
}
