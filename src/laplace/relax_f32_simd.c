/* The CPU's Jacobi sweeps in float32. */
#include "core/simd.h"

typedef float real;
typedef vf32 vreal;
typedef vi32 vindex;
#define RELAX_KERNEL PENTAD_FOR_THIS_ISA(pentad_relax_kernel_f32)

#include "laplace/relax_tiles.h"
