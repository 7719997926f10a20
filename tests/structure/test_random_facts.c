/* Every fact that the structure pass claims of a random expression holds on numbers. */
#include "compile/evaluator.h"
#include "core/random.h"
#include "structure/structure.h"
#include "support/support.h"

enum {
    SIZE = 4,
    DEPTH = 7,
    POINTS = 24
};

typedef struct drawn {
    bl_graph *graph;
    bl_value y, root;
    double low, high;
    uint64_t random;
} drawn;

static int below(drawn *self, int count)
{
    return (int)(random_bits(&self->random) % (uint64_t)count);
}

static bl_value constant(drawn *self, int rank)
{
    const double low = (double[]){-1, 0, 0.2, -2}[below(self, 4)];
    double *numbers =
        random_numbers(random_bits(&self->random), SIZE * (int64_t)SIZE, low, low + 1.5);
    numbers[0] = low;
    const bl_value made = bl_constant(self->graph, rank, (int64_t[]){SIZE, SIZE}, numbers);
    free(numbers);
    return made;
}

static bl_value spread(const drawn *self, bl_value a)
{
    return bl_broadcast(self->graph, a, DIMS(SIZE));
}

/* Pools `a`, or convolves two channels apart. */
static bl_value slide_over(drawn *self, bl_value a, bl_value b)
{
    bl_graph *g = self->graph;
    const bl_value signal =
        bl_reshape(g, bl_concat(g, a, bl_slice(g, b, 0, 0, 1), 0), DIMS(1, -1, 1));
    const int kind = below(self, 3);
    if (kind < 2)
        return bl_reshape(g, bl_pool(g, (bl_pooling)kind, signal, &(int){2}, &(int){1}, NULL),
                          DIMS(SIZE));
    const bl_value taps = bl_reshape(g, bl_slice(g, constant(self, 1), 0, 0, 2), DIMS(2, 1, 1));
    const bl_value maps = bl_conv(g, bl_concat(g, signal, signal, 2), bl_concat(g, taps, taps, 2),
                                  NULL, &(int){1}, NULL, 2);
    return bl_slice(g, bl_reshape(g, maps, DIMS(-1)), 0, 1, SIZE + 1);
}

static bl_value combine(drawn *self, bl_value a, bl_value b)
{
    static bl_value (*const unary[])(bl_graph *, bl_value) = {
        bl_neg, bl_square,    bl_square, bl_sqrt,    bl_exp,      bl_log, bl_expm1, bl_log1p,
        bl_sin, bl_cos,       bl_tanh,   bl_sigmoid, bl_softplus, bl_abs, bl_relu,  bl_softmax,
        bl_sum, bl_logsumexp, bl_norm,   bl_tan,     bl_arctan,   bl_erf, bl_erfc,  bl_lgamma};
    static bl_value (*const binary[])(bl_graph *, bl_value, bl_value) = {
        bl_add, bl_add,     bl_add,     bl_sub,  bl_mul,    bl_mul,
        bl_div, bl_minimum, bl_maximum, bl_less, bl_arctan2};
    bl_graph *g = self->graph;
    const int cut = 1 + below(self, SIZE - 1);
    switch (below(self, 18)) {
    case 0:
        return bl_pow(g, a, bl_scalar(g, (double[]){-2, -1, -0.5, 0.5, 1.5, 3, 4}[below(self, 7)]));
    case 1:
        return bl_matmul(g, constant(self, 2), a);
    case 2:
        return bl_concat(g, bl_slice(g, a, 0, cut, SIZE), bl_slice(g, b, 0, 0, cut), 0);
    case 3:
        return bl_where(g, below(self, 2) ? constant(self, 1) : b, a, b);
    case 4:
        return spread(self, below(self, 2) ? bl_max_along(g, a, 0) : bl_at(g, a, cut));
    case 5:
        return below(self, 2) ? bl_mul(g, a, bl_log(g, a))
                              : bl_gather(g, a, random_labels(g, self->random, DIMS(SIZE), SIZE));
    case 6:
        return bl_solve(
            g, bl_add(g, constant(self, 2), bl_diag(g, bl_full(g, DIMS(SIZE), 3 * SIZE))), a);
    case 7:
        return slide_over(self, a, b);
    default:
        return below(self, 2) ? spread(self, unary[below(self, COUNT(unary))](g, a))
                              : binary[below(self, COUNT(binary))](g, a, b);
    }
}

static drawn draw(uint64_t seed)
{
    drawn self = {bl_graph_create(BL_F64), .random = seed};
    bl_value values[DEPTH + 1];
    self.low = (double[]){-2, 0, 0.25, -3}[below(&self, 4)];
    self.high = self.low + 3;
    bl_upper(self.graph, "x", bl_scalar(self.graph, 0));
    values[0] = self.y = bl_lower(self.graph, "y", bl_full(self.graph, DIMS(SIZE), 0));
    bl_set_bounds(self.graph, self.y, bl_scalar(self.graph, self.low),
                  bl_scalar(self.graph, self.high));
    const int depth = 1 + below(&self, DEPTH);
    for (int i = 1; i <= depth; i++) {
        const bl_value other = below(&self, 2) ? constant(&self, 1) : values[below(&self, i)];
        const bool is_first = below(&self, 4) > 0 || other == values[0];
        values[i] =
            combine(&self, is_first ? values[i - 1] : other, is_first ? other : values[i - 1]);
    }
    self.root = values[depth];
    assert_int_equal(bl_graph_status(self.graph), BL_OK);
    return self;
}

/* The root at points of the box. False where one lies outside its domain. */
static bool values_at(const drawn *self, evaluator *function, int count, double (*points)[SIZE],
                      double (*values)[SIZE])
{
    bool is_finite = true;
    for (int i = 0; i < count; i++) {
        workspace_feed(&function->space, self->y, points[i]);
        assert_int_equal(evaluator_run(function, PHASE_DATA, &(fault){0}), BL_OK);
        evaluator_read(function, 0, BL_F64, values[i]);
        for (int j = 0; j < SIZE; j++)
            is_finite &= fabs(values[i][j]) < 1e6;
    }
    return is_finite;
}

#define EXPECT(claim, holds) \
    if ((claim) && !(holds)) \
    fail_msg("seed %d: %s is claimed, but not %s", seed, #claim, #holds)

/* Along a line of four evenly spaced points, which rises in every element if `is_upward`. */
static void check_line(facts known, double (*v)[SIZE], bool is_upward, variable_set moved, int seed)
{
    double total_bend = 0;
    double change = 0;
    for (int j = 0; j < SIZE; j++) {
        const double noise = 1e-9 * (1 + fabs(v[0][j]) + fabs(v[3][j]));
        const double bend = v[0][j] - 2 * v[1][j] + v[2][j];
        const double third = v[3][j] - 3 * v[2][j] + 3 * v[1][j] - v[0][j];
        total_bend += bend;
        change += fabs(v[1][j] - v[0][j]);
        EXPECT(true, v[0][j] >= known.low - noise && v[0][j] <= known.high + noise);
        EXPECT(known.is_positive, v[0][j] >= 0);
        EXPECT(known.degree == CONSTANT, v[1][j] == v[0][j]);
        EXPECT(known.degree <= AFFINE, fabs(bend) <= noise);
        EXPECT(known.degree <= QUADRATIC, fabs(third) <= noise);
        EXPECT(known.is_convex, bend >= -noise);
        EXPECT(known.is_concave, bend <= noise);
        EXPECT(known.rises && is_upward, v[1][j] >= v[0][j] - noise);
        EXPECT(known.falls && is_upward, v[1][j] <= v[0][j] + noise);
        EXPECT(known.has_convex_root, sqrt(v[0][j]) - 2 * sqrt(v[1][j]) + sqrt(v[2][j]) >= -noise);
        EXPECT(known.has_convex_log, !(v[0][j] * v[2][j] < v[1][j] * v[1][j] * (1 - 1e-9)));
    }
    EXPECT(known.strict & moved && fabs(v[0][0]) > 1e-6 && change > 1e-3, total_bend != 0);
    EXPECT(known.determined & moved, change > 0);
}

/* A sum over blocks has no mixed difference across two of them. */
static void check_blocks(const drawn *self, evaluator *function, const int32_t *blocks,
                         double (*ends)[SIZE], int seed)
{
    double points[4][SIZE];
    double v[4][SIZE];
    for (int i = 0; i < 4 * SIZE; i++)
        points[i / SIZE][i % SIZE] =
            ends[i / SIZE & (blocks[i % SIZE] == blocks[0] ? 1 : 2) ? 3 : 0][i % SIZE];
    for (int j = 0; j < SIZE && values_at(self, function, 4, points, v); j++)
        EXPECT(true, fabs(v[0][j] - v[1][j] - v[2][j] + v[3][j]) <=
                         1e-9 * (1 + fabs(v[0][j]) + fabs(v[3][j]) + fabs(v[1][j])));
}

TEST(what_is_claimed_holds_and_much_is_claimed)
{
    const int trials = (int)trial_count(3000);
    int claims[4] = {0};
    for (int seed = 0; seed < trials; seed++) {
        drawn self = draw((uint64_t)seed);
        const value_list root = {1, &self.root};
        structure found = {0};
        split blocks;
        assert_int_equal(structure_read(&found, self.graph, root, ROLE_LOWER, NULL, &(fault){0}),
                         BL_OK);
        const facts known = facts_of(&found, self.root);
        claims[0] += known.is_convex && known.degree > AFFINE;
        claims[1] += known.strict != 0;
        claims[2] += known.rises && known.degree > AFFINE;
        assert_int_equal(
            structure_split(self.graph, root, (value_list){0}, ROLE_LOWER, &blocks, &(fault){0}),
            BL_OK);
        claims[3] += blocks.count > 1;
        evaluator compiled;
        evaluator *function = &compiled;
        assert_int_equal(evaluator_init(function, self.graph, root, PHASE_Y,
                                        &(engine){1, KERNELS_PLAIN}, &(fault){0}),
                         BL_OK);
        for (int line = 0; line < POINTS; line++) {
            double *ends =
                random_numbers(random_bits(&self.random), 2 * (int64_t)SIZE, self.low, self.high);
            double points[4][SIZE];
            double v[4][SIZE];
            const variable_set moved = line % 3 ? 15 : 1U << below(&self, SIZE);
            for (int j = 0; j < SIZE; j++) {
                const double from = line % 2 ? fmin(ends[j], ends[SIZE + j]) : ends[j];
                const double move =
                    (double)(moved >> j & 1) * (ends[j] + ends[SIZE + j] - 2 * from);
                for (int i = 0; i < 4; i++)
                    points[i][j] = from + move * i / 3;
            }
            if (values_at(&self, function, 4, points, v))
                check_line(known, v, line % 2, moved, seed);
            check_blocks(&self, function, blocks.of_element + 1, points, seed);
            free(ends);
        }
        evaluator_free(function);
        structure_free(&found);
        split_free(&blocks);
        bl_graph_destroy(self.graph);
    }
    for (int i = 0; i < COUNT(claims); i++)
        assert_in_range(claims[i], trials / 50, trials);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(what_is_claimed_holds_and_much_is_claimed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
