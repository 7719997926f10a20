/* Chooses the models, and judges again for as long as columns turn out to leak the labels. */
#include "labels/judgement.h"

#include "labels/copies.h"
#include "labels/kernel.h"
#include "labels/leaks.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_LINEAR_COLUMNS = 2048, /* whose square ridge regression holds */
    MOST_KERNEL_CLASSES = 375   /* for each of which it has four centres */
};

void judgement_release(judgement *self)
{
    free(self->found.weights);
    free(self->found.suggestions);
    free(self->found.confusion);
    free(self->scales);
    free(self->originals);
    memset(self, 0, sizeof *self);
}

static bl_status fit_on_scales(const features *table, double *scales, predictor **models)
{
    const evidence *from = table->from;
    if (from->classes > MOST_CONFUSED_CLASSES)
        TRY(nearest_predictor(table, scales, models++));
    if (from->classes <= MOST_KERNEL_CLASSES) {
        TRY(kernel_tune(table, scales));
        TRY(ridge_predictor(table, scales, models++));
    }
    TRY(forest_predictor(table, scales, models++));
    return from->classes > MOST_CONFUSED_CLASSES || from->rows.columns > MOST_LINEAR_COLUMNS
               ? BL_OK
               : ridge_predictor(table, NULL, models);
}

static bl_status fit_models(evidence *from, features *table, predictor *models[MOST_MODELS])
{
    if (from->rows.logits)
        return given_predictor(from, models);
    if (from->rows.starts && from->rows.columns > MOST_LINEAR_COLUMNS)
        return folds_predictor(from, models);
    TRY(features_create(table, from));
    double *scales = allocate_zeroed(table->width, sizeof *scales);
    const bl_status status =
        scales ? fit_on_scales(table, scales, models) : fail_memory(&from->failure);
    free(scales);
    return status;
}

static bl_status find_originals(judgement *self, evidence *from)
{
    self->originals = allocate_zeroed(from->rows.count, sizeof *self->originals);
    if (!self->originals)
        return fail_memory(&from->failure);
    for (int64_t at = 0; at < from->positions; at++) {
        int32_t first = from->order[at];
        for (int32_t row = first; row >= 0; row = from->next_copy[row])
            first = (int32_t)smaller(first, row);
        for (int32_t row = from->order[at]; row >= 0; row = from->next_copy[row])
            self->originals[row] = first;
    }
    return BL_OK;
}

static bl_status arrange(evidence *from)
{
    TRY(evidence_prepare(from));
    TRY(copies_find(from));
    return evidence_shuffle(from);
}

/* In place of an earlier judgement. */
static bl_status judge(judgement *self, evidence *from, bool is_arranged)
{
    judgement_release(self);
    if (!is_arranged)
        TRY(arrange(from));
    features table = {0};
    predictor *models[MOST_MODELS] = {0};
    bl_status status = fit_models(from, &table, models);
    int count = 0;
    for (; count < MOST_MODELS && models[count]; count++)
        self->models[count] = models[count]->name;
    if (status == BL_OK)
        status = noise_judge(from, models, count, &self->found);
    for (int i = 0; i < count; i++)
        models[i]->destroy(models[i]);
    self->scales = table.scales;
    return status == BL_OK ? find_originals(self, from) : status;
}

/* Leaves in `self` the judgement without the leaks, or none if that is still to be made. */
static bl_status leave_out_leaks(judgement *self, evidence *from, bool *is_arranged)
{
    leak_screen screen;
    judgement trial = {0};
    bl_status status = leaks_screen(&screen, from);
    for (leak_verdict verdict = ALL_LEAK;
         status == BL_OK && verdict != NONE_LEAKS && leaks_suspect(&screen);) {
        *is_arranged = false;
        status = judge(&trial, from, false);
        verdict = status == BL_OK ? leaks_judge(&screen, &trial.found) : NONE_LEAKS;
        if (verdict != NONE_LEAKS)
            judgement_release(self);
        if (verdict == ALL_LEAK) {
            *self = trial;
            trial = (judgement){0};
        }
    }
    judgement_release(&trial);
    leaks_release(&screen);
    return status;
}

bl_status judgement_reach(judgement *self, evidence *from, bool wants_verdicts)
{
    bool is_arranged = true;
    bl_status status = arrange(from);
    if (status == BL_OK && !from->rows.logits)
        status = leave_out_leaks(self, from, &is_arranged);
    if (status == BL_OK && wants_verdicts && !self->originals)
        status = judge(self, from, is_arranged);
    evidence_release(from);
    return status;
}
