/*
 * A target is a file fuzz_NAME.c that defines fuzz_target(), a folder corpus/NAME of small inputs,
 * and perhaps a libFuzzer dictionary NAME.dict. The name of an input starts with "good" if the
 * target must accept it, and with "bad" if it must refuse it.
 */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/input.h"

/* Reads the bytes, which it may change, and uses the result. False after an error was reported. */
bool fuzz_target(uint8_t *bytes, size_t size);

/* ---- For targets ---- */

/* What pentad_host_memory() gives. A small machine refuses large claims, so inputs stay quick. */
extern size_t fuzz_memory_bytes;

/* The bytes as a file in memory. ASan sees a read past their end, as it cannot in a mapped file. */
input_file fuzz_file(const char *name, const uint8_t *bytes, size_t size);

/* Writes a file into the working directory, which is the program's own, and gives its name. */
const char *fuzz_save(const char *name, const void *bytes, size_t size);

/* Runs the command with these words, such as "nbody info bodies", and --quiet. */
bool fuzz_command(const char *words);

/* Opens a recording, reads a frame, and has the command describe and beamform it. */
bool fuzz_recording(const char *path);

/* Gives a checkpoint or a saved state its right size and checksum, which no fuzzer would find. */
void fuzz_mend_envelope(uint8_t *bytes, size_t size);

/* A context for the library, on one thread of the CPU. */
pentad_context *fuzz_context(void);

/* Reads the first and last elements, so that a sanitizer sees an array that is not all there. */
void fuzz_touch(const pentad_array *array);

/* Forgets an error and the report, so that the input can be tried in another way. */
void fuzz_start_over(void);

/* A property that no input may break. */
#define fuzz_require(claim) ((claim) ? (void)0 : fuzz_abort(#claim, __FILE__, __LINE__))
_Noreturn void fuzz_abort(const char *claim, const char *file, int line);

/* ---- For the two main programs ---- */

/* Gives what the target did, and holds it to reporting an error just when it fails. */
bool fuzz_run(const uint8_t *bytes, size_t size);

#endif
