/* The options that every program runs under. */
#ifndef BILEVEL_COMPILE_ENGINE_H
#define BILEVEL_COMPILE_ENGINE_H

#include "core/option.h"

/* Zeros are "auto". */
typedef struct engine {
    int64_t threads;
    int kernels; /* a kernel_level */
} engine;

#define THREADS_OPTION                                                               \
    {                                                                                \
        "threads", WHOLE, 1, 1024, "auto, or a whole number from 1 to 1024", "auto", \
            "threads; results do not depend on them"                                 \
    }
#define KERNELS_OPTION                                                          \
    {                                                                           \
        "kernels", CHOICE, 0, 0, "auto, plain, baseline, avx2, avx512", "auto", \
            "the kernel set; plain also turns fusion and threads off"           \
    }

int engine_threads(const engine *settings);

#endif
