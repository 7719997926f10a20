/* Is the optimum one that no x nearby approaches? A penalty of exactly 0 is the usual case: the
 * follower then has many solutions, and F picks one that fits its own data. */
#include "core/vectors.h"
#include "solvers/diagnosis/diagnose.h"
#include "solvers/lower/search.h"
#include "solvers/outer/random_start.h"

enum {
    MOST_AXES = 8,
    RANDOM_MOVES = 8
};

static const double stride = 1e-3;   /* of x, and then a tenth of that */
static const double material = 0.01; /* a share of F that would change a decision */

typedef struct neighbourhood {
    lower_solver solver;
    const feasible_set *set;
    const double *x, *y;
} neighbourhood;

/* F at the response next to y, or NaN if there is none or x cannot move that way. */
static bl_status visit(neighbourhood *self, const double *direction, double share, double *upper)
{
    lower_level *lower = self->solver.lower;
    model *of = lower->model;
    lower_ending ending = LOWER_UNFINISHED;
    TAKE_VECTORS(&lower->x_space, own, *x);
    TAKE_ITERATE(&lower->space, at);
    for (int64_t i = 0; i < of->x.size; i++)
        own.x[i] = self->x[i] + share * direction[i] * fmax(1, fabs(self->x[i]));
    project(self->set, own.x);
    *upper = NAN;
    if (vector_distance(of->x.size, own.x, self->x) == 0)
        return BL_OK;
    variables_store(&of->x, own.x);
    vector_copy(of->y.size, at.y, self->y);
    bl_status status = lower_solver_begin(&self->solver, final_tolerance(lower), USUAL_BUDGET);
    status = status < 0 ? status : solve_lower(&self->solver, &at, &ending);
    if (status < 0 || (ending != LOWER_SOLVED && ending != LOWER_UNFINISHED))
        return rules_out_x(status) ? BL_OK : status;
    bool is_convex;
    TRY(is_convex_at_x(lower, at.y, &is_convex));
    status = is_convex ? BL_OK : search_responses(&self->solver, true, at.y, &(bool){false});
    if (status < 0)
        return rules_out_x(status) ? BL_OK : status;
    return value_and_gradient(lower, of->bare_upper, at.y, upper, NULL);
}

static bl_status look_around(neighbourhood *self, double upper, diagnosis *found)
{
    lower_level *lower = self->solver.lower;
    const int64_t size = lower->x_space.size;
    const int64_t axes = size <= MOST_AXES ? size : 0;
    const double sign = sign_of(lower->model, BL_UPPER_LEVEL);
    double best = INFINITY;
    uint64_t random = 0;
    TAKE_VECTORS(&lower->x_space, own, *direction);
    for (int64_t move = 0; move < 2 * axes + (size > 1 ? RANDOM_MOVES : 0); move++) {
        double far;
        double near;
        poll_direction(size, axes, move, &random, own.direction);
        TRY(visit(self, own.direction, stride, &far));
        if (far - upper <= material * fabs(far))
            return BL_OK;
        TRY(visit(self, own.direction, stride / 10, &near));
        if (near - upper < (far - upper) / 2)
            return BL_OK;
        best = fmin(best, near);
    }
    if (isfinite(best))
        say(&found->warnings,
            "F is %.6g only at this very x, where the lower level has many solutions and F picks "
            "one. Beside it, F is %.6g. If that is not meant, keep x away from here by a bound.",
            sign * upper, sign * best);
    return BL_OK;
}

bl_status judge_isolation(lower_level *lower, const feasible_set *set, const double *x,
                          const double *y, double upper, diagnosis *found)
{
    neighbourhood self = {.set = set, x, y};
    TRY(lower_solver_init(&self.solver, lower));
    const bl_status status = look_around(&self, upper, found);
    lower_solver_free(&self.solver);
    return status;
}
