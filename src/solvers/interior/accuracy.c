/* How near a point is to the end of the path. Each equation is measured against its own terms, and
 * each cone by Tapia's indicator (1980), so one huge cost or an odd unit hides no other. */
#include "core/vectors.h"
#include "solvers/interior/interior_point.h"

static const double least_share = 1e-8; /* of the largest size, for a term that is all but 0 */
static const double least_move = 1e-4;  /* of the largest element, for one that may move */
static const double roundings = 100;

/* Calls it for each entry of J. */
#define VISIT_JACOBIAN(conic, call)                                                         \
    for (int turned = 0; turned < 2; turned++) {                                            \
        const sparse_matrix *part = turned ? &(conic)->dense_rows : &(conic)->jacobian;     \
        for (int outer = 0; outer < part->columns; outer++)                                 \
            for (int entry = part->first[outer]; entry < part->first[outer + 1]; entry++) { \
                const int row = turned ? outer : part->rows[entry];                         \
                const int column = turned ? part->rows[entry] : outer;                      \
                const double size = fabs(part->values[entry]);                              \
                call;                                                                       \
            }                                                                               \
    }

/* Leaves the terms' sizes in `weights`, and H's diagonal in `stiffness`. */
static void add_up_terms(const interior_point *self, double *stiffness)
{
    const cone_program *conic = &self->conic;
    const primal_dual *at = &self->now;
    double *forces = self->weights;
    double *extents = self->weights + conic->size;
    const sparse_matrix *hessian = &conic->hessian;
    for (int column = 0; column < conic->size; column++) {
        double pull = 0;
        stiffness[column] = 0;
        for (int entry = hessian->first[column]; entry < hessian->first[column + 1]; entry++) {
            pull += fabs(hessian->values[entry] * at->w[hessian->rows[entry]]);
            stiffness[column] += hessian->rows[entry] == column ? fabs(hessian->values[entry]) : 0;
        }
        forces[column] = fabs(at->gradient[column]) + 0.01 * pull + least_share * self->dual;
    }
    for (int row = 0; row < conic->rows; row++)
        extents[row] = fabs(at->rows[row]) +
                       least_share * fmax(self->primal, self->first_primal) * self->row_sizes[row];
    VISIT_JACOBIAN(conic, (forces[column] += size * fabs(at->z[row]),
                           extents[row] += size * fabs(at->w[column])))
}

bl_status weigh_equations(interior_point *self, double *error)
{
    const cone_program *conic = &self->conic;
    const primal_dual *at = &self->now;
    double *row_forces = self->shift + conic->size;
    TAKE_VECTORS(&self->space, own, *stiffness);
    add_up_terms(self, own.stiffness);
    for (int column = 0; column < conic->size; column++) {
        const double move = fabs(at->w[column]) + least_move * self->primal;
        self->shift[column] = self->weights[column] / move;
        own.stiffness[column] = self->weights[column] + own.stiffness[column] * move;
    }
    vector_fill(conic->rows, row_forces, INFINITY);
    VISIT_JACOBIAN(conic, row_forces[row] = size * row_forces[row] > own.stiffness[column]
                                                ? own.stiffness[column] / size
                                                : row_forces[row])
    *error = 0;
    for (int i = 0; i < conic->size + conic->rows; i++) {
        const int row = i - conic->size;
        if (row >= 0)
            self->shift[i] =
                -self->weights[i] / (isfinite(self->shift[i]) ? self->shift[i] : self->dual);
        self->weights[i] = 1 / self->weights[i];
        const double residual = row < 0                  ? at->gradient[i]
                                : self->absent[row] != 0 ? 0
                                                         : at->rows[row] - at->s[row];
        *error =
            fabs(residual) * self->weights[i] > *error ? fabs(residual) * self->weights[i] : *error;
    }
    return BL_OK;
}

static double force_of(const interior_point *self, int row)
{
    return -1 / (self->weights[self->conic.size + row] * self->shift[self->conic.size + row]);
}

/* The work of the slope goes into f's curvature and the rows that bind, unless it is flat. Then it
 * goes into the barrier of those that do not, or into the shift. */
bool is_flat_along(const interior_point *self, const double *slope, const double *adjoint)
{
    const cone_program *conic = &self->conic;
    const double *q = adjoint + conic->size;
    double idle = 0;
    for (int i = 0; i < conic->size; i++)
        idle += self->shift_share * self->shift[i] * adjoint[i] * adjoint[i];
    FOR_CONES (self) {
        const int head = one->first;
        if (self->is_loose[head] != 0)
            idle += pow(self->scaled.factor[head], 2) * vector_dot(one->size, q + head, q + head);
    }
    return idle > fabs(vector_dot(self->lower->space.size, slope, adjoint)) / 2 &&
           vector_largest(self->lower->space.size, adjoint) * self->dual >
               self->primal * vector_largest(self->lower->space.size, slope);
}

double indecision(const interior_point *self, const double *s_move, const double *z_move)
{
    const primal_dual *at = &self->now;
    const double noise = roundings * self->lower->epsilon;
    double largest = 0;
    FOR_CONES (self) {
        const int head = one->first;
        const double weight = self->weights[self->conic.size + head];
        const double force = force_of(self, head);
        self->is_loose[head] = z_move[head] < -at->z[head] / 2;
        if (at->s[head] * weight > noise && at->z[head] > noise * least_share * force &&
            !is_at_floor(self, *one))
            largest = fmax(
                largest, fmin(fabs(s_move[head] / at->s[head]), fabs(z_move[head] / at->z[head])));
    }
    return largest;
}
