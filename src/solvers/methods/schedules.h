/* The coefficients of the inner step: s_l, s_u and the two weights. */
#ifndef BILEVEL_SOLVERS_METHODS_SCHEDULES_H
#define BILEVEL_SOLVERS_METHODS_SCHEDULES_H

#include "solvers/methods/method.h"

/* Numbers that the steps read as inputs, so that changing them compiles nothing. The first three
 * are those that the solver may choose, in the order of bl_schedule. */
typedef enum setting_id {
    LOWER_STEP,
    UPPER_STEP,
    ALPHA_SCALE, /* c in min(c / k, 1) */
    IS_WARM,     /* 1 when y starts from where an earlier run ended */
    SETTING_COUNT
} setting_id;

enum {
    CHOSEN_COUNT = ALPHA_SCALE + 1
};

typedef struct schedules {
    variables settings;
    bool reads_upper; /* or else all but s_l are fixed */
    bool is_automatic[CHOSEN_COUNT];
} schedules;

/* Builds them into `at`, and notes which are left for the solver to choose. */
void build_schedules(schedules *built, inner_step *at);

static inline void set_setting(schedules *of, setting_id which, double number)
{
    variables_store_part(&of->settings, which, &number, 1);
}

static inline bool has_automatic_steps(const schedules *of)
{
    return of->is_automatic[LOWER_STEP] || of->is_automatic[UPPER_STEP] ||
           of->is_automatic[ALPHA_SCALE];
}

/* Checks the text of an option that gives a schedule, and the value that one has at step k. */
bl_status check_schedule_text(const options *settings, bl_schedule which, fault *failure);
bl_status check_schedule_value(bl_schedule which, double value, int64_t k, fault *failure);

/* What an option's formula gives at step k. One that is left to the solver counts as 1, or 1/k. */
double schedule_at(const options *settings, bl_schedule which, double k);

/* Whether the steps tend to the method's own solution of the lower level as K grows. */
bool schedules_tend_to_solution(const model *of, bool reads_upper);

/* s_l as an option or the graph gives it, or BL_NONE. Failures stick to the graph. */
bl_value given_lower_step(const model *of);

bool schedule_is(const options *settings, bl_schedule which, const char *word);
bool schedule_is_formula(const options *settings, bl_schedule which);

#endif
