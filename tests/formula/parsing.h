/* Shorthands for the tests of problem files. */
#ifndef BILEVEL_TESTS_FORMULA_PARSING_H
#define BILEVEL_TESTS_FORMULA_PARSING_H

#include "support/support.h"

#include <stdio.h>

/* The first two lines of most cases, and two that end a case. */
#define VARIABLES "upper x = 3\nlower y[2] = [1, -2]\n"
#define OBJECTIVES "\nF = x^2\nf = sum(y^2)\n"

static inline bl_status parse_into(bl_problem_file *file, const char *text)
{
    return bl_problem_file_parse(file, "t.blp", text, (int64_t)strlen(text));
}

static inline bl_problem_file *parsed(const char *text)
{
    bl_problem_file *file = bl_problem_file_create(BL_F64);
    if (parse_into(file, text) != BL_OK)
        fail_msg("%s", bl_problem_file_error(file));
    return file;
}

/* `place` is "line:column". */
static inline void assert_refused(const char *text, bl_status status, const char *place,
                                  const char *part)
{
    bl_problem_file *file = bl_problem_file_create(BL_F64);
    if (parse_into(file, text) != status)
        fail_msg("not %s: %.200s\n%s", bl_status_name(status), text, bl_problem_file_error(file));
    char start[64];
    snprintf(start, sizeof start, "t.blp:%s: ", place);
    assert_contains(bl_problem_file_error(file), start);
    assert_contains(bl_problem_file_error(file), part);
    bl_problem_file_destroy(file);
}

/* Reads a name at the start of x, after the inner steps that the options ask for. */
static inline void read_name(bl_problem_file *file, const char *options, const char *name,
                             double *numbers, int64_t count)
{
    bl_solver *solver = solver_with(bl_problem_file_graph(file), options);
    assert_status(solver, bl_solver_read(solver, bl_problem_file_value(file, name), numbers, count),
                  BL_OK);
    bl_solver_destroy(solver);
}

static inline double number_named(bl_problem_file *file, const char *name)
{
    double number = NAN;
    read_name(file, "method=rhg K=1 lower-step=0.25", name, &number, 1);
    return number;
}

#endif
