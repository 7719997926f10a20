/* A network's hypergradient, as in Lorraine et al. (2020): F_x - f_xy v, for a v from a few
 * products with f_yy. Conjugate gradients take the place of their Neumann series, since they need
 * no step size, and stop where the curvature is not positive, as Steihaug's (1983) do. */
#include "solvers/drivers/training/network.h"

#include "core/memory.h"
#include "core/vectors.h"

enum {
    PRODUCTS = 6,       /* one tells wrong labels poorly, and ten gain no more */
    CURVATURE_SHARE = 2 /* each takes one in so many of the batches, since they are the most work */
};

/* Where some outputs of a function go. */
typedef struct target {
    int32_t output;
    int64_t size;
    double *mean;
} target;

static bl_status average(network *net, network_function which, sample over, const target *targets,
                         int count)
{
    TAKE_VECTORS(&net->model->space, own, *term);
    for (int i = 0; i < count; i++)
        vector_fill(targets[i].size, targets[i].mean, 0);
    for (int64_t k = over.first; k < over.first + over.count; k++) {
        TRY(network_run(net, which, k));
        for (const target *to = targets; to < targets + count; to++) {
            network_read(net, which, to->output, to->size, own.term);
            vector_move(to->size, to->mean, to->mean, 1 / (double)over.count, own.term);
        }
    }
    return BL_OK;
}

/* Measures each tensor in its own size, as the steps do. */
static void precondition(const network *net, const double *residual, double *scaled)
{
    const variables *list = &net->model->y;
    for (int64_t i = 0, at = 0; i < list->values.count; i++)
        for (int64_t end = at + bl_size(list->graph, list->values.at[i]); at < end; at++)
            scaled[at] = net->sizes[i] * net->sizes[i] * residual[at];
}

static bl_status solve_roughly(network *net, vector_space *like_y, sample over, double *residual,
                               double *v)
{
    const int64_t size = like_y->size;
    TAKE_VECTORS(like_y, own, *direction, *product);
    vector_fill(size, v, 0);
    precondition(net, residual, own.direction);
    double squares = quick_dot(size, residual, own.direction);
    for (int i = 0; i < PRODUCTS && squares > 0; i++) {
        variables_store(&net->model->direction, own.direction);
        TRY(average(net, HESSIAN_PRODUCT, over, &(target){0, size, own.product}, 1));
        const double curvature = quick_dot(size, own.direction, own.product);
        /* With no step yet, the size of a negative curvature still gives the scale. */
        if (curvature > 0 || (i == 0 && curvature < 0))
            vector_move(size, v, v, squares / fabs(curvature), own.direction);
        if (!(curvature > 0))
            break;
        vector_move(size, residual, residual, -squares / curvature, own.product);
        precondition(net, residual, own.product);
        const double next = quick_dot(size, residual, own.product);
        vector_move(size, own.direction, own.product, next / squares, own.direction);
        squares = next;
    }
    return BL_OK;
}

bl_status estimate_hypergradient(network *net, vector_space *like_y, vector_space *like_x,
                                 int64_t batches, int64_t draw, estimate *found)
{
    const model *of = net->model;
    const int32_t in_x = of->x.values.count;
    const int32_t in_y = of->y.values.count;
    const int64_t upper = smaller(batches, net->pass[BL_UPPER_LEVEL]);
    const int64_t lower = smaller(batches, net->pass[BL_LOWER_LEVEL]);
    const int64_t curved = divide_up(lower, CURVATURE_SHARE);
    TAKE_VECTORS(like_y, own, *residual, *v);
    TAKE_VECTORS(like_x, of_x, *mixed);
    TRY(average(net, UPPER_GRADIENTS, (sample){1 + draw * upper, upper},
                (target[]){{0, of->y.size, own.residual},
                           {in_y, of->x.size, found->gradient},
                           {in_y + in_x, 1, &found->upper}},
                3));
    /* The batches of the next draw, so that v is not fitted to the rows that it is tried on. */
    TRY(solve_roughly(net, like_y, (sample){1 + (draw + 1) * lower, curved}, own.residual, own.v));
    variables_store(&net->model->direction, own.v);
    found->rows = (sample){1 + draw * lower, lower};
    TRY(average(net, MIXED_PRODUCT, found->rows,
                (target[]){{0, of->x.size, of_x.mixed},
                           {in_x, of->x.size, found->lower_slope},
                           {2 * in_x, 1, &found->lower}},
                3));
    vector_move(of->x.size, found->gradient, found->gradient, -1, of_x.mixed);
    return BL_OK;
}

bl_status estimate_lower(network *net, sample over, double *f)
{
    return average(net, LOWER_VALUE, over, &(target){0, 1, f}, 1);
}
