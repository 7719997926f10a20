/* A convex lower level with kinks or many constraints, by an interior-point method. */
#ifndef BILEVEL_SOLVERS_INTERIOR_INTERIOR_POINT_H
#define BILEVEL_SOLVERS_INTERIOR_INTERIOR_POINT_H

#include "core/vectors.h"
#include "solvers/interior/cone_program.h"
#include "solvers/lower/solve.h"

/* Each vector has room for (w, z). */
typedef struct primal_dual {
    double *w, *z, *s;
    double *rows, *gradient; /* c, and the gradient of the Lagrangian */
} primal_dual;

/* It starts as zeros. */
typedef struct interior_point {
    lower_level *lower;
    cone_program conic;
    vector_space space; /* of (w, z) */
    bool is_set_aside;  /* Newton's method suits this lower level better */

    primal_dual now;
    scaling scaled;
    double *row_sizes, *absent; /* a row is absent if it is an infinite bound */
    double *is_loose;           /* by the last test for an end */
    double *shift, *weights; /* the regularisation's proportions, and 1 over each equation's unit */
    double primal, dual;     /* the sizes of w, and of a gradient */
    double least_force;      /* in the first gradient, but for zeros */
    double curvature;        /* the largest in H */
    double shift_share;      /* by which those proportions are multiplied */
    double mu;
    double smoothing;                /* a relative mu to end at, or 0 for the least that it can */
    double mu_unit;                  /* that it is relative to, or 0 until that is known */
    double first_primal, first_dual; /* the sizes at the last start from afar */
    bool is_warm; /* it stands at a solution, which the next solve may start from */
    int64_t iterations;
    bool is_tied; /* at the last solve, F differed among the solutions */
} interior_point;

void interior_free(interior_point *self);

/* Whether it is the solver for the lower level at the model's x. */
bl_status interior_suits(interior_point *self, lower_level *lower, bool *suits);

/* Solves, and differentiates F through the solution. With
 * `prefers_upper`, F picks among many. Otherwise that is left to `is_tied`. */
bl_status interior_solve(interior_point *self, bool prefers_upper, double *y, double *multipliers,
                         sensitivity *found, lower_ending *ending);

/* Saves or loads the solution that the next solve starts from, if there is one. */
bl_status interior_transfer(interior_point *self, lower_level *lower, archive *stored);

/* After a solve: whether there are others. */
bl_status interior_has_many(interior_point *self, bool *has_many);

/* start.c: takes the vectors, analyses the program if need be, and finds a point inside the cones.
 */
bl_status interior_begin(interior_point *self, lower_ending *ending);

/* The same from the last solution, unless x has moved too far for that to help. */
bl_status interior_resume(interior_point *self, bool *is_near);

/* Moves the program to a point, and tells whether all is finite there. */
bl_status interior_evaluate(interior_point *self, const primal_dual *at, bool *is_finite);

/* Goes through the cones that are there, as `one`. */
#define FOR_CONES(of)                                                                           \
    for (const cone *one = (of)->conic.cones; one < (of)->conic.cones + (of)->conic.cone_count; \
         one++)                                                                                 \
        if ((of)->absent[one->first] == 0)

/* On the boundary of a cone, the depth is a difference. So each has a least mu of its own. */
static inline double floor_of(const interior_point *self, cone one)
{
    const double share = is_double(self->lower) ? 1e-10 : 1e-6;
    return one.size > 1 ? share * self->now.s[one.first] * self->now.z[one.first] : 0;
}

static inline bool is_at_floor(const interior_point *self, cone one)
{
    return one.size > 1 && vector_dot(one.size, self->now.s + one.first, self->now.z + one.first) <=
                               3 * floor_of(self, one);
}

/* accuracy.c: sets the weights and the shift, and gives the largest weighted residual. */
bl_status weigh_equations(interior_point *self, double *error);

/* Whether nothing curves along the adjoint of a slope in y. */
bool is_flat_along(const interior_point *self, const double *slope, const double *adjoint);

/* Given the move toward mu = 0: the most by which a cone's s and z would both still change. */
double indecision(const interior_point *self, const double *s_move, const double *z_move);

/* mehrotra.c: factorises at the point. A larger shift mends a pivot that rounding has turned. */
#define LEAST_SHIFT 1e-15
bl_status interior_factorise(interior_point *self, bool *is_done);

/* Follows the central path to its end, and leaves the KKT matrix factorised there. */
bl_status follow_central_path(interior_point *self, lower_ending *ending);

/* Whether there are kinks that Newton's method would stick at, or F uses multipliers. */
static inline bool needs_interior(const interior_point *self)
{
    const model *of = self->lower->model;
    return of->has_prices || (self->conic.form.has_kinks && of->known.follower.has_kink);
}

enum {
    USUAL_INTERIOR_STEPS = 20
};

static inline double step_work(const interior_point *self)
{
    return self->conic.kkt.flops + 100.0 * self->conic.kkt.size;
}

#endif
