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

const named_method *method_for(const request *asked)
{
    const named_method *found = method_of(&asked->options);
    if (!asked->is_method_given && asked->graph->constraint_count > 0)
        for (found = methods; !found->rules->searches;)
            found++;
    return found;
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
    for (size_t row = 0; name && row < sizeof methods / sizeof *methods; row++)
        if (strcasecmp(methods[row].name, name) == 0)
            return methods[row].rules->single != NULL;
    return 0;
}
