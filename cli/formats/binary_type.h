/* How users and files name the type of numbers that are stored without a header. */
#ifndef CLI_FORMATS_BINARY_TYPE_H
#define CLI_FORMATS_BINARY_TYPE_H

#include <pentad/core.h>

typedef struct binary_type {
    pentad_type part; /* A real type. */
    bool is_complex;  /* Two parts alternate, the real one first. */
    bool is_big_endian;
    bool names_order; /* The name said which; if not, it is little-endian. */
} binary_type;

/*
 * Takes "int16", "f32" or "bf16"; "complex64", "cs16" or "fc32"; SigMF's "ci16_le" or "ru8"; and
 * NumPy's ">u2". A name may end in "be" or "le". No name with two widths in use, as "i8", is taken.
 */
bool binary_type_parse(const char *name, binary_type *out);

/* What to write for such a name with two widths, or else `otherwise`. */
const char *binary_type_advice(const char *name, const char *otherwise);

/* The type of I, Q recordings that an extension such as ".cu8" stands for, if it does. */
bool binary_type_of_extension(const char *extension, binary_type *out);

/* Of a whole element, which is complex if `type` is. */
binary_type binary_type_of(pentad_type type, bool is_big_endian);

/* The reverse. Complex numbers that have no type of their own give that of a part. */
pentad_type binary_type_element(binary_type type);

static inline size_t binary_type_size(binary_type type)
{
    return pentad_type_size(type.part) * (type.is_complex ? 2 : 1);
}

#endif
