//! AVX-512's encodings: its own instructions, and its counterparts of AVX2's.

use iced_x86::Code::{self, *};

/// For 16, 32 and 64 bytes.
pub type Sized = [Code; 3];
/// For lanes of 32 and of 64 bits.
pub type ByLane = [Sized; 2];

pub const FCMP: ByLane = [
    [
        EVEX_Vcmpps_kr_k1_xmm_xmmm128b32_imm8,
        EVEX_Vcmpps_kr_k1_ymm_ymmm256b32_imm8,
        EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae,
    ],
    [
        EVEX_Vcmppd_kr_k1_xmm_xmmm128b64_imm8,
        EVEX_Vcmppd_kr_k1_ymm_ymmm256b64_imm8,
        EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae,
    ],
];
pub const SCALAR_FCMP: [Code; 2] = [EVEX_Vcmpss_kr_k1_xmm_xmmm32_imm8_sae, EVEX_Vcmpsd_kr_k1_xmm_xmmm64_imm8_sae];
/// Signed and unsigned.
pub const PCMP: [ByLane; 2] = [
    [
        [
            EVEX_Vpcmpd_kr_k1_xmm_xmmm128b32_imm8,
            EVEX_Vpcmpd_kr_k1_ymm_ymmm256b32_imm8,
            EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8,
        ],
        [
            EVEX_Vpcmpq_kr_k1_xmm_xmmm128b64_imm8,
            EVEX_Vpcmpq_kr_k1_ymm_ymmm256b64_imm8,
            EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8,
        ],
    ],
    [
        [
            EVEX_Vpcmpud_kr_k1_xmm_xmmm128b32_imm8,
            EVEX_Vpcmpud_kr_k1_ymm_ymmm256b32_imm8,
            EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8,
        ],
        [
            EVEX_Vpcmpuq_kr_k1_xmm_xmmm128b64_imm8,
            EVEX_Vpcmpuq_kr_k1_ymm_ymmm256b64_imm8,
            EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8,
        ],
    ],
];
pub const BLENDM: ByLane = [
    [
        EVEX_Vblendmps_xmm_k1z_xmm_xmmm128b32,
        EVEX_Vblendmps_ymm_k1z_ymm_ymmm256b32,
        EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32,
    ],
    [
        EVEX_Vblendmpd_xmm_k1z_xmm_xmmm128b64,
        EVEX_Vblendmpd_ymm_k1z_ymm_ymmm256b64,
        EVEX_Vblendmpd_zmm_k1z_zmm_zmmm512b64,
    ],
];
pub const TO_MASK: ByLane = [
    [EVEX_Vpmovd2m_kr_xmm, EVEX_Vpmovd2m_kr_ymm, EVEX_Vpmovd2m_kr_zmm],
    [EVEX_Vpmovq2m_kr_xmm, EVEX_Vpmovq2m_kr_ymm, EVEX_Vpmovq2m_kr_zmm],
];
pub const FROM_MASK: ByLane = [
    [EVEX_Vpmovm2d_xmm_kr, EVEX_Vpmovm2d_ymm_kr, EVEX_Vpmovm2d_zmm_kr],
    [EVEX_Vpmovm2q_xmm_kr, EVEX_Vpmovm2q_ymm_kr, EVEX_Vpmovm2q_zmm_kr],
];
pub const TERNLOG: ByLane = [
    [
        EVEX_Vpternlogd_xmm_k1z_xmm_xmmm128b32_imm8,
        EVEX_Vpternlogd_ymm_k1z_ymm_ymmm256b32_imm8,
        EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8,
    ],
    [
        EVEX_Vpternlogq_xmm_k1z_xmm_xmmm128b64_imm8,
        EVEX_Vpternlogq_ymm_k1z_ymm_ymmm256b64_imm8,
        EVEX_Vpternlogq_zmm_k1z_zmm_zmmm512b64_imm8,
    ],
];
pub const PROL: ByLane = [
    [EVEX_Vprold_xmm_k1z_xmmm128b32_imm8, EVEX_Vprold_ymm_k1z_ymmm256b32_imm8, EVEX_Vprold_zmm_k1z_zmmm512b32_imm8],
    [EVEX_Vprolq_xmm_k1z_xmmm128b64_imm8, EVEX_Vprolq_ymm_k1z_ymmm256b64_imm8, EVEX_Vprolq_zmm_k1z_zmmm512b64_imm8],
];
pub const PROLV: ByLane = [
    [EVEX_Vprolvd_xmm_k1z_xmm_xmmm128b32, EVEX_Vprolvd_ymm_k1z_ymm_ymmm256b32, EVEX_Vprolvd_zmm_k1z_zmm_zmmm512b32],
    [EVEX_Vprolvq_xmm_k1z_xmm_xmmm128b64, EVEX_Vprolvq_ymm_k1z_ymm_ymmm256b64, EVEX_Vprolvq_zmm_k1z_zmm_zmmm512b64],
];
pub const PLZCNT: ByLane = [
    [EVEX_Vplzcntd_xmm_k1z_xmmm128b32, EVEX_Vplzcntd_ymm_k1z_ymmm256b32, EVEX_Vplzcntd_zmm_k1z_zmmm512b32],
    [EVEX_Vplzcntq_xmm_k1z_xmmm128b64, EVEX_Vplzcntq_ymm_k1z_ymmm256b64, EVEX_Vplzcntq_zmm_k1z_zmmm512b64],
];
pub const PABSQ: Sized =
    [EVEX_Vpabsq_xmm_k1z_xmmm128b64, EVEX_Vpabsq_ymm_k1z_ymmm256b64, EVEX_Vpabsq_zmm_k1z_zmmm512b64];
pub const PMINSQ: Sized =
    [EVEX_Vpminsq_xmm_k1z_xmm_xmmm128b64, EVEX_Vpminsq_ymm_k1z_ymm_ymmm256b64, EVEX_Vpminsq_zmm_k1z_zmm_zmmm512b64];
pub const PMAXSQ: Sized =
    [EVEX_Vpmaxsq_xmm_k1z_xmm_xmmm128b64, EVEX_Vpmaxsq_ymm_k1z_ymm_ymmm256b64, EVEX_Vpmaxsq_zmm_k1z_zmm_zmmm512b64];
pub const PMINUQ: Sized =
    [EVEX_Vpminuq_xmm_k1z_xmm_xmmm128b64, EVEX_Vpminuq_ymm_k1z_ymm_ymmm256b64, EVEX_Vpminuq_zmm_k1z_zmm_zmmm512b64];
pub const PMAXUQ: Sized =
    [EVEX_Vpmaxuq_xmm_k1z_xmm_xmmm128b64, EVEX_Vpmaxuq_ymm_k1z_ymm_ymmm256b64, EVEX_Vpmaxuq_zmm_k1z_zmm_zmmm512b64];
pub const PSRAVQ: Sized =
    [EVEX_Vpsravq_xmm_k1z_xmm_xmmm128b64, EVEX_Vpsravq_ymm_k1z_ymm_ymmm256b64, EVEX_Vpsravq_zmm_k1z_zmm_zmmm512b64];
pub const PMULLQ: Sized =
    [EVEX_Vpmullq_xmm_k1z_xmm_xmmm128b64, EVEX_Vpmullq_ymm_k1z_ymm_ymmm256b64, EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64];
pub const BROADCAST_GENERAL: ByLane = [
    [EVEX_Vpbroadcastd_xmm_k1z_r32, EVEX_Vpbroadcastd_ymm_k1z_r32, EVEX_Vpbroadcastd_zmm_k1z_r32],
    [EVEX_Vpbroadcastq_xmm_k1z_r64, EVEX_Vpbroadcastq_ymm_k1z_r64, EVEX_Vpbroadcastq_zmm_k1z_r64],
];
pub const PERMT2PS: Sized = [
    EVEX_Vpermt2ps_xmm_k1z_xmm_xmmm128b32,
    EVEX_Vpermt2ps_ymm_k1z_ymm_ymmm256b32,
    EVEX_Vpermt2ps_zmm_k1z_zmm_zmmm512b32,
];
pub const PSRAQ: Sized =
    [EVEX_Vpsraq_xmm_k1z_xmmm128b64_imm8, EVEX_Vpsraq_ymm_k1z_ymmm256b64_imm8, EVEX_Vpsraq_zmm_k1z_zmmm512b64_imm8];
/// By the result.
pub const LONG_TO_FLOAT: ByLane = [
    [EVEX_Vcvtqq2ps_xmm_k1z_xmmm128b64, EVEX_Vcvtqq2ps_xmm_k1z_ymmm256b64, EVEX_Vcvtqq2ps_ymm_k1z_zmmm512b64_er],
    [EVEX_Vcvtqq2pd_xmm_k1z_xmmm128b64, EVEX_Vcvtqq2pd_ymm_k1z_ymmm256b64, EVEX_Vcvtqq2pd_zmm_k1z_zmmm512b64_er],
];
/// By the operand and the result.
pub const UNSIGNED_TO_FLOAT: [ByLane; 2] = [
    [
        [EVEX_Vcvtudq2ps_xmm_k1z_xmmm128b32, EVEX_Vcvtudq2ps_ymm_k1z_ymmm256b32, EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er],
        [EVEX_Vcvtudq2pd_xmm_k1z_xmmm64b32, EVEX_Vcvtudq2pd_ymm_k1z_xmmm128b32, EVEX_Vcvtudq2pd_zmm_k1z_ymmm256b32_er],
    ],
    [
        [EVEX_Vcvtuqq2ps_xmm_k1z_xmmm128b64, EVEX_Vcvtuqq2ps_xmm_k1z_ymmm256b64, EVEX_Vcvtuqq2ps_ymm_k1z_zmmm512b64_er],
        [EVEX_Vcvtuqq2pd_xmm_k1z_xmmm128b64, EVEX_Vcvtuqq2pd_ymm_k1z_ymmm256b64, EVEX_Vcvtuqq2pd_zmm_k1z_zmmm512b64_er],
    ],
];
/// By the operand.
pub const FLOAT_TO_LONG: ByLane = [
    [EVEX_Vcvttps2qq_xmm_k1z_xmmm64b32, EVEX_Vcvttps2qq_ymm_k1z_xmmm128b32, EVEX_Vcvttps2qq_zmm_k1z_ymmm256b32_sae],
    [EVEX_Vcvttpd2qq_xmm_k1z_xmmm128b64, EVEX_Vcvttpd2qq_ymm_k1z_ymmm256b64, EVEX_Vcvttpd2qq_zmm_k1z_zmmm512b64_sae],
];
/// By the logarithm of a lane's bytes.
pub const LOAD: [Sized; 4] = [
    [EVEX_Vmovdqu8_xmm_k1z_xmmm128, EVEX_Vmovdqu8_ymm_k1z_ymmm256, EVEX_Vmovdqu8_zmm_k1z_zmmm512],
    [EVEX_Vmovdqu16_xmm_k1z_xmmm128, EVEX_Vmovdqu16_ymm_k1z_ymmm256, EVEX_Vmovdqu16_zmm_k1z_zmmm512],
    [EVEX_Vmovups_xmm_k1z_xmmm128, EVEX_Vmovups_ymm_k1z_ymmm256, EVEX_Vmovups_zmm_k1z_zmmm512],
    [EVEX_Vmovupd_xmm_k1z_xmmm128, EVEX_Vmovupd_ymm_k1z_ymmm256, EVEX_Vmovupd_zmm_k1z_zmmm512],
];
pub const STORE: [Sized; 4] = [
    [EVEX_Vmovdqu8_xmmm128_k1z_xmm, EVEX_Vmovdqu8_ymmm256_k1z_ymm, EVEX_Vmovdqu8_zmmm512_k1z_zmm],
    [EVEX_Vmovdqu16_xmmm128_k1z_xmm, EVEX_Vmovdqu16_ymmm256_k1z_ymm, EVEX_Vmovdqu16_zmmm512_k1z_zmm],
    [EVEX_Vmovups_xmmm128_k1z_xmm, EVEX_Vmovups_ymmm256_k1z_ymm, EVEX_Vmovups_zmmm512_k1z_zmm],
    [EVEX_Vmovupd_xmmm128_k1z_xmm, EVEX_Vmovupd_ymmm256_k1z_ymm, EVEX_Vmovupd_zmmm512_k1z_zmm],
];
/// In the order of [`super::opcodes::GATHER`].
pub const GATHER: [Sized; 3] = [
    [EVEX_Vgatherdps_xmm_k1_vm32x, EVEX_Vgatherdps_ymm_k1_vm32y, EVEX_Vgatherdps_zmm_k1_vm32z],
    [EVEX_Vgatherdpd_xmm_k1_vm32x, EVEX_Vgatherdpd_ymm_k1_vm32x, EVEX_Vgatherdpd_zmm_k1_vm32y],
    [EVEX_Vgatherqpd_xmm_k1_vm64x, EVEX_Vgatherqpd_ymm_k1_vm64y, EVEX_Vgatherqpd_zmm_k1_vm64z],
];
pub const SCATTER: [Sized; 3] = [
    [EVEX_Vscatterdps_vm32x_k1_xmm, EVEX_Vscatterdps_vm32y_k1_ymm, EVEX_Vscatterdps_vm32z_k1_zmm],
    [EVEX_Vscatterdpd_vm32x_k1_xmm, EVEX_Vscatterdpd_vm32x_k1_ymm, EVEX_Vscatterdpd_vm32y_k1_zmm],
    [EVEX_Vscatterqpd_vm64x_k1_xmm, EVEX_Vscatterqpd_vm64y_k1_ymm, EVEX_Vscatterqpd_vm64z_k1_zmm],
];

macro_rules! counterparts {
    ($($vex:ident => $same_size:ident $(, $doubled:ident)?;)*) => {
        /// The encoding that reaches all 32 registers; for an instruction on 32 bytes, `doubled` makes it one on 64.
        pub fn counterpart(code: Code, doubled: bool) -> Code {
            match code {
                $($($vex if doubled => $doubled,)? $vex => $same_size,)*
                _ => code,
            }
        }
    };
}

counterparts! {
    VEX_Vmovups_xmm_xmmm128 => EVEX_Vmovups_xmm_k1z_xmmm128;
    VEX_Vmovups_ymm_ymmm256 => EVEX_Vmovups_ymm_k1z_ymmm256, EVEX_Vmovups_zmm_k1z_zmmm512;
    VEX_Vmovss_xmm_m32 => EVEX_Vmovss_xmm_k1z_m32;
    VEX_Vmovsd_xmm_xmm_xmm => EVEX_Vmovsd_xmm_k1z_xmm_xmm;
    VEX_Vmovsd_xmm_m64 => EVEX_Vmovsd_xmm_k1z_m64;
    VEX_Vmovups_xmmm128_xmm => EVEX_Vmovups_xmmm128_k1z_xmm;
    VEX_Vmovups_ymmm256_ymm => EVEX_Vmovups_ymmm256_k1z_ymm, EVEX_Vmovups_zmmm512_k1z_zmm;
    VEX_Vmovss_m32_xmm => EVEX_Vmovss_m32_k1_xmm;
    VEX_Vmovsd_m64_xmm => EVEX_Vmovsd_m64_k1_xmm;
    VEX_Vmovlps_xmm_xmm_m64 => EVEX_Vmovlps_xmm_xmm_m64;
    VEX_Vunpcklps_xmm_xmm_xmmm128 => EVEX_Vunpcklps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vunpcklps_ymm_ymm_ymmm256 => EVEX_Vunpcklps_ymm_k1z_ymm_ymmm256b32, EVEX_Vunpcklps_zmm_k1z_zmm_zmmm512b32;
    VEX_Vunpcklpd_xmm_xmm_xmmm128 => EVEX_Vunpcklpd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vunpckhps_xmm_xmm_xmmm128 => EVEX_Vunpckhps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vunpckhps_ymm_ymm_ymmm256 => EVEX_Vunpckhps_ymm_k1z_ymm_ymmm256b32, EVEX_Vunpckhps_zmm_k1z_zmm_zmmm512b32;
    VEX_Vmovhps_xmm_xmm_m64 => EVEX_Vmovhps_xmm_xmm_m64;
    VEX_Vmovhps_m64_xmm => EVEX_Vmovhps_m64_xmm;
    VEX_Vcvtsi2ss_xmm_xmm_rm32 => EVEX_Vcvtsi2ss_xmm_xmm_rm32_er;
    VEX_Vcvtsi2ss_xmm_xmm_rm64 => EVEX_Vcvtsi2ss_xmm_xmm_rm64_er;
    VEX_Vcvtsi2sd_xmm_xmm_rm32 => EVEX_Vcvtsi2sd_xmm_xmm_rm32_er;
    VEX_Vcvtsi2sd_xmm_xmm_rm64 => EVEX_Vcvtsi2sd_xmm_xmm_rm64_er;
    VEX_Vcvttss2si_r32_xmmm32 => EVEX_Vcvttss2si_r32_xmmm32_sae;
    VEX_Vcvttss2si_r64_xmmm32 => EVEX_Vcvttss2si_r64_xmmm32_sae;
    VEX_Vcvttsd2si_r32_xmmm64 => EVEX_Vcvttsd2si_r32_xmmm64_sae;
    VEX_Vcvttsd2si_r64_xmmm64 => EVEX_Vcvttsd2si_r64_xmmm64_sae;
    VEX_Vucomiss_xmm_xmmm32 => EVEX_Vucomiss_xmm_xmmm32_sae;
    VEX_Vucomisd_xmm_xmmm64 => EVEX_Vucomisd_xmm_xmmm64_sae;
    VEX_Vsqrtps_xmm_xmmm128 => EVEX_Vsqrtps_xmm_k1z_xmmm128b32;
    VEX_Vsqrtps_ymm_ymmm256 => EVEX_Vsqrtps_ymm_k1z_ymmm256b32, EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er;
    VEX_Vsqrtpd_xmm_xmmm128 => EVEX_Vsqrtpd_xmm_k1z_xmmm128b64;
    VEX_Vsqrtpd_ymm_ymmm256 => EVEX_Vsqrtpd_ymm_k1z_ymmm256b64, EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er;
    VEX_Vsqrtss_xmm_xmm_xmmm32 => EVEX_Vsqrtss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vsqrtsd_xmm_xmm_xmmm64 => EVEX_Vsqrtsd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vandps_xmm_xmm_xmmm128 => EVEX_Vandps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vandps_ymm_ymm_ymmm256 => EVEX_Vandps_ymm_k1z_ymm_ymmm256b32, EVEX_Vandps_zmm_k1z_zmm_zmmm512b32;
    VEX_Vxorps_xmm_xmm_xmmm128 => EVEX_Vxorps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vxorps_ymm_ymm_ymmm256 => EVEX_Vxorps_ymm_k1z_ymm_ymmm256b32, EVEX_Vxorps_zmm_k1z_zmm_zmmm512b32;
    VEX_Vaddps_xmm_xmm_xmmm128 => EVEX_Vaddps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vaddps_ymm_ymm_ymmm256 => EVEX_Vaddps_ymm_k1z_ymm_ymmm256b32, EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vaddpd_xmm_xmm_xmmm128 => EVEX_Vaddpd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vaddpd_ymm_ymm_ymmm256 => EVEX_Vaddpd_ymm_k1z_ymm_ymmm256b64, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vaddss_xmm_xmm_xmmm32 => EVEX_Vaddss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vaddsd_xmm_xmm_xmmm64 => EVEX_Vaddsd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vmulps_xmm_xmm_xmmm128 => EVEX_Vmulps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vmulps_ymm_ymm_ymmm256 => EVEX_Vmulps_ymm_k1z_ymm_ymmm256b32, EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vmulpd_xmm_xmm_xmmm128 => EVEX_Vmulpd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vmulpd_ymm_ymm_ymmm256 => EVEX_Vmulpd_ymm_k1z_ymm_ymmm256b64, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vmulss_xmm_xmm_xmmm32 => EVEX_Vmulss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vmulsd_xmm_xmm_xmmm64 => EVEX_Vmulsd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vcvtps2pd_xmm_xmmm64 => EVEX_Vcvtps2pd_xmm_k1z_xmmm64b32;
    VEX_Vcvtps2pd_ymm_xmmm128 => EVEX_Vcvtps2pd_ymm_k1z_xmmm128b32, EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae;
    VEX_Vcvtpd2ps_xmm_xmmm128 => EVEX_Vcvtpd2ps_xmm_k1z_xmmm128b64;
    VEX_Vcvtpd2ps_xmm_ymmm256 => EVEX_Vcvtpd2ps_xmm_k1z_ymmm256b64, EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er;
    VEX_Vcvtss2sd_xmm_xmm_xmmm32 => EVEX_Vcvtss2sd_xmm_k1z_xmm_xmmm32_sae;
    VEX_Vcvtsd2ss_xmm_xmm_xmmm64 => EVEX_Vcvtsd2ss_xmm_k1z_xmm_xmmm64_er;
    VEX_Vcvtdq2ps_xmm_xmmm128 => EVEX_Vcvtdq2ps_xmm_k1z_xmmm128b32;
    VEX_Vcvtdq2ps_ymm_ymmm256 => EVEX_Vcvtdq2ps_ymm_k1z_ymmm256b32, EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er;
    VEX_Vcvttps2dq_xmm_xmmm128 => EVEX_Vcvttps2dq_xmm_k1z_xmmm128b32;
    VEX_Vcvttps2dq_ymm_ymmm256 => EVEX_Vcvttps2dq_ymm_k1z_ymmm256b32, EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae;
    VEX_Vsubps_xmm_xmm_xmmm128 => EVEX_Vsubps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vsubps_ymm_ymm_ymmm256 => EVEX_Vsubps_ymm_k1z_ymm_ymmm256b32, EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vsubpd_xmm_xmm_xmmm128 => EVEX_Vsubpd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vsubpd_ymm_ymm_ymmm256 => EVEX_Vsubpd_ymm_k1z_ymm_ymmm256b64, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vsubss_xmm_xmm_xmmm32 => EVEX_Vsubss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vsubsd_xmm_xmm_xmmm64 => EVEX_Vsubsd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vminps_xmm_xmm_xmmm128 => EVEX_Vminps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vminps_ymm_ymm_ymmm256 => EVEX_Vminps_ymm_k1z_ymm_ymmm256b32, EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae;
    VEX_Vminpd_xmm_xmm_xmmm128 => EVEX_Vminpd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vminpd_ymm_ymm_ymmm256 => EVEX_Vminpd_ymm_k1z_ymm_ymmm256b64, EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae;
    VEX_Vminss_xmm_xmm_xmmm32 => EVEX_Vminss_xmm_k1z_xmm_xmmm32_sae;
    VEX_Vminsd_xmm_xmm_xmmm64 => EVEX_Vminsd_xmm_k1z_xmm_xmmm64_sae;
    VEX_Vdivps_xmm_xmm_xmmm128 => EVEX_Vdivps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vdivps_ymm_ymm_ymmm256 => EVEX_Vdivps_ymm_k1z_ymm_ymmm256b32, EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vdivpd_xmm_xmm_xmmm128 => EVEX_Vdivpd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vdivpd_ymm_ymm_ymmm256 => EVEX_Vdivpd_ymm_k1z_ymm_ymmm256b64, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vdivss_xmm_xmm_xmmm32 => EVEX_Vdivss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vdivsd_xmm_xmm_xmmm64 => EVEX_Vdivsd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vmaxps_xmm_xmm_xmmm128 => EVEX_Vmaxps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vmaxps_ymm_ymm_ymmm256 => EVEX_Vmaxps_ymm_k1z_ymm_ymmm256b32, EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae;
    VEX_Vmaxpd_xmm_xmm_xmmm128 => EVEX_Vmaxpd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vmaxpd_ymm_ymm_ymmm256 => EVEX_Vmaxpd_ymm_k1z_ymm_ymmm256b64, EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae;
    VEX_Vmaxss_xmm_xmm_xmmm32 => EVEX_Vmaxss_xmm_k1z_xmm_xmmm32_sae;
    VEX_Vmaxsd_xmm_xmm_xmmm64 => EVEX_Vmaxsd_xmm_k1z_xmm_xmmm64_sae;
    VEX_Vmovd_xmm_rm32 => EVEX_Vmovd_xmm_rm32;
    VEX_Vmovq_xmm_rm64 => EVEX_Vmovq_xmm_rm64;
    VEX_Vpshufd_xmm_xmmm128_imm8 => EVEX_Vpshufd_xmm_k1z_xmmm128b32_imm8;
    VEX_Vpshufd_ymm_ymmm256_imm8 => EVEX_Vpshufd_ymm_k1z_ymmm256b32_imm8, EVEX_Vpshufd_zmm_k1z_zmmm512b32_imm8;
    VEX_Vpsrld_xmm_xmm_imm8 => EVEX_Vpsrld_xmm_k1z_xmmm128b32_imm8;
    VEX_Vpsrld_ymm_ymm_imm8 => EVEX_Vpsrld_ymm_k1z_ymmm256b32_imm8, EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8;
    VEX_Vpsrad_xmm_xmm_imm8 => EVEX_Vpsrad_xmm_k1z_xmmm128b32_imm8;
    VEX_Vpsrad_ymm_ymm_imm8 => EVEX_Vpsrad_ymm_k1z_ymmm256b32_imm8, EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8;
    VEX_Vpslld_xmm_xmm_imm8 => EVEX_Vpslld_xmm_k1z_xmmm128b32_imm8;
    VEX_Vpslld_ymm_ymm_imm8 => EVEX_Vpslld_ymm_k1z_ymmm256b32_imm8, EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8;
    VEX_Vpsrlq_xmm_xmm_imm8 => EVEX_Vpsrlq_xmm_k1z_xmmm128b64_imm8;
    VEX_Vpsrlq_ymm_ymm_imm8 => EVEX_Vpsrlq_ymm_k1z_ymmm256b64_imm8, EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8;
    VEX_Vpsllq_xmm_xmm_imm8 => EVEX_Vpsllq_xmm_k1z_xmmm128b64_imm8;
    VEX_Vpsllq_ymm_ymm_imm8 => EVEX_Vpsllq_ymm_k1z_ymmm256b64_imm8, EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8;
    VEX_Vmovd_rm32_xmm => EVEX_Vmovd_rm32_xmm;
    VEX_Vmovq_rm64_xmm => EVEX_Vmovq_rm64_xmm;
    VEX_Vpinsrw_xmm_xmm_r32m16_imm8 => EVEX_Vpinsrw_xmm_xmm_r32m16_imm8;
    VEX_Vshufps_xmm_xmm_xmmm128_imm8 => EVEX_Vshufps_xmm_k1z_xmm_xmmm128b32_imm8;
    VEX_Vshufps_ymm_ymm_ymmm256_imm8 => EVEX_Vshufps_ymm_k1z_ymm_ymmm256b32_imm8,
        EVEX_Vshufps_zmm_k1z_zmm_zmmm512b32_imm8;
    VEX_Vpaddb_xmm_xmm_xmmm128 => EVEX_Vpaddb_xmm_k1z_xmm_xmmm128;
    VEX_Vpaddb_ymm_ymm_ymmm256 => EVEX_Vpaddb_ymm_k1z_ymm_ymmm256, EVEX_Vpaddb_zmm_k1z_zmm_zmmm512;
    VEX_Vpaddw_xmm_xmm_xmmm128 => EVEX_Vpaddw_xmm_k1z_xmm_xmmm128;
    VEX_Vpaddw_ymm_ymm_ymmm256 => EVEX_Vpaddw_ymm_k1z_ymm_ymmm256, EVEX_Vpaddw_zmm_k1z_zmm_zmmm512;
    VEX_Vpsubb_xmm_xmm_xmmm128 => EVEX_Vpsubb_xmm_k1z_xmm_xmmm128;
    VEX_Vpsubb_ymm_ymm_ymmm256 => EVEX_Vpsubb_ymm_k1z_ymm_ymmm256, EVEX_Vpsubb_zmm_k1z_zmm_zmmm512;
    VEX_Vpsubw_xmm_xmm_xmmm128 => EVEX_Vpsubw_xmm_k1z_xmm_xmmm128;
    VEX_Vpsubw_ymm_ymm_ymmm256 => EVEX_Vpsubw_ymm_k1z_ymm_ymmm256, EVEX_Vpsubw_zmm_k1z_zmm_zmmm512;
    VEX_Vpminsb_xmm_xmm_xmmm128 => EVEX_Vpminsb_xmm_k1z_xmm_xmmm128;
    VEX_Vpminsb_ymm_ymm_ymmm256 => EVEX_Vpminsb_ymm_k1z_ymm_ymmm256, EVEX_Vpminsb_zmm_k1z_zmm_zmmm512;
    VEX_Vpminsw_xmm_xmm_xmmm128 => EVEX_Vpminsw_xmm_k1z_xmm_xmmm128;
    VEX_Vpminsw_ymm_ymm_ymmm256 => EVEX_Vpminsw_ymm_k1z_ymm_ymmm256, EVEX_Vpminsw_zmm_k1z_zmm_zmmm512;
    VEX_Vpmaxsb_xmm_xmm_xmmm128 => EVEX_Vpmaxsb_xmm_k1z_xmm_xmmm128;
    VEX_Vpmaxsb_ymm_ymm_ymmm256 => EVEX_Vpmaxsb_ymm_k1z_ymm_ymmm256, EVEX_Vpmaxsb_zmm_k1z_zmm_zmmm512;
    VEX_Vpmaxsw_xmm_xmm_xmmm128 => EVEX_Vpmaxsw_xmm_k1z_xmm_xmmm128;
    VEX_Vpmaxsw_ymm_ymm_ymmm256 => EVEX_Vpmaxsw_ymm_k1z_ymm_ymmm256, EVEX_Vpmaxsw_zmm_k1z_zmm_zmmm512;
    VEX_Vpminub_xmm_xmm_xmmm128 => EVEX_Vpminub_xmm_k1z_xmm_xmmm128;
    VEX_Vpminub_ymm_ymm_ymmm256 => EVEX_Vpminub_ymm_k1z_ymm_ymmm256, EVEX_Vpminub_zmm_k1z_zmm_zmmm512;
    VEX_Vpminuw_xmm_xmm_xmmm128 => EVEX_Vpminuw_xmm_k1z_xmm_xmmm128;
    VEX_Vpminuw_ymm_ymm_ymmm256 => EVEX_Vpminuw_ymm_k1z_ymm_ymmm256, EVEX_Vpminuw_zmm_k1z_zmm_zmmm512;
    VEX_Vpmaxub_xmm_xmm_xmmm128 => EVEX_Vpmaxub_xmm_k1z_xmm_xmmm128;
    VEX_Vpmaxub_ymm_ymm_ymmm256 => EVEX_Vpmaxub_ymm_k1z_ymm_ymmm256, EVEX_Vpmaxub_zmm_k1z_zmm_zmmm512;
    VEX_Vpmaxuw_xmm_xmm_xmmm128 => EVEX_Vpmaxuw_xmm_k1z_xmm_xmmm128;
    VEX_Vpmaxuw_ymm_ymm_ymmm256 => EVEX_Vpmaxuw_ymm_k1z_ymm_ymmm256, EVEX_Vpmaxuw_zmm_k1z_zmm_zmmm512;
    VEX_Vpmullw_xmm_xmm_xmmm128 => EVEX_Vpmullw_xmm_k1z_xmm_xmmm128;
    VEX_Vpmullw_ymm_ymm_ymmm256 => EVEX_Vpmullw_ymm_k1z_ymm_ymmm256, EVEX_Vpmullw_zmm_k1z_zmm_zmmm512;
    VEX_Vpaddq_xmm_xmm_xmmm128 => EVEX_Vpaddq_xmm_k1z_xmm_xmmm128b64;
    VEX_Vpaddq_ymm_ymm_ymmm256 => EVEX_Vpaddq_ymm_k1z_ymm_ymmm256b64, EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64;
    VEX_Vpand_xmm_xmm_xmmm128 => EVEX_Vpandd_xmm_k1z_xmm_xmmm128b32;
    VEX_Vpand_ymm_ymm_ymmm256 => EVEX_Vpandd_ymm_k1z_ymm_ymmm256b32, EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32;
    VEX_Vpandn_xmm_xmm_xmmm128 => EVEX_Vpandnd_xmm_k1z_xmm_xmmm128b32;
    VEX_Vpandn_ymm_ymm_ymmm256 => EVEX_Vpandnd_ymm_k1z_ymm_ymmm256b32, EVEX_Vpandnd_zmm_k1z_zmm_zmmm512b32;
    VEX_Vcvttpd2dq_xmm_xmmm128 => EVEX_Vcvttpd2dq_xmm_k1z_xmmm128b64;
    VEX_Vcvttpd2dq_xmm_ymmm256 => EVEX_Vcvttpd2dq_xmm_k1z_ymmm256b64, EVEX_Vcvttpd2dq_ymm_k1z_zmmm512b64_sae;
    VEX_Vcvtdq2pd_xmm_xmmm64 => EVEX_Vcvtdq2pd_xmm_k1z_xmmm64b32;
    VEX_Vcvtdq2pd_ymm_xmmm128 => EVEX_Vcvtdq2pd_ymm_k1z_xmmm128b32, EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er;
    VEX_Vpor_xmm_xmm_xmmm128 => EVEX_Vpord_xmm_k1z_xmm_xmmm128b32;
    VEX_Vpor_ymm_ymm_ymmm256 => EVEX_Vpord_ymm_k1z_ymm_ymmm256b32, EVEX_Vpord_zmm_k1z_zmm_zmmm512b32;
    VEX_Vpxor_xmm_xmm_xmmm128 => EVEX_Vpxord_xmm_k1z_xmm_xmmm128b32;
    VEX_Vpxor_ymm_ymm_ymmm256 => EVEX_Vpxord_ymm_k1z_ymm_ymmm256b32, EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32;
    VEX_Vpmuludq_xmm_xmm_xmmm128 => EVEX_Vpmuludq_xmm_k1z_xmm_xmmm128b64;
    VEX_Vpmuludq_ymm_ymm_ymmm256 => EVEX_Vpmuludq_ymm_k1z_ymm_ymmm256b64, EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64;
    VEX_Vpsubd_xmm_xmm_xmmm128 => EVEX_Vpsubd_xmm_k1z_xmm_xmmm128b32;
    VEX_Vpsubd_ymm_ymm_ymmm256 => EVEX_Vpsubd_ymm_k1z_ymm_ymmm256b32, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32;
    VEX_Vpsubq_xmm_xmm_xmmm128 => EVEX_Vpsubq_xmm_k1z_xmm_xmmm128b64;
    VEX_Vpsubq_ymm_ymm_ymmm256 => EVEX_Vpsubq_ymm_k1z_ymm_ymmm256b64, EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64;
    VEX_Vpaddd_xmm_xmm_xmmm128 => EVEX_Vpaddd_xmm_k1z_xmm_xmmm128b32;
    VEX_Vpaddd_ymm_ymm_ymmm256 => EVEX_Vpaddd_ymm_k1z_ymm_ymmm256b32, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32;
    VEX_Vpmaddubsw_xmm_xmm_xmmm128 => EVEX_Vpmaddubsw_xmm_k1z_xmm_xmmm128;
    VEX_Vpmaddubsw_ymm_ymm_ymmm256 => EVEX_Vpmaddubsw_ymm_k1z_ymm_ymmm256, EVEX_Vpmaddubsw_zmm_k1z_zmm_zmmm512;
    VEX_Vpmaddwd_xmm_xmm_xmmm128 => EVEX_Vpmaddwd_xmm_k1z_xmm_xmmm128;
    VEX_Vpmaddwd_ymm_ymm_ymmm256 => EVEX_Vpmaddwd_ymm_k1z_ymm_ymmm256, EVEX_Vpmaddwd_zmm_k1z_zmm_zmmm512;
    VEX_Vpsadbw_xmm_xmm_xmmm128 => EVEX_Vpsadbw_xmm_xmm_xmmm128;
    VEX_Vpsadbw_ymm_ymm_ymmm256 => EVEX_Vpsadbw_ymm_ymm_ymmm256, EVEX_Vpsadbw_zmm_zmm_zmmm512;
    VEX_Vpshufb_xmm_xmm_xmmm128 => EVEX_Vpshufb_xmm_k1z_xmm_xmmm128;
    VEX_Vpshufb_ymm_ymm_ymmm256 => EVEX_Vpshufb_ymm_k1z_ymm_ymmm256, EVEX_Vpshufb_zmm_k1z_zmm_zmmm512;
    VEX_Vcvtph2ps_xmm_xmmm64 => EVEX_Vcvtph2ps_xmm_k1z_xmmm64;
    VEX_Vcvtph2ps_ymm_xmmm128 => EVEX_Vcvtph2ps_ymm_k1z_xmmm128, EVEX_Vcvtph2ps_zmm_k1z_ymmm256_sae;
    VEX_Vpermps_ymm_ymm_ymmm256 => EVEX_Vpermps_ymm_k1z_ymm_ymmm256b32, EVEX_Vpermps_zmm_k1z_zmm_zmmm512b32;
    VEX_Vpabsd_xmm_xmmm128 => EVEX_Vpabsd_xmm_k1z_xmmm128b32;
    VEX_Vpabsd_ymm_ymmm256 => EVEX_Vpabsd_ymm_k1z_ymmm256b32, EVEX_Vpabsd_zmm_k1z_zmmm512b32;
    VEX_Vpmovsxbw_xmm_xmmm64 => EVEX_Vpmovsxbw_xmm_k1z_xmmm64;
    VEX_Vpmovsxbw_ymm_xmmm128 => EVEX_Vpmovsxbw_ymm_k1z_xmmm128, EVEX_Vpmovsxbw_zmm_k1z_ymmm256;
    VEX_Vpmovzxbw_xmm_xmmm64 => EVEX_Vpmovzxbw_xmm_k1z_xmmm64;
    VEX_Vpmovzxbw_ymm_xmmm128 => EVEX_Vpmovzxbw_ymm_k1z_xmmm128, EVEX_Vpmovzxbw_zmm_k1z_ymmm256;
    VEX_Vpsllw_xmm_xmm_imm8 => EVEX_Vpsllw_xmm_k1z_xmmm128_imm8;
    VEX_Vpsllw_ymm_ymm_imm8 => EVEX_Vpsllw_ymm_k1z_ymmm256_imm8, EVEX_Vpsllw_zmm_k1z_zmmm512_imm8;
    VEX_Vpsrlw_xmm_xmm_imm8 => EVEX_Vpsrlw_xmm_k1z_xmmm128_imm8;
    VEX_Vpsrlw_ymm_ymm_imm8 => EVEX_Vpsrlw_ymm_k1z_ymmm256_imm8, EVEX_Vpsrlw_zmm_k1z_zmmm512_imm8;
    VEX_Vpsraw_xmm_xmm_imm8 => EVEX_Vpsraw_xmm_k1z_xmmm128_imm8;
    VEX_Vpsraw_ymm_ymm_imm8 => EVEX_Vpsraw_ymm_k1z_ymmm256_imm8, EVEX_Vpsraw_zmm_k1z_zmmm512_imm8;
    VEX_Vpmovsxbd_xmm_xmmm32 => EVEX_Vpmovsxbd_xmm_k1z_xmmm32;
    VEX_Vpmovsxbd_ymm_xmmm64 => EVEX_Vpmovsxbd_ymm_k1z_xmmm64, EVEX_Vpmovsxbd_zmm_k1z_xmmm128;
    VEX_Vpmovsxwd_xmm_xmmm64 => EVEX_Vpmovsxwd_xmm_k1z_xmmm64;
    VEX_Vpmovsxwd_ymm_xmmm128 => EVEX_Vpmovsxwd_ymm_k1z_xmmm128, EVEX_Vpmovsxwd_zmm_k1z_ymmm256;
    VEX_Vpmovsxdq_xmm_xmmm64 => EVEX_Vpmovsxdq_xmm_k1z_xmmm64;
    VEX_Vpmovsxdq_ymm_xmmm128 => EVEX_Vpmovsxdq_ymm_k1z_xmmm128, EVEX_Vpmovsxdq_zmm_k1z_ymmm256;
    VEX_Vpmuldq_xmm_xmm_xmmm128 => EVEX_Vpmuldq_xmm_k1z_xmm_xmmm128b64;
    VEX_Vpmuldq_ymm_ymm_ymmm256 => EVEX_Vpmuldq_ymm_k1z_ymm_ymmm256b64, EVEX_Vpmuldq_zmm_k1z_zmm_zmmm512b64;
    VEX_Vpmovzxbd_xmm_xmmm32 => EVEX_Vpmovzxbd_xmm_k1z_xmmm32;
    VEX_Vpmovzxbd_ymm_xmmm64 => EVEX_Vpmovzxbd_ymm_k1z_xmmm64, EVEX_Vpmovzxbd_zmm_k1z_xmmm128;
    VEX_Vpmovzxwd_xmm_xmmm64 => EVEX_Vpmovzxwd_xmm_k1z_xmmm64;
    VEX_Vpmovzxwd_ymm_xmmm128 => EVEX_Vpmovzxwd_ymm_k1z_xmmm128, EVEX_Vpmovzxwd_zmm_k1z_ymmm256;
    VEX_Vpmovzxdq_xmm_xmmm64 => EVEX_Vpmovzxdq_xmm_k1z_xmmm64;
    VEX_Vpmovzxdq_ymm_xmmm128 => EVEX_Vpmovzxdq_ymm_k1z_xmmm128, EVEX_Vpmovzxdq_zmm_k1z_ymmm256;
    VEX_Vpminsd_xmm_xmm_xmmm128 => EVEX_Vpminsd_xmm_k1z_xmm_xmmm128b32;
    VEX_Vpminsd_ymm_ymm_ymmm256 => EVEX_Vpminsd_ymm_k1z_ymm_ymmm256b32, EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32;
    VEX_Vpminud_xmm_xmm_xmmm128 => EVEX_Vpminud_xmm_k1z_xmm_xmmm128b32;
    VEX_Vpminud_ymm_ymm_ymmm256 => EVEX_Vpminud_ymm_k1z_ymm_ymmm256b32, EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32;
    VEX_Vpmaxsd_xmm_xmm_xmmm128 => EVEX_Vpmaxsd_xmm_k1z_xmm_xmmm128b32;
    VEX_Vpmaxsd_ymm_ymm_ymmm256 => EVEX_Vpmaxsd_ymm_k1z_ymm_ymmm256b32, EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32;
    VEX_Vpmaxud_xmm_xmm_xmmm128 => EVEX_Vpmaxud_xmm_k1z_xmm_xmmm128b32;
    VEX_Vpmaxud_ymm_ymm_ymmm256 => EVEX_Vpmaxud_ymm_k1z_ymm_ymmm256b32, EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32;
    VEX_Vpmulld_xmm_xmm_xmmm128 => EVEX_Vpmulld_xmm_k1z_xmm_xmmm128b32;
    VEX_Vpmulld_ymm_ymm_ymmm256 => EVEX_Vpmulld_ymm_k1z_ymm_ymmm256b32, EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32;
    VEX_Vpsrlvd_xmm_xmm_xmmm128 => EVEX_Vpsrlvd_xmm_k1z_xmm_xmmm128b32;
    VEX_Vpsrlvd_ymm_ymm_ymmm256 => EVEX_Vpsrlvd_ymm_k1z_ymm_ymmm256b32, EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32;
    VEX_Vpsrlvq_xmm_xmm_xmmm128 => EVEX_Vpsrlvq_xmm_k1z_xmm_xmmm128b64;
    VEX_Vpsrlvq_ymm_ymm_ymmm256 => EVEX_Vpsrlvq_ymm_k1z_ymm_ymmm256b64, EVEX_Vpsrlvq_zmm_k1z_zmm_zmmm512b64;
    VEX_Vpsravd_xmm_xmm_xmmm128 => EVEX_Vpsravd_xmm_k1z_xmm_xmmm128b32;
    VEX_Vpsravd_ymm_ymm_ymmm256 => EVEX_Vpsravd_ymm_k1z_ymm_ymmm256b32, EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32;
    VEX_Vpsllvd_xmm_xmm_xmmm128 => EVEX_Vpsllvd_xmm_k1z_xmm_xmmm128b32;
    VEX_Vpsllvd_ymm_ymm_ymmm256 => EVEX_Vpsllvd_ymm_k1z_ymm_ymmm256b32, EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32;
    VEX_Vpsllvq_xmm_xmm_xmmm128 => EVEX_Vpsllvq_xmm_k1z_xmm_xmmm128b64;
    VEX_Vpsllvq_ymm_ymm_ymmm256 => EVEX_Vpsllvq_ymm_k1z_ymm_ymmm256b64, EVEX_Vpsllvq_zmm_k1z_zmm_zmmm512b64;
    VEX_Vpbroadcastd_xmm_xmmm32 => EVEX_Vpbroadcastd_xmm_k1z_xmmm32;
    VEX_Vpbroadcastd_ymm_xmmm32 => EVEX_Vpbroadcastd_ymm_k1z_xmmm32, EVEX_Vpbroadcastd_zmm_k1z_xmmm32;
    VEX_Vpbroadcastq_xmm_xmmm64 => EVEX_Vpbroadcastq_xmm_k1z_xmmm64;
    VEX_Vpbroadcastq_ymm_xmmm64 => EVEX_Vpbroadcastq_ymm_k1z_xmmm64, EVEX_Vpbroadcastq_zmm_k1z_xmmm64;
    VEX_Vpbroadcastb_xmm_xmmm8 => EVEX_Vpbroadcastb_xmm_k1z_xmmm8;
    VEX_Vpbroadcastb_ymm_xmmm8 => EVEX_Vpbroadcastb_ymm_k1z_xmmm8, EVEX_Vpbroadcastb_zmm_k1z_xmmm8;
    VEX_Vpbroadcastw_xmm_xmmm16 => EVEX_Vpbroadcastw_xmm_k1z_xmmm16;
    VEX_Vpbroadcastw_ymm_xmmm16 => EVEX_Vpbroadcastw_ymm_k1z_xmmm16, EVEX_Vpbroadcastw_zmm_k1z_xmmm16;
    VEX_Vfmadd132ps_xmm_xmm_xmmm128 => EVEX_Vfmadd132ps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vfmadd132ps_ymm_ymm_ymmm256 => EVEX_Vfmadd132ps_ymm_k1z_ymm_ymmm256b32,
        EVEX_Vfmadd132ps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vfmadd132pd_xmm_xmm_xmmm128 => EVEX_Vfmadd132pd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vfmadd132pd_ymm_ymm_ymmm256 => EVEX_Vfmadd132pd_ymm_k1z_ymm_ymmm256b64,
        EVEX_Vfmadd132pd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vfmadd132ss_xmm_xmm_xmmm32 => EVEX_Vfmadd132ss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vfmadd132sd_xmm_xmm_xmmm64 => EVEX_Vfmadd132sd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vfmsub132ps_xmm_xmm_xmmm128 => EVEX_Vfmsub132ps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vfmsub132ps_ymm_ymm_ymmm256 => EVEX_Vfmsub132ps_ymm_k1z_ymm_ymmm256b32,
        EVEX_Vfmsub132ps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vfmsub132pd_xmm_xmm_xmmm128 => EVEX_Vfmsub132pd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vfmsub132pd_ymm_ymm_ymmm256 => EVEX_Vfmsub132pd_ymm_k1z_ymm_ymmm256b64,
        EVEX_Vfmsub132pd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vfmsub132ss_xmm_xmm_xmmm32 => EVEX_Vfmsub132ss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vfmsub132sd_xmm_xmm_xmmm64 => EVEX_Vfmsub132sd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vfnmadd132ps_xmm_xmm_xmmm128 => EVEX_Vfnmadd132ps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vfnmadd132ps_ymm_ymm_ymmm256 => EVEX_Vfnmadd132ps_ymm_k1z_ymm_ymmm256b32,
        EVEX_Vfnmadd132ps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vfnmadd132pd_xmm_xmm_xmmm128 => EVEX_Vfnmadd132pd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vfnmadd132pd_ymm_ymm_ymmm256 => EVEX_Vfnmadd132pd_ymm_k1z_ymm_ymmm256b64,
        EVEX_Vfnmadd132pd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vfnmadd132ss_xmm_xmm_xmmm32 => EVEX_Vfnmadd132ss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vfnmadd132sd_xmm_xmm_xmmm64 => EVEX_Vfnmadd132sd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vfnmsub132ps_xmm_xmm_xmmm128 => EVEX_Vfnmsub132ps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vfnmsub132ps_ymm_ymm_ymmm256 => EVEX_Vfnmsub132ps_ymm_k1z_ymm_ymmm256b32,
        EVEX_Vfnmsub132ps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vfnmsub132pd_xmm_xmm_xmmm128 => EVEX_Vfnmsub132pd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vfnmsub132pd_ymm_ymm_ymmm256 => EVEX_Vfnmsub132pd_ymm_k1z_ymm_ymmm256b64,
        EVEX_Vfnmsub132pd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vfnmsub132ss_xmm_xmm_xmmm32 => EVEX_Vfnmsub132ss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vfnmsub132sd_xmm_xmm_xmmm64 => EVEX_Vfnmsub132sd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vfmadd213ps_xmm_xmm_xmmm128 => EVEX_Vfmadd213ps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vfmadd213ps_ymm_ymm_ymmm256 => EVEX_Vfmadd213ps_ymm_k1z_ymm_ymmm256b32,
        EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vfmadd213pd_xmm_xmm_xmmm128 => EVEX_Vfmadd213pd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vfmadd213pd_ymm_ymm_ymmm256 => EVEX_Vfmadd213pd_ymm_k1z_ymm_ymmm256b64,
        EVEX_Vfmadd213pd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vfmadd213ss_xmm_xmm_xmmm32 => EVEX_Vfmadd213ss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vfmadd213sd_xmm_xmm_xmmm64 => EVEX_Vfmadd213sd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vfmsub213ps_xmm_xmm_xmmm128 => EVEX_Vfmsub213ps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vfmsub213ps_ymm_ymm_ymmm256 => EVEX_Vfmsub213ps_ymm_k1z_ymm_ymmm256b32,
        EVEX_Vfmsub213ps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vfmsub213pd_xmm_xmm_xmmm128 => EVEX_Vfmsub213pd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vfmsub213pd_ymm_ymm_ymmm256 => EVEX_Vfmsub213pd_ymm_k1z_ymm_ymmm256b64,
        EVEX_Vfmsub213pd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vfmsub213ss_xmm_xmm_xmmm32 => EVEX_Vfmsub213ss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vfmsub213sd_xmm_xmm_xmmm64 => EVEX_Vfmsub213sd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vfnmadd213ps_xmm_xmm_xmmm128 => EVEX_Vfnmadd213ps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vfnmadd213ps_ymm_ymm_ymmm256 => EVEX_Vfnmadd213ps_ymm_k1z_ymm_ymmm256b32,
        EVEX_Vfnmadd213ps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vfnmadd213pd_xmm_xmm_xmmm128 => EVEX_Vfnmadd213pd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vfnmadd213pd_ymm_ymm_ymmm256 => EVEX_Vfnmadd213pd_ymm_k1z_ymm_ymmm256b64,
        EVEX_Vfnmadd213pd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vfnmadd213ss_xmm_xmm_xmmm32 => EVEX_Vfnmadd213ss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vfnmadd213sd_xmm_xmm_xmmm64 => EVEX_Vfnmadd213sd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vfnmsub213ps_xmm_xmm_xmmm128 => EVEX_Vfnmsub213ps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vfnmsub213ps_ymm_ymm_ymmm256 => EVEX_Vfnmsub213ps_ymm_k1z_ymm_ymmm256b32,
        EVEX_Vfnmsub213ps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vfnmsub213pd_xmm_xmm_xmmm128 => EVEX_Vfnmsub213pd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vfnmsub213pd_ymm_ymm_ymmm256 => EVEX_Vfnmsub213pd_ymm_k1z_ymm_ymmm256b64,
        EVEX_Vfnmsub213pd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vfnmsub213ss_xmm_xmm_xmmm32 => EVEX_Vfnmsub213ss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vfnmsub213sd_xmm_xmm_xmmm64 => EVEX_Vfnmsub213sd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vfmadd231ps_xmm_xmm_xmmm128 => EVEX_Vfmadd231ps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vfmadd231ps_ymm_ymm_ymmm256 => EVEX_Vfmadd231ps_ymm_k1z_ymm_ymmm256b32,
        EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vfmadd231pd_xmm_xmm_xmmm128 => EVEX_Vfmadd231pd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vfmadd231pd_ymm_ymm_ymmm256 => EVEX_Vfmadd231pd_ymm_k1z_ymm_ymmm256b64,
        EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vfmadd231ss_xmm_xmm_xmmm32 => EVEX_Vfmadd231ss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vfmadd231sd_xmm_xmm_xmmm64 => EVEX_Vfmadd231sd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vfmsub231ps_xmm_xmm_xmmm128 => EVEX_Vfmsub231ps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vfmsub231ps_ymm_ymm_ymmm256 => EVEX_Vfmsub231ps_ymm_k1z_ymm_ymmm256b32,
        EVEX_Vfmsub231ps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vfmsub231pd_xmm_xmm_xmmm128 => EVEX_Vfmsub231pd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vfmsub231pd_ymm_ymm_ymmm256 => EVEX_Vfmsub231pd_ymm_k1z_ymm_ymmm256b64,
        EVEX_Vfmsub231pd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vfmsub231ss_xmm_xmm_xmmm32 => EVEX_Vfmsub231ss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vfmsub231sd_xmm_xmm_xmmm64 => EVEX_Vfmsub231sd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vfnmadd231ps_xmm_xmm_xmmm128 => EVEX_Vfnmadd231ps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vfnmadd231ps_ymm_ymm_ymmm256 => EVEX_Vfnmadd231ps_ymm_k1z_ymm_ymmm256b32,
        EVEX_Vfnmadd231ps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vfnmadd231pd_xmm_xmm_xmmm128 => EVEX_Vfnmadd231pd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vfnmadd231pd_ymm_ymm_ymmm256 => EVEX_Vfnmadd231pd_ymm_k1z_ymm_ymmm256b64,
        EVEX_Vfnmadd231pd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vfnmadd231ss_xmm_xmm_xmmm32 => EVEX_Vfnmadd231ss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vfnmadd231sd_xmm_xmm_xmmm64 => EVEX_Vfnmadd231sd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vfnmsub231ps_xmm_xmm_xmmm128 => EVEX_Vfnmsub231ps_xmm_k1z_xmm_xmmm128b32;
    VEX_Vfnmsub231ps_ymm_ymm_ymmm256 => EVEX_Vfnmsub231ps_ymm_k1z_ymm_ymmm256b32,
        EVEX_Vfnmsub231ps_zmm_k1z_zmm_zmmm512b32_er;
    VEX_Vfnmsub231pd_xmm_xmm_xmmm128 => EVEX_Vfnmsub231pd_xmm_k1z_xmm_xmmm128b64;
    VEX_Vfnmsub231pd_ymm_ymm_ymmm256 => EVEX_Vfnmsub231pd_ymm_k1z_ymm_ymmm256b64,
        EVEX_Vfnmsub231pd_zmm_k1z_zmm_zmmm512b64_er;
    VEX_Vfnmsub231ss_xmm_xmm_xmmm32 => EVEX_Vfnmsub231ss_xmm_k1z_xmm_xmmm32_er;
    VEX_Vfnmsub231sd_xmm_xmm_xmmm64 => EVEX_Vfnmsub231sd_xmm_k1z_xmm_xmmm64_er;
    VEX_Vpermpd_ymm_ymmm256_imm8 => EVEX_Vpermpd_ymm_k1z_ymmm256b64_imm8, EVEX_Vpermpd_zmm_k1z_zmmm512b64_imm8;
    VEX_Vroundps_xmm_xmmm128_imm8 => EVEX_Vrndscaleps_xmm_k1z_xmmm128b32_imm8;
    VEX_Vroundps_ymm_ymmm256_imm8 => EVEX_Vrndscaleps_ymm_k1z_ymmm256b32_imm8,
        EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae;
    VEX_Vroundpd_xmm_xmmm128_imm8 => EVEX_Vrndscalepd_xmm_k1z_xmmm128b64_imm8;
    VEX_Vroundpd_ymm_ymmm256_imm8 => EVEX_Vrndscalepd_ymm_k1z_ymmm256b64_imm8,
        EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae;
    VEX_Vroundss_xmm_xmm_xmmm32_imm8 => EVEX_Vrndscaless_xmm_k1z_xmm_xmmm32_imm8_sae;
    VEX_Vroundsd_xmm_xmm_xmmm64_imm8 => EVEX_Vrndscalesd_xmm_k1z_xmm_xmmm64_imm8_sae;
    VEX_Vpextrb_r32m8_xmm_imm8 => EVEX_Vpextrb_r32m8_xmm_imm8;
    VEX_Vpextrw_r32m16_xmm_imm8 => EVEX_Vpextrw_r32m16_xmm_imm8;
    VEX_Vpextrd_rm32_xmm_imm8 => EVEX_Vpextrd_rm32_xmm_imm8;
    VEX_Vpextrq_rm64_xmm_imm8 => EVEX_Vpextrq_rm64_xmm_imm8;
    VEX_Vextractps_rm32_xmm_imm8 => EVEX_Vextractps_rm32_xmm_imm8;
    VEX_Vinsertf128_ymm_ymm_xmmm128_imm8 => EVEX_Vinsertf32x4_ymm_k1z_ymm_xmmm128_imm8,
        EVEX_Vinsertf32x4_zmm_k1z_zmm_xmmm128_imm8;
    VEX_Vextractf128_xmmm128_ymm_imm8 => EVEX_Vextractf32x4_xmmm128_k1z_ymm_imm8,
        EVEX_Vextractf32x4_xmmm128_k1z_zmm_imm8;
    VEX_Vcvtps2ph_xmmm64_xmm_imm8 => EVEX_Vcvtps2ph_xmmm64_k1z_xmm_imm8;
    VEX_Vcvtps2ph_xmmm128_ymm_imm8 => EVEX_Vcvtps2ph_xmmm128_k1z_ymm_imm8, EVEX_Vcvtps2ph_ymmm256_k1z_zmm_imm8_sae;
    VEX_Vpinsrb_xmm_xmm_r32m8_imm8 => EVEX_Vpinsrb_xmm_xmm_r32m8_imm8;
    VEX_Vinsertps_xmm_xmm_xmmm32_imm8 => EVEX_Vinsertps_xmm_xmm_xmmm32_imm8;
    VEX_Vpinsrd_xmm_xmm_rm32_imm8 => EVEX_Vpinsrd_xmm_xmm_rm32_imm8;
    VEX_Vpinsrq_xmm_xmm_rm64_imm8 => EVEX_Vpinsrq_xmm_xmm_rm64_imm8;
}
