// Written by tools/fit_math.py; make changes there.

#define LN2_HIGH PER_TYPE(0x1.62e4p-1f, 0x1.62e42fefa38p-1)
#define LN2_LOW PER_TYPE(0x1.7f7d1cp-20f, 0x1.ef35793c7673p-45)

#define LOG10_OF_2_HIGH PER_TYPE(0x1.3442p-2f, 0x1.34413509f78p-2)
#define LOG10_OF_2_LOW PER_TYPE(-0x1.95ec1p-19f, 0x1.fef311f12b358p-46)

#define LOG2E_HIGH PER_TYPE(0x1.715476p+0f, 0x1.71547652b82fep+0)
#define LOG2E_LOW PER_TYPE(0x1.4ae0cp-26f, 0x1.777d0ffda0d24p-56)

#define TWO_THIRDS_LOG2E_HIGH PER_TYPE(0x1.ec709ep-1f, 0x1.ec709dc3a03fdp-1)
#define TWO_THIRDS_LOG2E_LOW PER_TYPE(-0x1.e2fe02p-28f, 0x1.d27f05548af0cp-55)

#define HALF_PI_HIGH PER_TYPE(0x1.921fb6p+0f, 0x1.921fb54442d18p+0)
#define HALF_PI_MIDDLE PER_TYPE(-0x1.777a5cp-25f, 0x1.1a62633145c07p-54)
#define HALF_PI_LOW PER_TYPE(-0x1.ee59dap-50f, -0x1.f1976b7ed8fbcp-110)
