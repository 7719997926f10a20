/* One few-shot run: trains with one method, watches validation, and scores the result. */
#include "fewshot/training.h"

#include "fewshot/recipe.h"
#include "run/snapshot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BATCHED_SHOTS = 10,
    VALIDATION_EPISODES = 100
};

/* Validation takes about this share of the time, and comes at most once in so many seconds. */
static const double validation_share = 0.03;
static const double validation_interval = 5;

static const double warm_up_share = 0.05;

typedef struct trainer {
    step_callback step_callback; /* first, so that its callback finds the rest */
    const task_set *task_set;
    const plan *settings;
    episode_size size;
    network network;
    double next_validation;
    double accuracy; /* if validated in this iteration, else NaN */
} trainer;

static int load_episode(bl_task *task, int64_t iteration, int64_t index, void *user)
{
    const trainer *self = user;
    const network *net = &self->network;
    const network_spec *spec = &net->spec;
    generator source =
        generator_from(seed_for(seed_for(spec->seed, (uint64_t)iteration), (uint64_t)index));
    episode drawn = episode_create(self->size);
    episode_draw(&drawn, &self->task_set->classes.train, &source);
    if (self->task_set->distortion > 0)
        episode_distort(&drawn, self->task_set->distortion, &source);
    bl_task_bind(task, net->support, BL_F32, drawn.support, spec->support_rows * IMAGE_PIXELS);
    bl_task_bind(task, net->queries, BL_F32, drawn.queries, spec->query_rows * IMAGE_PIXELS);
    bl_task_bind(task, net->support_labels, BL_I32, drawn.support_labels, spec->support_rows);
    bl_task_bind(task, net->query_labels, BL_I32, drawn.query_labels, spec->query_rows);
    episode_release(&drawn);
    return 0;
}

static const char *find_flag(const void *flags, const char *name)
{
    const plan *settings = flags;
    if (strcmp(name, "method") == 0)
        return settings->methods.items[0];
    return strcmp(name, "K") == 0 ? settings->step_counts.items[0]
                                  : argument(settings->given, name);
}

static learner_settings settings_for(const plan *settings, episode_size size)
{
    learner_settings made = {0};
    recipe_learner(find_flag, settings, size.ways, (int64_t)size.ways * size.shots,
                   (int64_t)size.ways * size.queries, &made);
    return made;
}

typedef struct exam {
    const class_pool *pool;
    episode_size size;
    int64_t episodes;
    bool is_strict; /* even under --transductive */
} exam;

/* NaN where adapting fails, which also fails `blamed` unless that is NULL. */
static score score_x(const trainer *self, bl_solver *solver, exam set, run *blamed)
{
    number_array x = {0};
    read_part(solver, BL_PART_X, &x);
    learner_settings testing = settings_for(self->settings, set.size);
    testing.network.transductive &= !set.is_strict;
    learner trained;
    score found;
    bl_status status = learner_create(&trained, &testing);
    if (status == BL_OK)
        status = bl_solver_restore(trained.solver, BL_PART_X, x.numbers, x.shape[0]);
    if (status == BL_OK)
        status = score_episodes(&trained, set.pool, set.size, (int)set.episodes, &found);
    if (status != BL_OK && blamed)
        run_fail(blamed, trained.solver, status);
    learner_destroy(&trained);
    free(x.numbers);
    return status == BL_OK ? found : (score){NAN, NAN, NAN};
}

/* Only a report on the way: if adapting fails here, it may still succeed later. */
static void validate(trainer *self, bl_solver *solver)
{
    double start = seconds_now();
    self->accuracy = NAN;
    if (start < self->next_validation || (self->settings->quiet && !self->settings->out))
        return;
    const exam set = {&self->task_set->classes.valid, self->task_set->sizes[0], VALIDATION_EPISODES,
                      false};
    self->accuracy = score_x(self, solver, set, NULL).accuracy;
    snprintf(self->step_callback.remark, sizeof self->step_callback.remark, "  validation %.1f%%",
             self->accuracy);
    self->next_validation =
        start + fmax((seconds_now() - start) / validation_share, validation_interval);
}

static bool is_reptile(const plan *settings)
{
    return strcmp(settings->methods.items[0], "reptile") == 0;
}

/* The share of the learning rate that is in force. Reptile's own step already falls with the
 * iterations, so it needs only the time. */
static double rate_share(const trainer *self, budget_use used)
{
    const double spent = fmax(used.iterations, used.time);
    if (is_reptile(self->settings))
        return 1 - used.time;
    return fmin(fmin(0.02 + spent / warm_up_share, 1), 2 * (1 - spent));
}

static bl_status before_step(step_callback *callback, bl_solver *solver, budget_use used)
{
    trainer *self = (trainer *)callback;
    validate(self, solver);
    double rate = rate_share(self, used) * plan_number(self->settings, "lr");
    return rate > 0 ? bl_solver_set_number(solver, "lr", rate) : BL_OK;
}

static bl_status read_validation(const void *owner, bl_solver *solver, double *numbers)
{
    (void)solver;
    *numbers = ((const task_set *)owner)->current->accuracy;
    return BL_OK;
}

tracker task_set_tracker(const task_set *owner)
{
    tracker made = {.read = read_validation, .owner = owner};
    text_list_add(&made.names, format_text("validation accuracy"));
    return made;
}

/* A method that steps on batches trains on more shots, and its queries only report F. */
static episode_size training_size(const task_set *shared, const plan *settings)
{
    const recipe *used = recipe_for(settings->methods.items[0]);
    const class_pool *pool = &shared->classes.train;
    episode_size size = shared->sizes[0];
    const double train_ways = plan_number(settings, "train-ways");
    const double outputs = recipe_outputs(find_flag, settings, used);
    const double wanted_ways = outputs > 0 ? outputs : fmax(size.ways, train_ways);
    size.ways = (int)fmin(wanted_ways, pool->count * pool->turns);
    size.queries = (int)fmin(plan_number(settings, "queries"), shared->fewest_images - size.shots);
    if (used->steps_on_batches) {
        size.shots = (int)fmax(size.shots, fmin(shared->fewest_images - 1, BATCHED_SHOTS));
        size.queries = 1;
    }
    return size;
}

static void score_result(const trainer *self, bl_solver *solver, fewshot_result *result)
{
    const task_set *shared = self->task_set;
    run *one = &result->run;
    for (int i = 0; i < shared->size_count; i++) {
        exam set = {shared->scored, shared->sizes[i], shared->episodes, false};
        result->scores[i] =
            one->status < 0 ? (score){NAN, NAN, NAN} : score_x(self, solver, set, one);
        set.is_strict = true;
        result->strict_accuracies[i] = one->status < 0 || !self->network.spec.transductive
                                           ? result->scores[i].accuracy
                                           : score_x(self, solver, set, NULL).accuracy;
    }
}

fewshot_result train_and_score(task_set *shared, const plan *settings)
{
    trainer self = {
        .step_callback = {.before_step = before_step},
        .task_set = shared,
        .settings = settings,
        .size = training_size(shared, settings),
        .next_validation = seconds_now() + validation_interval,
    };
    network_spec spec = settings_for(settings, self.size).network;
    spec.is_shared = true;
    self.network = network_create(&spec);
    shared->current = &self;

    bl_solver *solver = or_exit(bl_solver_create(self.network.graph));
    bl_solver_set_loader(solver, load_episode, &self);
    run_request request = {
        .problem = argument(settings->given, "data"),
        .data = shared->data,
        .is_interpreted = true, /* photos are turned upright */
        .method = settings->methods.items[0],
        .step_count = settings->step_counts.items[0],
        .tracked = &shared->validation,
        .step_callback = &self.step_callback,
    };
    fewshot_result result = {.run = run_solver(settings, solver, &request)};
    if (is_reptile(settings) && !spec.learned_outputs && result.run.step_count == 1)
        text_list_add(&result.run.warnings,
                      format_text("The first inner step fits only the head, which starts at zero, "
                                  "so K = 1 leaves the network untrained. Raise -K."));
    score_result(&self, solver, &result);
    shared->current = NULL;
    bl_solver_destroy(solver);
    network_destroy(&self.network);
    return result;
}
