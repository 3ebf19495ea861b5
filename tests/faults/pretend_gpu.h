/* A GPU that runs no kernels and whose memory is the host's, so that staging runs on any machine.
 */
#ifndef TESTS_FAULTS_PRETEND_GPU_H
#define TESTS_FAULTS_PRETEND_GPU_H

#include <pentad/core.h>

/* Lets a `cpu` or `reference` context allocate and take device and pinned arrays. */
void attach_pretend_gpu(pentad_context *ctx);

#endif
