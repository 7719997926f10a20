/* Writes and reads named sections. */
#include "core/archive.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Stands for NaN, so that any number which is not finite shows damage. */
static const double unknown = -DBL_MAX;

void archive_list(archive *self, const char *name, const double *numbers, int64_t count)
{
    self->is_damaged |= self->count == MOST_SECTIONS;
    if (self->count == MOST_SECTIONS)
        return;
    section *made = &self->sections[self->count++];
    *made = (section){.numbers = numbers, .count = count};
    memcpy(made->name, name, strnlen(name, LONGEST_SECTION_NAME));
}

bool archive_expect_count(archive *self, double number)
{
    const bool is_count = number >= 0 && number <= 0x1p53 && number == floor(number);
    self->is_damaged |= !is_count;
    return is_count;
}

/* Returns how many numbers it spans, or 0 if they are too few. */
static int64_t open_section(archive *self, const double *numbers, int64_t left)
{
    char name[LONGEST_SECTION_NAME + 1] = "";
    if (!(*numbers >= 1 && *numbers <= LONGEST_SECTION_NAME && *numbers + 2 <= (double)left))
        return 0;
    const int64_t head = (int64_t)*numbers + 2;
    for (int64_t i = 0; i < head - 2; i++)
        name[i] = (char)fmin(fmax(numbers[1 + i], ' '), '~');
    const double count = numbers[head - 1];
    if (!archive_expect_count(self, count) || count > (double)(left - head))
        return 0;
    archive_list(self, name, numbers + head, (int64_t)count);
    return head + (int64_t)count;
}

bool archive_open(archive *self, const double *numbers, int64_t count)
{
    *self = (archive){.is_reading = true};
    for (int64_t i = 0; i < count; i++)
        self->is_damaged |= !isfinite(numbers[i]);
    for (int64_t at = 0, span; at < count && numbers[at] != 0 && !self->is_damaged; at += span) {
        span = open_section(self, numbers + at, count - at);
        self->is_damaged |= span == 0;
    }
    return !self->is_damaged;
}

const section *archive_find(const archive *self, const char *name)
{
    for (int i = 0; i < self->count; i++)
        if (strcmp(self->sections[i].name, name) == 0)
            return &self->sections[i];
    return NULL;
}

double *archive_reserve(archive *self, const char *name, int64_t count)
{
    const int64_t length = (int64_t)strlen(name);
    double *head = self->written ? self->written + self->size : NULL;
    archive_list(self, name, NULL, count);
    self->size += length + 2 + count;
    if (!head)
        return NULL;
    *head++ = (double)length;
    while (*name)
        *head++ = *name++;
    *head++ = (double)count;
    return head;
}

bool archive_numbers(archive *self, const char *name, double *numbers, int64_t count)
{
    if (self->is_reading) {
        const section *found = archive_find(self, name);
        for (int64_t i = 0; found && found->count == count && i < count; i++)
            numbers[i] = found->numbers[i] == unknown ? NAN : found->numbers[i];
        return found && found->count == count;
    }
    double *room = archive_reserve(self, name, count);
    for (int64_t i = 0; room && i < count; i++)
        room[i] = isnan(numbers[i]) ? unknown : numbers[i];
    return true;
}

bool archive_count(archive *self, const char *name, int64_t *count)
{
    double number = (double)*count;
    const bool is_there =
        archive_numbers(self, name, &number, 1) && archive_expect_count(self, number);
    *count = is_there ? (int64_t)number : *count;
    return is_there;
}

bool archive_flag(archive *self, const char *name, bool *flag)
{
    double number = *flag;
    const bool is_there = archive_numbers(self, name, &number, 1);
    *flag = number != 0;
    return is_there;
}
