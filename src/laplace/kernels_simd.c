/* The CPU's table, for one instruction set. */
#include "core/simd.h"
#include "laplace/kernels.h"

extern const pentad_relax_kernel PENTAD_FOR_THIS_ISA(pentad_relax_kernel_f32),
    PENTAD_FOR_THIS_ISA(pentad_relax_kernel_f64);

static pentad_relax_kernel relax_kernel(pentad_type type, int64_t rows, int64_t columns)
{
    (void)rows, (void)columns;
    return type == PENTAD_FLOAT32 ? PENTAD_FOR_THIS_ISA(pentad_relax_kernel_f32)
                                  : PENTAD_FOR_THIS_ISA(pentad_relax_kernel_f64);
}

const pentad_laplace_kernels PENTAD_FOR_THIS_ISA(pentad_laplace_kernels) = {relax_kernel};
