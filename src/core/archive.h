/* Named sections of numbers in one flat array: for each, the length of its name, the name's
 * characters, its count and its numbers. One function both saves and loads a thing, by naming its
 * parts to an archive that is being written or read. */
#ifndef BILEVEL_CORE_ARCHIVE_H
#define BILEVEL_CORE_ARCHIVE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    MOST_SECTIONS = 128,
    LONGEST_SECTION_NAME = 31
};

typedef struct section {
    char name[LONGEST_SECTION_NAME + 1];
    const double *numbers;
    int64_t count;
} section;

/* A zeroed one only measures and lists what would be written. */
typedef struct archive {
    bool is_reading, is_damaged;
    double *written;
    int64_t size;
    section sections[MOST_SECTIONS];
    int count;
} archive;

/* Lists the sections of an array, which may end in zeros. Returns false if it is damaged. */
bool archive_open(archive *self, const double *numbers, int64_t count);

/* Adds a section to the list. */
void archive_list(archive *self, const char *name, const double *numbers, int64_t count);

/* NULL if there is none. */
const section *archive_find(const archive *self, const char *name);

/* Adds a section for the caller to fill, and returns it; or NULL while only measuring. */
double *archive_reserve(archive *self, const char *name, int64_t count);

/* Each leaves the thing as it is, and returns false, when reading finds no section of this name and
 * size. So a part may come, go or change its size, and stored arrays still open. */
bool archive_numbers(archive *self, const char *name, double *numbers, int64_t count);
bool archive_count(archive *self, const char *name, int64_t *count);
bool archive_flag(archive *self, const char *name, bool *flag);

/* Marks the archive as damaged unless the number is a count. */
bool archive_expect_count(archive *self, double number);

#endif
