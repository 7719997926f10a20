/* Looks things up in the list of methods. */
#include "solvers/methods/list.h"

#include <bilevel/info.h>

#include <strings.h>

#define DECLARE(word, rules) extern const method rules;
METHODS(DECLARE)

#define NAME(word, rules) {word, &(rules)},
static const named_method methods[] = {METHODS(NAME)};

const named_method *method_of(const options *settings)
{
    return &methods[settings->method];
}

int method_index(const char *name)
{
    int row = sizeof methods / sizeof *methods - 1;
    while (row >= 0 && (!name || strcasecmp(methods[row].name, name) != 0))
        row--;
    return row;
}

const option_def *methods_option(int index)
{
    const option_def *all[MAX_OWN_OPTIONS] = {0};
    for (size_t row = 0; row < sizeof methods / sizeof *methods; row++)
        for (const option_def *const *own = methods[row].rules->options; own && *own; own++) {
            int at = 0;
            while (at < MAX_OWN_OPTIONS - 1 && all[at] && all[at] != *own)
                at++;
            all[at] = *own;
        }
    return index < MAX_OWN_OPTIONS ? all[index] : NULL;
}

int bl_is_single_loop(const char *name)
{
    return method_index(name) >= 0 && methods[method_index(name)].rules->single;
}
