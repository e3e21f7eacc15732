// The built-in library. Each file may use those before it; docs/builtins.md gives the rules.

#include "prelude.h"

#include "work_item.cl"
#include "synchronization.cl"
#include "clock.cl"
#include "address_space.cl"
#include "conversion.cl"
#include "integer.cl"
#include "relational.cl"

#include "math/math.cl"

#include "common.cl"
#include "geometric.cl"
#include "bit_field.cl"
#include "dot_product.cl"
#include "vload.cl"
#include "shuffle.cl"
#include "async_copy.cl"
#include "atomic.cl"
#include "atomic_c11.cl"
#include "sub_group.cl"
#include "work_group.cl"
#include "gnu.cl"
#include "clang_vector.cl"
#include "int128.cl"

#include "image_texel.cl"
#include "image_sampling.cl"
#include "image.cl"
#include "intel_sub_group.cl"
