/* Runs the library's audit, and ranks the rows by it. */
#include "clean/suspects.h"

#include "program.h"

#include <stdlib.h>

static bl_status prepare_audit(bl_audit *audit, const plan *settings, const dataset *data,
                               const double *logits)
{
    static const char *const options[] = {"seed", "threads", "kernels"};
    const examples *all = &data->all;
    const int64_t labelled = data->sets[TRAIN_SET].count + data->sets[VALID_SET].count;
    bl_status status = logits        ? bl_audit_lend_logits(audit, labelled, all->classes, logits)
                       : all->starts ? bl_audit_lend_csr(audit, all->count, all->width, all->starts,
                                                         all->columns, all->features)
                                     : bl_audit_lend(audit, all->count, all->width, all->features);
    bl_audit_set_table(audit, data->encoder);
    for (size_t i = 0; i < COUNT_OF(options) && status == BL_OK; i++)
        status = bl_audit_set(audit, options[i], argument(settings->given, options[i]));
    return status;
}

bool blank_leaks(const plan *settings, dataset *data)
{
    const examples *all = &data->all;
    bl_audit *audit = or_exit(bl_audit_create());
    const bool is_done =
        prepare_audit(audit, settings, data, NULL) == BL_OK &&
        bl_audit_find_leaks(audit, all->labels, all->classes, data->sets[TRAIN_SET].count,
                            data->sets[VALID_SET].count) == BL_OK;
    if (!is_done)
        complain("the columns could not be checked: %s", bl_audit_error(audit));
    for (int i = 0; bl_audit_note(audit, i); i++)
        text_list_add(&data->notes, format_text("%s", bl_audit_note(audit, i)));
    const int64_t entries = all->starts ? all->starts[all->count] : all->count * all->width;
    for (int64_t at = 0; at < entries && bl_audit_note(audit, 0); at++)
        if (bl_audit_is_leak(audit, all->starts ? all->columns[at] : at % all->width))
            all->features[at] = 0;
    bl_audit_destroy(audit);
    return is_done;
}

static int by_weight(const void *a, const void *b)
{
    const suspect *first = a;
    const suspect *second = b;
    return first->weight != second->weight ? (first->weight > second->weight ? 1 : -1)
                                           : first->row - second->row;
}

findings findings_create(const plan *settings, const dataset *data, const double *logits, run *one)
{
    findings self = {.data = data, .audit = or_exit(bl_audit_create())};
    bl_status status = prepare_audit(self.audit, settings, data, logits);
    if (status == BL_OK)
        status = bl_audit_run(self.audit, data->all.labels, data->all.classes,
                              data->sets[TRAIN_SET].count, data->sets[VALID_SET].count);
    if (status != BL_OK) {
        one->status = status;
        one->failure = format_text("%s", bl_audit_error(self.audit));
        complain("the labels could not be judged: %s", one->failure);
        return self;
    }
    for (int i = 0; bl_audit_note(self.audit, i); i++)
        text_list_add(&one->notes, format_text("%s", bl_audit_note(self.audit, i)));
    for (int i = 0; bl_audit_warning(self.audit, i); i++)
        text_list_add(&one->warnings, format_text("%s", bl_audit_warning(self.audit, i)));

    const size_t count = (size_t)data->sets[TRAIN_SET].count;
    self.rows = allocate(count, sizeof *self.rows);
    for (size_t row = 0; row < count; row++) {
        self.rows[row] = (suspect){(int32_t)row, bl_audit_suggestions(self.audit)[row],
                                   bl_audit_weights(self.audit)[row]};
        self.flagged += self.rows[row].weight < 0.5;
    }
    qsort(self.rows, count, sizeof *self.rows, by_weight);
    return self;
}

void findings_release(findings *self)
{
    bl_audit_destroy(self->audit);
    free(self->rows);
}
