/* Assembles the KKT matrix. Its entries are listed as: the diagonal, H, J, and the cones' blocks.
 */
#include "core/memory.h"
#include "core/random.h"
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/interior/cone_program.h"

#include <stdlib.h>

static linear_map hessian_map(cone_program *of)
{
    return (linear_map){of->size, of->size, hessian_product, of, of->model->failure};
}

static linear_map jacobian_map(cone_program *of)
{
    return (linear_map){of->rows, of->size, jacobian_product, of, of->model->failure};
}

static bl_status dense_rows_product(void *conic, const double *v, double *product)
{
    cone_program *of = conic;
    double *seeds;
    TAKE_BLOCK(&of->model->space, seeds, of->rows);
    for (int row = 0; row < of->rows; row++)
        seeds[row] = of->is_dense[row] ? v[row] : 0;
    return transposed_product(of, seeds, product);
}

static linear_map dense_rows_map(cone_program *of)
{
    return (linear_map){of->size, of->rows, dense_rows_product, of, of->model->failure};
}

/* One walk lists the entries, and later fills them in. */
typedef struct walk {
    cone_program *of;
    int64_t next;
    int *rows, *columns; /* to list into; or with neither, to count */
    const scaling *by;   /* to fill in */
    const double *absent;
} walk;

static void visit(walk *self, int row, int column, double value)
{
    const int64_t at = row == column ? row : self->next++;
    const int size = self->of->size;
    if (self->by) {
        const bool is_cut = (row >= size && self->absent[row - size] != 0) ||
                            (column >= size && self->absent[column - size] != 0);
        *ldl_entry(&self->of->kkt, at) = !is_cut ? value : row == column ? -1 : 0;
    } else if (self->rows) {
        self->rows[at] = row;
        self->columns[at] = column;
    }
}

static void visit_matrix(walk *self, const sparse_matrix *part, int first_row, int first_column)
{
    for (int column = 0; column < part->columns; column++)
        for (int at = part->first[column]; at < part->first[column + 1]; at++)
            if (first_row != first_column || part->rows[at] <= column)
                visit(self, first_row + part->rows[at], first_column + column, part->values[at]);
}

static void visit_all(walk *self)
{
    const cone_program *of = self->of;
    self->next = of->size + of->rows;
    for (int i = 0; i < of->size + of->rows; i++)
        visit(self, i, i, 0);
    visit_matrix(self, &of->hessian, 0, 0);
    visit_matrix(self, &of->jacobian, of->size, 0);
    visit_matrix(self, &of->dense_rows, 0, of->size);
    for (const cone *one = of->cones; one < of->cones + of->cone_count; one++)
        for (int row = one->first;
             row < one->first + one->size && self->next <= MOST_FACTOR_ENTRIES; row++)
            for (int column = row; column < one->first + one->size; column++)
                visit(self, of->size + row, of->size + column,
                      self->by ? -cone_square(*one, self->by, row, column) : 0);
}

static bl_status find_patterns(cone_program *of)
{
    const linear_map maps[] = {hessian_map(of), jacobian_map(of), dense_rows_map(of)};
    memset(of->is_dense, 0, (size_t)of->rows * sizeof(bool));
    matrix_free(&of->dense_rows);
    TRY(matrix_find_pattern(&of->hessian, &maps[0], NULL));
    TRY(matrix_find_pattern(&of->jacobian, &maps[1], of->is_dense));
    return memchr(of->is_dense, true, (size_t)of->rows)
               ? matrix_find_pattern(&of->dense_rows, &maps[2], NULL)
               : BL_OK;
}

bl_status kkt_analyse(cone_program *of)
{
    fault *failure = of->model->failure;
    walk listing = {.of = of};
    ldl_free(&of->kkt);
    TRY(find_patterns(of));
    visit_all(&listing);
    if (listing.next > MOST_FACTOR_ENTRIES)
        return fail(failure, BL_TOO_LARGE,
                    "the lower level's optimality conditions have over %d entries",
                    MOST_FACTOR_ENTRIES);
    listing.rows = allocate_zeroed(2 * listing.next, sizeof(int));
    if (!listing.rows)
        return fail_memory(failure);
    listing.columns = listing.rows + listing.next;
    visit_all(&listing);
    const bl_status status = ldl_analyse(&of->kkt, of->size + of->rows, (int)listing.next,
                                         listing.rows, listing.columns, failure);
    free(listing.rows);
    if (status < 0)
        ldl_free(&of->kkt);
    return status;
}

bl_status kkt_differentiate(cone_program *of, bool is_new_x)
{
    const linear_map maps[] = {hessian_map(of), jacobian_map(of), dense_rows_map(of)};
    if (is_new_x || !of->is_quadratic)
        TRY(matrix_fill(&of->hessian, &maps[0]));
    if (!is_new_x && of->has_affine_rows)
        return BL_OK;
    TRY(matrix_fill(&of->jacobian, &maps[1]));
    return of->dense_rows.values ? matrix_fill(&of->dense_rows, &maps[2]) : BL_OK;
}

static bl_status matches(const sparse_matrix *part, linear_map map, const bool *skipped,
                         double epsilon, double *work, bool *does)
{
    double *product = work + map.columns;
    uint64_t random = 1;
    for (int i = 0; i < map.columns; i++)
        work[i] = random_signed(&random);
    TRY(map.apply(map.context, work, product));
    const double allowed = sqrt(epsilon) * vector_largest(map.rows, product);
    vector_scale(map.rows, product, -1);
    matrix_add_product(part, work, product);
    for (int i = 0; i < map.rows; i++)
        *does &= (skipped && skipped[i]) || !(fabs(product[i]) > allowed);
    return BL_OK;
}

bl_status kkt_is_complete(cone_program *of, double *work, bool *is_complete)
{
    const double epsilon = dtype_epsilon(of->model->graph->real);
    *is_complete = true;
    TRY(matches(&of->hessian, hessian_map(of), NULL, epsilon, work, is_complete));
    TRY(matches(&of->jacobian, jacobian_map(of), of->is_dense, epsilon, work, is_complete));
    return of->dense_rows.values
               ? matches(&of->dense_rows, dense_rows_map(of), NULL, epsilon, work, is_complete)
               : BL_OK;
}

double kkt_measure(const cone_program *of, double *row_sizes)
{
    const sparse_matrix *dense = &of->dense_rows;
    vector_fill(of->rows, row_sizes, 0);
    for (int at = 0; at < entry_count(&of->jacobian); at++)
        row_sizes[of->jacobian.rows[at]] =
            fmax(row_sizes[of->jacobian.rows[at]], fabs(of->jacobian.values[at]));
    for (int row = 0; row < dense->columns; row++)
        row_sizes[row] =
            fmax(row_sizes[row], vector_largest(dense->first[row + 1] - dense->first[row],
                                                dense->values + dense->first[row]));
    for (const cone *one = of->cones; one < of->cones + of->cone_count; one++)
        vector_fill(one->size, row_sizes + one->first,
                    vector_largest(one->size, row_sizes + one->first));
    for (int row = 0; row < of->rows; row++)
        row_sizes[row] = row_sizes[row] > 0 ? row_sizes[row] : 1;
    return vector_largest(entry_count(&of->hessian), of->hessian.values);
}

void kkt_assemble(cone_program *of, const scaling *by, const double *absent)
{
    visit_all(&(walk){of, .by = by, absent});
}
