/* Parses a command's flags with popt, and prints its help. */
#include "command.h"

#include <bilevel/bilevel.h>

#include <inttypes.h>
#include <math.h>
#include <popt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct entry {
    flag flag;
    char *description; /* for the help */
    char *text;        /* NULL until the user gives the flag */
} entry;

struct arguments {
    const command *command;
    const char *operand;
    entry *entries;
    int count;
};

static const flag help_flag = {.name = "help", .help = "show this help"};

static entry *find_entry(const arguments *given, const char *name)
{
    for (int i = 0; i < given->count; i++)
        if (strcmp(given->entries[i].flag.name, name) == 0)
            return &given->entries[i];
    return NULL;
}

static flag solver_flag(const command *self, int index)
{
    flag made = {bl_option_name(index), "VALUE", bl_option_default(index), bl_option_help(index),
                 bl_option_values(index)};
    for (const option_default *own = self->solver_defaults; own->name; own++)
        if (strcmp(own->name, made.name) == 0)
            made.fallback = own->text;
    if (strcmp(made.name, "method") == 0 || strcmp(made.name, "K") == 0)
        made.placeholder = "LIST";
    return made;
}

static char *describe(const flag *one)
{
    if (one->values && one->fallback)
        return format_text("%s (%s; default %s)", one->help, one->values, one->fallback);
    if (one->fallback)
        return format_text("%s (default %s)", one->help, one->fallback);
    return format_text("%s", one->help);
}

static void add_flag(arguments *given, flag one)
{
    given->entries[given->count++] = (entry){.flag = one, .description = describe(&one)};
}

static arguments list_flags(const command *self)
{
    int own = 0;
    int options = 0;
    while (self->flags[own].name)
        own++;
    while (self->solver_defaults && bl_option_name(options))
        options++;

    arguments given = {.command = self};
    given.entries = allocate((size_t)own + (size_t)options + 1, sizeof(entry));
    for (int i = 0; i < own; i++)
        add_flag(&given, self->flags[i]);
    for (int i = 0; i < options; i++)
        add_flag(&given, solver_flag(self, i));
    add_flag(&given, help_flag);
    return given;
}

static char letter_of(const char *name)
{
    if (strcmp(name, help_flag.name) == 0 || strlen(name) == 1)
        return name[0];
    return '\0';
}

/* popt reports each flag by its index plus one. */
static struct poptOption *popt_table(const arguments *given)
{
    struct poptOption *table = allocate((size_t)given->count + 1, sizeof *table);
    for (int i = 0; i < given->count; i++) {
        const flag *one = &given->entries[i].flag;
        table[i] = (struct poptOption){
            .longName = one->name,
            .shortName = letter_of(one->name),
            .argInfo = one->placeholder ? POPT_ARG_STRING : POPT_ARG_NONE,
            .val = i + 1,
            .descrip = given->entries[i].description,
            .argDescrip = one->placeholder,
        };
    }
    return table;
}

static bool parse(arguments *given, poptContext context)
{
    const char *name = given->command->name;
    int code;
    while ((code = poptGetNextOpt(context)) > 0) {
        entry *found = &given->entries[code - 1];
        free(found->text);
        found->text = found->flag.placeholder ? poptGetOptArg(context) : allocate(1, 1);
    }
    if (code != -1) {
        complain("%s: %s; see `%s --help`", poptBadOption(context, POPT_BADOPTION_NOALIAS),
                 poptStrerror(code), name);
        return false;
    }
    if (given->command->operand)
        given->operand = poptGetArg(context);
    if (poptPeekArg(context)) {
        complain("unexpected argument \"%s\"; see `%s --help`", poptPeekArg(context), name);
        return false;
    }
    return true;
}

static exit_status print_help(const command *self, poptContext context)
{
    char *usage = format_text("%s [FLAG...]%s%s\n\n%s\n", self->name, self->operand ? " " : "",
                              self->operand ? self->operand : "", self->summary);
    poptSetOtherOptionHelp(context, usage);
    poptPrintHelp(context, stdout, 0);
    if (self->solver_defaults)
        puts("\nA LIST has commas between its items. Every method runs with every K.");
    printf("\nExample:\n  %s\n", self->example);
    free(usage);
    return STATUS_RESULT;
}

exit_status command_main(const command *self, int argc, char *const *argv)
{
    const char **words = allocate((size_t)argc, sizeof *words);
    for (int i = 1; i < argc; i++)
        words[i - 1] = argv[i];
    arguments given = list_flags(self);
    struct poptOption *table = popt_table(&given);
    poptContext context = poptGetContext(NULL, argc - 1, words, table, POPT_CONTEXT_KEEP_FIRST);

    exit_status status = STATUS_BAD_INPUT;
    if (parse(&given, context))
        status = argument(&given, "help") ? print_help(self, context) : self->run(&given);

    poptFreeContext(context);
    for (int i = 0; i < given.count; i++) {
        free(given.entries[i].description);
        free(given.entries[i].text);
    }
    free(given.entries);
    free(table);
    free(words);
    return status;
}

const char *argument(const arguments *given, const char *name)
{
    const entry *found = find_entry(given, name);
    if (found)
        return found->text ? found->text : found->flag.fallback;
    const char *operand = given->command->operand;
    return operand && strcmp(operand, name) == 0 ? given->operand : NULL;
}

/* NaN, which is in no range, unless the whole text is a number. */
static double number_in(const char *text)
{
    char *end;
    double number = strtod(text, &end);
    return end != text && *end == '\0' ? number : NAN;
}

bool argument_real(const arguments *given, const char *name, double low, double high,
                   double *number)
{
    const char *text = argument(given, name);
    if (!text)
        return true;
    *number = number_in(text);
    if (*number >= low && *number <= high)
        return true;
    complain("--%s takes a number from %g to %g, not \"%s\"", name, low, high, text);
    return false;
}

bool argument_count(const arguments *given, const char *name, int64_t low, int64_t high,
                    int64_t *number)
{
    const char *text = argument(given, name);
    if (!text)
        return true;
    double real = number_in(text);
    if (real >= (double)low && real <= (double)high && real == floor(real)) {
        *number = (int64_t)real;
        return true;
    }
    complain("--%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"", name, low,
             high, text);
    return false;
}
