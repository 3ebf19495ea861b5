/* pentad demo: each engine's showpiece, as a table and as one self-contained page. */
#include <stdlib.h>

#include "job.h"
#include "outputs.h"

#define DEFAULT_PAGE "pentad-demo.html"

static const char page_head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>Pentad demo</title>\n<style>\n"
    "body { font: 16px/1.5 system-ui, sans-serif; color: #1c2330; background: #f3f5f8;\n"
    "       max-width: 1200px; margin: 2rem auto; padding: 0 1rem }\n"
    "main { display: grid; gap: 1.25rem;\n"
    "       grid-template-columns: repeat(auto-fill, minmax(min(100%, 480px), 1fr)) }\n"
    "section { background: #fff; border-radius: 8px; padding: 1rem 1.25rem;\n"
    "          box-shadow: 0 1px 3px #0002 }\n"
    "h1, h2 { margin: 0 } h2 { font-size: 1.15rem } h2 span { font-weight: 400; color: #566 }\n"
    "section > svg { display: block; width: 100%; height: auto; max-height: 440px; margin: .5rem 0 "
    "}\n"
    ".check { font-size: .9rem; color: #566 }\n"
    ".passed { color: #17692f } .failed { color: #b3261e }\n"
    "</style>\n<h1>Pentad</h1>\n";

static const char *verdict_text(const pentad_verification *v)
{
    return cli_format("%s: %s", v->passed ? "verified" : "FAILED", report_error_and_bound(v));
}

static bool write_section(FILE *page, const cli_engine *engine, const demo_run *run, double seconds)
{
    fprintf(page, "<section>\n<h2>%s <span>", engine->name);
    figure_write_escaped(page, engine->summary);
    fputs("</span></h2>\n", page);
    if (!figure_write_svg(page, &run->figure)) return false;
    fputs("<p>", page);
    figure_write_escaped(page, run->caption);
    fputs("</p>\n<p class=\"check\">", page);
    figure_write_escaped(page, run->check);
    fprintf(page, "<br>Computed in %s; <b class=\"%s\">%s</b></p>\n</section>\n",
            report_duration(seconds), run->verification.passed ? "passed" : "failed",
            verdict_text(&run->verification));
    return true;
}

static bool show_engine(cli_job *job, const cli_engine *engine, FILE *page, json_t *results)
{
    const cli_arena_mark mark = cli_mark();
    const double earlier = job->seconds;
    demo_run run = {.job = job};
    pentad_verification_init(&run.verification, sizeof run.verification);
    if (!engine->demo(&run)) return false;

    const double seconds = job->seconds - earlier;
    if (!write_section(page, engine, &run, seconds)) return false;
    report_line("%-9s %-46s %8s  %s", engine->name, run.task, report_duration(seconds),
                verdict_text(&run.verification));
    json_array_append_new(results, json_pack("{ss ss so so}", "engine", engine->name, "task",
                                             run.task, "seconds", report_number(seconds), "verify",
                                             report_verdict(&run.verification)));
    if (!run.verification.passed)
        cli_error(CLI_EXIT_UNVERIFIED, "%s failed verification", engine->name);
    cli_release_to(mark);
    return true;
}

static bool write_page(cli_job *job, FILE *page)
{
    fputs(page_head, page);
    fputs("<p>Five computations on made inputs, run on ", page);
    figure_write_escaped(page, job_describe_backend(job->ctx));
    fputs(" and checked against a plain reference.</p>\n<main>\n", page);

    json_t *results = json_array();
    bool ok = true;
    for (const cli_engine *const *engine = cli_engines; ok && *engine; engine++)
        ok = show_engine(job, *engine, page, results);
    report_value("engines", results);
    fputs("</main>\n</html>\n", page);
    return ok;
}

static bool run_demo(cli_job *job)
{
    if (!job_wants(job, "page", FORMAT_PAGE) && !outputs_add(job, DEFAULT_PAGE)) return false;
    job->ctx = job_context(job, job_fastest_backend(job));
    if (!job->ctx) return false;

    char *text = NULL;
    size_t length = 0;
    FILE *page = open_memstream(&text, &length);
    if (!page) return cli_fail("no memory for the page");
    bool ok = write_page(job, page);
    const bool is_whole = !ferror(page);
    if (fclose(page) != 0 || !is_whole) ok = cli_fail("no memory for the page");
    ok = ok && job_write(job, "page", &(cli_content){.page = text});
    free(text);
    return ok;
}

const cli_command demo_command = {
    .verb = "demo",
    .summary = "run and verify all five engines, and write a page of figures",
    .details = "Makes its own inputs, and uses the GPU if there is one. "
               "Without -o the page is " DEFAULT_PAGE ".",
    .example = "pentad demo -o demo.html",
    .results = (const cli_result[]){{"page", FORMAT_PAGE, "a figure for each engine"}, {0}},
    .run = run_demo};
