/* Giving libtiff our bytes and streams, and keeping what it would have printed. */
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/images/stored.h"
#include "formats/images/tiff.h"

bool tiff_matches(const input_file *file)
{
    static const char starts[][4] = {
        {'I', 'I', 42, 0}, {'M', 'M', 0, 42}, {'I', 'I', 43, 0}, {'M', 'M', 0, 43}};
    for (size_t k = 0; file->size >= 4 && k < sizeof starts / sizeof *starts; k++)
        if (memcmp(file->bytes, starts[k], 4) == 0) return true;
    return false;
}

#ifndef PENTAD_HAVE_TIFF

bool image_check_tiff_is_built(const char *name)
{
    return cli_fail("%s: this build lacks TIFF; install libtiff and build again, or use .npy",
                    name);
}

bool tiff_read(const input_file *file, stored_image *out)
{
    (void)out;
    return image_check_tiff_is_built(file->name);
}

bool image_write_tiff(FILE *stream, const image_data *source)
{
    (void)stream, (void)source;
    return image_check_tiff_is_built("-o");
}

#else

bool image_check_tiff_is_built(const char *name)
{
    (void)name;
    return true;
}

static char fault[160];

const char *tiff_fault(void)
{
    return *fault ? fault : NULL;
}

void tiff_forget_fault(void)
{
    *fault = '\0';
}

static void keep_error(const char *module, const char *format, va_list arguments)
{
    (void)module;
    if (*fault) return;
    vsnprintf(fault, sizeof fault, format, arguments);
    fault[strcspn(fault, "\r\n")] = '\0';
}

/* Most warnings are about private tags. These decoders, though, warn and then make pixels up. */
static void keep_grave_warning(const char *module, const char *format, va_list arguments)
{
    static const char *const decoders[] = {"Fax3Decode", "Fax4Decode", "PackBitsDecode"};
    for (size_t k = 0; module && k < sizeof decoders / sizeof *decoders; k++)
        if (strncmp(module, decoders[k], strlen(decoders[k])) == 0)
            keep_error(module, format, arguments);
}

static void start_library(void)
{
    tiff_forget_fault();
    TIFFSetErrorHandler(keep_error);
    TIFFSetWarningHandler(keep_grave_warning);
    TIFFSetTagExtender(tiff_define_tags);
}

static int leave_open(thandle_t handle)
{
    (void)handle;
    return 0;
}

/* ---- Bytes in memory ---- */

typedef struct cursor {
    input_file file;
    uint64_t at;
} cursor;

static tmsize_t read_memory(thandle_t handle, void *to, tmsize_t size)
{
    cursor *c = handle;
    if (c->at >= c->file.size) return 0;
    if ((uint64_t)size > c->file.size - c->at) size = (tmsize_t)(c->file.size - c->at);
    memcpy(to, c->file.bytes + c->at, (size_t)size);
    c->at += (uint64_t)size;
    return size;
}

static toff_t size_of_memory(thandle_t handle)
{
    return ((const cursor *)handle)->file.size;
}

static toff_t seek_memory(thandle_t handle, toff_t offset, int from)
{
    cursor *c = handle;
    c->at = offset + (from == SEEK_CUR ? c->at : from == SEEK_END ? c->file.size : 0);
    return c->at;
}

static int map_memory(thandle_t handle, void **bytes, toff_t *size)
{
    *bytes = (void *)((const cursor *)handle)->file.bytes;
    *size = size_of_memory(handle);
    return 1;
}

TIFF *tiff_open_file(const input_file *file)
{
    cursor *c = cli_alloc(1, sizeof *c);
    if (!c) return NULL;
    c->file = *file;
    start_library();
    /* "c" keeps a large strip whole. Nothing is written, so the reader stands in for a writer. */
    return TIFFClientOpen("TIFF", "rc", c, read_memory, read_memory, seek_memory, leave_open,
                          size_of_memory, map_memory, NULL);
}

/* ---- Streams ---- */

static tmsize_t read_stream(thandle_t stream, void *to, tmsize_t size)
{
    return (tmsize_t)fread(to, 1, (size_t)size, stream);
}

static tmsize_t write_stream(thandle_t stream, void *from, tmsize_t size)
{
    return (tmsize_t)fwrite(from, 1, (size_t)size, stream);
}

static toff_t seek_stream(thandle_t stream, toff_t offset, int from)
{
    return (toff_t)(fseeko(stream, (off_t)offset, from) == 0 ? ftello(stream) : -1);
}

static toff_t size_of_stream(thandle_t stream)
{
    const toff_t at = seek_stream(stream, 0, SEEK_CUR), end = seek_stream(stream, 0, SEEK_END);
    seek_stream(stream, at, SEEK_SET);
    return end;
}

TIFF *tiff_open_stream(FILE *stream, bool is_big)
{
    start_library();
    return TIFFClientOpen("TIFF", is_big ? "w8" : "w", stream, read_stream, write_stream,
                          seek_stream, leave_open, size_of_stream, NULL, NULL);
}

#endif
