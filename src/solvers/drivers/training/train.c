/* Trains a network at a fixed x. The steps are relative to each tensor's size, as in Adafactor
 * (Shazeer and Stern, 2018), but that size never falls, and the direction is Adam's. */
#include "solvers/drivers/training/network.h"

#include "core/memory.h"
#include "core/vectors.h"

#include <inttypes.h>

enum {
    WARM_UP = 10,       /* steps, which Adam's moments need to mean something */
    LEAST_WINDOW = 25,  /* steps whose mean f is compared, and between measures of the sizes */
    LEAST_WINDOWS = 8,  /* to get off the saddle that small weights start on */
    MOST_WINDOWS = 100, /* the passes of a long training */
    MOST_CUTS = 3       /* of the rate, after which divergence has another cause */
};

static const double first_rate = 0.02; /* Adam's usual 1e-3, for weights of 0.05 */
static const double cut = 4;           /* so three span Adam's usual rates */
static const double usual_size = 0.1;  /* of weights that all start at 0 */
static const double cooling = 0.2;     /* the steps in which the rate fades, over those before */

/* A plateau is where the last third of the steps has gained less than a user would wait for: a
 * share of f, or for an f that tends to 0 a share of its whole fall. */
static const double flat_share = 0.03;
static const double spent_share = 0.003;

static void grow_sizes(network *net, const double *y)
{
    const variables *list = &net->model->y;
    for (int32_t i = 0; i < list->values.count; i++) {
        const int64_t count = bl_size(list->graph, list->values.at[i]);
        net->sizes[i] = fmax(net->sizes[i], sqrt(quick_dot(count, y, y) / (double)count));
        y += count;
    }
}

bl_status train_begin(network *net, double rate)
{
    model *of = net->model;
    const int32_t count = of->y.values.count;
    const int64_t size = of->y.size;
    TAKE_VECTORS(&of->space, own, *y);
    net->steps = 0;
    TRY(lower_start(of, own.y));
    network_forget(net);
    network_copy(net, count, NULL, own.y);
    net->rate = rate;
    vector_fill(count, net->sizes, 0);
    grow_sizes(net, own.y);
    const double pooled = sqrt(quick_dot(size, own.y, own.y) / (double)size);
    for (int32_t i = 0; i < count; i++)
        net->sizes[i] = net->sizes[i] > 0 ? net->sizes[i] : pooled > 0 ? pooled : usual_size;
    TRY(network_run(net, LOWER_GRADIENT, 1));
    network_read(net, LOWER_GRADIENT, 0, size, own.y);
    const double slope = sqrt(quick_dot(size, own.y, own.y) / (double)size);
    net->gradient_scale = slope > 0 && isfinite(slope) ? slope : 1;
    return BL_OK;
}

static void set_rates(network *net, double share)
{
    const int32_t count = net->model->y.values.count;
    const double warmth = fmin((double)(net->steps + 1) / WARM_UP, 1);
    const double factor = net->is_step_given ? 1 : 1 / net->gradient_scale;
    for (int32_t i = 0; i < count; i++)
        variables_store_part(&net->rates, i, &(double){net->rate * share * warmth * net->sizes[i]},
                             1);
    variables_store_part(&net->rates, count, &factor, 1);
}

bl_status train_steps(network *net, int64_t count, double share, double *mean)
{
    model *of = net->model;
    TAKE_VECTORS(&of->space, own, *y);
    *mean = 0;
    for (int64_t i = 0; i < count; i++) {
        double f;
        set_rates(net, share);
        TRY(network_step(net, &f));
        if (!isfinite(f))
            return fail(
                of->failure, BL_DIVERGED,
                "the training of y diverged at step %" PRId64 ": f is not finite. %s", net->steps,
                net->is_step_given ? "lower-step may be too large"
                                   : "f may be unbounded below, or y outside a function's domain");
        *mean += f / (double)count;
        if (net->steps % LEAST_WINDOW == 0) {
            network_copy(net, of->y.values.count, own.y, NULL);
            grow_sizes(net, own.y);
        }
    }
    return BL_OK;
}

/* A constant in f must not hide its fall, so f counts as no larger than that. */
static bool is_level(const double *least, int last)
{
    const double fall = least[0] - least[last];
    const double slight = fmax(flat_share * fmin(fabs(least[last]), fall), spent_share * fall);
    return last + 1 >= LEAST_WINDOWS && least[2 * last / 3] - least[last] <= slight;
}

static bl_status train_once(network *net, double rate, int64_t most_steps, training_run *run)
{
    enum {
        STAIRS = 10 /* by which the rate fades */
    };
    const int64_t window = larger(LEAST_WINDOW, net->pass[BL_LOWER_LEVEL]);
    double least[MOST_WINDOWS]; /* mean f of any window up to each */
    double mean;
    *run = (training_run){.rate = rate};
    TRY(train_begin(net, rate));
    for (int i = 0; i < MOST_WINDOWS && !run->has_plateau && net->steps < most_steps; i++) {
        TRY(train_steps(net, window, 1, &mean));
        least[i] = i > 0 ? fmin(least[i - 1], mean) : mean;
        run->has_plateau = is_level(least, i);
    }
    const int64_t stair = (int64_t)ceil(cooling * (double)net->steps / STAIRS);
    for (int i = STAIRS; i > 0; i--)
        TRY(train_steps(net, stair, (double)i / (STAIRS + 1), &mean));
    run->steps = net->steps;
    return BL_OK;
}

bl_status train_to_plateau(network *net, int64_t most_steps, training_run *run)
{
    for (int cuts = 0;; cuts++) {
        const bl_status status = train_once(net, first_rate / pow(cut, cuts), most_steps, run);
        if (status != BL_DIVERGED || net->is_step_given || cuts == MOST_CUTS)
            return status;
    }
}
