/* The one list of status codes. */
#ifndef BILEVEL_STATUS_H
#define BILEVEL_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

/* A negative status is a failure, and the object that returned it holds a message that names the
 * cause. The object stays usable. A positive status tells why a solve ended. */
typedef enum bl_status {
    BL_OK = 0,
    BL_CONVERGED = 1,         /* x is stationary; with K = auto, the answer has passed its check */
    BL_OUT_OF_ITERATIONS = 2, /* "iters" outer steps were taken */
    BL_STALLED = 3,           /* no step lowers F any further */
    BL_STOPPED = 4,           /* the callback asked to stop */
    BL_OUT_OF_TIME = 5,       /* "time-limit" has passed */
    BL_LOWER_UNSOLVED = 6,    /* y is no best response; bl_solver_error tells why */
    BL_TRAINED = 7,       /* y is a network: it was trained and x tuned, but neither is proved */
    BL_DIVERGED = -1,     /* y, F or the hypergradient is not finite */
    BL_BAD_ARGUMENT = -2, /* a null pointer, a foreign handle, a call out of order */
    BL_BAD_SHAPE = -3,    /* shapes or element counts that do not fit */
    BL_BAD_DATA = -4,     /* unbound data, NaN, a label out of range */
    BL_BAD_OPTION = -5,   /* an unknown option, or a value that it does not take */
    BL_TOO_LARGE = -6,    /* past a limit, or past the "memory" budget */
    BL_NO_MEMORY = -7,
    BL_LINEAR_SOLVE_FAILED = -8, /* in cg or neumann, or in an op such as bl_solve */
    BL_PROCESS_FAILED = -9,      /* another process failed, or the sum across them did */
    BL_INFEASIBLE = -10,         /* no point meets the bounds and constraints */
    BL_UNBOUNDED = -11,          /* F or f falls without end */
    BL_INTERRUPTED = -12,        /* the solver's poll asked to stop */
    BL_UNSOLVED = -13            /* K is auto, and the lower level could not be solved at this x */
} bl_status;

/* A static, lower-case name such as "converged" or "out_of_iterations". */
const char *bl_status_name(bl_status status);

#ifdef __cplusplus
}
#endif

#endif
