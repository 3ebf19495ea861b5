#include "core/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[512];

const char *pentad_version(void)
{
    return PENTAD_VERSION;
}

const char *pentad_last_error(void)
{
    return last_error;
}

void pentad_set_error(const char *format, ...)
{
    /* By way of a copy, so that a new message may quote the old one. */
    char message[sizeof last_error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

void pentad_export_struct(void *theirs, size_t their_size, const void *ours, size_t our_size)
{
    if (!theirs || their_size < sizeof(size_t)) return;
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, their_size < our_size ? their_size : our_size);
    memcpy(theirs, &their_size, sizeof their_size);
}

pentad_status pentad_copy_options(void *ours, size_t our_size, const void *theirs)
{
    if (!theirs) return PENTAD_OK;
    size_t their_size;
    memcpy(&their_size, theirs, sizeof their_size);
    if (their_size < sizeof(size_t) || their_size > PENTAD_LARGEST_STRUCT)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "options.size is %zu; fill the options with their init call first",
                           their_size);

    /* The init call zeroes the fields that it does not know, so any other value was meant. */
    const unsigned char *bytes = theirs;
    for (size_t k = our_size; k < their_size; k++)
        if (bytes[k])
            return pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "the options set a field that Pentad %s lacks; use a later release",
                               PENTAD_VERSION);

    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    memcpy(ours, &our_size, sizeof our_size);
    return PENTAD_OK;
}
