/* Any allocation in the parser may fail. */
#include "formula/formula.h"
#include "parsing.h"
#include "support/allocations/allocations.h"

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
