/* The formulas are those of Vandenberghe's note on CVXOPT's cone solvers (2010). */
#include "solvers/interior/cones.h"

#include "core/vectors.h"

static double tail_dot(cone one, const double *u, const double *v)
{
    return vector_dot(one.size - 1, u + one.first + 1, v + one.first + 1);
}

/* In factors, which keep their digits next to the boundary. */
static double determinant(cone one, const double *u)
{
    const double tail = sqrt(tail_dot(one, u, u));
    return (u[one.first] - tail) * (u[one.first] + tail);
}

double cone_depth(cone one, const double *u)
{
    return u[one.first] - sqrt(tail_dot(one, u, u));
}

double cone_reach(cone one, const double *u, const double *d)
{
    if (one.size == 1)
        return d[one.first] < 0 ? -u[one.first] / d[one.first] : INFINITY;
    const double mixed = u[one.first] * d[one.first] - tail_dot(one, u, d);
    const double own = determinant(one, u);
    const double rate = sqrt(fmax(mixed * mixed - own * determinant(one, d), 0)) - mixed;
    return rate > 0 ? own / rate : INFINITY;
}

void cone_scale(cone one, const double *s, const double *z, const scaling *made)
{
    const int head = one.first;
    if (one.size == 1) {
        made->point[head] = 1;
        made->factor[head] = sqrt(s[head] / z[head]);
        made->lambda[head] = made->factor[head] * z[head];
        return;
    }
    const double s_size = sqrt(determinant(one, s));
    const double z_size = sqrt(determinant(one, z));
    const double twice_gamma =
        sqrt(2 + 2 * (s[head] * z[head] + tail_dot(one, s, z)) / (s_size * z_size));
    for (int i = head; i < head + one.size; i++) {
        made->point[i] = (s[i] / s_size + (i == head ? z[i] : -z[i]) / z_size) / twice_gamma;
        made->lambda[i] = z[i];
    }
    made->factor[head] = sqrt(s_size / z_size);
    cone_apply(one, made, 1, made->lambda);
}

void cone_apply(cone one, const scaling *by, int power, double *u)
{
    const double *w = by->point;
    const double factor = power > 0 ? by->factor[one.first] : 1 / by->factor[one.first];
    const double along = power * tail_dot(one, w, u);
    for (int i = one.first + 1; i < one.first + one.size; i++)
        u[i] = factor * (u[i] + power * (u[one.first] + along / (1 + w[one.first])) * w[i]);
    u[one.first] = factor * (w[one.first] * u[one.first] + along);
}

double cone_square(cone one, const scaling *by, int row, int column)
{
    const double diagonal = row != column ? 0 : row == one.first ? -1 : 1;
    return by->factor[one.first] * by->factor[one.first] *
           (2 * by->point[row] * by->point[column] + diagonal);
}

void cone_add_product(cone one, double factor, const double *u, const double *v, double *sum)
{
    const int head = one.first;
    sum[head] += factor * (u[head] * v[head] + tail_dot(one, u, v));
    for (int i = head + 1; i < head + one.size; i++)
        sum[i] += factor * (u[head] * v[i] + v[head] * u[i]);
}

void cone_divide(cone one, const double *by, double *u)
{
    const int head = one.first;
    u[head] = one.size == 1 ? u[head] / by[head]
                            : (by[head] * u[head] - tail_dot(one, by, u)) / determinant(one, by);
    for (int i = head + 1; i < head + one.size; i++)
        u[i] = (u[i] - u[head] * by[i]) / by[head];
}
