/* What the library is, what it runs on, and which options it has. All strings are static. */
#ifndef BILEVEL_INFO_H
#define BILEVEL_INFO_H

#ifdef __cplusplus
extern "C" {
#endif

/* The version of these headers. BL_VERSION is one number to compare: 200 for 0.2.0. */
#define BL_VERSION_MAJOR 0
#define BL_VERSION_MINOR 3
#define BL_VERSION_PATCH 0
#define BL_VERSION (BL_VERSION_MAJOR * 10000 + BL_VERSION_MINOR * 100 + BL_VERSION_PATCH)

/* The version of the library that is loaded, such as "0.2.0". */
const char *bl_version(void);

/* The best kernel set that this processor runs: "baseline", "avx2" or "avx512". */
const char *bl_instruction_set(void);

/* The threads that a run uses unless the option "threads" says otherwise. */
int bl_default_threads(void);

/* The loaded OpenBLAS: the processor that it chose kernels for, and its threading, which is
 * "openmp", "pthread" or "serial". With "pthread", the library uses its own kernels instead. */
const char *bl_blas_core(void);
const char *bl_blas_threading(void);

/* 1 for the name of a method whose iterations move x and y together, such as "soba"; else 0. */
int bl_is_single_loop(const char *name);

/* The table of solver options, by index from 0; each returns NULL past its end. The values are a
 * phrase such as "a whole number from 1 to 1024". */
const char *bl_option_name(int index);
const char *bl_option_values(int index);
const char *bl_option_default(int index);
const char *bl_option_help(int index);

#ifdef __cplusplus
}
#endif

#endif
