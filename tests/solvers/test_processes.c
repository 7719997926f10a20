/* Several processes against one. Threads play the processes. */
#include "support/support.h"

#include "core/reals.h"

#include <pthread.h>

enum {
    MAX_PROCESSES = 4,
    ROWS = 1500,
    VALID_ROWS = 700,
    FEATURES = 70,
    CLASSES = 3,
    Y_SIZE = FEATURES * CLASSES
};

typedef struct world {
    int count;
    pthread_barrier_t barrier;
    const void *numbers[MAX_PROCESSES];
    int64_t sizes[MAX_PROCESSES];
    int sums_before_failure; /* negative for never */
    int64_t failing_task;    /* likewise */
} world;

typedef struct process {
    world *world;
    int index, sums;
    const int64_t *train_ends, *valid_ends;
    const char *options;
    bl_value task_data;
    bl_status status;
    char error[512];
    double upper, lower, step, x[ROWS], y[Y_SIZE];
} process;

static int sum_of_threads(void *numbers, bl_dtype type, int64_t count, void *user)
{
    process *self = user;
    world *all = self->world;
    if (self->sums++ == all->sums_before_failure)
        return 7;
    all->numbers[self->index] = numbers;
    all->sizes[self->index] = count;
    pthread_barrier_wait(&all->barrier);
    double *total = calloc((size_t)count, sizeof *total);
    int mismatches = 0;
    for (int other = 0; other < all->count; other++) {
        mismatches += all->sizes[other] != count;
        for (int64_t i = 0; i < count && !mismatches; i++)
            total[i] += element_at(type, all->numbers[other], i);
    }
    pthread_barrier_wait(&all->barrier);
    convert_elements(type, numbers, BL_F64, total, count);
    free(total);
    return mismatches;
}

static bl_graph *graph_of(process *self)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_set_processes(g, self->index, self->world->count, sum_of_threads, self);
    return g;
}

static bl_value own_rows(const process *self, bl_graph *g, bl_value all, const int64_t *ends)
{
    return bl_slice(g, all, 0, self->index ? ends[self->index - 1] : 0, ends[self->index]);
}

static bl_value losses(const process *self, bl_graph *g, bl_value y, uint64_t seed,
                       const int64_t *ends)
{
    const int64_t rows = ends[self->world->count - 1];
    bl_value data = own_rows(self, g, random_data(g, seed, DIMS(rows, FEATURES)), ends);
    bl_value labels = own_rows(self, g, random_labels(g, seed, DIMS(rows), CLASSES), ends);
    return bl_cross_entropy(g, bl_matmul(g, data, y), labels);
}

static void solve(process *self, bl_graph *g, bl_value x, bl_value y, bl_task_loader load)
{
    bl_solver *solver = solver_with(g, self->options);
    bl_solver_set_loader(solver, load, self);
    self->status = bl_solver_solve(solver, NULL, NULL);
    if (self->status >= 0) {
        self->upper = bl_solver_stat(solver, BL_STAT_UPPER);
        self->lower = bl_solver_stat(solver, BL_STAT_LOWER);
        self->step = bl_solver_stat(solver, BL_STAT_LOWER_STEP);
        bl_solver_read(solver, x, self->x, bl_size(g, x));
        bl_solver_read(solver, y, self->y, bl_size(g, y));
    }
    strncpy(self->error, bl_solver_error(solver), sizeof self->error - 1);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

/* The penalties count once, not once for each process, and the square puts y in a sum's cotangent.
 */
static void *clean_rows(void *user)
{
    process *self = user;
    bl_graph *g = graph_of(self);
    bl_value x = bl_upper(g, "x", bl_full(g, DIMS(ROWS), 0));
    bl_value y = bl_lower(g, "y", bl_full(g, DIMS(FEATURES, CLASSES), 0));
    bl_value trust = bl_sigmoid(g, own_rows(self, g, x, self->train_ends));
    bl_value fit = bl_mean_across(g, bl_mul(g, trust, losses(self, g, y, 1, self->train_ends)));
    bl_value valid = bl_mean_across(g, losses(self, g, y, 2, self->valid_ends));
    bl_value size = bl_scale(g, 0.01, bl_dot(g, y, y));
    bl_set_objectives(g, bl_add(g, bl_add(g, valid, size), bl_mean(g, bl_square(g, x))),
                      bl_add(g, bl_square(g, fit), size));
    solve(self, g, x, y, NULL);
    return NULL;
}

static int load_task(bl_task *task, int64_t iteration, int64_t index, void *user)
{
    const process *self = user;
    const double target[] = {sin((double)index), cos((double)(index + iteration))};
    bl_task_bind(task, self->task_data, BL_F64, target, 2);
    return index == self->world->failing_task;
}

static void *learn_tasks(void *user)
{
    process *self = user;
    bl_graph *g = graph_of(self);
    self->task_data = bl_data(g, "target", DIMS(2));
    bl_value x = bl_upper(g, "x", bl_full(g, DIMS(2), 0.3));
    bl_value y = bl_lower(g, "y", x);
    bl_value gap = bl_sub(g, y, self->task_data);
    bl_set_objectives(g, bl_dot(g, gap, gap), bl_sum(g, bl_softplus(g, bl_square(g, gap))));
    solve(self, g, x, y, load_task);
    return NULL;
}

/* The caller frees the results. */
static process *run_world(world all, void *(*body)(void *), const char *options,
                          const int64_t *train_ends, const int64_t *valid_ends)
{
    process *results = calloc((size_t)all.count, sizeof *results);
    pthread_t threads[MAX_PROCESSES];
    pthread_barrier_init(&all.barrier, NULL, (unsigned)all.count);
    for (int i = 0; i < all.count; i++) {
        results[i] = (process){&all, i, 0, train_ends, valid_ends, .options = options};
        pthread_create(&threads[i], NULL, body, &results[i]);
    }
    for (int i = 0; i < all.count; i++) {
        pthread_join(threads[i], NULL);
        results[i].world = NULL;
    }
    pthread_barrier_destroy(&all.barrier);
    return results;
}

static world world_of(int count)
{
    return (world){.count = count, .sums_before_failure = -1, .failing_task = -1};
}

static void assert_all_match(process *several, int count, const process *one)
{
    for (const process *each = several; each < several + count; each++) {
        assert_string_equal(each->error, "");
        assert_int_equal(each->status, one->status);
        assert_memory_equal(each->x, several->x, sizeof each->x);
        assert_true(relative_error(ROWS, each->x, one->x) < 1e-8);
        assert_true(relative_error(Y_SIZE, each->y, one->y) < 1e-8);
        assert_near(each->upper, one->upper, 1e-10);
        assert_near(each->lower, one->lower, 1e-10);
        assert_near(each->step, one->step, 1e-8);
    }
    free(several);
}

/* The shares compile differently: some fuse and some do not, and one has a single row. With the
 * budget of memory, only the small ones could keep their frames. */
TEST(unequal_shares_of_the_rows_give_what_one_process_gives)
{
    static const char *const options[] = {
        "threads=1 K=6 iters=2 method=bda",
        "threads=1 K=6 iters=2 method=rhg memory=200K",
        "threads=1 K=6 iters=2 method=trhg truncate=2 inner=momentum lower-step=0.5",
        "threads=1 K=6 iters=2 method=cg",
    };
    for (int i = 0; i < COUNT(options); i++) {
        process *one = run_world(world_of(1), clean_rows, options[i], (int64_t[]){ROWS},
                                 (int64_t[]){VALID_ROWS});
        assert_int_equal(one->status, BL_OUT_OF_ITERATIONS);
        assert_all_match(run_world(world_of(3), clean_rows, options[i], (int64_t[]){20, 1499, ROWS},
                                   (int64_t[]){20, 100, VALID_ROWS}),
                         3, one);
        free(one);
    }
}

TEST(shared_tasks_give_what_one_process_gives)
{
    static const char *const options[] = {"K=3 iters=3 method=maml tasks=5",
                                          "K=3 iters=3 method=bda tasks=2"};
    for (int i = 0; i < COUNT(options); i++) {
        process *one = run_world(world_of(1), learn_tasks, options[i], NULL, NULL);
        assert_int_equal(one->status, BL_OUT_OF_ITERATIONS);
        assert_all_match(run_world(world_of(3), learn_tasks, options[i], NULL, NULL), 3, one);
        free(one);
    }
}

TEST(a_task_that_fails_in_one_process_fails_all)
{
    world all = world_of(2);
    all.failing_task = 3;
    process *results = run_world(all, learn_tasks, "K=3 method=maml tasks=4", NULL, NULL);
    assert_int_equal(results[0].status, BL_PROCESS_FAILED);
    assert_contains(results[0].error, "another process");
    assert_int_equal(results[1].status, BL_BAD_DATA);
    assert_contains(results[1].error, "task 3");
    free(results);
}

TEST(a_sum_that_fails_is_reported_wherever_it_happens)
{
    world all = world_of(2);
    for (all.sums_before_failure = 0; all.sums_before_failure < 600;
         all.sums_before_failure += 1 + all.sums_before_failure / 4) {
        process *results = run_world(all, clean_rows, "threads=1 K=6 iters=9", (int64_t[]){9, 20},
                                     (int64_t[]){5, 12});
        assert_int_equal(results->status, BL_PROCESS_FAILED);
        assert_contains(results->error, "returned 7");
        free(results);
    }
}

TEST(processes_are_checked_when_they_are_set)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_set_processes(g, 2, 2, sum_of_threads, NULL);
    assert_graph_error(g, BL_BAD_ARGUMENT, "index (2)");
    bl_scalar(g, 1);
    bl_set_processes(g, 0, 2, sum_of_threads, NULL);
    assert_graph_error(g, BL_BAD_ARGUMENT, "before adding to the graph");
    bl_graph_destroy(g);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unequal_shares_of_the_rows_give_what_one_process_gives),
        cmocka_unit_test(shared_tasks_give_what_one_process_gives),
        cmocka_unit_test(a_task_that_fails_in_one_process_fails_all),
        cmocka_unit_test(a_sum_that_fails_is_reported_wherever_it_happens),
        cmocka_unit_test(processes_are_checked_when_they_are_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
