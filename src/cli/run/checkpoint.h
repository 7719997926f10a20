/* A run's state as an .npz file, in the format of docs/checkpoints.md. */
#ifndef CLI_RUN_CHECKPOINT_H
#define CLI_RUN_CHECKPOINT_H

#include <bilevel/bilevel.h>

#include <jansson.h>
#include <stdbool.h>

typedef struct number_array {
    double *numbers;
    int64_t shape[2]; /* a vector has only the first */
} number_array;

typedef struct checkpoint {
    int64_t version;  /* of the file that was read */
    json_t *settings; /* see run_settings.h */
    bl_status ending; /* BL_OK while the run is unfinished, and BL_STOPPED when out of time */
    double seconds;   /* spent on training */
    number_array x, progress, history;
} checkpoint;

/* Atomically. Returns 0, or the errno of the failure. */
int checkpoint_write(const checkpoint *self, const char *path);

/* Returns NULL, or a phrase on what is wrong, for free(). Release the checkpoint either way. */
char *checkpoint_read(checkpoint *self, const char *path);
void checkpoint_release(checkpoint *self);

/* The text of a flag, "" for a switch that is on, or NULL. */
const char *checkpoint_setting(const checkpoint *self, const char *name);

#endif
