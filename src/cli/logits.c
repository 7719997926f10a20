/* The largest logit, and the softmax. */
#include "logits.h"

#include <math.h>

int best_class(const double *logits, int count)
{
    int best = 0;
    for (int i = 1; i < count; i++)
        best = logits[i] > logits[best] ? i : best;
    return best;
}

double log_probability(const double *logits, int count, int index)
{
    double top = logits[best_class(logits, count)];
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += exp(logits[i] - top);
    return logits[index] - top - log(sum);
}
