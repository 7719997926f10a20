/* The logarithm of the gamma function, and its derivatives. */
#ifndef BILEVEL_KERNELS_GAMMA_H
#define BILEVEL_KERNELS_GAMMA_H

/* Of its magnitude. */
double log_gamma(double x);

/* Derivative number `order` + 1 of log_gamma. */
double polygamma(int order, double x);

#endif
