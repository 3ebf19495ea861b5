/* The CPU's Jacobi sweeps in float64. */
#include "core/simd.h"

typedef double real;
typedef vf64 vreal;
typedef vi64 vindex;
#define RELAX_KERNEL PENTAD_FOR_THIS_ISA(pentad_relax_kernel_f64)

#include "laplace/relax_tiles.h"
