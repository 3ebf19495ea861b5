// The 64 bytes of an operand that a thread of the first pass has in flight, from any type.
#ifndef PENTAD_REDUCE_GPU_BATCH_CUH
#define PENTAD_REDUCE_GPU_BATCH_CUH

#include <cuda_fp16.h>
#include <type_traits>

#include "core/convert.h"
#include "reduce/problem.h"

// Where the terms are dense and aligned, one load fetches a packet of several components.
constexpr int BATCH_PACKETS = 4;
template <typename Real> constexpr int PACKET_LENGTH = 16 / sizeof(Real);
template <typename Real> constexpr int BATCH_LENGTH = BATCH_PACKETS * PACKET_LENGTH<Real>;

template <typename Real> struct batch {
    Real at[BATCH_LENGTH<Real>];
};

// Positions count components. Those after the first `length` of the batch are zeros.
struct batch_place {
    int64_t first, step;
    int length;
    bool is_packed;
};

struct bfloat16 {
    uint16_t bits;
};

template <typename Real, typename Stored> __device__ Real widen(Stored stored, Real offset)
{
    if constexpr (std::is_same_v<Stored, __half>) {
        return __half2float(stored);
    } else if constexpr (std::is_same_v<Stored, bfloat16>) {
        return pentad_widen_bfloat16(stored.bits);
    } else if constexpr (std::is_floating_point_v<Stored>) {
        return stored;
    } else if constexpr (sizeof(Stored) == sizeof(int64_t)) {
        const auto rounded = static_cast<Real>(stored);
        return fabs(rounded) < 0x1p53 ? rounded : INFINITY; // Which leaves the sum in doubt.
    } else {
        return static_cast<Real>(stored) - offset;
    }
}

template <int BYTES> struct load_word;

template <> struct load_word<1> {
    using type = unsigned char;
};

template <> struct load_word<2> {
    using type = unsigned short;
};

template <> struct load_word<4> {
    using type = unsigned;
};

template <> struct load_word<8> {
    using type = uint2;
};

template <> struct load_word<16> {
    using type = uint4;
};

// Reads LENGTH components in one load, through the read-only cache.
template <int LENGTH, typename Real, typename Stored>
__device__ void load_components(const Stored *from, Real offset, Real *to)
{
    using word = typename load_word<LENGTH * sizeof(Stored)>::type;
    const word bits = __ldg(reinterpret_cast<const word *>(from));
    Stored stored[LENGTH];
    memcpy(static_cast<void *>(stored), &bits, sizeof stored);
#pragma unroll
    for (int k = 0; k < LENGTH; k++) to[k] = widen<Real>(stored[k], offset);
}

template <typename Real, int PARTS, typename Stored>
__device__ void load_as(const reduce_operand &operand, batch_place place, batch<Real> &to)
{
    const Stored *from = static_cast<const Stored *>(operand.data) + place.first;
    const auto offset = static_cast<Real>(operand.offset);
    if (place.is_packed) {
#pragma unroll
        for (int k = 0; k < BATCH_LENGTH<Real>; k += PACKET_LENGTH<Real>, from += place.step)
            if (k < place.length) load_components<PACKET_LENGTH<Real>>(from, offset, &to.at[k]);
        return;
    }
#pragma unroll
    for (int k = 0; k < BATCH_LENGTH<Real>; k += PARTS, from += place.step) {
        if (k < place.length) load_components<1>(from, offset, &to.at[k]);
        if (PARTS == 2 && k < place.length)
            load_components<1>(from + operand.part_stride, offset, &to.at[k + PARTS - 1]);
    }
}

// A real operand fills both parts of a complex element.
template <typename Real, int PARTS>
__device__ batch<Real> load_batch(const reduce_operand &operand, batch_place place)
{
    batch<Real> to = {};
    if (operand.type == (sizeof(Real) == sizeof(float) ? PENTAD_FLOAT32 : PENTAD_FLOAT64)) {
        load_as<Real, PARTS, Real>(operand, place, to);
        return to;
    }
    switch (operand.type) {
    case PENTAD_INT8: load_as<Real, PARTS, int8_t>(operand, place, to); break;
    case PENTAD_UINT8: load_as<Real, PARTS, uint8_t>(operand, place, to); break;
    case PENTAD_INT16: load_as<Real, PARTS, int16_t>(operand, place, to); break;
    case PENTAD_UINT16: load_as<Real, PARTS, uint16_t>(operand, place, to); break;
    case PENTAD_FLOAT16: load_as<Real, PARTS, __half>(operand, place, to); break;
    case PENTAD_BFLOAT16: load_as<Real, PARTS, bfloat16>(operand, place, to); break;
    default: break;
    }
    if constexpr (sizeof(Real) == sizeof(double)) {
        switch (operand.type) {
        case PENTAD_INT32: load_as<Real, PARTS, int32_t>(operand, place, to); break;
        case PENTAD_UINT32: load_as<Real, PARTS, uint32_t>(operand, place, to); break;
        case PENTAD_INT64: load_as<Real, PARTS, int64_t>(operand, place, to); break;
        case PENTAD_UINT64: load_as<Real, PARTS, uint64_t>(operand, place, to); break;
        case PENTAD_FLOAT32: load_as<Real, PARTS, float>(operand, place, to); break;
        default: break;
        }
    }
    return to;
}

#endif
