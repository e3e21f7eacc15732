// The math functions. Float and double share their source: generic.cl is read once for each,
// with PER_TYPE choosing between a float and a double spelling.
//
// The code is straight-line and has no tables, but for rare arguments behind one `if`, because it
// is inlined and then vectorised across work-items. It relies on round-to-nearest, on denormals
// and on every operation being done as written. It holds its limits with or without hardware FMA.

#include "format.h"
#include "generated/constants.h"
#include "generated/float.h"
#include "generated/double.h"

#define PER_TYPE(for_float, for_double) for_float
#include "generic.cl"
#undef PER_TYPE

#define PER_TYPE(for_float, for_double) for_double
#include "generic.cl"
#include "gamma.cl"
#undef PER_TYPE

#include "relaxed.cl"
#include "half.cl"
