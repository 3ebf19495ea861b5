/* pentad doctor: what is built in, what the machine has, and whether every engine works on it. */
#include <unistd.h>

#include "job.h"

static const struct {
    const char *extension, *library;
    bool is_built;
} optional_formats[] = {
#ifdef PENTAD_HAVE_HDF5
    {".hdf5", "libhdf5", true}, /* With it come UFF, PICMUS and .mat of version 7.3. */
#else
    {".hdf5", "libhdf5", false},
#endif
#ifdef PENTAD_HAVE_GIF
    {".gif", "giflib", true},
#else
    {".gif", "giflib", false},
#endif
#ifdef PENTAD_HAVE_TIFF
    {".tiff", "libtiff", true},
#else
    {".tiff", "libtiff", false},
#endif
#ifdef PENTAD_HAVE_XZ
    {".xz", "liblzma", true},
#else
    {".xz", "liblzma", false},
#endif
};

static void describe_build(const pentad_system_info *system)
{
    const int cuda = system->cuda_version;
    const char *toolkit = cli_format("%d.%d", cuda / 1000, cuda % 1000 / 10);
    report_line("pentad %s, built %s", pentad_version(),
                cuda ? cli_format("with CUDA %s", toolkit) : "without CUDA");
    report_value("version", json_string(pentad_version()));
    report_value("cuda", cuda ? json_string(toolkit) : json_null());

    const char *present = "tables, .npy, .mat, .png, .bmp, .mhd, .nrrd, .vti, .svg", *absent = "";
    json_t *formats = json_object();
    for (size_t k = 0; k < sizeof optional_formats / sizeof *optional_formats; k++) {
        const char *extension = optional_formats[k].extension;
        json_object_set_new(formats, extension + 1, json_boolean(optional_formats[k].is_built));
        if (optional_formats[k].is_built)
            present = cli_format("%s, %s", present, extension);
        else
            absent = cli_format("%s; no %s, which needs %s", absent, extension,
                                optional_formats[k].library);
    }
    report_line("Files: %s%s", present, absent);
    report_value("optional_formats", formats);
}

static bool describe_machine(const cli_job *job, const pentad_system_info *system)
{
    const int threads = pentad_context_threads(job->ctx);
    report_line("CPU:   %s, %s, %d thread%s, %.3g GB", system->cpu, system->isa, threads,
                threads == 1 ? "" : "s", (double)pentad_host_memory() / 1e9);
    report_value("cpu",
                 json_pack("{so ss si sI}", "name", report_text(system->cpu), "isa", system->isa,
                           "threads", threads, "memory_bytes", (json_int_t)pentad_host_memory()));

    if (system->gpus == 0) report_line("GPU:   none (%s)", system->gpu_problem);
    report_value("gpu_problem", system->gpus ? json_null() : report_text(system->gpu_problem));

    json_t *gpus = json_array();
    int device = 0;
    for (pentad_gpu_info gpu; device < system->gpus; device++) {
        if (!cli_check(pentad_describe_gpu(device, &gpu, sizeof gpu), NULL)) break;
        report_line("GPU %d: %s, sm_%d, %d multiprocessors, %.3g GB", device, gpu.name,
                    gpu.capability, gpu.multiprocessors, (double)gpu.memory_bytes / 1e9);
        json_array_append_new(gpus, json_pack("{so si si sI}", "name", report_text(gpu.name),
                                              "capability", gpu.capability, "multiprocessors",
                                              gpu.multiprocessors, "memory_bytes",
                                              (json_int_t)gpu.memory_bytes));
    }
    report_value("gpus", gpus);
    return device == system->gpus;
}

typedef struct rank_place {
    char node[72];
    int threads, gpu; /* -1 for none. */
} rank_place;

static bool describe_ranks(const cli_job *job, bool has_gpu)
{
    rank_place own = {.threads = pentad_context_threads(job->ctx),
                      .gpu = has_gpu ? pentad_context_device(job->ctx) : -1};
    gethostname(own.node, sizeof own.node - 1);
    const rank_place *places = team_gather(&own, sizeof own);
    if (!places) return false;

    json_t *list = json_array();
    for (int rank = 0; rank < team_size(); rank++) {
        const rank_place *p = &places[rank];
        report_line("Rank %d: %s, %s, %s", rank, p->node, cli_counted(p->threads, "thread"),
                    p->gpu < 0 ? "no GPU" : cli_format("GPU %d", p->gpu));
        json_array_append_new(list, json_pack("{so si so}", "node", report_text(p->node), "threads",
                                              p->threads, "gpu",
                                              p->gpu < 0 ? json_null() : json_integer(p->gpu)));
    }
    report_value("places", list);
    return true;
}

enum { BACKENDS = PENTAD_BACKEND_REFERENCE + 1 };

/* A back end without a context is not checked. */
static bool check_engine(const cli_engine *engine, pentad_context *const *contexts, json_t *checks)
{
    const char *row = cli_format("%-9s", engine->name);
    for (int backend = PENTAD_BACKEND_CUDA; backend < BACKENDS; backend++) {
        if (!contexts[backend]) continue;
        pentad_verification verdict;
        pentad_verification_init(&verdict, sizeof verdict);
        if (!engine->check(contexts[backend], &verdict)) return false;

        const char *name = pentad_backend_name((pentad_backend)backend);
        row = cli_format("%s  %s %s", row, name, verdict.passed ? "ok" : "FAILED");
        json_array_append_new(checks, json_pack("{ss ss so}", "engine", engine->name, "backend",
                                                name, "verify", report_verdict(&verdict)));
        if (!verdict.passed)
            cli_error(CLI_EXIT_UNVERIFIED, "%s gives a wrong answer on %s", engine->name, name);
    }
    report_line("%s", row);
    return true;
}

static bool run_doctor(cli_job *job)
{
    pentad_system_info system;
    if (!cli_check(pentad_describe_system(&system, sizeof system), NULL)) return false;
    describe_build(&system);
    if (!describe_machine(job, &system)) return false;

    const pentad_backend asked = pentad_context_backend(job->ctx);
    const bool has_gpu = job_fastest_backend(job) == PENTAD_BACKEND_CUDA;
    if (asked == PENTAD_BACKEND_AUTO && system.gpus > 0 && !has_gpu)
        report_note("the GPU cannot be used: %s", pentad_last_error());

    if (team_is_joined() && !describe_ranks(job, has_gpu)) return false;

    pentad_context *contexts[BACKENDS] = {0};
    for (int backend = PENTAD_BACKEND_CUDA; backend < BACKENDS; backend++) {
        if (asked != PENTAD_BACKEND_AUTO && backend != (int)asked) continue;
        if (backend == PENTAD_BACKEND_CUDA && !has_gpu) continue;
        contexts[backend] = job_context(job, (pentad_backend)backend);
        if (!contexts[backend]) return false;
    }

    report_line("%s", "");
    json_t *checks = json_array();
    bool ok = true;
    for (const cli_engine *const *engine = cli_engines; ok && *engine; engine++)
        ok = check_engine(*engine, contexts, checks);
    report_value("checks", checks);
    /* Only the leader's report is printed, so a wrong answer elsewhere must end the run. */
    return ok && (team_leads() || cli_exit_status() == CLI_EXIT_OK);
}

const cli_command doctor_command = {
    .verb = "doctor",
    .summary = "describe this build and machine, and check every engine on every back end",
    .details = "Each check is a small computation, verified against the reference. "
               "With --backend, only that one is checked.",
    .example = "pentad doctor",
    .is_distributed = true,
    .run = run_doctor};
