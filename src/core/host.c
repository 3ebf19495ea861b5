#include "core/host.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#include <xmmintrin.h>
#endif

static const char *const isa_names[] = {"baseline", "avx2", "avx512"};

static pentad_isa widest_isa(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return PENTAD_ISA_BASELINE;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512vl"))
        return PENTAD_ISA_AVX2;
    return PENTAD_ISA_AVX512;
#else
    return PENTAD_ISA_BASELINE;
#endif
}

pentad_status pentad_host_isa(pentad_isa *isa)
{
    *isa = widest_isa();
    const char *forced = getenv("PENTAD_ISA");
    if (!forced || !*forced) return PENTAD_OK;

    for (size_t k = 0; k < PENTAD_LENGTH(isa_names); k++) {
        if (strcmp(forced, isa_names[k]) != 0) continue;
        if (k > (size_t)*isa)
            return pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "PENTAD_ISA is %s, which this processor lacks; its widest is %s",
                               forced, isa_names[*isa]);
        *isa = (pentad_isa)k;
        return PENTAD_OK;
    }
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "PENTAD_ISA is '%s'; use avx512, avx2 or baseline",
                       forced);
}

const char *pentad_isa_name(pentad_isa isa)
{
    return isa_names[isa];
}

static pthread_once_t facts_once = PTHREAD_ONCE_INIT;
static char processor_name[64] = "CPU";
static size_t memory_bytes = SIZE_MAX;

static void find_processor_name(void)
{
#ifdef __x86_64__
    unsigned words[13] = {0};
    for (size_t leaf = 0; leaf < 3; leaf++) {
        unsigned *w = words + 4 * leaf;
        if (!__get_cpuid(0x80000002U + (unsigned)leaf, w, w + 1, w + 2, w + 3)) return;
    }
    const char *name = (const char *)words + strspn((const char *)words, " ");
    int length = (int)strlen(name);
    while (length > 0 && name[length - 1] == ' ') length--;
    if (length > 0) snprintf(processor_name, sizeof processor_name, "%.*s", length, name);
#endif
}

/* Linux grants more memory than there is and kills the process later, so the limit is ours. */
static void find_memory(void)
{
    const long pages = sysconf(_SC_PHYS_PAGES), page_bytes = sysconf(_SC_PAGESIZE);
    if (pages > 0 && page_bytes > 0) memory_bytes = (size_t)pages * (size_t)page_bytes;

    struct rlimit cap;
    if (getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur < memory_bytes) memory_bytes = cap.rlim_cur;
    if (getrlimit(RLIMIT_DATA, &cap) == 0 && cap.rlim_cur < memory_bytes)
        memory_bytes = cap.rlim_cur;

    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re");
    if (!file) return;
    char text[32];
    const unsigned long long limit = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    if (limit > 0 && limit < memory_bytes) memory_bytes = limit;
    fclose(file);
}

static void find_facts(void)
{
    find_processor_name();
    find_memory();
}

const char *pentad_host_name(void)
{
    pthread_once(&facts_once, find_facts);
    return processor_name;
}

size_t pentad_host_memory(void)
{
    pthread_once(&facts_once, find_facts);
    return memory_bytes;
}

double pentad_host_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool is_forked;

static void note_fork(void)
{
    is_forked = true;
}

/* Linux flags a process that has forked and not yet started another program. */
static bool was_forked_before_loading(void)
{
    enum { FIELDS_TO_FLAGS = 7, FORKED_WITHOUT_EXEC = 0x40 };

    FILE *file = fopen("/proc/self/stat", "re");
    if (!file) return false;
    char text[256];
    const char *field = fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
    fclose(file);
    for (int k = 0; k < FIELDS_TO_FLAGS && field; k++) field = strchr(field + 1, ' ');
    return field && strtoul(field, NULL, 10) & FORKED_WITHOUT_EXEC;
}

/* The parent may have started OpenMP's threads through another library, and never loaded ours. */
__attribute__((constructor)) static void watch_for_fork(void)
{
    is_forked = was_forked_before_loading();
    pthread_atfork(NULL, NULL, note_fork);
}

bool pentad_host_is_forked(void)
{
    return is_forked;
}

#if defined(__x86_64__)

pentad_float_mode pentad_float_mode_reset(void)
{
    enum { DEFAULT_MXCSR = 0x1F80 };

    const pentad_float_mode mode = _mm_getcsr();
    _mm_setcsr(DEFAULT_MXCSR);
    return mode;
}

void pentad_float_mode_restore(pentad_float_mode mode)
{
    _mm_setcsr((unsigned)mode);
}

#elif defined(__aarch64__)

pentad_float_mode pentad_float_mode_reset(void)
{
    pentad_float_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    pentad_float_mode_restore(0);
    return mode;
}

void pentad_float_mode_restore(pentad_float_mode mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#else
#error "Pentad builds for x86-64 and 64-bit Arm"
#endif
