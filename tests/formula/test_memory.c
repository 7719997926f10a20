/* Any allocation may fail. The linker sends the library's allocations through the wrappers here. */
#include "formula/formula.h"
#include "parsing.h"

static long until_failure; /* the allocation that brings this to 0 fails */
static long live_blocks;

static void *counted(void *block)
{
    live_blocks += block != NULL;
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

void *__real_realloc(void *block, size_t bytes);
void *__wrap_realloc(void *block, size_t bytes)
{
    if (--until_failure == 0)
        return NULL;
    live_blocks += block == NULL;
    return __real_realloc(block, bytes);
}

void __real_free(void *block);
void __wrap_free(void *block)
{
    live_blocks -= block != NULL;
    __real_free(block);
}

/* Fails the first allocation of the attempt, then the second, and so on until none is left. */
static void assert_survives(bl_status (*attempt)(void))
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

static bl_status load_the_whole_language(void)
{
    bl_problem_file *file = bl_problem_file_create(BL_F64);
    const bl_status status = file ? bl_problem_file_load(file, SAMPLE) : BL_NO_MEMORY;
    bl_problem_file_destroy(file);
    return status;
}

static bl_status parse_a_text(void)
{
    bl_problem_file *file = bl_problem_file_create(BL_F32);
    const bl_status status = file ? parse_into(file, VARIABLES OBJECTIVES) : BL_NO_MEMORY;
    bl_problem_file_destroy(file);
    return status;
}

static bl_status build_a_formula(void)
{
    bl_graph *graph = bl_graph_create(BL_F64);
    const bl_status status =
        graph ? formula_in_k(graph, "0.5/k", bl_step_number(graph), &(bl_value){0}, &(fault){0})
              : BL_NO_MEMORY;
    bl_graph_destroy(graph);
    return status;
}

TEST(a_failed_allocation_is_reported_and_leaks_nothing)
{
    assert_survives(load_the_whole_language);
    assert_survives(parse_a_text);
    assert_survives(build_a_formula);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_allocation_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
