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
    const char *help;        /* NULL for a setting that only a checkpoint can give */
    const char *values;      /* a phrase on what the flag takes, or NULL */
} flag;

/* How to read a user's files. */
#define READING_FLAGS                                                                    \
    {"encoding", "NAME", "UTF-8", .help = "the encoding of text, such as windows-1252"}, \
    {                                                                                    \
        "header", "LIST",                                                                \
            .help = "whether tables start with a header: yes, no, or FILE=yes for one"   \
    }

typedef struct option_default {
    const char *name;
    const char *text;
} option_default;

typedef struct arguments arguments;

/* Both lists end at a null name. A command with `solver_defaults` takes every option of the
 * library as a flag too, and those listed replace the library's defaults. */
typedef struct command {
    const char *name;    /* as typed, such as "bilevel clean" */
    const char *operand; /* what it takes beside flags: "FILE", "FILE..." for several, or NULL */
    const char *summary;
    const char *methods; /* those that it takes, if not all */
    const char *example;
    const flag *flags;
    const option_default *solver_defaults;
    const option_default *(*method_defaults)(
        const char *method); /* it, or its result, may be NULL */
    exit_status (*run)(const arguments *given);
} command;

/* Parses argv, whose first word is skipped, and then runs the command or prints its help. */
exit_status command_main(const command *self, int argc, char *const *argv);

/* The name of the command that the arguments belong to. */
const char *command_name(const arguments *given);

/* The text of a flag or of the operand: as given, or else its fallback. A given switch is "". */
const char *argument(const arguments *given, const char *name);

/* The operands, and the names of the flags, by index from 0; NULL past the last. */
const char *operand_at(const arguments *given, int index);
const char *flag_at(const arguments *given, int index);

/* Whether the command line or a file set the flag, and whether the command line did. */
bool argument_is_given(const arguments *given, const char *name);
bool argument_is_typed(const arguments *given, const char *name);

bool flag_is_switch(const arguments *given, const char *name);

/* The defaults that one method has in place of the command's, or NULL. */
const option_default *method_defaults(const arguments *given, const char *method);

/* A copy that can take flags from a file. It must not outlive the original. */
arguments *arguments_copy(const arguments *given);
void arguments_destroy(arguments *given);

/* Sets a flag from a file at `place`, unless the command line has set it. A switch takes "true" or
 * "false". Complains and returns false when there is no such flag. */
bool argument_from_file(arguments *given, const char *name, const char *text, const char *place);

/* Complains of a flag's value, after its place if it comes from a file. */
void complain_of_argument(const arguments *given, const char *name, const char *message);

/* Reads a flag as a number within [low, high], or complains and returns false. Without a text,
 * `*number` stays as it is. */
bool argument_real(const arguments *given, const char *name, double low, double high,
                   double *number);
bool argument_count(const arguments *given, const char *name, int64_t low, int64_t high,
                    int64_t *number);

#endif
