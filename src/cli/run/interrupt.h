/* Puts off Ctrl-C and SIGTERM until work is saved. A second signal ends the program at once. */
#ifndef CLI_RUN_INTERRUPT_H
#define CLI_RUN_INTERRUPT_H

#include <stdbool.h>

void interrupt_defer(void);
bool interrupt_is_pending(void);

/* Acts as if SIGTERM had come, as it has to another process of the job. */
void interrupt_join(void);

/* Stops deferring. A pending signal now ends the program, so that a shell's loop stops too. */
void interrupt_allow(void);

#endif
