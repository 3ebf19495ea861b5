/* For the few loops of the command that the compiler vectorises, and that take most of its time. */
#ifndef CLI_WIDEST_VECTORS_H
#define CLI_WIDEST_VECTORS_H

#include <stdint.h> /* Which names the C library. */

/* Compiles a static function for AVX-512 and AVX2 too, and lets the loader choose. */
#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12
#define WIDEST_VECTORS __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define WIDEST_VECTORS
#endif

#endif
