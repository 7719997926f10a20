/* Reads the solver flags, and passes them on to solvers. */
#include "run/plan.h"
#include "data/spelling.h"
#include "processes/processes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* An empty item stays in the list, for the library to refuse. */
static text_list split_in_lower_case(const char *text)
{
    char *folded = fold_case(text);
    text_list list = text_list_split(folded);
    free(folded);
    return list;
}

bl_dtype plan_dtype(const arguments *given)
{
    return strcasecmp(argument(given, "dtype"), "f32") == 0 ? BL_F32 : BL_F64;
}

static bool is_either(const plan *self, const char *name, const char *one, const char *other)
{
    const char *text = argument(self->given, name);
    if (strcasecmp(text, one) == 0 || strcasecmp(text, other) == 0)
        return true;
    char *message = format_text("%s cannot be \"%s\"; it takes %s or %s", name, text, one, other);
    plan_complain(self, message);
    free(message);
    return false;
}

static bool can_resume(const plan *self)
{
    if (self->resume && !self->has_checkpoints)
        plan_complain(self, "resume needs --out DIR, the folder of the checkpoints");
    return !self->resume || self->has_checkpoints;
}

static bool library_accepts(const plan *self)
{
    bl_graph *graph = bl_graph_create(self->dtype);
    bl_solver *solver = bl_solver_create(graph);
    bl_status status = BL_OK;
    for (int m = 0; m < self->methods.count; m++)
        for (int k = 0; k < self->step_counts.count && status == BL_OK; k++)
            status =
                plan_configure(self, solver, self->methods.items[m], self->step_counts.items[k]);
    if (status != BL_OK)
        plan_complain(self, bl_solver_error(solver));
    bl_solver_destroy(solver);
    bl_graph_destroy(graph);
    return status == BL_OK;
}

bool plan_read(plan *self, const arguments *given)
{
    *self = (plan){
        .given = given,
        .methods = split_in_lower_case(argument(given, "method")),
        .step_counts = split_in_lower_case(argument(given, "K")),
        .dtype = plan_dtype(given),
        .out = process_is_first() ? argument(given, "out") : NULL,
        .has_checkpoints = argument(given, "out") != NULL,
        .minutes = INFINITY,
        .seeds = 1,
        .resume = argument(given, "resume") != NULL,
        .profile = argument(given, "profile") != NULL,
        .check = argument(given, "check") != NULL,
        .diagnose = strcasecmp(argument(given, "diagnose"), "on") == 0,
        .json = argument(given, "json") != NULL,
        .quiet = argument(given, "quiet") || !process_is_first(),
    };
    return argument_real(given, "minutes", 0, 1e6, &self->minutes) &&
           argument_count(given, "seeds", 1, 1000, &self->seeds) &&
           argument_real(given, "save-every", 0, 1e6, &self->save_interval) && can_resume(self) &&
           is_either(self, "dtype", "f32", "f64") && is_either(self, "diagnose", "on", "off") &&
           library_accepts(self);
}

void plan_release(plan *self)
{
    text_list_release(&self->methods);
    text_list_release(&self->step_counts);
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
        /* Some drivers have a budget of their own, unless one is set. */
        if (strcmp(name, "iters") != 0 || argument_is_given(self->given, name) ||
            strcmp(text, bl_option_default(i)) != 0)
            status = bl_solver_set(solver, name, text);
    }
    return status;
}

void plan_complain(const plan *self, const char *message)
{
    char *option = format_text("%.*s", (int)strcspn(message, " :"), message);
    complain_of_argument(self->given, option, message);
    free(option);
}

double plan_number(const plan *self, const char *option)
{
    return strtod(argument(self->given, option), NULL);
}
