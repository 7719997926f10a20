/* Copies a run's state, and writes it from either thread. */
#include "run/snapshot.h"

#include "program.h"
#include "run/interrupt.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

struct snapshot {
    const char *path;
    checkpoint state;
    history rows; /* its own, since the run's may move at any time */
    bool is_unwritten;
    pthread_mutex_t lock;
    pthread_t rescuer;
    bool has_rescuer;
};

static int write_state(snapshot *self, bl_status ending)
{
    self->state.ending = ending;
    self->is_unwritten = false;
    return checkpoint_write(&self->state, self->path);
}

static void *rescue(void *user)
{
    snapshot *self = user;
    interrupt_await();
    pthread_mutex_lock(&self->lock);
    if (interrupt_is_pending() && self->is_unwritten)
        write_state(self, BL_OK);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

snapshot *snapshot_create(const char *path, json_t *settings)
{
    snapshot *self = allocate(1, sizeof *self);
    self->path = path;
    self->state.settings = settings;
    pthread_mutex_init(&self->lock, NULL);
    self->has_rescuer = pthread_create(&self->rescuer, NULL, rescue, self) == 0;
    return self;
}

void snapshot_destroy(snapshot *self)
{
    if (!self)
        return;
    interrupt_wake();
    if (self->has_rescuer)
        pthread_join(self->rescuer, NULL);
    pthread_mutex_destroy(&self->lock);
    self->state.history.numbers = NULL;
    checkpoint_release(&self->state);
    history_release(&self->rows);
    free(self);
}

bool read_part(bl_solver *solver, bl_part part, number_array *saved)
{
    const int64_t count = bl_solver_part_size(solver, part);
    if (count != saved->shape[0]) {
        free(saved->numbers);
        *saved = (number_array){allocate(count > 0 ? (size_t)count : 0, sizeof(double)), {count}};
    }
    return bl_solver_save(solver, part, saved->numbers, count) == BL_OK;
}

int snapshot_take(snapshot *self, bl_solver *solver, const history *figures, double seconds)
{
    const int64_t length = history_row_length(figures);
    pthread_mutex_lock(&self->lock);
    self->rows.tracked = figures->tracked;
    if (figures->count > self->rows.count)
        history_append(&self->rows, figures->numbers + self->rows.count * length,
                       figures->count - self->rows.count, length);
    self->state.history = (number_array){self->rows.numbers, {self->rows.count, length}};
    self->state.seconds = seconds;
    const bool is_whole = read_part(solver, BL_PART_X, &self->state.x) &&
                          read_part(solver, BL_PART_PROGRESS, &self->state.progress);
    self->is_unwritten = is_whole;
    pthread_mutex_unlock(&self->lock);
    return is_whole ? 0 : ENOMEM;
}

int snapshot_write(snapshot *self, bl_status ending)
{
    pthread_mutex_lock(&self->lock);
    const int error = write_state(self, ending);
    pthread_mutex_unlock(&self->lock);
    return error;
}
