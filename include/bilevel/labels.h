/* Finding wrong labels in a table. docs/own-data.md tells how it is done. */
#ifndef BILEVEL_LABELS_H
#define BILEVEL_LABELS_H

#include <bilevel/status.h>
#include <bilevel/table.h>

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Judges each label by a model that has not seen it. One thread at a time may use an audit. */
typedef struct bl_audit bl_audit;

/* Returns NULL when memory runs out. */
bl_audit *bl_audit_create(void);
void bl_audit_destroy(bl_audit *audit);

/* The message of the last failure, valid until the next call on the audit. */
const char *bl_audit_error(const bl_audit *audit);

/* Sets the option "seed", "threads" or "kernels", and a poll, as for a solver. */
bl_status bl_audit_set(bl_audit *audit, const char *option, const char *text);
bl_status bl_audit_set_poll(bl_audit *audit, int (*poll)(void *user), void *user);

/* Lends the table that encoded the rows, or NULL. Notes then name its columns, in its units. */
bl_status bl_audit_set_table(bl_audit *audit, const bl_table *table);

/* Each lends the rows, which must last through bl_audit_run, in place of any earlier ones. Features
 * may have any units, and NaN stands for a missing one; sparse ones are as for bl_bind_csr. Logits
 * come from a model of your own, one for each class, and must be held out. */
bl_status bl_audit_lend(bl_audit *audit, int64_t rows, int64_t columns, const float *values);
bl_status bl_audit_lend_csr(bl_audit *audit, int64_t rows, int64_t columns, const int64_t *starts,
                            const int32_t *indices, const float *values);
bl_status bl_audit_lend_logits(bl_audit *audit, int64_t rows, int64_t classes,
                               const double *logits);

/* The first `doubted` rows have labels that may be wrong, and the next `trusted` have right ones.
 * Labels lie in [0, classes). Any further rows need none, and only get a suggestion.
 * A row's verdict does not depend on the order of the rows. */
bl_status bl_audit_run(bl_audit *audit, const int32_t *labels, int32_t classes, int64_t doubted,
                       int64_t trusted);

/* Does only as much of a run as tells bl_audit_is_leak, for a model of your own. */
bl_status bl_audit_find_leaks(bl_audit *audit, const int32_t *labels, int32_t classes,
                              int64_t doubted, int64_t trusted);

/* The rest tell of the last run, and last until the next. Without one, they are NULL or NaN. */

/* For each row, the chance that its label is right, and its likeliest class. A row is flagged when
 * its weight is under 0.5, and only then is the suggestion not its label. */
const double *bl_audit_weights(const bl_audit *audit);
const int32_t *bl_audit_suggestions(const bl_audit *audit);

/* For each row, the first of the rows that it is a copy or near copy of, which may be itself. */
const int32_t *bl_audit_originals(const bl_audit *audit);

/* Whether the column was left out for following the given labels, wrong ones too. */
int bl_audit_is_leak(const bl_audit *audit, int64_t column);

/* The estimated share of the rows that are truly of one class to be given a label. */
double bl_audit_confusion(const bl_audit *audit, int32_t truth, int32_t label);

/* All of them, with a row for each true class. */
void bl_audit_confusions(const bl_audit *audit, double *shares);

/* A value so far from the column's others that it was taken as missing, or NaN. `which` is 0 for
 * one below them, and 1 for one above. */
double bl_audit_placeholder(const bl_audit *audit, int64_t column, int which);

/* The model with the most say: "linear", "kernel", "forest", "nearest", "given" for logits, or
 * "none" when none beats guessing. Only a row that its copies outvote is flagged then. The text
 * lasts for ever.
 */
const char *bl_audit_model(const bl_audit *audit);

/* Sentences for the user, by index from 0, and NULL past the last. */
const char *bl_audit_note(const bl_audit *audit, int index);
const char *bl_audit_warning(const bl_audit *audit, int index);

/* Against the labels as given, of rows that were held out. A guess knows only the classes' sizes.
 */
typedef enum bl_audit_figure {
    BL_AUDIT_ACCURACY = 0, /* from 0 to 1 */
    BL_AUDIT_GUESS_ACCURACY = 1,
    BL_AUDIT_LOSS = 2, /* the mean cross-entropy */
    BL_AUDIT_GUESS_LOSS = 3
} bl_audit_figure;

double bl_audit_stat(const bl_audit *audit, bl_audit_figure which);

#ifdef __cplusplus
}
#endif

#endif
