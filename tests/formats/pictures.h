/* Files on disk for the readers of pictures, and checks on what they give. */
#ifndef TESTS_FORMATS_PICTURES_H
#define TESTS_FORMATS_PICTURES_H

#include "fixtures.h"
#include "formats/image.h"

/* A test that runs in an empty folder of its own. */
#define picture_test(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)
int enter_folder(void **state);
int leave_folder(void **state);

/* Each gives the name back. */
const char *saved(const char *name, const void *bytes, size_t size);
const char *saved_text(const char *name, const char *text);
const char *saved_image(const char *name, image_data image); /* As .png, .tif or .npy. */

/* Text, and then bytes. */
const char *saved_with_header(const char *name, const char *header, const void *bytes, size_t size);

/* The bytes as they are on disk. */
input_file contents_of(const char *name);

/* The picture, or NULL after an error. */
const image_data *try_to_read(const char *name, image_form form);

/* The picture, which must be readable. */
image_data picture_in(const char *name, image_form form);

/* An array of random bytes, in the arena. */
pentad_array random_pixels(pentad_type type, int rank, const int64_t *shape);

/* The notes and lines that have been reported so far. */
const char *reported(void);

/* The same type, shape and bits. */
void assert_same_pixels(pentad_array got, pentad_array wanted);

/* The shape and values, as in "(1, 2) 5 7". */
const char *pixels_text(pentad_array pixels);

/*
 * Each truncation of the file is refused by name or reads the same, and no changed byte crashes the
 * reader.
 */
void assert_survives_damage(const char *name);

#endif
