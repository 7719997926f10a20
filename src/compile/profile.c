/* Times a program's instructions, and lists them. */
#include "compile/profile.h"

#include "compile/loop.h"
#include "core/memory.h"

#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>

bool profile_init(program_profile *made, const program *compiled)
{
    *made = (program_profile){.program = compiled,
                              .each = allocate_zeroed(compiled->timer_count, sizeof(double))};
    return made->each != NULL;
}

void profile_free(program_profile *made)
{
    free(made->each);
}

void profile_run(program_profile *made, workspace *space, void *record)
{
    space->seconds = made->each;
    made->seconds -= omp_get_wtime();
    program_run(made->program, space, record);
    made->seconds += omp_get_wtime();
    made->runs++;
    space->seconds = NULL;
}

static program_profile profile_of_body(const program_profile *made, const scan_loop *scan)
{
    return (program_profile){.program = &scan->body, .each = made->each + scan->first_timer};
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as scans are nested
void profile_add_up(const program_profile *made, work_and_span *total)
{
    const group *groups = made->program->groups;
    for (const group *next = groups; next < groups + made->program->group_count; next++) {
        if (next->loop) {
            const program_profile body = profile_of_body(made, next->loop);
            profile_add_up(&body, total);
            continue;
        }
        int64_t tallest = 0;
        for (int64_t chunk = 0; next->chunks > 1 && chunk < next->chunks; chunk++)
            tallest = larger(tallest, first_row_of(next, chunk + 1) - first_row_of(next, chunk));
        for (int32_t at = next->first; at < next->first + next->count; at++) {
            total->work += made->each[at];
            total->span += made->each[at] * (tallest ? (double)tallest / (double)next->rows : 1);
        }
    }
}

static void write_instruction(const program_profile *made, int32_t at, int indent, FILE *text)
{
    const instruction *listed = &made->program->instructions[at];
    fprintf(text, "%10.3f ms%*s%s", 1e3 * made->each[at], indent, "", listed->site->op->name);
    for (int i = 0; i < listed->site->arity; i++)
        fprintf(text, " %s", shape_print(&listed->site->in[i]).text);
    fprintf(text, " -> %s%s\n", shape_print(&listed->site->out).text,
            listed->out.region == IN_RECORD ? ", kept" : "");
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as scans are nested
static void write_group(const program_profile *made, const group *listed, FILE *text)
{
    if (listed->loop) {
        const program_profile body = profile_of_body(made, listed->loop);
        fprintf(text, "%15sa scan of %" PRId64 " steps:\n", "", listed->loop->steps);
        for (int32_t i = 0; i < body.program->group_count; i++)
            write_group(&body, &body.program->groups[i], text);
        fprintf(text, "%15sthe end of the scan\n", "");
        return;
    }
    if (listed->is_flat) {
        fprintf(text, "%10.3f ms  %d small ops as a flat program of %d operations\n",
                1e3 * made->each[listed->first], listed->flat.member_count, listed->flat.op_count);
        return;
    }
    const bool is_tiled = listed->count > 1 || listed->tile_rows < listed->rows;
    if (is_tiled)
        fprintf(text,
                "%15sfused over %" PRId64 " rows, in %" PRId64 " chunks and tiles of %" PRId64
                ":\n",
                "", listed->rows, listed->chunks, listed->tile_rows);
    for (int32_t at = listed->first; at < listed->first + listed->count; at++)
        write_instruction(made, at, is_tiled ? 4 : 2, text);
}

void profile_write(const program_profile *made, const char *title, FILE *text)
{
    const program *compiled = made->program;
    if (made->runs == 0)
        return;
    fprintf(text, "\n%s: %" PRId64 " run%s in %.3f ms; keeps %zu bytes\n", title, made->runs,
            made->runs == 1 ? "" : "s", 1e3 * made->seconds, compiled->record_bytes);
    for (int32_t i = 0; i < compiled->group_count; i++)
        write_group(made, &compiled->groups[i], text);
}
