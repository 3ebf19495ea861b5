/* Reports a recording and how it is imaged, as lines and as JSON. What is unknown is null. */
#ifndef CLI_BEAMFORM_SUMMARY_H
#define CLI_BEAMFORM_SUMMARY_H

#include "beamform/source.h"

/* The frames, and for echoes their sampling, the probe and the waves. */
void summary_of_recording(const source *s);

void summary_of_grid(const source *s);
void summary_of_method(const source *s, pentad_type precision);

/* {min, max, count}, each end times `scale`. */
json_t *summary_axis(const pentad_beamform_axis *axis, double scale);

/* Whether its images are sums of RF that is not demodulated. */
bool sums_real_rf(const source *s);

/* The method as a plan has settled it, for calls of `frames` frames. */
void summary_of_plan(const source *s, const pentad_beamform_info *info, int64_t frames);

#endif
