/* The compiler on whole graphs: fusion, the memory plan, and depth. */
#include "compile/program.h"
#include "core/random.h"
#include "support/support.h"

static program compile_one(const bl_graph *g, bl_value output)
{
    const kernel_set *kernels;
    fault failure;
    program compiled;
    kernels_pick(KERNELS_AUTO, BL_F32, &kernels, &failure);
    assert_int_equal(
        program_compile(&compiled, g, (value_list){1, &output}, NULL, kernels, &failure), BL_OK);
    return compiled;
}

TEST(a_softmax_gradient_is_one_group_that_stores_no_whole_intermediate)
{
    for (int swapped = 0; swapped < 2; swapped++) {
        bl_graph *g = bl_graph_create(BL_F32);
        bl_value weights = bl_data(g, "W", DIMS(300, 10));
        bl_value features = bl_data(g, "X", DIMS(50000, 300));
        bl_value columns = bl_matmul(g, bl_transpose(g, weights), bl_transpose(g, features));
        bl_value logits = swapped
                              ? bl_transpose(g, bl_add(g, columns, bl_data(g, "b", DIMS(10, 1))))
                              : bl_matmul(g, features, weights);
        bl_value loss = bl_mean(g, bl_cross_entropy(g, logits, bl_labels(g, "v", DIMS(50000), 10)));
        program compiled = compile_one(g, bl_gradient(g, loss, weights));
        int tiled = 0;
        for (int32_t i = 0; i < compiled.group_count; i++)
            tiled += compiled.groups[i].rows == 50000;
        assert_int_equal(tiled, 1);
        assert_true(compiled.scratch_bytes < sizeof(float) * 50000 * 10);
        program_free(&compiled);
        bl_graph_destroy(g);
    }
}

TEST(a_large_matrix_times_a_vector_is_shared_among_threads_and_a_small_one_is_not)
{
    for (int64_t rows = 5; rows <= 500; rows *= 100) {
        bl_graph *g = bl_graph_create(BL_F32);
        bl_value matrix = bl_data(g, "A", DIMS(rows, 2000));
        bl_value fitted = bl_matmul(g, matrix, bl_data(g, "w", DIMS(2000)));
        program compiled = compile_one(g, bl_matmul(g, fitted, matrix));
        assert_int_equal(compiled.groups[0].chunks > 1, rows == 500);
        program_free(&compiled);
        bl_graph_destroy(g);
    }
}

TEST(the_partial_sums_of_a_gram_matrix_take_no_more_memory_than_its_rows)
{
    for (int64_t rows = 8000; rows <= 128000; rows *= 4) {
        bl_graph *g = bl_graph_create(BL_F32);
        bl_value matrix = bl_data(g, "A", DIMS(rows, 4000));
        program compiled = compile_one(g, bl_matmul(g, bl_transpose(g, matrix), matrix));
        assert_true(compiled.groups[0].chunks > 1);
        assert_true(compiled.scratch_bytes <= sizeof(float) * (size_t)rows * 4000);
        program_free(&compiled);
        bl_graph_destroy(g);
    }
}

static bl_value on_columns(bl_graph *g, bl_value columns)
{
    bl_value scores = bl_matmul(g, random_data(g, 2, DIMS(3, 7)), columns);
    bl_value shifted = bl_sub(g, scores, bl_max_along(g, scores, 0));
    bl_value scaled = bl_mul(g, bl_exp(g, shifted), random_data(g, 3, DIMS(3, 1)));
    bl_value totals = bl_reshape(g, bl_sum_along(g, scaled, 1), DIMS(3, 1));
    return bl_add(g, bl_div(g, scaled, totals), bl_mean(g, shifted));
}

TEST(moving_a_transpose_outward_changes_no_value)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value columns = bl_transpose(g, random_data(g, 1, DIMS(100, 7)));
    double *moved = evaluate(g, on_columns(g, columns), "auto", "2");
    double *held = evaluate(g, on_columns(g, bl_stop_gradient(g, columns)), "plain", "1");
    assert_near(relative_error(300, moved, held), 0, 1e-13);
    free(moved);
    free(held);
    bl_graph_destroy(g);
}

TEST(a_very_deep_chain_is_differentiated_and_run)
{
    enum {
        DEPTH = 100000
    };
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value start = random_data(g, 1, 0, NULL);
    bl_value end = start;
    for (int i = 0; i < DEPTH; i++)
        end = bl_scale(g, 1 + 1e-5, end);
    assert_near(evaluate_scalar(g, bl_gradient(g, end, start)), pow(1 + 1e-5, DEPTH), 1e-10);
    bl_graph_destroy(g);
}

/* Ops of each kind of row rule, which all keep the shape [rows, 24]. */
static bl_value random_op(bl_graph *g, uint64_t choice, bl_value a, bl_value b)
{
    int64_t rows = bl_dim(g, a, 0);
    switch (choice % 9) {
    case 0:
        return bl_tanh(g, bl_add(g, a, b));
    case 1:
        return bl_mul(g, a, b);
    case 2:
        return bl_sub(g, a, bl_mean_along(g, b, 0));
    case 3:
        return bl_scale(g, 8, bl_softmax(g, a));
    case 4:
        return bl_sin(
            g, bl_matmul(g, a, bl_scale(g, 1 / (double)rows, bl_matmul(g, bl_transpose(g, a), b))));
    case 5:
        return bl_concat(g, bl_slice(g, a, 0, 7, rows), bl_slice(g, b, 0, 0, 7), 0);
    case 6:
        return bl_reshape(g, bl_cos(g, bl_reshape(g, a, DIMS(24, rows))), DIMS(rows, 24));
    case 7:
        return bl_add(g, a, bl_reshape(g, bl_mean_along(g, b, 1), DIMS(rows, 1)));
    default:
        return bl_concat(g, bl_slice(g, b, 1, 0, 5), bl_slice(g, a, 1, 5, 24), 1);
    }
}

TEST(random_graphs_match_plain_with_the_same_bits_in_threads)
{
    for (uint64_t trial = 0; trial < 40; trial++) {
        uint64_t seed = trial;
        int64_t rows = 1400 + (int64_t)(random_bits(&seed) % 900);
        bl_graph *g = bl_graph_create(BL_F64);
        bl_value pool[14] = {random_data(g, 1, DIMS(rows, 24)), random_data(g, 2, DIMS(rows, 24))};
        for (uint64_t i = 2; i < COUNT(pool); i++) {
            uint64_t bits = random_bits(&seed);
            pool[i] = random_op(g, bits, pool[i - 1 - (bits >> 20) % 2], pool[(bits >> 40) % i]);
        }
        bl_value total =
            bl_dot(g, pool[COUNT(pool) - 1], bl_add(g, pool[0], pool[COUNT(pool) - 2]));
        bl_value gradient = bl_gradient(g, total, pool[0]);
        double *plain = evaluate(g, gradient, "plain", "1");
        double *alone = evaluate(g, gradient, "auto", "1");
        double *shared = evaluate(g, gradient, "auto", "4");
        assert_near(relative_error(rows * 24, alone, plain), 0, 1e-11);
        assert_memory_equal(alone, shared, (size_t)rows * 24 * sizeof *alone);
        free(plain);
        free(alone);
        free(shared);
        bl_graph_destroy(g);
    }
}

/* Elementwise ops, and each kind that only moves or adds elements; all keep the shape [2, 3]. */
static bl_value random_small_op(bl_graph *g, uint64_t choice, bl_value a, bl_value b)
{
    switch (choice % 8) {
    case 0:
        return bl_tanh(g, bl_sub(g, a, b));
    case 1:
        return bl_mul(g, a, bl_at(g, b, 1));
    case 2:
        return bl_sub(g, a, bl_mean_along(g, b, 0));
    case 3:
        return bl_reshape(g, bl_sin(g, bl_transpose(g, a)), DIMS(2, 3));
    case 4:
        return bl_concat(g, bl_slice(g, b, 1, 2, 3), bl_slice(g, a, 1, 0, 2), 1);
    case 5:
        return bl_where(g, bl_less(g, a, b), a, bl_cos(g, b));
    case 6:
        return bl_add(g, a, bl_sum(g, b));
    default: /* not flat, so that runs of flat ops end and begin */
        return bl_add(g, bl_softmax(g, a), b);
    }
}

TEST(flat_programs_match_plain)
{
    for (uint64_t trial = 0; trial < 300; trial++) {
        uint64_t seed = trial;
        bl_graph *g = bl_graph_create(trial % 2 ? BL_F64 : BL_F32);
        bl_value pool[12] = {random_data(g, 1, DIMS(2, 3)), random_data(g, 2, DIMS(2, 3))};
        for (uint64_t i = 2; i < COUNT(pool); i++) {
            uint64_t bits = random_bits(&seed);
            pool[i] = random_small_op(g, bits, pool[i - 1], pool[(bits >> 40) % i]);
        }
        bl_value total = bl_dot(g, bl_add(g, pool[0], pool[COUNT(pool) - 1]), pool[0]);
        bl_value gradient = bl_gradient(g, total, pool[0]);
        double *plain = evaluate(g, gradient, "plain", "1");
        double *flat = evaluate(g, gradient, "auto", "1");
        assert_near(relative_error(6, flat, plain), 0, trial % 2 ? 1e-12 : 1e-4);
        free(plain);
        free(flat);
        bl_graph_destroy(g);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_softmax_gradient_is_one_group_that_stores_no_whole_intermediate),
        cmocka_unit_test(
            a_large_matrix_times_a_vector_is_shared_among_threads_and_a_small_one_is_not),
        cmocka_unit_test(the_partial_sums_of_a_gram_matrix_take_no_more_memory_than_its_rows),
        cmocka_unit_test(moving_a_transpose_outward_changes_no_value),
        cmocka_unit_test(a_very_deep_chain_is_differentiated_and_run),
        cmocka_unit_test(random_graphs_match_plain_with_the_same_bits_in_threads),
        cmocka_unit_test(flat_programs_match_plain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
