/* What the machine can do at best, to set the workloads against. */
#ifndef BENCH_PEAK_H
#define BENCH_PEAK_H

#include <stdint.h>

/* Of multiply-adds in `float`, in the widest vectors, on all threads. */
double peak_flop_per_second(void);

/* Of reading an array of `bytes` again and again, on all threads. */
double peak_bytes_per_second(int64_t bytes);

#endif
