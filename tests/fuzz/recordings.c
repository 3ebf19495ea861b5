/* What the targets of MATLAB's and HDF5 files do with one. */
#include "beamform/source.h"
#include "fuzz.h"

static bool read_last_frame(const char *path, bool wants_images)
{
    source recording;
    if (!source_open_frames(path, &(source_hints){.wants_images = wants_images}, &recording))
        return false;
    pentad_array frame = source_layout(&recording, 1);
    return cli_array(frame.type, frame.rank, frame.shape, &frame) &&
           source_read_frames(&recording, recording.frames - 1, &frame);
}

bool fuzz_recording(const char *path)
{
    if (!read_last_frame(path, true)) return false;
    fuzz_start_over();
    if (fuzz_command(cli_format("beamform info %s", path))) {
        fuzz_start_over();
        fuzz_command(cli_format("beamform image %s --frames 0 --x -1mm:1mm:2 --z 1mm:2mm:2", path));
    }
    fuzz_start_over();
    return true;
}
