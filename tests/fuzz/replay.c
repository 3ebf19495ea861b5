/* Gives a target each file of a folder, and holds it to the verdict in the file's name. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"

enum { SKIPPED = 77 }; /* As CTest is told. */

static bool run_file(const char *path)
{
    static uint8_t bytes[1 << 16];
    FILE *file = fopen(path, "rb");
    fuzz_require(file);
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fuzz_require(feof(file) && fclose(file) == 0);
    return fuzz_run(bytes, size);
}

int main(int argc, char **argv)
{
    glob_t found;
    if (argc != 2 || glob(cli_format("%s/*", argv[1]), 0, NULL, &found) != 0) {
        fprintf(stderr, "usage: %s FOLDER, which has inputs\n", argv[0]);
        return EXIT_FAILURE;
    }
    setvbuf(stdout, NULL, _IONBF, 0);
    int wrong = 0, lacking = 0;
    for (size_t k = 0; k < found.gl_pathc; k++) {
        const char *name = input_short_name(found.gl_pathv[k]);
        printf("%s: ", name);
        const char *verdict = run_file(found.gl_pathv[k]) ? "good" : "bad";
        const bool is_lacking = strstr(cli_error_message(), "this build lacks") != NULL;
        const bool is_wrong = !is_lacking && strncmp(name, verdict, strlen(verdict)) != 0;
        printf("%s%s %s\n", is_wrong ? "WRONGLY " : "", verdict, cli_error_message());
        wrong += is_wrong;
        lacking += is_lacking;
    }
    globfree(&found);
    return wrong ? EXIT_FAILURE : lacking ? SKIPPED : EXIT_SUCCESS;
}
