/* The linker sends the library's allocations through the wrappers here. */
#include "support/allocations/allocations.h"

#include <stdatomic.h>

static atomic_long until_failure; /* the allocation that brings this to 0 fails */
static atomic_long live_blocks, all_blocks;

static void *counted(void *block)
{
    live_blocks += block != NULL;
    all_blocks++;
    return block;
}

#define WRAP(name, parameters, arguments)                                 \
    void *__real_##name parameters;                                       \
    void *__wrap_##name parameters                                        \
    {                                                                     \
        return --until_failure ? counted(__real_##name arguments) : NULL; \
    }

WRAP(malloc, (size_t bytes), (bytes))
WRAP(calloc, (size_t count, size_t bytes), (count, bytes))
WRAP(aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes))
WRAP(strdup, (const char *text), (text))
WRAP(strndup, (const char *text, size_t bytes), (text, bytes))
WRAP(open_memstream, (char **text, size_t *bytes), (text, bytes)) /* its text is one block */

void *__real_realloc(void *block, size_t bytes);
void *__wrap_realloc(void *block, size_t bytes)
{
    if (--until_failure == 0)
        return NULL;
    live_blocks += block == NULL;
    all_blocks++;
    return __real_realloc(block, bytes);
}

void __real_free(void *block);
void __wrap_free(void *block)
{
    live_blocks -= block != NULL;
    __real_free(block);
}

void assert_survives(bl_status (*attempt)(void))
{
    long failing = 0;
    bool failed;
    do {
        const long before = live_blocks;
        until_failure = ++failing;
        const bl_status status = attempt();
        failed = until_failure <= 0;
        until_failure = 0;
        assert_int_equal(status, failed ? BL_NO_MEMORY : BL_OK);
        assert_int_equal(live_blocks, before);
    } while (failed);
    assert_true(failing > 10);
}

long allocations_so_far(void)
{
    return all_blocks;
}
