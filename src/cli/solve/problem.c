/* Loads a problem file, applies its `option` lines, and lists its variables. */
#include "solve/problem.h"

#include "files/output.h"
#include "run/resume.h"
#include "solve/loader.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_TRACKED = 5 /* each element of x gets a chart */
};

static bool parse(problem *self, bl_dtype dtype)
{
    loader files = {0};
    bl_status status;
    output_note_input(self->path);
    do {
        bl_problem_file_destroy(self->file);
        self->file = or_exit(bl_problem_file_create(dtype));
        files = (loader){self->path,
                         self->file,
                         self->given,
                         files.options_taken,
                         fingerprint_of_file(self->path),
                         .layout = files.layout};
        bl_problem_file_set_loader(self->file, load_data, &files);
        status = bl_problem_file_load(self->file, self->path);
        bl_problem_file_set_loader(self->file, NULL, NULL);
        loader_take_options(&files);
    } while (files.is_outdated);
    self->data = files.data;
    if (status != BL_OK)
        complain("%s", bl_problem_file_error(self->file));
    return status == BL_OK;
}

static bool read_options(problem *self)
{
    const bl_problem_file *file = self->file;
    for (int i = 0; bl_problem_file_option_name(file, i); i++)
        if (!argument_from_file(self->given, bl_problem_file_option_name(file, i),
                                bl_problem_file_option_text(file, i),
                                bl_problem_file_option_place(file, i)))
            return false;
    resume_fill_in(self->given, self->number);
    return plan_read(&self->settings, self->given);
}

static bool take_batches(problem *self)
{
    bl_graph *graph = bl_problem_file_graph(self->file);
    int64_t size = 0;
    if (!argument_count(self->given, "batch", 1, INT32_MAX, &size))
        return false;
    if (size == 0 || bl_estimate_by_batches(graph, size) == BL_OK)
        return true;
    complain("%s: %s", self->path, bl_graph_error(graph));
    return false;
}

static level list_level(bl_problem_file *file, const char *(*name_at)(const bl_problem_file *, int))
{
    level self = {0};
    for (const char *name; (name = name_at(file, self.count));) {
        bl_value value = bl_problem_file_value(file, name);
        int64_t size = bl_size(bl_problem_file_graph(file), value);
        self.variables = grow_by_one(self.variables, (size_t)self.count, sizeof *self.variables);
        self.variables[self.count++] = (variable){name, value, self.size, size};
        self.size += size;
    }
    return self;
}

static level list_constraints(const bl_graph *graph)
{
    level self = {0};
    for (const char *name; (name = bl_constraint_name(graph, self.count)); self.count++) {
        self.variables = grow_by_one(self.variables, (size_t)self.count, sizeof *self.variables);
        self.variables[self.count] =
            (variable){name, BL_NONE, self.size, bl_constraint_size(graph, self.count)};
        self.size += self.variables[self.count].size;
    }
    return self;
}

static bl_status read_x(const void *x, bl_solver *solver, double *numbers)
{
    return level_read(x, solver, bl_solver_read, numbers);
}

static tracker track_elements(const level *x)
{
    tracker self = {.read = read_x, .owner = x};
    if (x->size > MOST_TRACKED)
        return self;
    for (const variable *one = x->variables; one < x->variables + x->count; one++)
        for (int64_t i = 0; i < one->size; i++)
            text_list_add(&self.names, one->size == 1
                                           ? format_text("%s", one->name)
                                           : format_text("%s[%" PRId64 "]", one->name, i));
    return self;
}

bool problem_load(problem *self, const char *path, int number, const arguments *command_line)
{
    double start = seconds_now();
    *self = (problem){.path = path, .number = number, .given = arguments_copy(command_line)};
    resume_fill_in(self->given, number); /* for how to read the data */
    /* The file may name its own type, which is known only after parsing it. */
    bl_dtype guess = plan_dtype(self->given);
    if (!parse(self, guess) || !read_options(self))
        return false;
    if ((self->settings.dtype != guess && !parse(self, self->settings.dtype)) ||
        !take_batches(self))
        return false;
    self->x = list_level(self->file, bl_problem_file_upper);
    self->y = list_level(self->file, bl_problem_file_lower);
    self->reports = list_level(self->file, bl_problem_file_report);
    self->constraints = list_constraints(bl_problem_file_graph(self->file));
    self->elements = track_elements(&self->x);
    self->loading_seconds = seconds_now() - start;
    return true;
}

void problem_release(problem *self)
{
    text_list_release(&self->elements.names);
    free(self->x.variables);
    free(self->y.variables);
    free(self->reports.variables);
    free(self->constraints.variables);
    plan_release(&self->settings);
    arguments_destroy(self->given);
    bl_problem_file_destroy(self->file);
}

bl_status level_read(const level *self, bl_solver *solver, variable_reader read, double *numbers)
{
    bl_status status = BL_OK;
    for (int i = 0; i < self->count && status == BL_OK; i++) {
        const variable *one = &self->variables[i];
        status = read(solver, one->value, numbers + one->offset, one->size);
    }
    return status;
}
