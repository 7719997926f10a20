/* Lists and compares the settings of a run. */
#include "run/run_settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

/* These concern one command alone, and the fingerprint stands for those that name files. */
static bool is_stored(const char *name)
{
    return !is_among(name, (const char *const[]){"help", "out", "resume", "save-every", "json",
                                                 "quiet", "check", "profile", "threads", "tune",
                                                 "show", "train", "valid", "test", "train-labels",
                                                 "valid-labels", "test-labels", NULL});
}

/* Every other flag counts, so that a new one errs on the safe side. */
static bool may_change(const char *name)
{
    return is_among(name,
                    (const char *const[]){"minutes", "time-limit", "memory", "tape", "episodes",
                                          "also", "seeds", "diagnose", "encoding", "header",
                                          "label", "ignore", "all methods", "all K", NULL});
}

static void set_text(json_t *object, const char *name, const char *text)
{
    json_object_set_new(object, name, text ? json_string(text) : json_null());
}

bool run_settings_adopt_data(json_t *object, const run_request *request)
{
    json_t *print = json_sprintf("%08" PRIx32, request->data);
    const bool differs = !json_equal(print, json_object_get(object, "data"));
    json_object_set_new(object, "data", print);
    return differs;
}

json_t *run_settings_create(const plan *settings, const run_request *request)
{
    const arguments *given = settings->given;
    json_t *object = or_exit(json_object());
    set_text(object, "command", command_name(given));
    for (int i = 0; flag_at(given, i); i++)
        if (is_stored(flag_at(given, i)))
            set_text(object, flag_at(given, i), argument(given, flag_at(given, i)));
    set_text(object, "all methods", argument(given, "method"));
    set_text(object, "all K", argument(given, "K"));
    set_text(object, "method", request->method);
    set_text(object, "K", request->step_count);
    run_settings_adopt_data(object, request);
    return object;
}

static bool is_number(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && *end == '\0';
}

bool setting_is(const char *a, const char *b)
{
    double first;
    double second;
    if (!a || !b)
        return a == b;
    return strcasecmp(a, b) == 0 ||
           (is_number(a, &first) && is_number(b, &second) && first == second);
}

static const char *spoken(const char *text)
{
    return !text ? "not set" : *text ? text : "on";
}

static char *difference(const char *name, const json_t *stored, const json_t *current)
{
    const json_t *there = json_object_get(stored, name);
    const json_t *here = json_object_get(current, name);
    if (strcmp(name, "data") == 0)
        return json_equal(there, here) ? NULL : format_text("it was trained on other data");
    if (may_change(name) || setting_is(json_string_value(there), json_string_value(here)))
        return NULL;
    return format_text("--%s is %.40s there and %s here", name, spoken(json_string_value(there)),
                       spoken(json_string_value(here)));
}

/* Both are taken over, and either may be NULL. */
static char *join(char *list, char *item)
{
    if (!list || !item)
        return list ? list : item;
    char *longer = format_text("%s; %s", list, item);
    free(list);
    free(item);
    return longer;
}

char *run_settings_compare(json_t *stored, const plan *settings, const run_request *request)
{
    const char *maker = json_string_value(json_object_get(stored, "command"));
    if (strcmp(maker, command_name(settings->given)) != 0)
        return format_text("it comes from `%.40s`", maker);

    /* Without a schedule over the iterations, a short run is the start of a longer one. */
    const bool has_schedule = request->step_callback || strcmp(request->method, "reptile") == 0;
    json_t *current = run_settings_create(settings, request);
    char *list = NULL;
    const char *name;
    const json_t *value;
    json_object_foreach(stored, name, value)
    {
        const bool is_idle_K = strcmp(name, "K") == 0 && bl_is_single_loop(request->method);
        if ((has_schedule || strcmp(name, "iters") != 0) && !is_idle_K)
            list = join(list, difference(name, stored, current));
    }
    /* A flag that is newer than the checkpoint fits it while it keeps its default. */
    json_object_foreach(current, name, value)
    {
        if (!json_object_get(stored, name) && argument_is_given(settings->given, name))
            list = join(list, difference(name, stored, current));
    }
    json_decref(current);
    return list;
}
