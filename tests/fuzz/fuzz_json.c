/* SigMF's metadata, and GeoJSON as shapes and as a list of cells. */
#include "fuzz.h"

static bool has(const uint8_t *bytes, size_t size, const char *word)
{
    return memmem(bytes, size, word, strlen(word)) != NULL;
}

static bool read_recording(const uint8_t *bytes, size_t size)
{
    static const char samples[96] = "Any bytes are samples of every type.";
    fuzz_save("in.sigmf-meta", bytes, size);
    fuzz_save("in.sigmf-data", samples, sizeof samples);
    if (!fuzz_command("reduce sum in.sigmf-meta")) return false;
    fuzz_start_over();
    fuzz_command("reduce power in.sigmf-data --annotation all -o out.csv");
    fuzz_start_over();
    return true;
}

bool fuzz_target(uint8_t *bytes, size_t size)
{
    if (has(bytes, size, "global")) return read_recording(bytes, size);
    fuzz_save("in.geojson", bytes, size);
    if (has(bytes, size, "qtm")) return fuzz_command("qtm cells in.geojson -o out.csv");
    if (!has(bytes, size, "name"))
        return fuzz_command("qtm cover in.geojson --level 2 --mode touching");
    fuzz_save("points.csv", "1,2\n", 4);
    return fuzz_command(
        "qtm join points.csv in.geojson --property name -o out.csv -o totals=out.geojson");
}
