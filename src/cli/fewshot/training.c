/* One few-shot run: trains with one method, watches validation, and scores the result. */
#include "fewshot/training.h"

#include "fewshot/recipe.h"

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

typedef struct trainer {
    coach coach; /* first, so that its callback finds the rest */
    const lesson *lesson;
    const plan *settings;
    episode_size size;
    network network;
    learner learner;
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
    episode_draw(&drawn, &self->lesson->classes.train, &source);
    if (self->lesson->distortion > 0)
        episode_distort(&drawn, self->lesson->distortion, &source);
    bl_task_bind(task, net->support, BL_F32, drawn.support, spec->support_rows * IMAGE_PIXELS);
    bl_task_bind(task, net->queries, BL_F32, drawn.queries, spec->query_rows * IMAGE_PIXELS);
    bl_task_bind(task, net->support_labels, BL_I32, drawn.support_labels, spec->support_rows);
    bl_task_bind(task, net->query_labels, BL_I32, drawn.query_labels, spec->query_rows);
    episode_release(&drawn);
    return 0;
}

/* A failure is the learner's, since the trainer's x can always be saved after a step. */
static bl_status score_x(trainer *self, bl_solver *solver, const class_pool *pool, int64_t episodes,
                         score *result)
{
    int64_t count = bl_solver_part_size(solver, BL_PART_X);
    double *x = allocate(count > 0 ? (size_t)count : 0, sizeof *x);
    bl_solver_save(solver, BL_PART_X, x, count);
    bl_status status = bl_solver_restore(self->learner.solver, BL_PART_X, x, count);
    free(x);
    return status == BL_OK
               ? score_episodes(&self->learner, pool, self->lesson->test, (int)episodes, result)
               : status;
}

/* Only a report on the way: if adapting fails here, it may still succeed later. */
static void validate(trainer *self, bl_solver *solver)
{
    double start = seconds_now();
    score found;
    self->accuracy = NAN;
    if (start < self->next_validation || (self->settings->quiet && !self->settings->out))
        return;
    if (score_x(self, solver, &self->lesson->classes.valid, VALIDATION_EPISODES, &found) == BL_OK)
        self->accuracy = found.accuracy;
    snprintf(self->coach.remark, sizeof self->coach.remark, "  validation %.1f%%", self->accuracy);
    self->next_validation =
        start + fmax((seconds_now() - start) / validation_share, validation_interval);
}

/* The learning rate falls to 0 with the budget. Reptile's own step already falls with the
 * iterations, so it needs only the time. */
static bl_status advise(coach *advisor, bl_solver *solver, budget_use used)
{
    trainer *self = (trainer *)advisor;
    validate(self, solver);
    bool is_reptile = strcmp(self->settings->methods.items[0], "reptile") == 0;
    double left =
        is_reptile ? 1 - used.time : (1 + cos(M_PI * fmax(used.iterations, used.time))) / 2;
    double rate = left * plan_number(self->settings, "lr");
    return rate > 0 ? bl_solver_set_number(solver, "lr", rate) : BL_OK;
}

static bl_status read_validation(const void *owner, bl_solver *solver, double *numbers)
{
    (void)solver;
    *numbers = ((const lesson *)owner)->current->accuracy;
    return BL_OK;
}

tracker lesson_tracker(const lesson *owner)
{
    tracker made = {.read = read_validation, .owner = owner};
    text_list_add(&made.names, format_text("validation accuracy"));
    return made;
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
    recipe_learner(find_flag, settings, (int64_t)size.ways * size.shots,
                   (int64_t)size.ways * size.queries, &made);
    return made;
}

/* A method that steps on batches trains on more shots, and its queries only report F. */
static episode_size training_size(const lesson *shared, const plan *settings)
{
    episode_size size = shared->train;
    if (recipe_for(settings->methods.items[0])->steps_on_batches) {
        int spare = shared->fewest_images - 1;
        size.shots = size.shots > BATCHED_SHOTS ? size.shots
                     : spare < BATCHED_SHOTS    ? spare
                                                : BATCHED_SHOTS;
        size.queries = 1;
    }
    /* A head that is part of x has the outputs of a test episode. */
    if (recipe_for(settings->methods.items[0])->adapts_all)
        size.ways = shared->test.ways;
    return size;
}

fewshot_result train_and_score(lesson *shared, const plan *settings)
{
    trainer self = {
        .coach = {.advise = advise},
        .lesson = shared,
        .settings = settings,
        .size = training_size(shared, settings),
        .next_validation = seconds_now() + validation_interval,
    };
    const learner_settings testing = settings_for(settings, shared->test);
    network_spec spec = settings_for(settings, self.size).network;
    spec.ways = self.size.ways;
    spec.is_shared = true;
    self.network = network_create(&spec);
    bl_status status = learner_create(&self.learner, &testing);
    shared->current = &self;

    bl_solver *solver = or_exit(bl_solver_create(self.network.graph));
    bl_solver_set_loader(solver, load_episode, &self);
    run_request request = {
        .problem = argument(settings->given, "data"),
        .data = shared->data,
        .method = settings->methods.items[0],
        .step_count = settings->step_counts.items[0],
        .tracked = &shared->validation,
        .coach = &self.coach,
    };
    fewshot_result result = {run_solver(settings, solver, &request), {NAN, NAN, NAN}};
    if (result.run.status >= 0 && status == BL_OK)
        status = score_x(&self, solver, shared->scored, shared->episodes, &result.score);
    if (result.run.status >= 0 && status != BL_OK) {
        run_fail(&result.run, self.learner.solver, status);
        result.score = (score){NAN, NAN, NAN};
    }
    shared->current = NULL;
    bl_solver_destroy(solver);
    learner_destroy(&self.learner);
    network_destroy(&self.network);
    return result;
}
