/* Lays out the results of `bilevel solve`. */
#include "solve/solve_report.h"

#include "files/atomic_file.h"
#include "files/npz.h"
#include "files/output.h"
#include "run/checkpointer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DIGITS = 6,
    MOST_SHOWN = 4, /* elements of one variable */
    LINE_WIDTH = 96
};

static json_t *array_or_null(const solution *found, const double *numbers, int64_t count)
{
    if (found->run.status < 0)
        return json_null();
    json_t *array = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(array, number_or_null(numbers[i]));
    return array;
}

void print_solution_json(const problem *solved, const solution *found)
{
    json_t *object = run_as_json(&found->run);
    json_object_set_new(object, "file", text_as_json(solved->path));
    json_object_set_new(object, "x", array_or_null(found, found->x, solved->x.size));
    json_object_set_new(object, "y", array_or_null(found, found->y, solved->y.size));
    json_object_set_new(object, "hypergradient",
                        array_or_null(found, found->hypergradient, solved->x.size));
    json_t *constraints = json_array();
    for (int i = 0; i < solved->constraints.count; i++) {
        const variable *one = &solved->constraints.variables[i];
        json_array_append_new(
            constraints,
            json_pack("{sssoso}", "name", one->name, "slack",
                      array_or_null(found, found->slacks + one->offset, one->size), "multiplier",
                      array_or_null(found, found->multipliers + one->offset, one->size)));
    }
    json_object_set_new(object, "constraints", constraints);
    json_t *reports = json_object();
    for (const variable *one = solved->reports.variables;
         one < solved->reports.variables + solved->reports.count; one++)
        json_object_set_new(reports, one->name,
                            one->size == 1 && found->run.status >= 0
                                ? number_or_null(found->reports[one->offset])
                                : array_or_null(found, found->reports + one->offset, one->size));
    json_object_set_new(object, "reports", reports);
    print_json_line(object);
}

bool save_solution(const problem *solved, const solution *found, const run_request *request)
{
    const bl_graph *graph = bl_problem_file_graph(solved->file);
    const level *levels[] = {&solved->x, &solved->y, &solved->reports};
    const double *numbers[] = {found->x, found->y, found->reports};
    npz_member *members = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        for (const variable *one = levels[i]->variables;
             one < levels[i]->variables + levels[i]->count; one++) {
            int64_t shape[BL_MAX_RANK];
            for (int axis = 0; axis < BL_MAX_RANK; axis++)
                shape[axis] = bl_dim(graph, one->value, axis);
            members = grow_by_one(members, count, sizeof *members);
            members[count++] =
                (npz_member){one->name, npy_doubles(numbers[i] + one->offset,
                                                    bl_rank(graph, one->value), shape)};
        }
    size_t size;
    void *bytes = npz_encode(members, count, &size);
    char *stem = checkpointer_stem(&solved->settings, request, found->run.steps);
    char *path = format_text("%s.solution.npz", stem);
    output_protect_inputs(path);
    const int error = replace_file(path, bytes, size);
    if (error)
        complain("cannot write %s: %s", path, strerror(error));
    free(path);
    free(stem);
    free(bytes);
    free(members);
    return !error;
}

static char *variable_cell(const variable *one, const run *made_by, const double *level_numbers)
{
    const double *numbers = level_numbers + one->offset;
    if (made_by->status < 0 || one->size == 1)
        return number_cell(made_by->status < 0 ? NAN : numbers[0], DIGITS);
    if (one->size > MOST_SHOWN)
        return format_text("[%.*g, %.*g, ... %" PRId64 " in all]", DIGITS, numbers[0], DIGITS,
                           numbers[1], one->size);
    char list[MOST_SHOWN * 16] = "";
    for (int64_t i = 0; i < one->size; i++)
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%.*g", i ? ", " : "", DIGITS,
                 numbers[i]);
    return format_text("[%s]", list);
}

static void add_variables(table *rows, const problem *solved, const level *variables,
                          const solution *found, int count)
{
    for (int v = 0; v < variables->count; v++) {
        const variable *one = &variables->variables[v];
        table_add_row(rows, text_cell(one->name));
        for (const solution *at = found; at < found + count; at++)
            table_add_cell(rows, variable_cell(one, &at->run,
                                               variables == &solved->x   ? at->x
                                               : variables == &solved->y ? at->y
                                                                         : at->reports));
    }
}

static void add_constraints(table *rows, const level *constraints, const solution *found, int count)
{
    for (int i = 0; i < constraints->count; i++) {
        const variable *one = &constraints->variables[i];
        table_add_row(rows, format_text("slack of %s", one->name));
        for (const solution *at = found; at < found + count; at++)
            table_add_cell(rows, variable_cell(one, &at->run, at->slacks));
        table_add_row(rows, text_cell("  its multiplier"));
        for (const solution *at = found; at < found + count; at++)
            table_add_cell(rows, variable_cell(one, &at->run, at->multipliers));
    }
}

static void add_stat(table *rows, const char *title, bl_stat stat, int digits,
                     const solution *found, int count)
{
    table_add_row(rows, text_cell(title));
    for (int i = 0; i < count; i++)
        table_add_cell(rows, number_cell(found[i].run.stats[stat], digits));
}

static void add_bound(table *rows, const solution *found, int count)
{
    bool has_bound = false;
    for (int i = 0; i < count; i++)
        has_bound |= !isnan(found[i].run.stats[BL_STAT_UPPER_BOUND]);
    if (!has_bound)
        return;
    add_stat(rows, "bound on F", BL_STAT_UPPER_BOUND, DIGITS, found, count);
    add_stat(rows, "gap", BL_STAT_GAP, 2, found, count);
    table_add_row(rows, text_cell("global optimum"));
    for (int i = 0; i < count; i++)
        table_add_cell(
            rows, text_cell(found[i].run.stats[BL_STAT_PROVED] == 1 ? "proved" : "not proved"));
}

table solution_table(const problem *solved, const solution *found, int count)
{
    table rows = {0};
    table_add_row(&rows, format_text("K = %s", found->run.steps));
    for (int i = 0; i < count; i++)
        table_add_cell(&rows, text_cell(found[i].run.method));
    add_variables(&rows, solved, &solved->x, found, count);
    add_variables(&rows, solved, &solved->y, found, count);
    add_stat(&rows, "F", BL_STAT_UPPER, DIGITS, found, count);
    if (strcmp(found->run.steps, "auto") == 0)
        add_stat(&rows, "error in F", BL_STAT_UPPER_ERROR, 2, found, count);
    else
        add_stat(&rows, "F, y solved", BL_STAT_SOLVED_UPPER, DIGITS, found, count);
    add_bound(&rows, found, count);
    add_stat(&rows, "f", BL_STAT_LOWER, DIGITS, found, count);
    add_variables(&rows, solved, &solved->reports, found, count);
    add_constraints(&rows, &solved->constraints, found, count);
    add_stat(&rows, "|hypergradient|", BL_STAT_HYPERGRADIENT_NORM, 2, found, count);
    if (solved->settings.check) {
        table_add_row(&rows, text_cell("check, relative error"));
        for (int i = 0; i < count; i++)
            table_add_cell(&rows, number_cell(found[i].run.check_error, 2));
    }
    table_add_row(&rows, text_cell("lower solutions"));
    for (int i = 0; i < count; i++)
        table_add_cell(&rows, text_cell(run_solutions(&found[i].run)));
    table_add_row(&rows, text_cell("iterations"));
    for (int i = 0; i < count; i++)
        table_add_cell(&rows, format_text("%" PRId64, found[i].run.iterations));
    table_add_row(&rows, text_cell("status"));
    for (int i = 0; i < count; i++)
        table_add_cell(&rows, text_cell(bl_status_name(found[i].run.status)));
    return rows;
}

/* The test is local, so beside a warning, as of a nonconvex f, it promises too little. */
static bool has_a_sound_singleton(const run *one)
{
    return one->stats[BL_STAT_SINGLETON] == 1 && one->warnings.count == 0;
}

char *explain_difference(const solution *found, int count)
{
    if (count == 1 && strcmp(found->run.method, "auto") == 0)
        return found->run.stats[BL_STAT_RHG_BIASED] != 1
                   ? NULL
                   : format_text("RHG would give another answer, since descent on f does not reach "
                                 "this y. To compare\n"
                                 "the methods, add --method rhg,bda.");
    const run *bda = NULL;
    const run *other = NULL;
    for (const solution *at = found; at < found + count; at++) {
        if (at->run.status < 0)
            continue;
        if (strcmp(at->run.method, "bda") == 0)
            bda = &at->run;
        else if (!other)
            other = &at->run;
    }
    if (!bda || !other)
        return NULL;
    if (other->stats[BL_STAT_RHG_BIASED] == 1)
        return format_text("%s and bda differ because the lower level has many solutions. %s keeps "
                           "the one that descent\non f happens to reach, while bda steers to the "
                           "one that is best for F.",
                           other->method, other->method);
    if (has_a_sound_singleton(other) && has_a_sound_singleton(bda))
        return format_text("The lower level has one solution near each result, so %s is not biased "
                           "by a choice among\nseveral.",
                           other->method);
    return NULL;
}

/* The length of the first line: whole words, and at least one. */
static int line_length(const char *text)
{
    size_t length = strcspn(text, " ");
    for (size_t next = length; text[length]; length = next) {
        next += 1 + strcspn(text + length + 1, " ");
        if (next > LINE_WIDTH)
            break;
    }
    return (int)length;
}

void print_notes(const run *one)
{
    if (one->notes.count > 0 || one->plan)
        printf("\n%s\n", one->label);
    for (int i = one->plan ? -1 : 0; i < one->notes.count; i++) {
        const char *text = i < 0 ? one->plan : one->notes.items[i];
        for (char bullet = '-'; *text; bullet = ' ') {
            int length = line_length(text);
            printf("  %c %.*s\n", bullet, length, text);
            text += length + (text[length] == ' ');
        }
    }
    fflush(stdout);
}
