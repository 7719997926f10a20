/* Words the model's quality, and what was done about columns, copies and lone classes. */
#include "labels/wording.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

const char *leading_model(const judgement *made)
{
    int lead = 0;
    for (int i = 0; i < MOST_MODELS; i++)
        lead = made->found.say[i] > made->found.say[lead] ? i : lead;
    return made->found.beats_guessing ? made->models[lead] : "none";
}

static void word_model(const judgement *made, sentences *notes, sentences *warnings)
{
    const verdicts *found = &made->found;
    const double *figures = found->figures;
    if (!found->beats_guessing) {
        say(warnings,
            "No model predicts the labels clearly better than guessing, so none is flagged by "
            "one. The held-out loss is %.3g, and a guess's %.3g. The features may say little "
            "about the labels, or the rows be too few.",
            figures[BL_AUDIT_LOSS], figures[BL_AUDIT_GUESS_LOSS]);
        return;
    }
    word_list blend = {0};
    for (int i = 0; i < MOST_MODELS; i++)
        if (found->say[i] >= 0.005)
            word_list_add(&blend, "%.0f%% %s", 100 * found->say[i], made->models[i]);
    say(notes,
        "The model (%s) predicts %.1f%% of the labels when they are held out, with a loss of %.3g. "
        "Guessing gives %.1f%% and %.3g.",
        blend.text, 100 * figures[BL_AUDIT_ACCURACY], figures[BL_AUDIT_LOSS],
        100 * figures[BL_AUDIT_GUESS_ACCURACY], figures[BL_AUDIT_GUESS_LOSS]);
    if (found->lone_classes)
        say(notes,
            "Classes with only one or two rows, none of them trusted, are flagged as slips: "
            "%" PRId32 " in all.",
            found->lone_classes);
}

static void word_columns(const judgement *made, const lent_rows *rows, const bl_table *table,
                         sentences *notes)
{
    word_list leaks = {0};
    word_list placeholders = {0};
    const char *last_leak = NULL;
    for (int64_t j = 0; j < rows->columns; j++) {
        if (!is_left_out(rows, j) && !made->scales)
            continue;
        char by_position[48];
        format_into(by_position, sizeof by_position, "column %" PRId64 " (from 0)", j);
        const char *own = bl_table_feature_name(table, j);
        if (is_left_out(rows, j) && (!own || own != last_leak))
            word_list_add(&leaks, "%s", own ? own : by_position);
        last_leak = is_left_out(rows, j) ? own : last_leak;
        for (int side = 0; side < 2 && made->scales; side++)
            if (!isnan(made->scales[j].placeholders[side]))
                word_list_add(&placeholders, "%g in %s",
                              made->scales[j].placeholders[side] +
                                  (own ? bl_table_feature_origin(table, j) : 0),
                              own ? own : by_position);
    }
    say_list(notes,
             "left out for following the given labels, even where the other columns doubt them",
             &leaks);
    say_list(notes, "suspected placeholders, taken as missing", &placeholders);
}

static void word_copies(const judgement *made, const evidence *from, sentences *notes)
{
    int64_t copies = 0;
    for (int64_t row = 0; row < from->labelled; row++)
        copies += made->originals[row] != row;
    if (copies > 0)
        say(notes,
            "%" PRId64 " row%s a copy or near copy of another. Each was judged without its copies.",
            copies, copies == 1 ? " is" : "s are each");
    if (made->found.disputes > 0)
        say(notes, "The labels disagree within %" PRId64 " group%s of copies.",
            made->found.disputes, made->found.disputes == 1 ? "" : "s");
}

void word_judgement(const judgement *made, const evidence *from, const bl_table *table,
                    sentences *notes, sentences *warnings)
{
    if (made->originals)
        word_model(made, notes, warnings);
    word_columns(made, &from->rows, table, notes);
    if (made->originals)
        word_copies(made, from, notes);
}
