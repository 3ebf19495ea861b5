// The way from an element to a point, in float32 and in samples.
#ifndef PENTAD_BEAMFORM_LEGS_CUH
#define PENTAD_BEAMFORM_LEGS_CUH

#include "beamform/geometry.h"
#include "core/cuda.cuh"

static __device__ __forceinline__ float rough_root(float value)
{
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

static __device__ __forceinline__ float rough_inverse(float value)
{
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

static __device__ __forceinline__ float dot(float3 a, float3 b)
{
    return fmaf(a.x, b.x, fmaf(a.y, b.y, a.z * b.z));
}

// For any probe. An element past the last is read as the last.
struct AnyLeg {
    float length;
    float along;  // The element's normal.
    float excess; // Of the length's square over that of the point's range.
    float3 step, normal;

    __device__ AnyLeg(const beamform_geometry &geometry, int element, float3 to)
    {
        const auto *receiver = reinterpret_cast<const float4 *>(
            geometry.receivers + min(element, geometry.elements - 1));
        const float4 from = __ldg(receiver), facing = __ldg(receiver + 1);
        step = {to.x - from.x, to.y - from.y, to.z - from.z};
        normal = {facing.x, facing.y, facing.z};
        length = rough_root(dot(step, step));
        along = dot(step, normal);
        excess = fmaf(-2, dot(to, {from.x, from.y, from.z}), from.w);
    }

    // From the line of the normal.
    __device__ float aside() const
    {
        const float3 rest = {fmaf(-along, normal.x, step.x), fmaf(-along, normal.y, step.y),
                             fmaf(-along, normal.z, step.z)};
        return rough_root(dot(rest, rest));
    }
};

// The same for a linear probe, with half the arithmetic and no loads.
struct LineLeg {
    float length, along, excess;
    float dx, dy;

    __device__ LineLeg(const beamform_geometry &geometry, int element, float3 to)
    {
        const float first = static_cast<float>(1 - geometry.elements) / 2 * geometry.line_pitch;
        const float x = fmaf(static_cast<float>(element), geometry.line_pitch, first);
        dx = to.x - x;
        dy = to.y;
        length = rough_root(fmaf(dx, dx, fmaf(to.y, to.y, to.z * to.z)));
        along = to.z;
        excess = x * fmaf(-2, to.x, x);
    }

    __device__ float aside() const
    {
        return rough_root(fmaf(dx, dx, dy * dy));
    }
};

// The window times the sensitivity, for a geometry that has ramps.
template <typename Leg>
__device__ __forceinline__ float receive_weight(const beamform_geometry &geometry, const Leg &leg)
{
    // A point within rounding of the element itself lies straight ahead.
    const float aside = leg.length > geometry.doubt ? leg.aside() : 0;
    constexpr auto SLACK = static_cast<float>(BEAMFORM_APERTURE_SLACK);
    const float tangent = aside * rough_inverse(fabsf(leg.length + leg.along) + SLACK);
    const float at = fminf(tangent * geometry.ramps_per_tangent,
                           static_cast<float>(geometry.last_ramp) + 0.999F);

    // Beside this number a float counts in whole steps, so sums find its floor. That spares the
    // unit that takes the roots and sines.
    constexpr float WHOLE = 0x1.8p23F;
    const float floor = __fadd_rd(at, WHOLE);
    const float2 ramp = __ldg(reinterpret_cast<const float2 *>(geometry.ramps) +
                              (__float_as_uint(floor) - __float_as_uint(WHOLE)));
    return fmaf(ramp.y, at - (floor - WHOLE), ramp.x);
}

#endif
