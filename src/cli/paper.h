/* The published results: Liu, Mu, Yuan, Zeng and Zhang, ICML 2020 (arXiv 2006.04045). */
#ifndef CLI_PAPER_H
#define CLI_PAPER_H

#include "clean/split.h"
#include "run/run.h"

/* The test accuracy on MNIST in the paper's Table 1. It is NaN unless the table has this run and
 * the sets have the paper's sizes. */
double paper_accuracy(const plan *settings, const split *sets, const run *one);

/* The accuracy on Omniglot in the paper's Table 2, or NaN. */
double paper_few_shot(const char *method, int ways, int shots);

/* Whether these are MNIST's images, going by how many each class has. */
bool paper_uses(const examples *all);

#endif
