// What the GPU's front end shares among its files.
#ifndef PENTAD_BEAMFORM_FRONT_CUH
#define PENTAD_BEAMFORM_FRONT_CUH

#include "beamform/front.h"
#include "core/cuda.cuh"

beamform_stage pentad_beamform_butterworth_cuda, pentad_beamform_analytic_cuda;

using Complex = beamform_complex;

static __device__ __forceinline__ Complex operator+(Complex a, Complex b)
{
    return {a.re + b.re, a.im + b.im};
}

static __device__ __forceinline__ Complex operator-(Complex a, Complex b)
{
    return {a.re - b.re, a.im - b.im};
}

static __device__ __forceinline__ Complex operator*(float a, Complex b)
{
    return {a * b.re, a * b.im};
}

static __device__ __forceinline__ Complex operator*(Complex a, Complex b)
{
    return {fmaf(a.re, b.re, -a.im * b.im), fmaf(a.re, b.im, a.im * b.re)};
}

#endif
