/* The life of a programme, and its independent blocks. */
#include "solvers/complementarity/lpcc.h"

#include "core/disjoint_sets.h"
#include "core/memory.h"

#include <stdlib.h>

bl_status lpcc_init(lpcc *made, int64_t columns, int64_t rows, int64_t pairs, fault *failure)
{
    *made = (lpcc){.columns = allocate_zeroed(columns, sizeof(lpcc_column)),
                   allocate_zeroed(rows, sizeof(lpcc_row)),
                   allocate_zeroed(pairs, sizeof(pair)),
                   .failure = failure};
    return made->columns && made->rows && made->pairs ? BL_OK : fail_memory(failure);
}

void lpcc_free(lpcc *made)
{
    free(made->columns);
    free(made->rows);
    free(made->pairs);
    entries_free(&made->matrix);
    entries_free(&made->terms);
    entries_free(&made->forms);
    *made = (lpcc){0};
}

bl_status lpcc_status(const lpcc *of)
{
    return of->matrix.has_failed || of->terms.has_failed || of->forms.has_failed
               ? fail_memory(of->failure)
               : BL_OK;
}

/* Each array has an element for each column, and then for each row. */
typedef struct cutting {
    const lpcc *whole;
    int32_t *sets, *block, *index;
} cutting;

/* A row without entries goes with the first y, so that it is still tested. */
static void join_all(const cutting *cut)
{
    const lpcc *whole = cut->whole;
    const int columns = whole->column_count;
    int first_y = 0;
    while (whole->columns[first_y].kind != FOLLOWER)
        first_y++;
    for (int i = 0; i < columns + whole->row_count; i++)
        cut->sets[i] = whole->curved.evaluate ? 0 : i;
    FOR_ENTRIES (one, &whole->matrix) {
        set_join(cut->sets, one->column, columns + one->row);
        cut->index[one->column] = cut->index[columns + one->row] = true;
    }
    FOR_ENTRIES (one, &whole->terms) {
        set_join(cut->sets, one->column, one->row);
        cut->index[one->column] = cut->index[one->row] = true;
    }
    FOR_ENTRIES (one, &whole->forms)
        if (one->row != NOWHERE)
            set_join(cut->sets, one->column, one->row);
    for (int i = 0; i < whole->row_count; i++)
        if (!cut->index[columns + i] && set_root(cut->sets, columns + i) == columns + i)
            set_join(cut->sets, first_y, columns + i);
}

static int number_blocks(const cutting *cut)
{
    const lpcc *whole = cut->whole;
    int count = 0;
    join_all(cut);
    for (int i = 0; i < whole->column_count + whole->row_count; i++) {
        const int32_t root = set_root(cut->sets, i);
        const bool is_idle = i < whole->column_count && whole->columns[i].kind == LEADER &&
                             !cut->index[i] && whole->columns[i].cost == 0 &&
                             !whole->columns[i].is_whole && !whole->curved.evaluate;
        cut->block[i] = is_idle ? NOWHERE : root == i ? count++ : cut->block[root];
    }
    return count;
}

static bl_status make_room(const cutting *cut, lpcc *blocks, int count)
{
    const lpcc *whole = cut->whole;
    for (int i = 0; i < whole->column_count + whole->row_count; i++)
        if (cut->block[i] != NOWHERE)
            cut->index[i] = i < whole->column_count ? blocks[cut->block[i]].column_count++
                                                    : blocks[cut->block[i]].row_count++;
    FOR_PAIRS (one, whole)
        blocks[cut->block[one->dual]].pair_count++;
    for (lpcc *block = blocks; block < blocks + count; block++) {
        TRY(lpcc_init(block, block->column_count, block->row_count, block->pair_count,
                      whole->failure));
        block->curved = whole->curved;
        block->rounding = whole->rounding;
    }
    return BL_OK;
}

static bl_status hand_out(const cutting *cut, lpcc *blocks, int count)
{
    const lpcc *whole = cut->whole;
    const int32_t *index = cut->index;
    const int columns = whole->column_count;
    TRY(make_room(cut, blocks, count));
    for (int i = 0; i < columns + whole->row_count; i++) {
        lpcc *block = cut->block[i] == NOWHERE ? NULL : &blocks[cut->block[i]];
        if (block && i < columns)
            block->columns[block->column_count++] = whole->columns[i];
        else if (block)
            block->rows[block->row_count++] = whole->rows[i - columns];
    }
    FOR_PAIRS (one, whole) {
        lpcc *block = &blocks[cut->block[one->dual]];
        block->pairs[block->pair_count++] =
            (pair){index[one->primal], index[one->dual], one->is_high, 1};
    }
    FOR_ENTRIES (one, &whole->matrix)
        entries_add(&blocks[cut->block[one->column]].matrix, index[columns + one->row],
                    index[one->column], one->value);
    FOR_ENTRIES (one, &whole->terms)
        entries_add(&blocks[cut->block[one->column]].terms, index[one->row], index[one->column],
                    one->value);
    FOR_ENTRIES (one, &whole->forms)
        entries_add(&blocks[cut->block[one->column]].forms,
                    one->row == NOWHERE ? NOWHERE : index[one->row], index[one->column],
                    one->value);
    for (int i = 0; i < count; i++)
        TRY(lpcc_status(&blocks[i]));
    return BL_OK;
}

bl_status lpcc_split(const lpcc *whole, lpcc **blocks, int *count)
{
    const int64_t size = (int64_t)whole->column_count + whole->row_count;
    int32_t *all = allocate_zeroed(3 * size, sizeof *all);
    if (!all)
        return fail_memory(whole->failure);
    const cutting cut = {whole, all, all + size, all + 2 * size};
    const int found = number_blocks(&cut);
    *blocks = allocate_zeroed(found, sizeof(lpcc));
    *count = *blocks ? found : 0;
    const bl_status status = *blocks ? hand_out(&cut, *blocks, found) : fail_memory(whole->failure);
    free(all);
    return status;
}
