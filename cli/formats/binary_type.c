#include "formats/binary_type.h"

#include "formats/text.h"

/* `bits` follows SigMF's r or c, and `bytes` is NumPy's code. */
static const struct {
    pentad_type type;
    const char *bits, *bytes;
} parts[] = {
    {PENTAD_INT8, "i8", "i1"},     {PENTAD_UINT8, "u8", "u1"},    {PENTAD_INT16, "i16", "i2"},
    {PENTAD_UINT16, "u16", "u2"},  {PENTAD_INT32, "i32", "i4"},   {PENTAD_UINT32, "u32", "u4"},
    {PENTAD_INT64, "i64", "i8"},   {PENTAD_UINT64, "u64", "u8"},  {PENTAD_FLOAT16, "f16", "f2"},
    {PENTAD_FLOAT32, "f32", "f4"}, {PENTAD_FLOAT64, "f64", "f8"}, {PENTAD_BFLOAT16, "bf16", "bf16"},
};

enum { PARTS = sizeof parts / sizeof *parts };

/* By the programs of radio. Universal Radio Hacker's complex16s counts the bits of both parts. */
static const struct {
    pentad_type part;
    const char *names[6];
} pairs[] = {
    {PENTAD_INT8, {"cs8", "ci8", "sc8", "complex16s"}},
    {PENTAD_UINT8, {"cu8", "complex16u"}},
    {PENTAD_INT16, {"cs16", "ci16", "sc16", "complex32s"}},
    {PENTAD_UINT16, {"cu16", "complex32u"}},
    {PENTAD_INT32, {"cs32", "ci32", "sc32"}},
    {PENTAD_FLOAT32, {"cf32", "fc32", "cfile", "complex"}},
    {PENTAD_FLOAT64, {"cf64", "fc64"}},
};

static const struct {
    const char *name, *advice;
} two_widths[] = {
    {"i8", "that is 8 bits to some programs and 8 bytes to NumPy, so write int8 or int64"},
    {"u8", "that is 8 bits to some programs and 8 bytes to NumPy, so write uint8 or uint64"},
    {"c8", "that is pairs of int8 to some programs, so write cs8, or cf32 for NumPy's"},
    {"c16", "that is pairs of int16 to some programs, so write cs16, or cf64 for NumPy's"},
};

static const char *advice_for(table_text word)
{
    for (size_t k = 0; k < sizeof two_widths / sizeof *two_widths; k++)
        if (text_is(word, two_widths[k].name)) return two_widths[k].advice;
    return NULL;
}

static bool found(binary_type *out, pentad_type part, bool is_complex)
{
    out->part = part;
    out->is_complex = is_complex;
    return true;
}

static bool find_pair(table_text word, binary_type *out)
{
    for (size_t k = 0; k < sizeof pairs / sizeof *pairs; k++)
        if (text_is_one_of(word, pairs[k].names)) return found(out, pairs[k].part, true);
    return false;
}

static bool find_numpy_name(table_text word, binary_type *out)
{
    for (size_t k = 0; k < PARTS; k++)
        if (text_is(word, parts[k].bytes) || text_is(word, pentad_type_name(parts[k].type)))
            return found(out, parts[k].type, false);
    if (text_is(word, "complex64") || text_is(word, "c8")) return found(out, PENTAD_FLOAT32, true);
    return (text_is(word, "complex128") || text_is(word, "c16")) &&
           found(out, PENTAD_FLOAT64, true);
}

/* Those of SoX and FFmpeg, and the short names of NumPy's complex types. */
static bool find_alias(table_text word, binary_type *out)
{
    static const struct {
        const char *name;
        pentad_type part;
        bool is_complex;
    } aliases[] = {{"s8", PENTAD_INT8, false},    {"s16", PENTAD_INT16, false},
                   {"s32", PENTAD_INT32, false},  {"s64", PENTAD_INT64, false},
                   {"c64", PENTAD_FLOAT32, true}, {"c128", PENTAD_FLOAT64, true}};

    for (size_t k = 0; k < sizeof aliases / sizeof *aliases; k++)
        if (text_is(word, aliases[k].name))
            return found(out, aliases[k].part, aliases[k].is_complex);
    return false;
}

static bool find_sigmf_name(table_text word, binary_type *out)
{
    const char kind = word.length ? ascii_lower(word.start[0]) : '\0';
    if (kind == 'r' || kind == 'c') word = text_between(word.start + 1, text_end(word));
    for (size_t k = 0; k < PARTS; k++)
        if (text_is(word, parts[k].bits)) return found(out, parts[k].type, kind == 'c');
    return false;
}

/* Takes "be", "le", "_be" or "_le" off the end. */
static table_text take_order(table_text word, binary_type *out)
{
    if (word.length <= 2 || !(ascii_is_digit(text_end(word)[-3]) || text_end(word)[-3] == '_'))
        return word;
    const table_text order = {text_end(word) - 2, 2};
    out->is_big_endian = text_is(order, "be");
    out->names_order = out->is_big_endian || text_is(order, "le");
    if (out->names_order) word.length -= order.start[-1] == '_' ? 3 : 2;
    return word;
}

bool binary_type_parse(const char *name, binary_type *out)
{
    if (*name && strchr("<>|=", *name)) {
        *out = (binary_type){.is_big_endian = *name == '>', .names_order = true};
        return find_numpy_name(text_of(name + 1), out);
    }
    *out = (binary_type){0};
    const table_text word = take_order(text_of(name + (*name == '.')), out);
    return !advice_for(word) && (find_numpy_name(word, out) || find_pair(word, out) ||
                                 find_alias(word, out) || find_sigmf_name(word, out));
}

const char *binary_type_advice(const char *name, const char *otherwise)
{
    const char *advice = advice_for(take_order(text_of(name), &(binary_type){0}));
    return advice ? advice : otherwise;
}

bool binary_type_of_extension(const char *extension, binary_type *out)
{
    *out = (binary_type){0};
    return *extension && find_pair(text_of(extension + 1), out);
}

binary_type binary_type_of(pentad_type type, bool is_big_endian)
{
    binary_type out = {type, pentad_type_is_complex(type), is_big_endian, true};
    if (out.is_complex) out.part = type == PENTAD_COMPLEX64 ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
    return out;
}

pentad_type binary_type_element(binary_type type)
{
    if (type.is_complex && type.part == PENTAD_FLOAT32) return PENTAD_COMPLEX64;
    return type.is_complex && type.part == PENTAD_FLOAT64 ? PENTAD_COMPLEX128 : type.part;
}
