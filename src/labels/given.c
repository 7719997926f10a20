/* Logits that the user's own model held out. */
#include "labels/predictor.h"

#include <stdlib.h>
#include <string.h>

typedef struct given_model {
    predictor base;
    const evidence *from;
} given_model;

static bl_status score(predictor *base, int64_t first, int64_t count, double *logits)
{
    const evidence *from = ((const given_model *)base)->from;
    for (int64_t i = 0; i < count; i++)
        memcpy(logits + i * from->classes,
               from->rows.logits + (int64_t)from->order[first + i] * from->classes,
               (size_t)from->classes * sizeof *logits);
    return BL_OK;
}

static void destroy(predictor *base)
{
    free(base);
}

bl_status given_predictor(evidence *from, predictor **made)
{
    given_model *self = allocate_zeroed(1, sizeof *self);
    if (!self)
        return fail_memory(&from->failure);
    *self = (given_model){{"given", score, destroy}, from};
    *made = &self->base;
    return BL_OK;
}
