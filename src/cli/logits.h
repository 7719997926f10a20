/* What a classifier's logits for one example say. */
#ifndef CLI_LOGITS_H
#define CLI_LOGITS_H

/* The index of the largest of `count` logits, and the logarithm of the softmax of one. */
int best_class(const double *logits, int count);
double log_probability(const double *logits, int count, int index);

#endif
