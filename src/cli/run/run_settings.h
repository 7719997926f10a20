/* The settings that a run's result depends on, by which a checkpoint is matched to its run. */
#ifndef CLI_RUN_RUN_SETTINGS_H
#define CLI_RUN_RUN_SETTINGS_H

#include "run/run.h"

/* A new object: "command", "data" as a fingerprint, and each flag's text, or null without one. */
json_t *run_settings_create(const plan *settings, const run_request *request);

/* Puts in the request's fingerprint, and returns whether that changed it. */
bool run_settings_adopt_data(json_t *object, const run_request *request);

/* A phrase that names each way in which `stored` differs from this run, for free(); or NULL. */
char *run_settings_compare(json_t *stored, const plan *settings, const run_request *request);

/* Whether two texts of a flag mean the same. Either may be NULL. */
bool setting_is(const char *a, const char *b);

#endif
