/* Where the simulator spends its time. */
#include "beamform/simulate.h"
#include "core/simd.h"

static void convolve(const beamform_spread *by, beamform_envelope from, int64_t begin, int64_t end,
                     beamform_envelope to)
{
    const beamform_spread spread = *by;
    const vf32 gain_re = vf32_splat(spread.re), gain_im = vf32_splat(spread.im);
    for (int64_t n = begin; n < end; n += F32_LANES) {
        vf32 re = {0}, im = {0};
        UNROLLED for (int k = 0; k < SPREAD_POINTS; k++)
        {
            const vf32 height = vf32_splat(spread.heights[k]);
            re = vf32_madd(height, vf32_load(from.re + n - k), re);
            im = vf32_madd(height, vf32_load(from.im + n - k), im);
        }
        float *sum_re = to.re + spread.first + n, *sum_im = to.im + spread.first + n;
        vf32_store(sum_re, vf32_load(sum_re) + vf32_madd(re, gain_re, -im * gain_im));
        vf32_store(sum_im, vf32_load(sum_im) + vf32_madd(re, gain_im, im * gain_re));
    }
}

const pentad_beamform_simulator PENTAD_FOR_THIS_ISA(pentad_beamform_simulator) = {convolve};
