/* A copy would vouch for its original's label, so the models see one row of each family. Rows that
 * are alike by chance, as in a table of a few categories, were labelled apart and stay apart. */
#include "labels/copies.h"

#include "core/random.h"
#include "labels/clumps.h"
#include "labels/gaps.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_DENSE_AXES = 4,
    FEWEST_CORE_POINTS = 12
};

typedef struct keyed_row {
    uint64_t hash;
    int32_t group, row;
} keyed_row;

typedef struct census {
    evidence *from;
    int64_t count;     /* of distinct rows, which are the points */
    int32_t *firsts;   /* where each point's rows start among the sorted, and the last one's end */
    int32_t *examples; /* a row of each point */
    bool *is_repeated;
    int32_t *clusters, *earlier_clusters;
    bool is_linked; /* distance alone has found many near copies */
    int32_t *heads; /* a row of each cluster, whose `next_copy` leads to the others */
    int32_t *class_sizes, *tally;
} census;

static int by_content(const void *a, const void *b)
{
    const keyed_row *first = a;
    const keyed_row *second = b;
    if (first->hash != second->hash)
        return first->hash > second->hash ? 1 : -1;
    return first->group != second->group ? first->group - second->group : first->row - second->row;
}

static bl_status sort_rows(census *self)
{
    evidence *from = self->from;
    keyed_row *keys = allocate_zeroed(from->labelled, sizeof *keys);
    if (!keys)
        return fail_memory(&from->failure);
    for (int32_t row = 0; row < from->labelled; row++) {
        keys[row] = (keyed_row){mix_bits(rows_hash(&from->rows, row) + from->seed),
                                evidence_group(from, row), row};
        self->class_sizes[from->labels[row]]++;
    }
    qsort(keys, (size_t)from->labelled, sizeof *keys, by_content);
    for (int32_t i = 0; i < from->labelled; i++) {
        const bool is_new = i == 0 || keys[i].hash != keys[i - 1].hash;
        from->sorted[i] = keys[i].row;
        from->is_twin[i] = !is_new && keys[i].group == keys[i - 1].group;
        if (is_new) {
            self->examples[self->count] = keys[i].row;
            self->firsts[self->count++] = i;
        }
        self->is_repeated[self->count - 1] = !is_new;
    }
    self->firsts[self->count] = (int32_t)from->labelled;
    free(keys);
    return BL_OK;
}

/* On a lattice, distance would show gaps between the cells. Among many continuous axes, rank would
 * show them wherever one value happens to tie. */
static bl_status link_points(census *self, leaves *among)
{
    if (among->points->metric == BY_RANK) {
        TRY(gaps_clear_chance_repeats(among, self->is_repeated));
        return self->is_linked ? BL_OK : gaps_link(among);
    }
    if (among->points->dense_axes >= FEWEST_DENSE_AXES)
        TRY(gaps_link(among));
    self->is_linked = 20 * among->links > self->count;
    return clumps_link(among, self->examples, self->class_sizes);
}

static bl_status find_clusters(census *self, point_metric metric)
{
    evidence *from = self->from;
    point_cloud points;
    leaves among = {0};
    bl_status status = points_create(&points, metric, &from->rows, self->examples, self->count)
                           ? leaves_create(&among, from, &points, self->clusters)
                           : fail_memory(&from->failure);
    if (status == BL_OK && among.points)
        status = link_points(self, &among);
    leaves_release(&among);
    points_release(&points);
    return status;
}

/* A rare class far from the others is tiny by rank, and so looks like the one large family in a
 * table that has few. Columns that count the rows of a class chain them into one too. */
static bool has_swallowed_a_class(census *self)
{
    const evidence *from = self->from;
    int32_t *sizes = memset(self->heads, 0, (size_t)self->count * sizeof *sizes);
    int64_t linked = 0;
    for (int32_t point = 0; point < self->count; point++)
        linked += sizes[self->clusters[point]]++ > 0;
    for (int32_t point = 0; point < self->count; point++) {
        const int64_t size = sizes[self->clusters[point]];
        const int64_t class_size = self->class_sizes[from->labels[self->examples[point]]];
        const bool is_core =
            10 * linked < self->count && 8 * size * from->labelled > class_size * self->count;
        if (size >= FEWEST_CORE_POINTS && (is_core || 8 * size > self->count))
            return true;
    }
    return false;
}

static bl_status find_near_copies(census *self)
{
    const size_t bytes = (size_t)self->count * sizeof *self->clusters;
    for (int pass = 0; pass < 2; pass++) {
        memcpy(self->earlier_clusters, self->clusters, bytes);
        TRY(find_clusters(self, pass ? BY_RANK : BY_DISTANCE));
        if (has_swallowed_a_class(self)) {
            memcpy(self->clusters, self->earlier_clusters, bytes);
            self->is_linked = false;
        }
    }
    return BL_OK;
}

static void link_rows(census *self)
{
    evidence *from = self->from;
    for (int32_t point = 0; point < self->count; point++) {
        const int32_t cluster = self->clusters[point];
        self->heads[point] = -1;
        self->is_repeated[cluster] |= cluster != point;
        for (int32_t i = self->firsts[point]; i < self->firsts[point + 1]; i++) {
            from->next_copy[from->sorted[i]] = self->heads[cluster];
            self->heads[cluster] = from->sorted[i];
        }
    }
}

typedef struct family_survey {
    int32_t size;
    bool is_mixed;
    bool is_a_class; /* it holds most rows of its commonest label */
} family_survey;

static family_survey survey_family(const census *self, int32_t head)
{
    const evidence *from = self->from;
    family_survey found = {0};
    int32_t commonest = from->labels[head];
    for (int32_t row = head; row >= 0; row = from->next_copy[row], found.size++)
        if (++self->tally[from->labels[row]] > self->tally[commonest])
            commonest = from->labels[row];
    found.is_mixed = self->tally[commonest] < found.size;
    found.is_a_class =
        self->tally[commonest] > 1 && 2 * self->tally[commonest] > self->class_sizes[commonest];
    for (int32_t row = head; row >= 0; row = from->next_copy[row])
        self->tally[from->labels[row]] = 0;
    return found;
}

/* Where many families disagree within, their labels were not copied, and each is evidence. */
static void dissolve_false_families(census *self)
{
    const evidence *from = self->from;
    int64_t families = 0;
    int64_t mixed = 0;
    int64_t rows = 0;
    int64_t classes = 0;
    for (int32_t point = 0; point < self->count; point++) {
        self->is_repeated[point] &= self->heads[point] >= 0 && !from->rows.logits;
        if (!self->is_repeated[point])
            continue;
        const family_survey found = survey_family(self, self->heads[point]);
        self->is_repeated[point] = found.size <= self->count;
        families++;
        mixed += found.is_mixed;
        rows += found.size;
        classes += found.is_a_class;
    }
    const bool are_false =
        (4 * mixed > families && 10 * rows > from->labelled) || 2 * classes > families;
    for (int32_t point = 0; point < self->count && are_false; point++)
        self->is_repeated[point] = false;
}

/* Moves a row drawn at random, and trusted if any is, to the head of its family. */
static int32_t draw_head(const evidence *from, int32_t head, uint64_t *state)
{
    int32_t before = -1;
    uint64_t best = 0;
    for (int32_t row = head, last = -1; row >= 0; last = row, row = from->next_copy[row]) {
        const uint64_t ticket = random_bits(state) >> 1 | (uint64_t)(row >= from->doubted) << 63;
        before = ticket >= best ? last : before;
        best = ticket >= best ? ticket : best;
    }
    if (before < 0)
        return head;
    const int32_t drawn = from->next_copy[before];
    from->next_copy[before] = from->next_copy[drawn];
    from->next_copy[drawn] = head;
    return drawn;
}

static void list_families(const census *self)
{
    evidence *from = self->from;
    uint64_t state = from->seed;
    from->learned = 0;
    for (int32_t point = 0; point < self->count; point++) {
        int32_t row = self->heads[point];
        if (self->is_repeated[point])
            from->order[from->learned++] = draw_head(from, row, &state);
        while (!self->is_repeated[point] && row >= 0) {
            const int32_t next = from->next_copy[row];
            from->order[from->learned++] = row;
            from->next_copy[row] = -1;
            row = next;
        }
    }
}

static bl_status take_census(census *self)
{
    TRY(sort_rows(self));
    for (int32_t point = 0; point < self->count; point++)
        self->clusters[point] = point;
    if (!self->from->rows.logits)
        TRY(find_near_copies(self));
    link_rows(self);
    dissolve_false_families(self);
    list_families(self);
    return BL_OK;
}

bl_status copies_find(evidence *from)
{
    const int64_t rows = from->labelled;
    census self = {from, .firsts = allocate_zeroed(5 * rows + 1, sizeof(int32_t)),
                   .is_repeated = allocate_zeroed(rows, sizeof(bool)),
                   .tally = allocate_zeroed(2 * (int64_t)from->classes, sizeof(int32_t))};
    bl_status status = BL_OK;
    if (self.firsts && self.is_repeated && self.tally) {
        self.examples = self.firsts + rows + 1;
        self.clusters = self.examples + rows;
        self.heads = self.clusters + rows;
        self.earlier_clusters = self.heads + rows;
        self.class_sizes = self.tally + from->classes;
        status = take_census(&self);
    } else {
        status = fail_memory(&from->failure);
    }
    free(self.firsts);
    free(self.is_repeated);
    free(self.tally);
    return status;
}
