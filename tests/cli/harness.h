/* Runs the program in a scratch folder, on IDX files that the tests write there. */
#ifndef TESTS_CLI_HARNESS_H
#define TESTS_CLI_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <cmocka.h>
#include <jansson.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* Each test gets a scratch folder as its working directory, with a valid data set in "data",
 * and with links to the project's example problems, figures and samples in "problems", "figures"
 * and "samples". */
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
int enter_scratch(void **state);
int leave_scratch(void **state);

enum {
    TRAIN_IMAGES = 1500,
    T10K_IMAGES = 500,
    SIDE = 4,
    CLASSES = 4
};

/* Files are gzipped when the path ends in ".gz". The class of image i is i mod CLASSES; it shows as
 * one brighter line. Labels count from `first_label`. */
void write_bytes(const char *path, const void *bytes, size_t size);
void write_images(const char *path, int count, int side);
void write_labels(const char *path, int count, int first_label, int classes);

typedef struct outcome {
    int status;
    char out[65536];
    char err[16384];
} outcome;

/* Runs `bilevel` with the words of `line` as arguments. The next run overwrites the result. */
const outcome *run_bilevel(const char *line);

/* The two halves of run_bilevel. An end by a signal gives the status 128 plus its number. */
pid_t start_bilevel(const char *line);
const outcome *await_bilevel(pid_t child);

/* Starts another program, such as a launcher, for await_bilevel. */
pid_t start_program(const char *path, const char *line);

/* Runs with --json, expects exit status 0, and returns an array of the lines, for json_decref. */
json_t *run_for_json(const char *line);
json_t *parse_lines(const char *text);

/* A number from one of those lines, which must have it. "baselines" holds its own keys. */
double figure(const json_t *lines, size_t index, const char *key);
double baseline_figure(const json_t *lines, size_t index, const char *key);

/* Any value from one of those lines, or NULL; a string, or ""; an element of an array. */
const json_t *member(const json_t *lines, size_t index, const char *key);
const char *text_at(const json_t *lines, size_t index, const char *key);
double element(const json_t *lines, size_t index, const char *key, size_t position);

void write_text(const char *path, const char *text);

/* A whole file, for free(). */
char *read_file(const char *path);

void assert_near(double actual, double expected, double tolerance);
void assert_contains(const char *text, const char *part);

/* The run exits with status 2, prints no result, and its message has `cause` in it. */
void assert_refused(const char *line, const char *cause);

#endif
