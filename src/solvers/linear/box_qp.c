/* Coordinate descent finds the face, and Newton's step finishes on it (Moré and Toraldo, 1991). */
#include "solvers/linear/box_qp.h"

#include "core/vectors.h"
#include "kernels/dense.h"

enum {
    MOST_FACES = 30
};

static double *scales_of(const scaled_factor *of)
{
    return of->numbers + (int64_t)of->size * of->size;
}

void factorise_scaled(scaled_factor *made, double least_pivot)
{
    const int64_t size = made->size;
    double *scales = scales_of(made);
    for (int64_t i = 0; i < size; i++)
        scales[i] = made->numbers[i * (size + 1)] > 0 ? 1 / sqrt(made->numbers[i * (size + 1)]) : 0;
    for (int64_t column = 0; column < size; column++)
        for (int64_t row = column; row < size; row++)
            made->numbers[column * size + row] *= scales[column] * scales[row];
    made->rank =
        size ? dense_cholesky(made->size, made->numbers, made->order, least_pivot, scales + size)
             : 0;
}

void solve_scaled(const scaled_factor *by, double *vector)
{
    const double *scales = scales_of(by);
    double *ordered = scales_of(by) + by->size;
    for (int i = 0; i < by->rank; i++)
        ordered[i] = vector[by->order[i] - 1] * scales[by->order[i] - 1];
    if (by->rank > 0)
        dense_solve(by->size, by->rank, by->numbers, ordered);
    vector_fill(by->size, vector, 0);
    for (int i = 0; i < by->rank; i++)
        vector[by->order[i] - 1] = ordered[i] * scales[by->order[i] - 1];
}

double scaled_length(const scaled_factor *by, const double *vector)
{
    const double *scales = scales_of(by);
    double *ordered = scales_of(by) + by->size;
    double square = 0;
    for (int i = 0; i < by->size; i++)
        ordered[i] = vector[by->order[i] - 1] / scales[by->order[i] - 1];
    for (int64_t i = 0; i < by->size; i++) {
        const double part = quick_dot(by->size - i, by->numbers + i * (by->size + 1), ordered + i);
        square += part * part;
    }
    return sqrt(square);
}

static void move_element(const box_qp *of, int i, double to)
{
    to = fmin(fmax(to, of->low[i]), of->high[i]);
    if (to == of->move[i] || !isfinite(to))
        return;
    vector_move(of->size, of->slope, of->slope, to - of->move[i],
                of->matrix + (int64_t)i * of->size);
    of->move[i] = to;
}

static bool is_inside(const box_qp *of, int i)
{
    return of->low[i] < of->move[i] && of->move[i] < of->high[i];
}

/* Goes toward the minimum of the face, and tells whether it got there. */
static bool step_on_face(const box_qp *of)
{
    scaled_factor face = {0, 0, of->factor.numbers, of->factor.order};
    double *next = face.numbers;
    for (int column = 0; column < of->size; column++) {
        if (!is_inside(of, column))
            continue;
        of->work[face.size++] = -of->slope[column];
        for (int row = 0; row < of->size; row++)
            if (is_inside(of, row))
                *next++ = of->matrix[(int64_t)column * of->size + row];
    }
    factorise_scaled(&face, of->least_pivot);
    solve_scaled(&face, of->work);
    double share = 1;
    int stopper = -1;
    for (int i = 0, k = 0; i < of->size; i++) {
        const double step = is_inside(of, i) ? of->work[k++] : 0;
        const double room = (step > 0 ? of->high[i] : of->low[i]) - of->move[i];
        if (step != 0 && room / step < share) {
            share = room / step;
            stopper = i;
        }
    }
    for (int i = 0, k = 0; i < of->size; i++)
        if (is_inside(of, i)) {
            const double step = of->work[k++];
            move_element(of, i, i == stopper ? step * INFINITY : of->move[i] + share * step);
        }
    return stopper < 0 && face.rank == face.size;
}

bool solve_box_qp(const box_qp *of)
{
    const double faint = of->least_pivot * vector_largest(of->size, of->slope);
    vector_fill(of->size, of->move, 0);
    for (int face = 0; face < MOST_FACES; face++) {
        /* So many sweeps cost about what a factor does. */
        for (int sweep = 0; sweep < 2 + of->size / 12; sweep++)
            for (int i = 0; i < of->size; i++)
                if (of->slope[i] != 0)
                    move_element(of, i,
                                 of->move[i] -
                                     of->slope[i] /
                                         fmax(of->matrix[(int64_t)i * (of->size + 1)], 0));
        const bool is_face_solved = step_on_face(of);
        bool is_solved = true;
        for (int i = 0; i < of->size; i++) {
            const bool may_move = of->move[i] != (of->slope[i] > 0 ? of->low[i] : of->high[i]);
            is_solved &=
                !may_move || fabs(of->slope[i]) <= faint || (is_face_solved && is_inside(of, i));
        }
        if (is_solved)
            return true;
    }
    return false;
}
