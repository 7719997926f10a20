/* Which problems have a lower level that is trained, and not solved. */
#include "solvers/drivers/training/training.h"
#include "solvers/problem/layers.h"
#include "solvers/problem/prox.h"

/* Newton's method gets an exact answer for a smooth network of a few hundred weights in about a
 * second. It does not at a kink, nor where a large x gives y many chances to jump. */
enum {
    TINY = 12, /* weights, which the MPCC driver takes whatever they are in */
    FEW = 32,  /* weights, as in fitting a curve */
    SMALL = 256,
    SMALL_X = 16
};

static bool suits_newton(model *of)
{
    const int64_t size = of->y.size;
    if (size <= TINY || size > SMALL || recognise(of) < 0)
        return size <= TINY;
    const bool is_cheap = affords(of, CHEAP_WORK, (double)size); /* its Hessian */
    return !of->known.follower.has_kink &&
           (size <= FEW || (is_cheap && of->graph->problem.upper_size <= SMALL_X));
}

static const char *why_not_options(const job *work)
{
    const model *of = &work->model;
    const options *given = of->options;
    if (!work->method->rules->searches || given->steps > 0 || given->starts > 1)
        return "a method, K or starts is given";
    if (given->early_stop || given->adapt || of->has_own_step || of->asked->tasks.load)
        return "the steps are the model";
    return of->graph->processes.count > 1 ? "there are several processes" : NULL;
}

static const char *why_not_declarations(const model *of)
{
    if (of->asked->graph->constraint_count > 0 || of->has_wholes || of->has_own_prox)
        return "there are constraints, whole numbers or a prox of your own";
    for (int32_t i = 0; i < of->y.values.count; i++) {
        const graph_input y = declaration_of(of->graph, of->y.values.at[i]);
        if (y.low || y.high)
            return "y has bounds";
        if (graph_find(of->graph, of->y_start.at[i])->roles & ROLE_UPPER)
            return "x acts through the start of y";
    }
    return NULL;
}

const char *why_not_training(job *work)
{
    model *of = &work->model;
    const char *why = why_not_options(work);
    bool is_network = false;
    why = why ? why : why_not_declarations(of);
    if (why)
        return why;
    if (has_hidden_layer(of, &is_network) < 0 || !is_network)
        return "the lower level is not a network";
    return work->solves_lower && suits_newton(of) ? "the network is small enough to solve" : NULL;
}
