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
    char *place;       /* "file:line:column", or NULL for the command line */
} entry;

struct arguments {
    const command *command;
    const char *const *operands; /* NULL when there are none */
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
    if (strcmp(made.name, "method") == 0 && self->methods)
        made.values = self->methods;
    if (strcmp(made.name, "method") == 0 || strcmp(made.name, "K") == 0)
        made.placeholder = "LIST";
    return made;
}

static char *describe(const flag *one)
{
    if (!one->help)
        return NULL;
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

static arguments *list_flags(const command *self)
{
    int own = 0;
    int options = 0;
    while (self->flags[own].name)
        own++;
    while (self->solver_defaults && bl_option_name(options))
        options++;

    arguments *given = allocate(1, sizeof *given);
    given->command = self;
    given->entries = allocate((size_t)own + (size_t)options + 1, sizeof(entry));
    for (int i = 0; i < own; i++)
        add_flag(given, self->flags[i]);
    for (int i = 0; i < options; i++)
        add_flag(given, solver_flag(self, i));
    add_flag(given, help_flag);
    return given;
}

arguments *arguments_copy(const arguments *given)
{
    arguments *copy = list_flags(given->command);
    copy->operands = given->operands;
    for (int i = 0; i < given->count; i++) {
        const entry *one = &given->entries[i];
        copy->entries[i].text = one->text ? format_text("%s", one->text) : NULL;
        copy->entries[i].place = one->place ? format_text("%s", one->place) : NULL;
    }
    return copy;
}

void arguments_destroy(arguments *given)
{
    for (int i = 0; i < given->count; i++) {
        free(given->entries[i].description);
        free(given->entries[i].text);
        free(given->entries[i].place);
    }
    free(given->entries);
    free(given);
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
    for (int i = 0, row = 0; i < given->count; i++) {
        const flag *one = &given->entries[i].flag;
        if (!one->help)
            continue;
        table[row++] = (struct poptOption){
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
    given->operands = poptGetArgs(context);
    const char *operand = given->command->operand;
    const char *extra = operand_at(given, operand ? 1 : 0);
    if (extra && !(operand && strstr(operand, "..."))) {
        complain("unexpected argument \"%s\"; see `%s --help`", extra, name);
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
    arguments *given = list_flags(self);
    struct poptOption *table = popt_table(given);
    /* Either would have popt take every flag after a file for a file. */
    unsetenv("POSIXLY_CORRECT");
    unsetenv("POSIX_ME_HARDER");
    poptContext context = poptGetContext(NULL, argc - 1, words, table, POPT_CONTEXT_KEEP_FIRST);

    exit_status status = STATUS_BAD_INPUT;
    if (parse(given, context))
        status = argument(given, "help") ? print_help(self, context) : self->run(given);

    poptFreeContext(context);
    arguments_destroy(given);
    free(table);
    free(words);
    return status;
}

const char *command_name(const arguments *given)
{
    return given->command->name;
}

const char *argument(const arguments *given, const char *name)
{
    const entry *found = find_entry(given, name);
    if (found)
        return found->text ? found->text : found->flag.fallback;
    const char *operand = given->command->operand;
    return operand && strcmp(operand, name) == 0 ? operand_at(given, 0) : NULL;
}

const char *operand_at(const arguments *given, int index)
{
    for (int i = 0; given->operands && given->operands[i]; i++)
        if (i == index)
            return given->operands[i];
    return NULL;
}

const char *flag_at(const arguments *given, int index)
{
    return index < given->count ? given->entries[index].flag.name : NULL;
}

bool argument_is_given(const arguments *given, const char *name)
{
    const entry *found = find_entry(given, name);
    return found && found->text;
}

bool argument_is_typed(const arguments *given, const char *name)
{
    return argument_is_given(given, name) && !find_entry(given, name)->place;
}

bool flag_is_switch(const arguments *given, const char *name)
{
    return !find_entry(given, name)->flag.placeholder;
}

const option_default *method_defaults(const arguments *given, const char *method)
{
    return given->command->method_defaults ? given->command->method_defaults(method) : NULL;
}

bool argument_from_file(arguments *given, const char *name, const char *text, const char *place)
{
    entry *found = find_entry(given, name);
    if (!found || strcmp(name, help_flag.name) == 0) {
        complain("%s: there is no option \"%s\"; `%s --help` lists them", place, name,
                 given->command->name);
        return false;
    }
    bool is_switch = !found->flag.placeholder;
    bool is_off = is_switch && strcmp(text, "false") == 0;
    if (is_switch && !is_off && strcmp(text, "true") != 0) {
        complain("%s: %s takes true or false, not \"%s\"", place, name, text);
        return false;
    }
    if (found->text && !found->place)
        return true;
    free(found->text);
    free(found->place);
    found->text = is_off ? NULL : format_text("%s", is_switch ? "" : text);
    found->place = format_text("%s", place);
    return true;
}

void complain_of_argument(const arguments *given, const char *name, const char *message)
{
    const entry *found = find_entry(given, name);
    if (found && found->place)
        complain("%s: %s", found->place, message);
    else
        complain("%s", message);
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
