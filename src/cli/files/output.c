/* Tells files apart by their inodes, and locks a path through a file beside it. */
#include "files/output.h"

#include "program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static struct stat *inputs;
static size_t input_count;

static bool are_one_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

void output_note_input(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return;
    inputs = grow_by_one(inputs, input_count, sizeof *inputs);
    inputs[input_count++] = file;
}

void output_protect_inputs(const char *path)
{
    struct stat file;
    for (size_t i = 0; i < input_count && stat(path, &file) == 0; i++)
        if (are_one_file(&file, &inputs[i])) {
            complain("%s is an input, and --out would overwrite it; choose another folder", path);
            quit(STATUS_BAD_INPUT);
        }
}

/* A file system that has no locks gets none. */
static int take_lock(const char *path, int manner)
{
    char *name = format_text("%s.lock", path);
    struct stat held;
    struct stat named;
    int lock;
    while ((lock = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) >= 0) {
        if (flock(lock, manner) != 0 && errno == EWOULDBLOCK) {
            complain("another program is using %s; wait for it, or choose another folder for --out",
                     path);
            free(name);
            quit(STATUS_BAD_INPUT);
        }
        /* Its last holder may have removed it meanwhile. */
        if (fstat(lock, &held) != 0 || (stat(name, &named) == 0 && are_one_file(&held, &named)))
            break;
        close(lock);
    }
    free(name);
    return lock;
}

int output_lock(const char *path)
{
    return take_lock(path, LOCK_EX | LOCK_NB);
}

int output_await_lock(const char *path)
{
    return take_lock(path, LOCK_EX);
}

void output_unlock(const char *path, int lock)
{
    if (lock < 0)
        return;
    char *name = format_text("%s.lock", path);
    unlink(name);
    close(lock);
    free(name);
}
