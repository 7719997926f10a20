/* A proximal Newton step (Lee, Sun and Saunders, 2014) on a working set that grows by the worst
 * violators (Johnson and Guestrin, 2015), within an orthant and with a lagged Hessian. */
#include "solvers/lower/working_set.h"

#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/lower/reduced_hessian.h"
#include "solvers/problem/prox.h"

#include <stdlib.h>

enum {
    FEWEST_NEWCOMERS = 8,
    MOST_KEPT = 1 << 24,  /* numbers in all the columns */
    FACTOR_PRODUCTS = 90, /* times the bulk, for the cube of the chosen */
    MOST_REFINEMENTS = 30
};

static bool has_only_l1_kinks(const model *of)
{
    bool has_l1 = false;
    for (int32_t i = 0; i < of->y.values.count; i++) {
        const nonsmooth g = declaration_of(of->graph, of->y.values.at[i]).nonsmooth;
        has_l1 |= g.weight[BL_L1] != BL_NONE;
        if (g.weight[BL_GROUP_L2] || g.prox)
            return false;
    }
    return has_l1 && of->lower_set.size == 0 && of->graph->processes.count == 1;
}

static working_block *block_of(const working_set *set, const split *blocks, int64_t element)
{
    const int64_t first = set->lower->model->x.size;
    return set->blocks + (blocks->count > 1 ? larger(blocks->of_element[first + element], 0) : 0);
}

bl_status working_set_init(working_set *made, lower_level *lower)
{
    model *of = lower->model;
    const int64_t size = of->y.size;
    const split *blocks;
    if (!has_only_l1_kinks(of) || is_tiny(lower) || size > MOST_KEPT / (4 * FEWEST_NEWCOMERS))
        return BL_OK;
    TRY(blocks_of(of, BL_LOWER_LEVEL, &blocks));
    if (blocks->count == size)
        return BL_OK;
    *made = (working_set){lower, (int32_t)larger(blocks->count, 1),
                          .most_slots = (int)smaller(MOST_KEPT / size, size)};
    made->most_chosen =
        (int)fmin(cbrt(FACTOR_PRODUCTS * probe_work(of) / made->block_count), made->most_slots);
    made->blocks = allocate_zeroed(made->block_count, sizeof *made->blocks);
    made->members = allocate_zeroed(size, sizeof *made->members);
    made->taken_at = allocate_zeroed(of->x.size + size, sizeof(double));
    made->slot_of = allocate_zeroed(size, sizeof(int32_t));
    made->orders = allocate_zeroed(size, sizeof(int));
    if (!made->blocks || !made->members || !made->taken_at || !made->slot_of || !made->orders)
        return fail_memory(of->failure);
    for (int64_t i = 0; i < size; i++)
        block_of(made, blocks, i)->size++;
    for (int32_t i = 0, first = 0; i < made->block_count; first += made->blocks[i++].size)
        made->blocks[i].members = made->members + first;
    for (int32_t i = 0; i < size; i++) {
        working_block *block = block_of(made, blocks, i);
        block->members[block->chosen++].element = i;
    }
    working_set_forget(made);
    return BL_OK;
}

void working_set_free(working_set *made)
{
    free(made->blocks);
    free(made->members);
    free(made->taken_at);
    free(made->slot_of);
    free(made->columns);
    free(made->numbers);
    free(made->orders);
    *made = (working_set){0};
}

#define FOR_BLOCKS(set) \
    for (working_block *block = (set)->blocks; block < (set)->blocks + (set)->block_count; block++)

static void drop_columns(const working_set *set)
{
    FOR_BLOCKS (set) {
        block->slots = 0;
        for (int i = 0; i < block->size; i++)
            set->slot_of[block->members[i].element] = -1;
    }
}

void working_set_forget(working_set *made)
{
    made->debt = INFINITY;
    if (made->lower)
        drop_columns(made);
}

void working_set_transfer(working_set *set, archive *stored)
{
    if (!set->lower)
        return;
    double debt = fmin(set->debt, MOST_KEPT);
    if (archive_numbers(stored, "columns taken at", set->taken_at, set->lower->model->space.size) &&
        archive_numbers(stored, "debt of the columns", &debt, 1) &&
        archive_expect_count(stored, debt))
        set->debt = debt;
}

static int by_element(const void *a, const void *b)
{
    return ((const candidate *)a)->element - ((const candidate *)b)->element;
}

static int by_urge(const void *a, const void *b)
{
    const double gap = ((const candidate *)b)->urge - ((const candidate *)a)->urge;
    return gap > 0 ? 1 : gap < 0 ? -1 : by_element(a, b);
}

/* Takes those of infinite urge, and some that have any. Tells whether those are all. */
static bool choose(working_block *block)
{
    int urged = 0;
    int sure = 0;
    for (int i = 0; i < block->size; i++) {
        const candidate one = block->members[i];
        sure += one.urge == INFINITY;
        if (one.urge > 0) {
            block->members[i] = block->members[urged];
            block->members[urged++] = one;
        }
    }
    qsort(block->members, (size_t)urged, sizeof(candidate), by_urge);
    block->chosen = (int)smaller(urged, sure + larger(FEWEST_NEWCOMERS, sure / 2));
    return block->chosen == urged;
}

/* Gives each chosen element a slot, and the range of those that are new. */
static void assign_slots(working_set *set, int *first, int *end)
{
    bool is_full = false;
    FOR_BLOCKS (set) {
        int missing = 0;
        for (int i = 0; i < block->chosen; i++)
            missing += set->slot_of[block->members[i].element] < 0;
        is_full |= block->slots + missing > set->most_slots;
    }
    if (is_full || set->data_revision != set->lower->model->asked->graph->data_revision)
        drop_columns(set);
    set->data_revision = set->lower->model->asked->graph->data_revision;
    *first = set->most_slots;
    *end = 0;
    FOR_BLOCKS (set)
        for (int i = 0; i < block->chosen; i++)
            if (set->slot_of[block->members[i].element] < 0) {
                *first = (int)smaller(*first, block->slots);
                *end = (int)larger(*end, block->slots + 1);
                set->slot_of[block->members[i].element] = block->slots++;
            }
}

/* A resumed run takes them again, so they count as no work. */
static bl_status take_columns(working_set *set)
{
    lower_level *lower = set->lower;
    model *of = lower->model;
    const int64_t size = of->y.size;
    const double work = of->work;
    int first;
    int end;
    TAKE_VECTORS(&lower->space, own, *units, *product);
    TAKE_VECTORS(&lower->x_space, of_x, *kept);
    assign_slots(set, &first, &end);
    if (first >= end)
        return BL_OK;
    double *columns = grow(set->columns, &set->column_room, end, (size_t)size * sizeof(double));
    set->columns = columns ? columns : set->columns;
    bl_status status = columns ? BL_OK : fail_memory(of->failure);
    vector_copy(of->x.size, of_x.kept, of->x.numbers);
    variables_store(&of->x, set->taken_at);
    for (int slot = first; slot < end && status == BL_OK; slot++) {
        for (int64_t i = 0; i < size; i++)
            own.units[i] = set->slot_of[i] == slot;
        status = hessian(&(linearised){lower, of->curved, set->taken_at + of->x.size, 0}, own.units,
                         columns + slot * size);
    }
    variables_store(&of->x, of_x.kept);
    of->work = work;
    if (status < 0)
        drop_columns(set);
    return status;
}

/* Makes sure of the columns of the chosen, and of room for their factors. */
static bl_status prepare(working_set *set, const double *y, bool *is_ready)
{
    const model *of = set->lower->model;
    int most = 0;
    int64_t room = 0;
    FOR_BLOCKS (set) {
        most = (int)larger(most, block->chosen);
        room += factor_room(block->chosen);
    }
    *is_ready = most <= set->most_chosen;
    if (!*is_ready)
        return BL_OK;
    if (set->debt > most) {
        drop_columns(set);
        vector_copy(of->x.size, set->taken_at, of->x.numbers);
        vector_copy(of->y.size, set->taken_at + of->x.size, y);
        set->debt = 0;
        set->lower->model->work += most * probe_work(of);
    }
    room = larger(room, 2 * factor_room(most + 1));
    double *numbers = grow(set->numbers, &set->number_room, (int32_t)room, sizeof(double));
    if (!numbers)
        return fail_memory(of->failure);
    set->numbers = numbers;
    return take_columns(set);
}

static void gather_matrix(const working_set *set, const working_block *block, double *matrix)
{
    for (int i = 0; i < block->chosen; i++) {
        const double *column =
            set->columns + set->slot_of[block->members[i].element] * set->lower->space.size;
        for (int j = 0; j < block->chosen; j++)
            *matrix++ = column[block->members[j].element];
    }
}

static double least_pivot(const working_set *set, const working_block *block)
{
    return least_curvature(set->lower) * block->chosen;
}

static bool step_in_block(const working_set *set, const working_block *block,
                          const y_bounds *bounds, const lower_iterate *at, double *direction)
{
    const int64_t size = block->chosen;
    double *low = set->numbers + size * size;
    double *high = low + size;
    const box_qp problem = {block->chosen,
                            set->numbers,
                            low,
                            high,
                            low + 2 * size,
                            low + 3 * size,
                            low + 4 * size,
                            {.numbers = low + 5 * size, set->orders},
                            least_pivot(set, block)};
    gather_matrix(set, block, set->numbers);
    for (int i = 0; i < size; i++) {
        const int32_t element = block->members[i].element;
        problem.slope[i] = at->residual[element];
        low[i] = room_to_move(bounds, at, element, -1);
        high[i] = room_to_move(bounds, at, element, 1);
    }
    const bool is_solved = solve_box_qp(&problem);
    set->lower->model->work += (double)(size * size * size);
    for (int i = 0; i < size; i++)
        direction[block->members[i].element] = problem.move[i];
    return is_solved;
}

bl_status working_set_step(working_set *set, const y_bounds *bounds, const lower_iterate *at,
                           double *direction, model_step *kind)
{
    bool is_whole = true;
    bool is_ready;
    FOR_BLOCKS (set) {
        for (candidate *one = block->members; one < block->members + block->size; one++)
            one->urge = is_at_edge(bounds, at->y, one->element) ? fabs(at->residual[one->element])
                                                                : INFINITY;
        is_whole &= choose(block);
    }
    TRY(prepare(set, at->y, &is_ready));
    *kind = STEP_IS_NONE;
    if (!is_ready)
        return BL_OK;
    vector_fill(set->lower->space.size, direction, 0);
    FOR_BLOCKS (set)
        is_whole &= step_in_block(set, block, bounds, at, direction);
    *kind = is_whole ? STEP_IS_WHOLE : STEP_IS_PARTIAL;
    return BL_OK;
}

double working_set_judge(working_set *set, const lower_iterate *from, const lower_iterate *to)
{
    const int64_t size = set->lower->space.size;
    const double faint = sqrt(set->lower->epsilon);
    double left = 0;
    for (int64_t i = 0; i < size; i++)
        left = to->y[i] != 0 && to->y[i] != from->y[i] ? fmax(left, fabs(to->residual[i])) : left;
    if (vector_distance(size, from->y, to->y) <= faint * vector_norm(size, to->y))
        return 0;
    const double lag = left / vector_largest(size, from->residual);
    set->debt += lag > 0.5 ? FEWEST_NEWCOMERS : lag > faint;
    return lag;
}

typedef struct face_of_set {
    const working_set *set;
    const linearised *at;
    const double *is_free;
} face_of_set;

static bl_status multiply_on_face(const void *context, const double *v, double *product)
{
    const face_of_set *face = context;
    TRY(hessian(face->at, v, product));
    for (int64_t i = 0; i < face->set->lower->space.size; i++)
        product[i] *= face->is_free[i];
    return BL_OK;
}

static void apply_factors(const void *context, const double *v, double *result)
{
    const working_set *set = ((const face_of_set *)context)->set;
    vector_fill(set->lower->space.size, result, 0);
    FOR_BLOCKS (set) {
        double *own = block->factor.numbers + factor_room(block->chosen) - block->chosen;
        for (int i = 0; i < block->chosen; i++)
            own[i] = v[block->members[i].element];
        solve_scaled(&block->factor, own);
        for (int i = 0; i < block->chosen; i++)
            result[block->members[i].element] = own[i];
    }
}

bl_status working_set_solve(working_set *set, const linearised *at, const double *is_free,
                            const double *right, double *solution, linear_solve *solve,
                            bool *is_solved)
{
    vector_space *space = &set->lower->space;
    TAKE_VECTORS(space, own, *right);
    FOR_BLOCKS (set) {
        for (candidate *one = block->members; one < block->members + block->size; one++) {
            one->urge = is_free[one->element] != 0 ? INFINITY : 0;
            own.right[one->element] = is_free[one->element] * right[one->element];
        }
        choose(block);
    }
    TRY(prepare(set, at->y, is_solved));
    scaled_factor next = {.numbers = set->numbers, set->orders};
    FOR_BLOCKS (set) {
        if (!*is_solved)
            return BL_OK;
        next.size = block->chosen;
        gather_matrix(set, block, next.numbers);
        factorise_scaled(&next, least_pivot(set, block));
        block->factor = next;
        *is_solved = next.rank == next.size;
        next.numbers += factor_room(next.size);
        next.order += next.size;
    }
    if (!*is_solved)
        return BL_OK;
    const face_of_set face = {set, at, is_free};
    linear_solve tried = {.iterations = smaller(solve->iterations, MOST_REFINEMENTS),
                          solve->residual};
    TRY(conjugate_gradients(
        &(linear_operator){space, multiply_on_face, &face, .precondition = apply_factors},
        own.right, solution, &tried));
    *is_solved = tried.outcome == SOLVE_DONE;
    set->debt += *is_solved ? (double)larger(tried.iterations - 1, 0) : INFINITY;
    *solve = *is_solved ? tried : *solve;
    return BL_OK;
}
