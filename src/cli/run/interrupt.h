/* Puts off Ctrl-C and SIGTERM until work is saved. A second signal ends the program at once. */
#ifndef CLI_RUN_INTERRUPT_H
#define CLI_RUN_INTERRUPT_H

#include <stdbool.h>

/* Has them end the program even as process 1. One that is ignored stays so. */
void interrupt_catch(void);

void interrupt_defer(void);
bool interrupt_is_pending(void);

/* While deferring: blocks until a signal comes, or another thread wakes it. */
void interrupt_await(void);
void interrupt_wake(void);

/* Acts as if SIGTERM had come, as it has to another process of the job. */
void interrupt_join(void);

/* Stops deferring. A pending signal now ends the program, so that a shell's loop stops too. */
void interrupt_allow(void);

#endif
