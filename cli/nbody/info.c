/* pentad nbody info. */
#include "nbody/commands.h"

const option info_options[] = {{0}};

bool nbody_info(cli_job *job)
{
    bodies b;
    if (!bodies_read(job, false, &b)) return false;
    report_line("%s: %s, %s, at time %.12g", b.name, b.format, bodies_describe(&b), b.time);
    report_value("format", json_string(b.format));
    report_value("bodies", json_integer(b.count));
    report_value("dimensions", json_integer(b.dimensions));
    report_value("time", report_number(b.time));
    return true;
}
