/* The audit's API: checks the input, chooses the models, and words what they found. */
#include "core/number.h"
#include "core/sentences.h"
#include "labels/kernel.h"
#include "labels/noise.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_CLASSES = 10000,
    MOST_LINEAR_COLUMNS = 2048 /* whose square ridge regression holds */
};

struct bl_audit {
    evidence facts;

    /* Of the last run. */
    const char *model; /* NULL unless it succeeded */
    features table;
    int64_t columns;
    verdicts found;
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
    free(audit->table.scales);
    free(audit->found.weights);
    free(audit->found.suggestions);
    free(audit->found.confusion);
    *audit = (bl_audit){.facts = audit->facts};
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

static bl_status check_numbers(const lent_rows *rows, fault *failure)
{
    for (int64_t row = 0; row < rows->count; row++) {
        const int64_t first = rows->starts ? rows->starts[row] : row * rows->columns;
        const int64_t end = rows->starts ? rows->starts[row + 1] : first + rows->columns;
        if (first < 0 || end < first)
            return fail(failure, BL_BAD_DATA,
                        "row %" PRId64 " starts at %" PRId64 " and ends at %" PRId64, row, first,
                        end);
        for (int64_t at = first; at < end; at++) {
            const int64_t column = rows->starts ? rows->indices[at] : at - first;
            const bool is_within = column >= 0 && column < rows->columns;
            if (!is_within ||
                (rows->logits ? !isfinite(rows->logits[at]) : isinf(rows->values[at])))
                return fail(failure, BL_BAD_DATA, "row %" PRId64 ", column %" PRId64 " (from 0) %s",
                            row, column, is_within ? "is not finite" : "lies outside the matrix");
        }
    }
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
    TRY(check_numbers(&rows, failure));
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
    return lend(audit, (lent_rows){rows, columns, values, starts, indices, NULL},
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

static bl_status fit_curved(const features *table, predictor *made[2])
{
    double *scales = allocate_zeroed(table->width, sizeof *scales);
    bl_status status = scales ? kernel_tune(table, scales) : fail_memory(&table->from->failure);
    if (status == BL_OK)
        status = ridge_predictor(table, scales, made);
    if (status == BL_OK)
        status = forest_predictor(table, scales, made + 1);
    free(scales);
    return status;
}

static bl_status fit_models(bl_audit *audit, predictor *models[MOST_MODELS])
{
    evidence *facts = &audit->facts;
    const bool is_wide = facts->rows.columns > MOST_LINEAR_COLUMNS;
    TRY(evidence_shuffle(facts));
    if (facts->rows.logits)
        return given_predictor(facts, models);
    if (facts->rows.starts && is_wide)
        return folds_predictor(facts, models);
    TRY(features_create(&audit->table, facts));
    audit->columns = facts->rows.columns;
    TRY(fit_curved(&audit->table, models));
    return is_wide ? BL_OK : ridge_predictor(&audit->table, NULL, models + 2);
}

static void word_findings(bl_audit *audit, predictor *const *models, int count)
{
    const verdicts *found = &audit->found;
    const double *figures = found->figures;
    int lead = 0;
    char blend[80] = "";
    for (int i = 0; i < count; i++) {
        const size_t used = strlen(blend);
        lead = found->say[i] > found->say[lead] ? i : lead;
        if (found->say[i] >= 0.005)
            format_into(blend + used, sizeof blend - used, "%s%.0f%% %s", used ? ", " : "",
                        100 * found->say[i], models[i]->name);
    }
    audit->model = found->beats_guessing ? models[lead]->name : "none";
    if (!found->beats_guessing) {
        say(&audit->warnings,
            "No model predicts the labels clearly better than guessing, so none is flagged. The "
            "held-out loss is %.3g, and a guess's %.3g. The features may say little about the "
            "labels, or the rows be too few.",
            figures[BL_AUDIT_LOSS], figures[BL_AUDIT_GUESS_LOSS]);
        return;
    }
    say(&audit->notes,
        "The model (%s) predicts %.1f%% of the labels when they are held out, with a loss of %.3g. "
        "Guessing gives %.1f%% and %.3g.",
        blend, 100 * figures[BL_AUDIT_ACCURACY], figures[BL_AUDIT_LOSS],
        100 * figures[BL_AUDIT_GUESS_ACCURACY], figures[BL_AUDIT_GUESS_LOSS]);
    if (found->lone_classes)
        say(&audit->notes,
            "Classes with only one or two rows, none of them trusted, are flagged as slips: "
            "%" PRId32 " in all.",
            found->lone_classes);
}

bl_status bl_audit_run(bl_audit *audit, const int32_t *labels, int32_t classes, int64_t doubted,
                       int64_t trusted)
{
    if (!audit)
        return BL_BAD_ARGUMENT;
    evidence *facts = &audit->facts;
    forget_run(audit);
    TRY(take_labels(facts, labels, classes, doubted, trusted));
    predictor *models[MOST_MODELS] = {0};
    bl_status status = fit_models(audit, models);
    int count = 0;
    while (count < MOST_MODELS && models[count])
        count++;
    if (status == BL_OK)
        status = noise_judge(facts, models, count, &audit->found);
    if (status == BL_OK)
        word_findings(audit, models, count);
    for (int i = 0; i < count; i++)
        models[i]->destroy(models[i]);
    free(facts->order);
    facts->order = NULL;
    return status;
}

const char *bl_audit_model(const bl_audit *audit)
{
    return audit ? audit->model : NULL;
}

const double *bl_audit_weights(const bl_audit *audit)
{
    return bl_audit_model(audit) ? audit->found.weights : NULL;
}

const int32_t *bl_audit_suggestions(const bl_audit *audit)
{
    return bl_audit_model(audit) ? audit->found.suggestions : NULL;
}

double bl_audit_confusion(const bl_audit *audit, int32_t truth, int32_t label)
{
    const int32_t classes = bl_audit_model(audit) ? audit->facts.classes : 0;
    if (truth < 0 || truth >= classes || label < 0 || label >= classes ||
        !audit->found.beats_guessing)
        return NAN;
    const verdicts *found = &audit->found;
    if (found->confusion)
        return found->confusion[truth * classes + label];
    return truth == label ? 1 - found->noise : found->noise / (classes - 1);
}

double bl_audit_placeholder(const bl_audit *audit, int64_t column, int which)
{
    return bl_audit_model(audit) && column >= 0 && column < audit->columns &&
                   (which == 0 || which == 1)
               ? audit->table.scales[column].placeholders[which]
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
               ? audit->found.figures[which]
               : NAN;
}
