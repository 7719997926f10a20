/* Counting the library's allocations, and making them fail. */
#ifndef BILEVEL_TESTS_ALLOCATIONS_H
#define BILEVEL_TESTS_ALLOCATIONS_H

#include "support/support.h"

long allocations_so_far(void);

/* Fails the first allocation of the attempt, then the second, and so on until none is left. Each
 * time it must return BL_NO_MEMORY and leak nothing. */
void assert_survives(bl_status (*attempt)(void));

#endif
