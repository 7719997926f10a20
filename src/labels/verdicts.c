/* Bayes' rule for a family of copies, which share one true class. */
#include "labels/verdicts.h"

#include <math.h>
#include <string.h>

int32_t likeliest(const double *chances, int32_t classes, int32_t apart_from)
{
    int32_t best = apart_from == 0;
    for (int32_t c = 0; c < classes; c++)
        best = c != apart_from && chances[c] > chances[best] ? c : best;
    return best;
}

double verdicts_confusion(const verdicts *self, int32_t classes, int32_t truth, int32_t label)
{
    if (self->confusion)
        return self->confusion[truth * classes + label];
    return truth == label ? 1 - self->noise : self->noise / (classes - 1);
}

/* The commonest label counts as one witness, since its copies repeat it, and any other as its share
 * of that. A trusted one settles the matter, and so does a majority when no model can. */
static void weigh_labels(verdicts *self, const evidence *from, int32_t head, double *beliefs,
                         double *votes)
{
    const int32_t classes = from->classes;
    memset(votes, 0, (size_t)classes * sizeof *votes);
    for (int32_t row = head; row >= 0; row = from->next_copy[row])
        votes[from->labels[row]]++;
    const int32_t commonest = likeliest(votes, classes, -1);
    self->disputes += votes[likeliest(votes, classes, commonest)] > 0;
    if (head >= from->doubted || !self->beats_guessing) {
        for (int32_t c = 0; c < classes; c++)
            beliefs[c] = head >= from->doubted ? c == from->labels[head] : votes[c];
        return;
    }
    for (int32_t label = 0; label < classes; label++)
        for (int32_t c = 0; c < classes && votes[label] > 0; c++) {
            const double chance = verdicts_confusion(self, classes, c, label);
            beliefs[c] *=
                label == commonest ? chance : pow(chance, votes[label] / votes[commonest]);
        }
}

void verdicts_give(verdicts *self, const evidence *from, int64_t position, double *beliefs,
                   double *room)
{
    const int32_t head = from->order[position];
    if (position >= from->learned) {
        self->weights[head] = 1;
        self->suggestions[head] = likeliest(beliefs, from->classes, -1);
        return;
    }
    weigh_labels(self, from, head, beliefs, room);
    double total = 1e-200;
    for (int32_t c = 0; c < from->classes; c++)
        total += beliefs[c];
    for (int32_t row = head; row >= 0; row = from->next_copy[row]) {
        const int32_t label = from->labels[row];
        self->weights[row] = row < from->doubted ? beliefs[label] / total : 1;
        self->suggestions[row] =
            self->weights[row] < 0.5 ? likeliest(beliefs, from->classes, label) : label;
    }
}

void verdicts_share(verdicts *self, const evidence *from)
{
    for (int64_t i = 1; i < from->labelled; i++)
        if (from->is_twin[i]) {
            self->weights[from->sorted[i]] = self->weights[from->sorted[i - 1]];
            self->suggestions[from->sorted[i]] = self->suggestions[from->sorted[i - 1]];
        }
}
