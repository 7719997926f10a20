/* A lower level that is trained: its compiled functions, and the weights that they run at. */
#ifndef BILEVEL_SOLVERS_DRIVERS_TRAINING_NETWORK_H
#define BILEVEL_SOLVERS_DRIVERS_TRAINING_NETWORK_H

#include "solvers/problem/model.h"

#include <stdio.h>

/* All but the last are on a mini-batch, if there are any. f includes g, and v is the model's
 * direction. */
typedef enum network_function {
    INNER_STEP,      /* the carried tensors, which are y and the moments; then f */
    UPPER_GRADIENTS, /* F_y, F_x, F */
    HESSIAN_PRODUCT, /* f_yy v */
    MIXED_PRODUCT,   /* f_xy v, f_x, f */
    LOWER_GRADIENT,  /* f_y */
    LOWER_VALUE,     /* f */
    OBJECTIVES,      /* F, f */
    FUNCTION_COUNT
} network_function;

typedef struct network {
    model *model;
    inner_id inner;
    bool is_step_given;
    int64_t pass[2]; /* by bl_level: the batches that cover its rows */

    evaluator functions[FUNCTION_COUNT];
    uint64_t hoisted[FUNCTION_COUNT]; /* the model's change of data that each has seen */
    variables rates; /* the step of each tensor of y, and last a factor on the gradient */
    value_array carried;
    char *state;   /* the record of the last step */
    double k;      /* holds a real of either type */
    bl_task draws; /* the key of the batches, which is the same for every training */

    /* Of the training under way. */
    int64_t steps;
    double rate;           /* as a share of a tensor's size */
    double gradient_scale; /* of an element of f_y at the start */
    double *sizes;         /* of an element of each tensor: the largest root mean square so far */
} network;

/* network.c. Free it even when this fails. */
bl_status network_build(network *built, model *of);
void network_free(network *built);
bl_status network_renew_threads(network *net);

/* Runs at the network's y and the model's x, on batch k. */
bl_status network_run(network *net, network_function which, int64_t k);

/* Takes the next inner step at the rates that are stored, and gives f before it. */
bl_status network_step(network *net, double *f);

/* Reads the outputs of the last run from `first` on, until `size` numbers are filled. */
void network_read(const network *net, network_function which, int32_t first, int64_t size,
                  double *numbers);

/* Copies the first `count` carried tensors to or from doubles, and counts their elements. */
int64_t network_copy(network *net, int32_t count, double *to, const double *from);

/* Sets them all to 0. */
void network_forget(network *net);

/* Returns false if there was none to load. */
bool network_transfer(network *net, archive *stored);

bl_status network_profile(network *net, FILE *text);

/* train.c */

typedef struct training_run {
    int64_t steps;
    double rate;
    bool has_plateau, is_cut; /* the second by the time limit */
} training_run;

/* Puts y at its start, and forgets the moments. */
bl_status train_begin(network *net, double rate);

/* Takes steps at a share of the full rate, and gives their mean f. */
bl_status train_steps(network *net, int64_t count, double share, double *mean);

/* Trains from the start at the model's x, and cuts the rate if that diverges. */
bl_status train_to_plateau(network *net, int64_t most_steps, training_run *run);

/* estimate.c */

/* The batches that a mean is taken over. */
typedef struct sample {
    int64_t first, count;
} sample;

typedef struct estimate {
    double *gradient, *lower_slope; /* like x, for the caller to supply; the second is f_x */
    double upper, lower;
    sample rows; /* that f was taken on */
} estimate;

/* At the network's y, from about so many batches for each term. `draw` picks which. */
bl_status estimate_hypergradient(network *net, vector_space *like_y, vector_space *like_x,
                                 int64_t batches, int64_t draw, estimate *found);

bl_status estimate_lower(network *net, sample over, double *f);

#endif
