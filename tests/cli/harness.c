/* Writes test data, runs the program, and reads what it prints. */
#include "harness.h"

#include "program.h"

#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

extern char **environ;

void write_bytes(const char *path, const void *bytes, size_t size)
{
    gzFile file = gzopen(path, strstr(path, ".gz") ? "wb" : "wbT");
    assert_non_null(file);
    assert_int_equal(gzfwrite(bytes, 1, size, file), size);
    assert_int_equal(gzclose(file), Z_OK);
}

void write_text(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

static void write_idx(const char *path, int rank, const int *shape, const uint8_t *elements,
                      size_t count)
{
    uint8_t *bytes = allocate(4 + 4 * (size_t)rank + count, 1);
    uint8_t *end = bytes + 2;
    *end++ = 0x08;
    *end++ = (uint8_t)rank;
    for (int axis = 0; axis < rank; axis++)
        for (int shift = 24; shift >= 0; shift -= 8)
            *end++ = (uint8_t)(shape[axis] >> shift);
    memcpy(end, elements, count);
    write_bytes(path, bytes, (size_t)(end - bytes) + count);
    free(bytes);
}

void write_images(const char *path, int count, int side)
{
    unsigned short state[3] = {1, 2, (unsigned short)count};
    int size = count * side * side;
    uint8_t *pixels = allocate((size_t)size, 1);
    for (int i = 0; i < size; i++) {
        int image = i / (side * side);
        int line = i / side % side;
        pixels[i] = (uint8_t)(nrand48(state) % 160 + (line == image % CLASSES ? 90 : 0));
    }
    write_idx(path, 3, (int[]){count, side, side}, pixels, (size_t)size);
    free(pixels);
}

void write_labels(const char *path, int count, int first_label, int classes)
{
    uint8_t *labels = allocate((size_t)count, 1);
    for (int i = 0; i < count; i++)
        labels[i] = (uint8_t)(first_label + i % classes);
    write_idx(path, 1, &count, labels, (size_t)count);
    free(labels);
}

int enter_scratch(void **state)
{
    const char *temporary = getenv("TMPDIR");
    char *folder = format_text("%s/bilevel-test-XXXXXX", temporary ? temporary : "/tmp");
    *state = folder;
    if (!mkdtemp(folder) || chdir(folder) != 0 || mkdir("data", 0700) != 0 ||
        symlink(SOURCE "/examples/problems", "problems") != 0 ||
        symlink(SOURCE "/docs/figures", "figures") != 0 ||
        symlink(SOURCE "/tests/cli/samples", "samples") != 0)
        return -1;
    write_images("data/train-images-idx3-ubyte.gz", TRAIN_IMAGES, SIDE);
    write_labels("data/train-labels-idx1-ubyte.gz", TRAIN_IMAGES, 0, CLASSES);
    write_images("data/t10k-images-idx3-ubyte.gz", T10K_IMAGES, SIDE);
    write_labels("data/t10k-labels-idx1-ubyte.gz", T10K_IMAGES, 0, CLASSES);
    return 0;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    return remove(path);
}

int leave_scratch(void **state)
{
    int failed = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return -failed;
}

static void read_text(const char *path, char *text, size_t capacity)
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    text[fread(text, 1, capacity - 1, file)] = '\0';
    fclose(file);
}

char *read_file(const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0)
        fail_msg("%s is missing", path);
    char *text = allocate((size_t)info.st_size + 1, 1);
    read_text(path, text, (size_t)info.st_size + 1);
    return text;
}

static pid_t spawn(char *const *argv)
{
    const int mode = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "stdout", mode, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "stderr", mode, 0600);
    pid_t child;
    assert_int_equal(posix_spawn(&child, argv[0], &actions, NULL, argv, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    return child;
}

pid_t start_program(const char *path, const char *line)
{
    char *words = format_text("program %s", line);
    char **argv = allocate(strlen(words), sizeof *argv);
    size_t count = 0;
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " "))
        argv[count++] = word;
    argv[0] = format_text("%s", path);
    pid_t child = spawn(argv);
    free(argv[0]);
    free(argv);
    free(words);
    return child;
}

pid_t start_bilevel(const char *line)
{
    return start_program(PROGRAM, line);
}

const outcome *await_bilevel(pid_t child)
{
    static outcome last;
    int ending;
    assert_int_equal(waitpid(child, &ending, 0), child);
    last.status = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
    read_text("stdout", last.out, sizeof last.out);
    read_text("stderr", last.err, sizeof last.err);
    /* A sanitizer exits with the status of a failed run, which some tests expect. */
    if (strstr(last.err, "Sanitizer") || strstr(last.err, "runtime error"))
        fail_msg("%s", last.err);
    return &last;
}

const outcome *run_bilevel(const char *line)
{
    const outcome *run = await_bilevel(start_bilevel(line));
    assert_in_range(run->status, 0, 127);
    return run;
}

json_t *parse_lines(const char *text)
{
    json_t *lines = json_array();
    while (*text) {
        size_t length = strcspn(text, "\n");
        assert_int_equal(text[length], '\n');
        assert_int_equal(json_array_append_new(lines, json_loadb(text, length, 0, NULL)), 0);
        text += length + 1;
    }
    return lines;
}

json_t *run_for_json(const char *line)
{
    char *with_json = format_text("%s --json", line);
    const outcome *run = run_bilevel(with_json);
    free(with_json);
    if (run->status != 0)
        fail_msg("`bilevel %s` exits with %d: %s", line, run->status, run->err);
    return parse_lines(run->out);
}

static double number_at(const json_t *object, const char *key)
{
    const json_t *number = json_object_get(object, key);
    if (!json_is_number(number))
        fail_msg("the result has no number \"%s\"", key);
    return json_number_value(number);
}

double figure(const json_t *lines, size_t index, const char *key)
{
    return number_at(json_array_get(lines, index), key);
}

double baseline_figure(const json_t *lines, size_t index, const char *key)
{
    return number_at(member(lines, index, "baselines"), key);
}

const json_t *member(const json_t *lines, size_t index, const char *key)
{
    return json_object_get(json_array_get(lines, index), key);
}

const char *text_at(const json_t *lines, size_t index, const char *key)
{
    const char *text = json_string_value(member(lines, index, key));
    return text ? text : "";
}

double element(const json_t *lines, size_t index, const char *key, size_t position)
{
    const json_t *number = json_array_get(member(lines, index, key), position);
    if (!json_is_number(number))
        fail_msg("the result has no number %s[%zu]", key, position);
    return json_number_value(number);
}

void assert_near(double actual, double expected, double tolerance)
{
    if (!(fabs(actual - expected) <= tolerance))
        fail_msg("%.15g is not within %g of %.15g", actual, tolerance, expected);
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is missing from:\n%s", part, text);
}

void assert_refused(const char *line, const char *cause)
{
    const outcome *run = run_bilevel(line);
    assert_contains(run->err, cause);
    assert_int_equal(run->status, 2);
    assert_string_equal(run->out, "");
}
