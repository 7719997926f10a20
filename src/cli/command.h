/* A command of the program: its flags, and the arguments that the user gave them. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "program.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct flag {
    const char *name;
    const char *placeholder; /* such as "DIR"; NULL for a switch, which takes no value */
    const char *fallback;    /* the value when the flag is not given, or NULL */
    const char *help;
    const char *values; /* a phrase on what the flag takes, or NULL */
} flag;

typedef struct option_default {
    const char *name;
    const char *text;
} option_default;

typedef struct arguments arguments;

/* Both lists end at a null name. A command with `solver_defaults` takes every option of the
 * library as a flag too, and those listed replace the library's defaults. */
typedef struct command {
    const char *name;    /* as typed, such as "bilevel clean" */
    const char *operand; /* the one word that it takes beside flags, such as "FILE", or NULL */
    const char *summary;
    const char *example;
    const flag *flags;
    const option_default *solver_defaults;
    exit_status (*run)(const arguments *given);
} command;

/* Parses argv, whose first word is skipped, and then runs the command or prints its help. */
exit_status command_main(const command *self, int argc, char *const *argv);

/* The text of a flag or of the operand: as given, or else its fallback. A given switch is "". */
const char *argument(const arguments *given, const char *name);

/* Reads a flag as a number within [low, high], or complains and returns false. Without a text,
 * `*number` stays as it is. */
bool argument_real(const arguments *given, const char *name, double low, double high,
                   double *number);
bool argument_count(const arguments *given, const char *name, int64_t low, int64_t high,
                    int64_t *number);

#endif
