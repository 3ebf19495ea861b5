/* No struct that may grow ends in padding, where a new field would not change its size. */
#include <pentad/pentad.h>

#define ENDS_WITH(type, field)                                                                     \
    _Static_assert(sizeof(type) == offsetof(type, field) + sizeof((type){0}.field), #type)

ENDS_WITH(pentad_context_options, progress_interval);
ENDS_WITH(pentad_verification, reserved);
ENDS_WITH(pentad_system_info, gpu_problem);
ENDS_WITH(pentad_gpu_info, memory_bytes);
ENDS_WITH(pentad_transport, release);
ENDS_WITH(pentad_beamform_probe, lens_delay);
ENDS_WITH(pentad_beamform_transmits, pulse_delay);
ENDS_WITH(pentad_beamform_recording, offset);
ENDS_WITH(pentad_beamform_grid, point_count);
ENDS_WITH(pentad_beamform_options, expected_frames);
ENDS_WITH(pentad_beamform_info, first_pixel);
ENDS_WITH(pentad_laplace_domain, transfer);
ENDS_WITH(pentad_laplace_load, sides);
ENDS_WITH(pentad_laplace_options, monitor_user);
ENDS_WITH(pentad_laplace_info, floating_regions);
ENDS_WITH(pentad_laplace_report, outflow);
ENDS_WITH(pentad_laplace_tortuosity_options, monitor_user);
ENDS_WITH(pentad_laplace_tortuosity_report, depth);
ENDS_WITH(pentad_laplace_impedance_report, even);
ENDS_WITH(pentad_nbody_options, expected_calls);
ENDS_WITH(pentad_nbody_info, reserved);
ENDS_WITH(pentad_nbody_totals, internal_kinetic_energy);
ENDS_WITH(pentad_nbody_stepping, start_time);
ENDS_WITH(pentad_nbody_checkpoint_info, attachment_size);
ENDS_WITH(pentad_nbody_galaxy, softening);
ENDS_WITH(pentad_nbody_encounter, nodes);
ENDS_WITH(pentad_nbody_grid, reserved);
ENDS_WITH(pentad_qtm_options, reserved);
ENDS_WITH(pentad_reduce_options, reserved);
ENDS_WITH(pentad_reduce_accumulator_info, reserved);
