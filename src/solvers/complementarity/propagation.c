/* Bounds that follow from the rows (Savelsbergh, 1994), and from complementarity. */
#include "core/vectors.h"
#include "solvers/complementarity/turn.h"

enum {
    VISITS_FOR_ROW = 6
};

static const double clear = 1e-5; /* beyond any tolerance of the simplex method */
static const double least_gain = 1e-2, largest_bound = 1e7;

void box_copy(const lpcc *of, const box *to, const box *from)
{
    vector_copy(of->column_count, to->low, from->low);
    vector_copy(of->column_count, to->high, from->high);
    vector_copy(of->column_count, to->stated_low, from->stated_low);
    vector_copy(of->column_count, to->stated_high, from->stated_high);
}

static void enqueue(turn *self, int row)
{
    if (!self->is_queued[row])
        self->queue[(self->queue_first + self->queue_count++) % self->of->row_count] = row;
    self->is_queued[row] = true;
}

static int dequeue(turn *self)
{
    const int row = self->queue[self->queue_first];
    self->queue_first = (self->queue_first + 1) % self->of->row_count;
    self->queue_count--;
    self->is_queued[row] = false;
    return row;
}

void begin_node(turn *self)
{
    while (self->queue_count > 0)
        dequeue(self);
    box_copy(self->of, &self->node, &self->root);
    self->is_empty = false;
}

static void narrow(turn *self, int column, bool is_high, double value)
{
    double *low = &self->node.low[column];
    double *high = &self->node.high[column];
    if (is_high ? value >= *high : value <= *low)
        return;
    self->is_empty |= (is_high ? *low - value : value - *high) > clear * (1 + fabs(value));
    *(is_high ? high : low) = is_high ? fmax(value, *low) : fmin(value, *high);
    const int *first = self->search->column_first;
    for (int at = first[column]; at < first[column + 1]; at++)
        enqueue(self, self->of->matrix.at[at].row);
}

void state_bound(turn *self, int column, bool is_high, double value)
{
    double *stated = &(is_high ? self->node.stated_high : self->node.stated_low)[column];
    *stated = is_high ? fmin(*stated, value) : fmax(*stated, value);
    self->is_empty |= self->node.stated_low[column] > self->node.stated_high[column];
    narrow(self, column, is_high, value);
}

/* Small gains are left alone, or two rows could go on for ever. */
static void imply(turn *self, int column, bool is_high, double value)
{
    const lpcc_column *its = &self->of->columns[column];
    const double sign = is_high ? 1 : -1;
    const double now = is_high ? self->node.high[column] : self->node.low[column];
    const double width = self->node.high[column] - self->node.low[column];
    if (!(sign * value < sign * now) || fabs(value) > largest_bound)
        return;
    if (its->is_whole)
        state_bound(self, column, is_high,
                    sign * floor(sign * value * its->unit + clear) / its->unit);
    else if (fabs(value - now) > least_gain * fmin(width, 1 + fabs(value)) + clear)
        narrow(self, column, is_high, value);
}

/* For one side of a row: sign times its sum is at most the limit. */
static void tighten_by(turn *self, int row, double sign, double limit)
{
    const entry *first = self->search->by_row.at + self->search->row_first[row];
    const entry *end = self->search->by_row.at + self->search->row_first[row + 1];
    const entry *open = NULL;
    double room = limit;
    double bulk = fabs(limit);
    for (const entry *one = first; one < end; one++) {
        const double factor = sign * one->value;
        const double least = factor * (factor > 0 ? self->node.low : self->node.high)[one->row];
        if (isinf(least) && open)
            return;
        open = isinf(least) ? one : open;
        room -= isinf(least) ? 0 : least;
        bulk += isinf(least) ? 0 : fabs(least);
    }
    room += 1e-11 * bulk;
    self->is_empty |= !open && room < -clear * (1 + bulk);
    for (const entry *one = open ? open : first; one < (open ? open + 1 : end); one++) {
        const double factor = sign * one->value;
        const double from = open ? 0 : (factor > 0 ? self->node.low : self->node.high)[one->row];
        if (fabs(factor) > clear)
            imply(self, one->row, factor > 0, from + (open ? room : fmax(room, 0)) / factor);
    }
}

static void follow_pairs(turn *self)
{
    const box *at = &self->node;
    FOR_PAIRS (one, self->of) {
        const double bound = bound_of(self->of, one);
        if (slack_at(self->of, one, one->is_high ? at->high : at->low) > clear * (1 + fabs(bound)))
            state_bound(self, one->dual, true, 0);
        else if (at->low[one->dual] > clear)
            state_bound(self, one->primal, !one->is_high, bound);
    }
}

void propagate(turn *self, bool is_from_all)
{
    const lpcc *of = self->of;
    int visits = 0;
    for (int row = 0; is_from_all && row < of->row_count; row++)
        enqueue(self, row);
    do {
        for (; self->queue_count > 0 && visits < VISITS_FOR_ROW * of->row_count && !self->is_empty;
             visits++) {
            const int row = dequeue(self);
            if (isfinite(of->rows[row].high))
                tighten_by(self, row, 1, of->rows[row].high);
            tighten_by(self, row, -1, -of->rows[row].low);
            self->work += 10.0 * (self->search->row_first[row + 1] - self->search->row_first[row]);
        }
        follow_pairs(self);
    } while (self->queue_count > 0 && visits < VISITS_FOR_ROW * of->row_count && !self->is_empty);
}
