// A thread's share of the terms of one output, as float64 numbers for whatever kind of sums.
#ifndef PENTAD_REDUCE_GPU_SHARE_CUH
#define PENTAD_REDUCE_GPU_SHARE_CUH

#include "reduce/gpu/batch.cuh"

// A team of threads shares an output. Its terms come in chunks, of a batch for each member, and
// the blocks that share it take those in turn. A run's packets come first, then single elements.
struct chunking {
    int team_bits;
    bool is_plain; // The kernel's own type, with no NaN to skip.
    int64_t packets, packed_chunks;
    int64_t whole_chunks; // The first of a run, in which every batch is full and of one kind.
    int64_t chunks_in_run, chunks;
};

// Whether every run of the operand is dense and starts on a packet's edge.
static inline bool is_packable(const reduce_problem *p, const reduce_operand &operand,
                               int64_t reduce_place::*which, int packet_length)
{
    const int parts = reduce_parts(p);
    int64_t strides = 0;
    for (int k = 0; k < p->kept.rank; k++) strides |= p->kept.axes[k].stride.*which;
    for (int k = 1; k < p->reduced.rank; k++) strides |= p->reduced.axes[k].stride.*which;
    const size_t packet_bytes = packet_length * pentad_type_size(operand.type);
    const int64_t step = p->reduced.axes[0].stride.*which;
    return operand.part_stride == parts - 1 &&
           (step == parts || (parts == packet_length && step % parts == 0)) &&
           strides % packet_length == 0 &&
           reinterpret_cast<uintptr_t>(operand.data) % packet_bytes == 0;
}

static inline int packet_length_of(const reduce_problem *p)
{
    return p->width == WIDTH_FLOAT32 ? PACKET_LENGTH<float> : PACKET_LENGTH<double>;
}

static inline bool has_own_type(const reduce_problem *p)
{
    const pentad_type own = p->width == WIDTH_FLOAT32 ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
    return p->x.type == own && p->y.type == own;
}

static inline chunking plan_chunks(const reduce_problem *p, int team_bits)
{
    const int64_t length = p->reduced.axes[0].length;
    const int packet_length = packet_length_of(p),
              packet_elements = packet_length / reduce_parts(p);
    const int64_t chunk_elements = int64_t{BATCH_PACKETS} * packet_elements << team_bits;
    chunking c = {};
    c.team_bits = team_bits;
    c.is_plain = has_own_type(p) && !p->skips_nan;
    if (is_packable(p, p->x, &reduce_place::x, packet_length) &&
        is_packable(p, p->y, &reduce_place::y, packet_length))
        c.packets = length / packet_elements;
    const int64_t packed = c.packets * packet_elements;
    c.packed_chunks = pentad_ceil_div(packed, chunk_elements);
    c.whole_chunks = length / chunk_elements;
    c.chunks_in_run = c.packed_chunks + pentad_ceil_div(length - packed, chunk_elements);
    c.chunks = c.chunks_in_run * reduce_runs(&p->reduced);
    return c;
}

template <reduce_form FORM, int PARTS>
constexpr unsigned USED_SUMS =
    1 << REAL_SUM | (PARTS == 2 && FORM != FORM_SQUARES ? 1 << IMAGINARY_SUM : 0) |
    (FORM == FORM_MOMENTS ? 1 << SQUARES_SUM : 0);

// What a kernel is compiled for. Its `Sums` have add(sum, term), add_product(sum, a, b), a count
// `skipped`, and note(a, c), which is shown the real parts of each element.
template <typename Component, reduce_form TERMS, int ELEMENT_PARTS> struct terms_of {
    using Real = Component;
    static constexpr reduce_form FORM = TERMS;
    static constexpr int PARTS = ELEMENT_PARTS;
    static constexpr unsigned USED = USED_SUMS<TERMS, ELEMENT_PARTS>;
    static constexpr int PACKET_ELEMENTS = PACKET_LENGTH<Real> / PARTS;
    static constexpr int BATCH_ELEMENTS = BATCH_LENGTH<Real> / PARTS;
};

// Calls `choose` with the problem's terms_of, and gives what it does.
template <typename Real, typename Choose> auto with_terms(const reduce_problem *p, Choose choose)
{
    const bool is_real = reduce_parts(p) == 1;
    switch (p->form) {
    case FORM_VALUES:
        return is_real ? choose(terms_of<Real, FORM_VALUES, 1>{})
                       : choose(terms_of<Real, FORM_VALUES, 2>{});
    case FORM_SQUARES:
        return is_real ? choose(terms_of<Real, FORM_SQUARES, 1>{})
                       : choose(terms_of<Real, FORM_SQUARES, 2>{});
    case FORM_MOMENTS:
        return is_real ? choose(terms_of<Real, FORM_MOMENTS, 1>{})
                       : choose(terms_of<Real, FORM_MOMENTS, 2>{});
    case FORM_PRODUCTS:
        return is_real ? choose(terms_of<Real, FORM_PRODUCTS, 1>{})
                       : choose(terms_of<Real, FORM_PRODUCTS, 2>{});
    default: return choose(terms_of<Real, FORM_COMPLEX_PRODUCTS, 2>{});
    }
}

// Adds (a + bi)(c + di), or what the form makes of it.
template <typename Terms, typename Sums, typename Real>
__device__ void add_terms(Sums &own, bool conjugates, const Real *x, const Real *y)
{
    constexpr reduce_form FORM = Terms::FORM;
    constexpr bool IS_COMPLEX = Terms::PARTS == 2;
    const Real imaginary = x[Terms::PARTS - 1];
    const double a = x[0], b = FORM >= FORM_PRODUCTS && conjugates ? -imaginary : imaginary;
    const double c = y[0], d = y[Terms::PARTS - 1];
    own.note(a, c);
    if constexpr (FORM == FORM_VALUES || FORM == FORM_MOMENTS) {
        own.add(REAL_SUM, a);
        if (IS_COMPLEX) own.add(IMAGINARY_SUM, b);
    }
    if constexpr (FORM == FORM_SQUARES || FORM == FORM_MOMENTS) {
        constexpr int SUM = FORM == FORM_MOMENTS ? SQUARES_SUM : REAL_SUM;
        own.add_product(SUM, a, a);
        if (IS_COMPLEX) own.add_product(SUM, b, b);
    }
    if constexpr (FORM == FORM_PRODUCTS) {
        own.add_product(REAL_SUM, a, c);
        if (IS_COMPLEX) own.add_product(IMAGINARY_SUM, b, d);
    }
    if constexpr (FORM == FORM_COMPLEX_PRODUCTS) {
        own.add_product(REAL_SUM, a, c);
        own.add_product(IMAGINARY_SUM, a, d);
        own.add_product(REAL_SUM, -b, d);
        own.add_product(IMAGINARY_SUM, b, c);
    }
}

// Adds the first `length` components, a packet at a time. Skipped elements become zeros.
template <typename Terms, int LENGTH, typename Sums, typename Real>
__device__ void add_components(Sums &own, bool conjugates, Real (&x)[LENGTH], Real (&y)[LENGTH],
                               int length, bool skips_nan)
{
    if (skips_nan) {
        int dropped = 0;
#pragma unroll
        for (int k = 0; k < LENGTH; k += Terms::PARTS) {
            const int last = k + Terms::PARTS - 1;
            if (!(isnan(x[k]) || isnan(x[last]) || isnan(y[k]) || isnan(y[last]))) continue;
            x[k] = x[last] = y[k] = y[last] = 0;
            dropped++;
        }
        own.skipped += dropped;
    }
#pragma unroll
    for (int k = 0; k < LENGTH; k += Terms::PARTS) {
        if (k % PACKET_LENGTH<Real> == 0 && k >= length) break;
        add_terms<Terms>(own, conjugates, &x[k], &y[k]);
    }
}

// The loop that long sums spend their time in. Gives the chunk after its last.
template <typename Terms, bool IS_PACKED, typename Sums>
__device__ int64_t add_whole_chunks(Sums &own, const reduce_problem &p, const chunking &c,
                                    reduce_place run, int64_t chunk, int splits, int member)
{
    using Real = typename Terms::Real;
    constexpr int64_t ELEMENTS = IS_PACKED ? Terms::PACKET_ELEMENTS : 1;
    const reduce_place stride = p.reduced.axes[0].stride;
    const int64_t chunk_elements = int64_t{Terms::BATCH_ELEMENTS} << c.team_bits;
    const int64_t apart = ELEMENTS << c.team_bits;
    reduce_place at = reduce_advance(run, stride, chunk * chunk_elements + member * ELEMENTS);
    for (; chunk < c.whole_chunks; chunk += splits) {
        batch<Real> x, y;
        load_as<Real, Terms::PARTS, Real>(
            p.x, {at.x, apart * stride.x, BATCH_LENGTH<Real>, IS_PACKED}, x);
        if (Terms::FORM >= FORM_PRODUCTS)
            load_as<Real, Terms::PARTS, Real>(
                p.y, {at.y, apart * stride.y, BATCH_LENGTH<Real>, IS_PACKED}, y);
        add_components<Terms>(own, p.conjugates, x.at, Terms::FORM >= FORM_PRODUCTS ? y.at : x.at,
                              BATCH_LENGTH<Real>, false);
        at = reduce_advance(at, stride, splits * chunk_elements);
    }
    return chunk;
}

template <typename Terms, typename Sums>
__device__ void add_any_chunk(Sums &own, const reduce_problem &p, const chunking &c,
                              reduce_place run, int64_t chunk, int member)
{
    using Real = typename Terms::Real;
    const reduce_axis &along = p.reduced.axes[0];
    const bool is_packed = chunk < c.packed_chunks;
    const int elements = is_packed ? Terms::PACKET_ELEMENTS : 1; // In one load.
    const int64_t packed = c.packets * Terms::PACKET_ELEMENTS;
    const int64_t first =
        (is_packed ? 0 : packed) + int64_t{member} * elements +
        ((is_packed ? chunk : chunk - c.packed_chunks) * Terms::BATCH_ELEMENTS << c.team_bits);
    const int64_t left =
        is_packed ? (packed - first) / Terms::PACKET_ELEMENTS : along.length - first;
    const int64_t loads = (left + (1 << c.team_bits) - 1) >> c.team_bits;
    const int length =
        static_cast<int>(pentad_min(loads * elements, Terms::BATCH_ELEMENTS)) * Terms::PARTS;

    const reduce_place at = reduce_advance(run, along.stride, first);
    const int64_t apart = elements << c.team_bits;
    batch<Real> x =
        load_batch<Real, Terms::PARTS>(p.x, {at.x, apart * along.stride.x, length, is_packed});
    batch<Real> y;
    if (Terms::FORM >= FORM_PRODUCTS)
        y = load_batch<Real, Terms::PARTS>(p.y, {at.y, apart * along.stride.y, length, is_packed});
    add_components<Terms>(own, p.conjugates, x.at, Terms::FORM >= FORM_PRODUCTS ? y.at : x.at,
                          length, p.skips_nan);
}

// Adds this member's part of every `splits`-th chunk of the output, from number `split`.
template <typename Terms, typename Sums>
__device__ void add_share(Sums &own, const reduce_problem &p, const chunking &c,
                          reduce_place output, int split, int splits, int member)
{
    for (int64_t number = split; number < c.chunks;) {
        const int64_t run = p.reduced.rank > 1 ? number / c.chunks_in_run : 0;
        const reduce_place start = reduce_locate(output, &p.reduced, 1, run);
        int64_t chunk = number - run * c.chunks_in_run;
        if (c.is_plain && c.packets > 0)
            chunk = add_whole_chunks<Terms, true>(own, p, c, start, chunk, splits, member);
        else if (c.is_plain)
            chunk = add_whole_chunks<Terms, false>(own, p, c, start, chunk, splits, member);
        for (; chunk < c.chunks_in_run; chunk += splits)
            add_any_chunk<Terms>(own, p, c, start, chunk, member);
        number = run * c.chunks_in_run + chunk;
    }
}

#endif
