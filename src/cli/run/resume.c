/* Finds the checkpoints by their names, and reads flags from their settings. */
#include "run/resume.h"

#include "data/spelling.h"
#include "processes/processes.h"
#include "run/checkpoint.h"
#include "run/run_settings.h"
#include "text_list.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const char place[] = "the checkpoint";

static bool is_listed(const char *list, const char *word)
{
    text_list items = text_list_split(list);
    bool is_there = false;
    for (int i = 0; i < items.count; i++)
        is_there |= setting_is(items.items[i], word);
    text_list_release(&items);
    return is_there;
}

/* The K in the name of a checkpoint of this stem, "" for a single loop's, or NULL. For free(). */
static char *steps_in_name(const char *name, const char *stem)
{
    if (strncmp(name, stem, strlen(stem)) != 0)
        return NULL;
    const char *rest = name + strlen(stem);
    const bool has_steps = strncmp(rest, "-K", 2) == 0;
    rest += has_steps ? 2 : 0;
    const size_t length = !has_steps                 ? 0
                          : strncmp(rest, "auto", 4) ? strspn(rest, "0123456789")
                                                     : 4;
    return strcmp(rest + length, ".npz") == 0 ? format_text("%.*s", (int)length, rest) : NULL;
}

static int count_seeds(const char *path)
{
    for (int count = 1;; count++) {
        char *next =
            format_text("%.*s-repeat%d.npz", (int)(strrchr(path, '.') - path), path, count);
        const bool is_there = access(next, F_OK) == 0;
        free(next);
        if (!is_there)
            return count;
    }
}

/* One that cannot be read has only its name's settings. Its run then says what is wrong. */
static json_t *read_settings(const arguments *given, const char *name, const char *method,
                             const char *steps)
{
    char *path = format_text("%s/%s", argument(given, "out"), name);
    checkpoint saved;
    char *fault = checkpoint_read(&saved, path);
    const bool is_own =
        !fault && strcmp(checkpoint_setting(&saved, "command"), command_name(given)) == 0;
    json_t *settings = or_exit(is_own ? json_deep_copy(saved.settings) : json_object());
    json_object_set_new(settings, "method", json_string(method));
    json_object_set_new(settings, "is unfinished", json_boolean(!fault && saved.ending == BL_OK));
    if (!json_object_get(settings, "seeds") && count_seeds(path) > 1)
        json_object_set_new(settings, "seeds", json_sprintf("%d", count_seeds(path)));
    if (*steps)
        json_object_set_new(settings, "K", json_string(steps));
    checkpoint_release(&saved);
    free(fault);
    free(path);
    return settings;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    const size_t lengths[] = {strlen((*a)->d_name), strlen((*b)->d_name)};
    return lengths[0] != lengths[1] ? (lengths[0] > lengths[1]) - (lengths[0] < lengths[1])
                                    : strcmp((*a)->d_name, (*b)->d_name);
}

static void list_folder(const arguments *given, const text_list *methods, int problem_number,
                        json_t *found)
{
    struct dirent **entries = NULL;
    const int count = scandir(argument(given, "out"), &entries, NULL, by_name);
    const char *asked_steps = argument_is_typed(given, "K") ? argument(given, "K") : NULL;
    for (int m = 0; m < methods->count; m++) {
        const char *method = methods->items[m];
        char *stem = problem_number ? format_text("%d-%s", problem_number, method)
                                    : format_text("%s", method);
        for (int i = 0; i < count; i++) {
            char *steps = steps_in_name(entries[i]->d_name, stem);
            if (steps && (!asked_steps || !*steps || is_listed(asked_steps, steps)))
                json_array_append_new(found,
                                      read_settings(given, entries[i]->d_name, method, steps));
            free(steps);
        }
        free(stem);
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
}

/* The settings of each checkpoint of these methods. Only the first process need see the folder. */
static json_t *find_checkpoints(const arguments *given, const char *methods, int problem_number)
{
    json_t *found = or_exit(json_array());
    if (!argument(given, "resume") || !argument(given, "out"))
        return found;
    char *folded = fold_case(methods);
    text_list words = text_list_split(folded);
    if (process_is_first())
        list_folder(given, &words, problem_number, found);
    text_list_release(&words);
    free(folded);
    char *text = or_exit(json_dumps(found, 0));
    size_t size = strlen(text) + 1;
    processes_broadcast(&size, sizeof size);
    text = or_exit(realloc(text, size));
    processes_broadcast(text, size);
    json_decref(found);
    found = or_exit(json_loads(text, 0, NULL));
    free(text);
    return found;
}

static const char *text_at(const json_t *found, size_t index, const char *name)
{
    return json_string_value(json_object_get(json_array_get(found, index), name));
}

/* Their different methods or values of K, with commas between them, for free(); or NULL for none.
 * Those that their commands had yet to run count too. */
static char *values_of(const json_t *found, const char *name, const char *planned_name)
{
    char *list = NULL;
    for (size_t i = 0; i < json_array_size(found); i++) {
        const char *text = text_at(found, i, planned_name);
        text = text ? text : text_at(found, i, name);
        text_list items = text ? text_list_split(text) : (text_list){0};
        for (int j = 0; j < items.count; j++) {
            if (list && is_listed(list, items.items[j]))
                continue;
            char *longer = format_text("%s%s%s", list ? list : "", list ? "," : "", items.items[j]);
            free(list);
            list = longer;
        }
        text_list_release(&items);
    }
    return list;
}

static const char *default_for(const arguments *given, const char *method, const char *name)
{
    for (const option_default *one = method_defaults(given, method); one && one->name; one++)
        if (strcmp(one->name, name) == 0)
            return one->text;
    return argument(given, name);
}

/* `is_shared` tells that the flags are for other methods too, which keep their own defaults. */
static void take_flag(arguments *given, const json_t *found, const char *name, bool is_shared)
{
    bool is_agreed = true;
    bool is_default = true;
    for (size_t i = 0; i < json_array_size(found); i++) {
        const char *text = text_at(found, i, name);
        is_agreed &= setting_is(text, text_at(found, 0, name));
        is_default &=
            setting_is(text, is_shared ? default_for(given, text_at(found, i, "method"), name)
                                       : argument(given, name));
    }
    char *list = strcmp(name, "K") == 0 ? values_of(found, name, "all K") : NULL;
    const char *text = list ? list : is_agreed ? text_at(found, 0, name) : NULL;
    if (text && (!is_default || (list && (!is_shared || strchr(list, ',')))))
        argument_from_file(given, name, flag_is_switch(given, name) ? "true" : text, place);
    free(list);
}

static void take_flags(arguments *given, const json_t *found, bool is_shared)
{
    for (int i = 0; flag_at(given, i); i++)
        if (strcmp(flag_at(given, i), "method") != 0 && strcmp(flag_at(given, i), "data") != 0)
            take_flag(given, found, flag_at(given, i), is_shared);
}

/* Earlier versions stored no list of methods. One that was stopped in the default list goes on. */
static bool is_on_the_way(const json_t *found, const char *planned, const char *begun)
{
    bool has_unfinished = false;
    for (size_t i = 0; i < json_array_size(found); i++)
        has_unfinished |= json_is_true(json_object_get(json_array_get(found, i), "is unfinished"));
    return has_unfinished && strncasecmp(planned, begun, strlen(begun)) == 0 &&
           planned[strlen(begun)] == ',';
}

int resume_fill_in(arguments *given, int problem_number)
{
    const char *planned = argument(given, "method");
    const char *sought = planned;
    for (int i = 0; !argument_is_typed(given, "method") && bl_option_name(i); i++)
        sought = strcmp(bl_option_name(i), "method") == 0 ? bl_option_values(i) : sought;
    json_t *found = find_checkpoints(given, sought, problem_number);
    const int count = (int)json_array_size(found);
    char *methods = values_of(found, "method", "all methods");
    if (methods && !is_on_the_way(found, planned, methods))
        argument_from_file(given, "method", methods, place);
    take_flags(given, found, true);
    free(methods);
    json_decref(found);
    return count;
}

arguments *flags_for_method(const arguments *given, const char *method, int problem_number)
{
    arguments *own = arguments_copy(given);
    for (const option_default *one = method_defaults(given, method); one && one->name; one++)
        if (!argument_is_given(own, one->name))
            argument_from_file(own, one->name, one->text, "the defaults");
    json_t *found = find_checkpoints(given, method, problem_number);
    take_flags(own, found, false);
    json_decref(found);
    return own;
}
