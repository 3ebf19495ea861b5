// Traces in float16, laid out for the tensor cores.
//
// The product works on signals. A signal is a frame of IQ, or two frames of RF as its real and
// imaginary parts, which a phase of zero keeps apart. Each frame is divided by a power of two that
// puts its peak just under 2^15. In float32 a value is kept as two float16 pieces: its rounding,
// and what that left over.
#ifndef PENTAD_BEAMFORM_PACKETS_CUH
#define PENTAD_BEAMFORM_PACKETS_CUH

#include <cuda_fp16.h>

#include "beamform/kernels.h"
#include "core/cuda.cuh"

// What a lane loads at once: two consecutive samples of two signals.
struct alignas(16) Packet {
    unsigned re0, im0, re1, im1; // Each is two float16.
};

// A cache line holds the same two samples of 16 signals: packet k has signals k and k + 8.
constexpr int LINE_PACKETS = 8;
constexpr int LINE_SIGNALS = 2 * LINE_PACKETS;

// Zeros lie before and after each trace, for the outer taps.
constexpr int MARGIN_SAMPLES = 2;

// A warp reads four elements at once. Turning each one's lines keeps them in different banks.
static __device__ __forceinline__ int place_in_line(int packet, int element)
{
    return packet ^ (element % 4 * 2);
}

struct Packets {
    Packet *data;              // (pass, transmit, element, step, piece, line, packet)
    float2 *scales;            // What the parts of each signal's sums are to be multiplied by.
    unsigned long long *peaks; // Zeroed words, which the packets' reader is to zero again.
    int steps;                 // In a trace, of two samples each.
    int pieces, lines;
    int passes;
    bool is_complex;

    // Of its real part.
    __device__ int frame_of(int signal) const
    {
        return is_complex ? signal : 2 * signal;
    }
};

// Packs the batch's transmits into work space of `call`. The next kernel may be an early one.
pentad_status pentad_beamform_pack(pentad_call *call, const pentad_beamform *plan,
                                   const beamform_batch *batch, Packets *packets);

static __device__ __forceinline__ unsigned bits_of(const __half2 &pair)
{
    const __half2_raw raw = pair;
    unsigned bits;
    memcpy(&bits, &raw, sizeof bits);
    return bits;
}

static __device__ __forceinline__ __half2 halves_of(unsigned bits)
{
    __half2_raw raw;
    memcpy(&raw, &bits, sizeof bits);
    return raw;
}

// Gives the next piece of two values, and leaves in them what remains.
static __device__ __forceinline__ __half2 take_piece(float &first, float &second)
{
    const __half2 piece = __floats2half2_rn(first, second);
    first -= __low2float(piece);
    second -= __high2float(piece);
    return piece;
}

#endif
