/* Reads the solver flags, and passes them on to solvers. */
#include "plan.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Items come out in lower case. An empty one stays in the list, for the library to refuse. */
static word_list split_at_commas(const char *text)
{
    word_list list = {.storage = format_text("%s", text)};
    list.words = allocate(strlen(text) + 1, sizeof *list.words);
    for (char *letter = list.storage; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    for (char *word = list.storage; word;) {
        list.words[list.count++] = word + strspn(word, " ");
        word = strchr(word, ',');
        if (word)
            *word++ = '\0';
    }
    return list;
}

static bool read_dtype(plan *self)
{
    const char *text = argument(self->given, "dtype");
    self->dtype = strcmp(text, "f64") == 0 ? BL_F64 : BL_F32;
    if (self->dtype == BL_F64 || strcmp(text, "f32") == 0)
        return true;
    complain("--dtype takes f32 or f64, not \"%s\"", text);
    return false;
}

static bool library_accepts(const plan *self)
{
    bl_graph *graph = bl_graph_create(self->dtype);
    bl_solver *solver = bl_solver_create(graph);
    bl_status status = BL_OK;
    for (int m = 0; m < self->methods.count; m++)
        for (int k = 0; k < self->step_counts.count && status == BL_OK; k++)
            status =
                plan_configure(self, solver, self->methods.words[m], self->step_counts.words[k]);
    if (status != BL_OK)
        complain("%s", bl_solver_error(solver));
    bl_solver_destroy(solver);
    bl_graph_destroy(graph);
    return status == BL_OK;
}

bool plan_read(plan *self, const arguments *given)
{
    *self = (plan){
        .given = given,
        .methods = split_at_commas(argument(given, "method")),
        .step_counts = split_at_commas(argument(given, "K")),
        .json = argument(given, "json") != NULL,
        .quiet = argument(given, "quiet") != NULL,
    };
    return read_dtype(self) && library_accepts(self);
}

void plan_release(plan *self)
{
    free(self->methods.storage);
    free(self->methods.words);
    free(self->step_counts.storage);
    free(self->step_counts.words);
}

bl_status plan_configure(const plan *self, bl_solver *solver, const char *method,
                         const char *step_count)
{
    bl_status status = BL_OK;
    for (int i = 0; bl_option_name(i) && status == BL_OK; i++) {
        const char *name = bl_option_name(i);
        const char *text = argument(self->given, name);
        if (strcmp(name, "method") == 0)
            text = method;
        else if (strcmp(name, "K") == 0)
            text = step_count;
        status = bl_solver_set(solver, name, text);
    }
    return status;
}

double plan_number(const plan *self, const char *option)
{
    return strtod(argument(self->given, option), NULL);
}
