// Written by tools/fit_math.py; make changes there.

// 2/pi in fixed point; the first word is its integer part.
static constant ulong two_over_pi_double[20] = {
    0x0000000000000000ul, 0xa2f9836e4e441529ul, 0xfc2757d1f534ddc0ul, 0xdb6295993c439041ul,
    0xfe5163abdebbc561ul, 0xb7246e3a424dd2e0ul, 0x06492eea09d1921cul, 0xfe1deb1cb129a73eul,
    0xe88235f52ebb4484ul, 0xe99c7026b45f7e41ul, 0x3991d639835339f4ul, 0x9c845f8bbdf9283bul,
    0x1ff897ffde05980ful, 0xef2f118b5a0a6d1ful, 0x6d367ecf27cb09b7ul, 0x4f463f669e5fea2dul,
    0x7527bac7ebe5f17bul, 0x3d0739f78a5292eaul, 0x6bfb5fb11f8d5d08ul, 0x56033046fc7b6babul
};

// (exp(x) - 1) / x on [-0.3467, 0.3467]; error 2^-56.2
static double exp_polynomial(double x) {
    double p = 0x1.ad598319ff254p-26;
    p = __oxcl_mad(p, x, 0x1.28afc473b8d2ap-22);
    p = __oxcl_mad(p, x, 0x1.71df49104afd3p-19);
    p = __oxcl_mad(p, x, 0x1.a019972c8f49fp-16);
    p = __oxcl_mad(p, x, 0x1.a01a011186102p-13);
    p = __oxcl_mad(p, x, 0x1.6c16c1856bd2ep-10);
    p = __oxcl_mad(p, x, 0x1.111111112f995p-7);
    p = __oxcl_mad(p, x, 0x1.5555555550148p-5);
    p = __oxcl_mad(p, x, 0x1.55555555554b3p-3);
    p = __oxcl_mad(p, x, 0x1.000000000000bp-1);
    p = __oxcl_mad(p, x, 0x1p+0);
    return p;
}

// (exp2(x) - 1) / x on [-0.5002, 0.5002]; error 2^-55.0
static double exp2_polynomial(double x) {
    double p = 0x1.e79bbf233628ap-32;
    p = __oxcl_mad(p, x, 0x1.e61b927316953p-28);
    p = __oxcl_mad(p, x, 0x1.b5267d32daeddp-24);
    p = __oxcl_mad(p, x, 0x1.62bfc778dafb7p-20);
    p = __oxcl_mad(p, x, 0x1.ffcbfba92cd4ep-17);
    p = __oxcl_mad(p, x, 0x1.4309130ee64dep-13);
    p = __oxcl_mad(p, x, 0x1.5d87fe78cd881p-10);
    p = __oxcl_mad(p, x, 0x1.3b2ab6fba00dcp-7);
    p = __oxcl_mad(p, x, 0x1.c6b08d7049fe7p-5);
    p = __oxcl_mad(p, x, 0x1.ebfbdff82c5a4p-3);
    p = __oxcl_mad(p, x, 0x1.62e42fefa39efp-1);
    return p;
}

// (exp2(x) - 1 - x log(2)) / x^2 on [-0.5002, 0.5002]; error 2^-57.4
static double exp2_tail_polynomial(double x) {
    double p = 0x1.e7c81790b878bp-32;
    p = __oxcl_mad(p, x, 0x1.e617f6d6ac641p-28);
    p = __oxcl_mad(p, x, 0x1.b526524d762adp-24);
    p = __oxcl_mad(p, x, 0x1.62bfc9d231995p-20);
    p = __oxcl_mad(p, x, 0x1.ffcbfbc7eb6b4p-17);
    p = __oxcl_mad(p, x, 0x1.4309130dd21a1p-13);
    p = __oxcl_mad(p, x, 0x1.5d87fe78c3739p-10);
    p = __oxcl_mad(p, x, 0x1.3b2ab6fba075ap-7);
    p = __oxcl_mad(p, x, 0x1.c6b08d704a046p-5);
    p = __oxcl_mad(p, x, 0x1.ebfbdff82c5a1p-3);
    return p;
}

// (exp10(x) - 1) / x on [-0.1506, 0.1506]; error 2^-54.9
static double exp10_polynomial(double x) {
    double p = 0x1.f995a1de02f34p-13;
    p = __oxcl_mad(p, x, 0x1.2f749489a7f8ap-10);
    p = __oxcl_mad(p, x, 0x1.4898b4e22eb06p-8);
    p = __oxcl_mad(p, x, 0x1.41165e3af34cep-6);
    p = __oxcl_mad(p, x, 0x1.16e4df63a3665p-4);
    p = __oxcl_mad(p, x, 0x1.a7ed70a1fb71cp-3);
    p = __oxcl_mad(p, x, 0x1.1429ffd1f3b85p-1);
    p = __oxcl_mad(p, x, 0x1.2bd7609fd4eefp+0);
    p = __oxcl_mad(p, x, 0x1.0470591de2c28p+1);
    p = __oxcl_mad(p, x, 0x1.53524c73cea78p+1);
    p = __oxcl_mad(p, x, 0x1.26bb1bbb55516p+1);
    return p;
}

// (expm1(x) - x) / x^2 on [-0.3467, 0.3467]; error 2^-60.0
static double expm1_polynomial(double x) {
    double p = 0x1.1ee8830650479p-29;
    p = __oxcl_mad(p, x, 0x1.af5e97af5e476p-26);
    p = __oxcl_mad(p, x, 0x1.27e5363dd0fd7p-22);
    p = __oxcl_mad(p, x, 0x1.71ddf86c5ce6bp-19);
    p = __oxcl_mad(p, x, 0x1.a01a017bb73e8p-16);
    p = __oxcl_mad(p, x, 0x1.a01a01afda855p-13);
    p = __oxcl_mad(p, x, 0x1.6c16c16c1f0c1p-10);
    p = __oxcl_mad(p, x, 0x1.111111110f6cbp-7);
    p = __oxcl_mad(p, x, 0x1.555555555553fp-5);
    p = __oxcl_mad(p, x, 0x1.5555555555559p-3);
    p = __oxcl_mad(p, x, 0x1p-1);
    return p;
}

// (sinh(r) - r) / r^3, x = r^2 on [0, 0.1202]; error 2^-60.6
static double sinh_polynomial(double x) {
    double p = 0x1.af5eae511564fp-26;
    p = __oxcl_mad(p, x, 0x1.71ddf85f79c99p-19);
    p = __oxcl_mad(p, x, 0x1.a01a01afdf817p-13);
    p = __oxcl_mad(p, x, 0x1.111111110f6bfp-7);
    p = __oxcl_mad(p, x, 0x1.5555555555559p-3);
    return p;
}

// (cosh(r) - 1) / r^2, x = r^2 on [0, 0.1202]; error 2^-56.7
static double cosh_polynomial(double x) {
    double p = 0x1.28b0182a42f5p-22;
    p = __oxcl_mad(p, x, 0x1.a01996cbaf81fp-16);
    p = __oxcl_mad(p, x, 0x1.6c16c185922bp-10);
    p = __oxcl_mad(p, x, 0x1.555555555008cp-5);
    p = __oxcl_mad(p, x, 0x1.000000000000bp-1);
    return p;
}

// (sin(r) - r) / r^3, x = r^2 on [0, 0.64]; error 2^-56.8
static double sin_polynomial(double x) {
    double p = 0x1.5d6d7741f452cp-33;
    p = __oxcl_mad(p, x, -0x1.ae5de5576c13bp-26);
    p = __oxcl_mad(p, x, 0x1.71de34d4170f4p-19);
    p = __oxcl_mad(p, x, -0x1.a01a019b565f4p-13);
    p = __oxcl_mad(p, x, 0x1.111111110f2afp-7);
    p = __oxcl_mad(p, x, -0x1.5555555555545p-3);
    return p;
}

// (cos(r) - 1) / r^2, x = r^2 on [0, 0.64]; error 2^-57.4
static double cos_polynomial(double x) {
    double p = -0x1.8f4d395b676eap-37;
    p = __oxcl_mad(p, x, 0x1.1ee91af1bf787p-29);
    p = __oxcl_mad(p, x, -0x1.27e4f6a927bcdp-22);
    p = __oxcl_mad(p, x, 0x1.a01a019a62447p-16);
    p = __oxcl_mad(p, x, -0x1.6c16c16c131aep-10);
    p = __oxcl_mad(p, x, 0x1.5555555555532p-5);
    p = __oxcl_mad(p, x, -0x1p-1);
    return p;
}

// (asin(r) - r) / r^3, x = r^2 on [0, 0.25]; error 2^-55.9
static double asin_polynomial(double x) {
    double p = 0x1.05701864daa4bp-5;
    p = __oxcl_mad(p, x, -0x1.09db22492bce3p-6);
    p = __oxcl_mad(p, x, 0x1.3ff9d91694948p-6);
    p = __oxcl_mad(p, x, 0x1.abc7ab55ea1d1p-8);
    p = __oxcl_mad(p, x, 0x1.8ec3e1f23700bp-7);
    p = __oxcl_mad(p, x, 0x1.c6fd9ef0a58cfp-7);
    p = __oxcl_mad(p, x, 0x1.1c6be35cb9ee6p-6);
    p = __oxcl_mad(p, x, 0x1.6e89f424d1655p-6);
    p = __oxcl_mad(p, x, 0x1.f1c72c39fa8d1p-6);
    p = __oxcl_mad(p, x, 0x1.6db6db4277f88p-5);
    p = __oxcl_mad(p, x, 0x1.333333336e82bp-4);
    p = __oxcl_mad(p, x, 0x1.555555555539p-3);
    return p;
}

// (atan(r) - r) / r^3, x = r^2 on [0, 1]; error 2^-53.9
static double atan_polynomial(double x) {
    double p = -0x1.53e4932f7d28ap-16;
    p = __oxcl_mad(p, x, 0x1.d3b985be3a40ap-13);
    p = __oxcl_mad(p, x, -0x1.312955d065853p-10);
    p = __oxcl_mad(p, x, 0x1.f96b75d80e53dp-9);
    p = __oxcl_mad(p, x, -0x1.2cf6c4aa70cf7p-7);
    p = __oxcl_mad(p, x, 0x1.162bc51d1c0e4p-6);
    p = __oxcl_mad(p, x, -0x1.a72626dea2127p-6);
    p = __oxcl_mad(p, x, 0x1.1715a52dc3266p-5);
    p = __oxcl_mad(p, x, -0x1.4f44ff7056dfep-5);
    p = __oxcl_mad(p, x, 0x1.7ee3e53533ed8p-5);
    p = __oxcl_mad(p, x, -0x1.ad32b3d65ebe4p-5);
    p = __oxcl_mad(p, x, 0x1.e17815536439ap-5);
    p = __oxcl_mad(p, x, -0x1.11089cce01c7fp-4);
    p = __oxcl_mad(p, x, 0x1.3b12b2e05fc17p-4);
    p = __oxcl_mad(p, x, -0x1.745d02300c467p-4);
    p = __oxcl_mad(p, x, 0x1.c71c709e06cd5p-4);
    p = __oxcl_mad(p, x, -0x1.2492491fa19dfp-3);
    p = __oxcl_mad(p, x, 0x1.99999999840dfp-3);
    p = __oxcl_mad(p, x, -0x1.555555555544cp-2);
    return p;
}

// cbrt(1 + x) on [-0.293, 0.415]; error 2^-16.7
static double cbrt_polynomial(double x) {
    double p = -0x1.30c9cdc62d411p-5;
    p = __oxcl_mad(p, x, 0x1.0cf539adcf21ap-4);
    p = __oxcl_mad(p, x, -0x1.c926f31d71189p-4);
    p = __oxcl_mad(p, x, 0x1.5538b203aa155p-2);
    p = __oxcl_mad(p, x, 0x1.000056ee0da74p+0);
    return p;
}

// erf(r) / r, x = r^2 on [0, 35]; error 2^-54.1
static double erf_numerator(double x) {
    double p = 0x1.244a9c165813ep-56;
    p = __oxcl_mad(p, x, 0x1.9341ec91f6098p-46);
    p = __oxcl_mad(p, x, 0x1.d607d64ac3e27p-39);
    p = __oxcl_mad(p, x, 0x1.79423c3219e8fp-33);
    p = __oxcl_mad(p, x, 0x1.cf9696c677306p-28);
    p = __oxcl_mad(p, x, 0x1.6ade87239117dp-23);
    p = __oxcl_mad(p, x, 0x1.053acf678a6bcp-18);
    p = __oxcl_mad(p, x, 0x1.dc701e05811b5p-15);
    p = __oxcl_mad(p, x, 0x1.bffe97839435dp-11);
    p = __oxcl_mad(p, x, 0x1.c2a5469a6456ep-8);
    p = __oxcl_mad(p, x, 0x1.0ea89340c6f71p-4);
    p = __oxcl_mad(p, x, 0x1.c26966226c558p-3);
    p = __oxcl_mad(p, x, 0x1.20dd750429b6dp+0);
    return p;
}
static double erf_denominator(double x) {
    double p = 0x1.00e07cca48e65p-50;
    p = __oxcl_mad(p, x, 0x1.76ed15491b55p-42);
    p = __oxcl_mad(p, x, 0x1.bfee545512c42p-36);
    p = __oxcl_mad(p, x, 0x1.346c1bf596b1bp-30);
    p = __oxcl_mad(p, x, 0x1.2d3683cbf1c61p-25);
    p = __oxcl_mad(p, x, 0x1.bf2e4de624267p-21);
    p = __oxcl_mad(p, x, 0x1.036eadbe0a2dep-16);
    p = __oxcl_mad(p, x, 0x1.d93960b5dd98bp-13);
    p = __oxcl_mad(p, x, 0x1.4fa0387dc123dp-9);
    p = __oxcl_mad(p, x, 0x1.67c9cb7bd49cp-6);
    p = __oxcl_mad(p, x, 0x1.13be5f58a9666p-3);
    p = __oxcl_mad(p, x, 0x1.0e755a9dbccc3p-1);
    p = __oxcl_mad(p, x, 0x1p+0);
    return p;
}

// (exp(-x^2) / erfc(x) - 1) / x on [0, 27.3]; error 2^-53.3
static double erfc_numerator(double x) {
    double p = 0x1.ceee472f6c29ep-14;
    p = __oxcl_mad(p, x, 0x1.0b341e1e67e83p-9);
    p = __oxcl_mad(p, x, 0x1.2e361be83cdacp-6);
    p = __oxcl_mad(p, x, 0x1.b03c3a16b72c9p-4);
    p = __oxcl_mad(p, x, 0x1.aac75d2c056a8p-2);
    p = __oxcl_mad(p, x, 0x1.2c17379b40517p+0);
    p = __oxcl_mad(p, x, 0x1.2bd60878a1bcdp+1);
    p = __oxcl_mad(p, x, 0x1.9ab276d817801p+1);
    p = __oxcl_mad(p, x, 0x1.5f51705ef8ed5p+1);
    p = __oxcl_mad(p, x, 0x1.20dd750429b44p+0);
    return p;
}
static double erfc_denominator(double x) {
    double p = 0x1.052e43b19a21ep-14;
    p = __oxcl_mad(p, x, 0x1.36b777e754616p-10);
    p = __oxcl_mad(p, x, 0x1.69e6d30f22adp-7);
    p = __oxcl_mad(p, x, 0x1.0af5327c7eb4bp-4);
    p = __oxcl_mad(p, x, 0x1.10d0a41450368p-2);
    p = __oxcl_mad(p, x, 0x1.8f31c21eaf3dbp-1);
    p = __oxcl_mad(p, x, 0x1.a23b2d078e1b3p+0);
    p = __oxcl_mad(p, x, 0x1.2fc6645af5f66p+1);
    p = __oxcl_mad(p, x, 0x1.185a22a638dbcp+1);
    p = __oxcl_mad(p, x, 0x1p+0);
    return p;
}

// (atanh(r) - r) / r^3, x = r^2 on [0, 0.02945]; error 2^-59.1
static double atanh_polynomial(double x) {
    double p = 0x1.2f0590fe988cp-4;
    p = __oxcl_mad(p, x, 0x1.39a1bad705119p-4);
    p = __oxcl_mad(p, x, 0x1.74663eb6554a1p-4);
    p = __oxcl_mad(p, x, 0x1.c71c520b5165bp-4);
    p = __oxcl_mad(p, x, 0x1.24924941ed631p-3);
    p = __oxcl_mad(p, x, 0x1.999999997fe17p-3);
    p = __oxcl_mad(p, x, 0x1.5555555555592p-2);
    return p;
}

// 2 (atanh(s) - s - s^3 / 3) / (s^5 log(2)), x = s^2 on [0, 0.02944]; error 2^-65.5
static double pow_polynomial(double x) {
    double p = 0x1.85e7a3b4961e3p-3;
    p = __oxcl_mad(p, x, 0x1.87b0e96f725c8p-3);
    p = __oxcl_mad(p, x, 0x1.c69f8a6dbb2ccp-3);
    p = __oxcl_mad(p, x, 0x1.0c9a63db3cf82p-2);
    p = __oxcl_mad(p, x, 0x1.484b14218c56ep-2);
    p = __oxcl_mad(p, x, 0x1.a61762a75995bp-2);
    p = __oxcl_mad(p, x, 0x1.2776c50ef9d24p-1);
    return p;
}

// lgamma(1 + x) / (x (x - 1)) on [0, 2]; error 2^-54.5
static double lgamma_numerator(double x) {
    double p = 0x1.6b335568ff9f7p-20;
    p = __oxcl_mad(p, x, 0x1.42ba5f427ddd6p-11);
    p = __oxcl_mad(p, x, 0x1.3d9538a254b5bp-6);
    p = __oxcl_mad(p, x, 0x1.8957c77cdbf4cp-3);
    p = __oxcl_mad(p, x, 0x1.a2bfa70bce7d7p-1);
    p = __oxcl_mad(p, x, 0x1.aa3be5b48e7d6p+0);
    p = __oxcl_mad(p, x, 0x1.986a4ce63a5d9p+0);
    p = __oxcl_mad(p, x, 0x1.2788cfc6fb619p-1);
    return p;
}
static double lgamma_denominator(double x) {
    double p = 0x1.4d908bbaf864p-13;
    p = __oxcl_mad(p, x, 0x1.0cdab631d01d7p-7);
    p = __oxcl_mad(p, x, 0x1.f5c0ae7d7730fp-4);
    p = __oxcl_mad(p, x, 0x1.8eaa41c154ae2p-1);
    p = __oxcl_mad(p, x, 0x1.38e7453891626p+1);
    p = __oxcl_mad(p, x, 0x1.fc2bf45b2fb33p+1);
    p = __oxcl_mad(p, x, 0x1.982a7d29d9a7cp+1);
    p = __oxcl_mad(p, x, 0x1p+0);
    return p;
}

// r (lgamma(r) - (r - 1/2) log(r) + r - log(2 pi) / 2), x = 1 / r^2 on [0, 0.1111]; error 2^-57.6
static double stirling_numerator(double x) {
    double p = 0x1.86cebdd845e45p-5;
    p = __oxcl_mad(p, x, 0x1.79553c41b1e7bp-1);
    p = __oxcl_mad(p, x, 0x1.7160f37b3419ep+0);
    p = __oxcl_mad(p, x, 0x1.65a9678203394p-1);
    p = __oxcl_mad(p, x, 0x1.5555555555543p-4);
    return p;
}
static double stirling_denominator(double x) {
    double p = 0x1.88a7712462891p-1;
    p = __oxcl_mad(p, x, 0x1.2b6be19fe6dbap+3);
    p = __oxcl_mad(p, x, 0x1.195ec5c067295p+4);
    p = __oxcl_mad(p, x, 0x1.0d501eb29332ep+3);
    p = __oxcl_mad(p, x, 0x1p+0);
    return p;
}
