// Everything that is written once for float and double, each file after those that it uses.

#include "primitives.cl"
#include "exact.cl"
#include "remainder.cl"
#include "exponential.cl"
#include "logarithm.cl"
#include "power.cl"
#include "hyperbolic.cl"
#include "trigonometric.cl"
#include "inverse_trigonometric.cl"
#include "error_function.cl"
