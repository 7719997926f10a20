/* The audit's API: checks the input, and hands out what was found. */
#include "labels/wording.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum {
    MOST_CLASSES = 10000
};

struct bl_audit {
    evidence facts;
    const bl_table *table;

    /* Of the last run. */
    const char *model; /* NULL unless it succeeded */
    judgement made;
    int64_t columns;
    bool *leaks; /* by column */
    sentences notes, warnings;
};

bl_audit *bl_audit_create(void)
{
    bl_audit *audit = allocate_zeroed(1, sizeof *audit);
    if (audit)
        audit->facts = (evidence){.threads = "auto", .kernels = "auto"};
    return audit;
}

static void forget_run(bl_audit *audit)
{
    judgement_release(&audit->made);
    free(audit->leaks);
    *audit = (bl_audit){.facts = audit->facts, .table = audit->table};
}

void bl_audit_destroy(bl_audit *audit)
{
    if (audit)
        forget_run(audit);
    free(audit);
}

const char *bl_audit_error(const bl_audit *audit)
{
    return audit ? audit->facts.failure.message : "the audit is null";
}

/* A solver judges the value, so that both take the same ones. */
static bl_status check_option(evidence *facts, const char *option, const char *text)
{
    bl_graph *graph = bl_graph_create(BL_F64);
    bl_solver *solver = bl_solver_create(graph);
    const bl_status status = evidence_check(facts, solver, bl_solver_set(solver, option, text));
    bl_solver_destroy(solver);
    bl_graph_destroy(graph);
    return status;
}

bl_status bl_audit_set(bl_audit *audit, const char *option, const char *text)
{
    if (!audit)
        return BL_BAD_ARGUMENT;
    evidence *facts = &audit->facts;
    TRY(check_option(facts, option, text));
    double seed = 0;
    if (strcasecmp(option, "seed") == 0 && number_read(&text, &seed))
        facts->seed = (uint64_t)seed;
    else if (strcasecmp(option, "threads") == 0)
        format_into(facts->threads, sizeof facts->threads, "%s", text);
    else if (strcasecmp(option, "kernels") == 0)
        format_into(facts->kernels, sizeof facts->kernels, "%s", text);
    else
        return fail(&facts->failure, BL_BAD_OPTION,
                    "%s is no option of an audit, which takes seed, threads and kernels", option);
    return BL_OK;
}

bl_status bl_audit_set_poll(bl_audit *audit, int (*poll)(void *user), void *user)
{
    if (!audit)
        return BL_BAD_ARGUMENT;
    audit->facts.poll = poll;
    audit->facts.user = user;
    return BL_OK;
}

bl_status bl_audit_set_table(bl_audit *audit, const bl_table *table)
{
    if (!audit)
        return BL_BAD_ARGUMENT;
    audit->table = table;
    return BL_OK;
}

static bl_status lend(bl_audit *audit, lent_rows rows, bool has_arrays)
{
    if (!audit)
        return BL_BAD_ARGUMENT;
    fault *failure = &audit->facts.failure;
    if (rows.count < 1 || rows.columns < 1 || rows.count > INT32_MAX || rows.columns > INT32_MAX)
        return fail(failure, BL_BAD_SHAPE,
                    "a table has 1 to 2^31 - 1 rows and columns, not %" PRId64 " and %" PRId64,
                    rows.count, rows.columns);
    if (!has_arrays)
        return fail(failure, BL_BAD_ARGUMENT, "an array of the rows is null");
    TRY(rows_check(&rows, failure));
    audit->facts.rows = rows;
    return BL_OK;
}

bl_status bl_audit_lend(bl_audit *audit, int64_t rows, int64_t columns, const float *values)
{
    return lend(audit, (lent_rows){rows, columns, .values = values}, values != NULL);
}

bl_status bl_audit_lend_csr(bl_audit *audit, int64_t rows, int64_t columns, const int64_t *starts,
                            const int32_t *indices, const float *values)
{
    return lend(audit, (lent_rows){rows, columns, values, .starts = starts, .indices = indices},
                starts && indices && values);
}

bl_status bl_audit_lend_logits(bl_audit *audit, int64_t rows, int64_t classes, const double *logits)
{
    return lend(audit, (lent_rows){rows, classes, .logits = logits}, logits != NULL);
}

static bl_status take_labels(evidence *facts, const int32_t *labels, int32_t classes,
                             int64_t doubted, int64_t trusted)
{
    fault *failure = &facts->failure;
    const lent_rows *rows = &facts->rows;
    if (!labels || rows->count == 0)
        return fail(failure, BL_BAD_ARGUMENT,
                    "an audit needs labels, and rows that were lent to it");
    if (doubted < 1 || trusted < 0 || trusted > rows->count - doubted)
        return fail(failure, BL_BAD_SHAPE,
                    "%" PRId64 " rows cannot hold %" PRId64 " doubted and %" PRId64
                    " trusted ones; at least one must be doubted",
                    rows->count, doubted, trusted);
    if (classes < 2 || classes > MOST_CLASSES)
        return fail(failure, BL_BAD_DATA, "an audit is for 2 to 10,000 classes, not %" PRId32,
                    classes);
    if (rows->logits && rows->columns != classes)
        return fail(failure, BL_BAD_SHAPE,
                    "there are %" PRId32 " classes, but %" PRId64 " logits in a row", classes,
                    rows->columns);
    for (int64_t row = 0; row < doubted + trusted; row++)
        if (labels[row] < 0 || labels[row] >= classes)
            return fail(failure, BL_BAD_DATA,
                        "row %" PRId64 " (from 0) has the label %" PRId32 ", but there are %" PRId32
                        " classes",
                        row, labels[row], classes);
    facts->labels = labels;
    facts->classes = classes;
    facts->doubted = doubted;
    facts->labelled = doubted + trusted;
    return BL_OK;
}

static bl_status run(bl_audit *audit, const int32_t *labels, int32_t classes, int64_t doubted,
                     int64_t trusted, bool wants_verdicts)
{
    if (!audit)
        return BL_BAD_ARGUMENT;
    evidence *facts = &audit->facts;
    forget_run(audit);
    TRY(take_labels(facts, labels, classes, doubted, trusted));
    audit->leaks = allocate_zeroed(facts->rows.columns, sizeof *audit->leaks);
    if (!audit->leaks)
        return fail_memory(&facts->failure);
    facts->rows.is_left_out = audit->leaks;
    TRY(judgement_reach(&audit->made, facts, wants_verdicts));
    audit->columns = facts->rows.columns;
    if (wants_verdicts)
        audit->model = leading_model(&audit->made);
    else
        judgement_release(&audit->made);
    word_judgement(&audit->made, facts, audit->table, &audit->notes, &audit->warnings);
    return BL_OK;
}

bl_status bl_audit_run(bl_audit *audit, const int32_t *labels, int32_t classes, int64_t doubted,
                       int64_t trusted)
{
    return run(audit, labels, classes, doubted, trusted, true);
}

bl_status bl_audit_find_leaks(bl_audit *audit, const int32_t *labels, int32_t classes,
                              int64_t doubted, int64_t trusted)
{
    return run(audit, labels, classes, doubted, trusted, false);
}

int bl_audit_is_leak(const bl_audit *audit, int64_t column)
{
    return audit && column >= 0 && column < audit->columns && audit->leaks[column];
}

const int32_t *bl_audit_originals(const bl_audit *audit)
{
    return bl_audit_model(audit) ? audit->made.originals : NULL;
}

const char *bl_audit_model(const bl_audit *audit)
{
    return audit ? audit->model : NULL;
}

const double *bl_audit_weights(const bl_audit *audit)
{
    return bl_audit_model(audit) ? audit->made.found.weights : NULL;
}

const int32_t *bl_audit_suggestions(const bl_audit *audit)
{
    return bl_audit_model(audit) ? audit->made.found.suggestions : NULL;
}

double bl_audit_confusion(const bl_audit *audit, int32_t truth, int32_t label)
{
    const int32_t classes = bl_audit_model(audit) ? audit->facts.classes : 0;
    if (truth < 0 || truth >= classes || label < 0 || label >= classes ||
        !audit->made.found.beats_guessing)
        return NAN;
    return verdicts_confusion(&audit->made.found, classes, truth, label);
}

void bl_audit_confusions(const bl_audit *audit, double *shares)
{
    const int32_t classes = bl_audit_model(audit) && shares ? audit->facts.classes : 0;
    for (int32_t truth = 0; truth < classes; truth++)
        for (int32_t label = 0; label < classes; label++)
            *shares++ = bl_audit_confusion(audit, truth, label);
}

double bl_audit_placeholder(const bl_audit *audit, int64_t column, int which)
{
    return bl_audit_model(audit) && audit->made.scales && column >= 0 && column < audit->columns &&
                   (which == 0 || which == 1)
               ? audit->made.scales[column].placeholders[which]
               : NAN;
}

const char *bl_audit_note(const bl_audit *audit, int index)
{
    return audit ? sentence_at(&audit->notes, index) : NULL;
}

const char *bl_audit_warning(const bl_audit *audit, int index)
{
    return audit ? sentence_at(&audit->warnings, index) : NULL;
}

double bl_audit_stat(const bl_audit *audit, bl_audit_figure which)
{
    return bl_audit_model(audit) && (unsigned)which <= BL_AUDIT_GUESS_LOSS
               ? audit->made.found.figures[which]
               : NAN;
}
