/* Puts the rows in the order that samples are taken in, and runs graphs for an audit. */
#include "labels/evidence.h"

#include "core/random.h"

#include <math.h>
#include <stdlib.h>

typedef struct ticket {
    double turn;
    int32_t place, row;
} ticket;

static int by_turn(const void *a, const void *b)
{
    const ticket *first = a;
    const ticket *second = b;
    return first->turn != second->turn ? (first->turn > second->turn ? 1 : -1)
                                       : first->place - second->place;
}

static double *group_sizes(const evidence *self, int64_t positions)
{
    double *sizes = allocate_zeroed(2 * (int64_t)self->classes, sizeof *sizes);
    for (int64_t at = 0; sizes && at < positions; at++)
        sizes[evidence_group(self, self->order[at])]++;
    return sizes;
}

bl_status evidence_prepare(evidence *self)
{
    if (!self->order) {
        self->order = allocate_zeroed(self->rows.count, sizeof *self->order);
        self->next_copy = allocate_zeroed(self->rows.count, sizeof *self->next_copy);
        self->sorted = allocate_zeroed(self->labelled, sizeof *self->sorted);
        self->is_twin = allocate_zeroed(self->labelled, sizeof *self->is_twin);
    }
    return self->order && self->next_copy && self->sorted && self->is_twin
               ? BL_OK
               : fail_memory(&self->failure);
}

void evidence_release(evidence *self)
{
    free(self->order);
    free(self->next_copy);
    free(self->sorted);
    free(self->is_twin);
    self->order = self->next_copy = self->sorted = NULL;
    self->is_twin = NULL;
}

/* A group's share of a sample goes by the root of its size, until it is used up. */
bl_status evidence_shuffle(evidence *self)
{
    double *sizes = group_sizes(self, self->learned);
    ticket *tickets = allocate_zeroed(self->learned, sizeof *tickets);
    const bool has_room = sizes && tickets;
    if (has_room) {
        uint64_t state = self->seed;
        for (int32_t at = 0; at < self->learned; at++) {
            const double size = sizes[evidence_group(self, self->order[at])];
            tickets[at] = (ticket){(random_signed(&state) + 1) * sqrt(size), at, self->order[at]};
        }
        qsort(tickets, (size_t)self->learned, sizeof *tickets, by_turn);
        for (int64_t at = 0; at < self->learned; at++)
            self->order[at] = tickets[at].row;
    }
    self->positions = self->learned;
    for (int64_t row = self->labelled; row < self->rows.count; row++) {
        self->order[self->positions++] = (int32_t)row;
        self->next_copy[row] = -1;
    }
    free(tickets);
    free(sizes);
    return has_room ? BL_OK : fail_memory(&self->failure);
}

void evidence_labels(const evidence *self, int64_t first, int64_t count, int32_t *labels)
{
    for (int64_t i = 0; i < count; i++)
        labels[i] = first + i < self->learned ? self->labels[self->order[first + i]] : 0;
}

bl_status evidence_weights(evidence *self, int64_t count, double *weights)
{
    double *whole = group_sizes(self, self->learned);
    double *taken = group_sizes(self, count);
    const bool has_room = whole && taken;
    double sums[2] = {0};
    double rows[2] = {0};
    for (int64_t at = 0; has_room && at < count; at++) {
        const int64_t group = evidence_group(self, self->order[at]);
        weights[at] = whole[group] / taken[group];
        sums[group % 2] += weights[at];
        rows[group % 2]++;
    }
    for (int64_t at = 0; has_room && at < count; at++) {
        const bool is_trusted = self->order[at] >= self->doubted;
        weights[at] *= rows[is_trusted] / sums[is_trusted];
    }
    free(taken);
    free(whole);
    return has_room ? BL_OK : fail_memory(&self->failure);
}

bl_solver *evidence_solver(const evidence *self, const bl_graph *graph)
{
    const char *const options[][2] = {
        {"method", "rhg"},          {"K", "1"},
        {"lower-step", "1"},        {"optimizer", "lbfgs"},
        {"threads", self->threads}, {"kernels", self->kernels},
    };
    bl_solver *solver = bl_solver_create(graph);
    for (size_t i = 0; solver && i < sizeof options / sizeof *options; i++)
        bl_solver_set(solver, options[i][0], options[i][1]);
    if (solver)
        bl_solver_set_poll(solver, self->poll, self->user);
    return solver;
}

bl_function *evidence_function(const evidence *self, const bl_graph *graph, int count,
                               const bl_value *outputs)
{
    bl_function *function = bl_function_create(graph, count, outputs);
    if (function) {
        bl_function_set(function, "threads", self->threads);
        bl_function_set(function, "kernels", self->kernels);
    }
    return function;
}

bl_status evidence_poll(evidence *self, bl_status status)
{
    return self->poll && self->poll(self->user)
               ? fail(&self->failure, BL_INTERRUPTED, "the audit was interrupted")
               : status;
}

bl_status evidence_check(evidence *self, const bl_solver *solver, bl_status status)
{
    if (!solver)
        return fail_memory(&self->failure);
    return status < 0 ? fail(&self->failure, status, "%s", bl_solver_error(solver))
                      : evidence_poll(self, status);
}

bl_status evidence_run(evidence *self, bl_function *function)
{
    if (!function)
        return fail_memory(&self->failure);
    const bl_status status = bl_function_run(function);
    return status < 0 ? fail(&self->failure, status, "%s", bl_function_error(function))
                      : evidence_poll(self, status);
}

/* Doubling builds 0, 1, 2, ... with no array to allocate. */
bl_value one_hot(bl_graph *g, bl_value labels, int32_t classes)
{
    bl_value numbers = bl_full(g, 1, (int64_t[]){1}, 0);
    for (int64_t count = 1; count < classes; count *= 2)
        numbers = bl_concat(g, numbers, plus(g, (double)count, numbers), 0);
    return bl_equal(g, upright(g, labels), bl_slice(g, numbers, 0, 0, classes));
}
