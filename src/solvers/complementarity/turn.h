/* What a search works with during one turn. */
#ifndef BILEVEL_SOLVERS_COMPLEMENTARITY_TURN_H
#define BILEVEL_SOLVERS_COMPLEMENTARITY_TURN_H

#include "solvers/complementarity/search.h"

/* Bounds of the columns. Those that only follow from the rows would just slow the simplex method.
 */
typedef struct box {
    double *low, *high;
    double *stated_low, *stated_high;
} box;

typedef struct turn {
    search *search;
    const lpcc *of;
    hull *room;
    uint64_t random;
    double work; /* beside that of the programmes */

    linear_program face;    /* the programme's own rows */
    linear_program relaxed; /* and then those of `added`, with columns for products */
    entries added, spare;
    double *cost; /* of the relaxation */
    double *w;    /* its solution */
    box root, node;
    int depth; /* of the node */

    int *queue; /* of rows that may tighten a bound */
    bool *is_queued;
    int queue_first, queue_count;
    bool is_empty; /* the node's box */
} turn;

static inline double work_of(const turn *self)
{
    return self->work + self->face.work + self->relaxed.work;
}

/* propagation.c: each works on the node's box. */

void box_copy(const lpcc *of, const box *to, const box *from);

/* Starts from the root's box. */
void begin_node(turn *self);
void state_bound(turn *self, int column, bool is_high, double value);

/* Draws what follows from the new bounds, or from all. */
void propagate(turn *self, bool is_from_all);

/* relaxation.c */

static inline int added_row_count(const lpcc *of)
{
    return of->group_count + 2 * added_column_count(of);
}

/* The least F within the node's box, without complementarity, into `w`. */
bl_status solve_relaxation(turn *self, minimum *found);

/* Narrows the node's box where a product needs that. */
bl_status bound_factors(turn *self);

/* faces.c: each may find a better point. */

typedef enum freedom {
    HOLDS_X,
    HOLDS_WHOLES,
    HOLDS_NOTHING /* only to show that F is unbounded */
} freedom;

/* The best point on the face that a point is nearest to, and on those beside it. */
bl_status descend(turn *self, const double *w, freedom kind);

/* The same from the follower's response to a point's x. */
bl_status descend_from_x(turn *self, const double *w, freedom kind);

/* From a point, under a rising penalty on the duality gap. */
bl_status alternate(turn *self, const double *w, double first_penalty);

/* At the best x. It changes the rows of the face. */
bool has_other_responses(turn *self);

/* branching.c */

typedef struct branch {
    tree_node sides[2];
    int count; /* 0 if nothing is left to branch on */
} branch;

/* Solves a node, or its child if that is not NULL. */
bl_status solve_node(turn *self, const tree *within, int index, const tree_node *child,
                     minimum *found);
void note_gain(const turn *self, const tree_node *child, double gain);

/* Whether the relaxation's solution is an answer. */
bool is_answer(const turn *self);

/* For the node that was just solved. */
bl_status choose_branch(turn *self, const tree *within, int index, double bound, branch *chosen);

/* tree.c */

bl_status tree_plant(tree *made, fault *failure);
void tree_free(tree *made);

/* Within the root's box, until the tree is closed or the turn's work passes `end`. */
bl_status explore(turn *self, tree *within, double end);

/* neighbourhoods.c: each explores a tree of its own around the best point. */

bl_status test_locally(turn *self, double allowed);
bl_status explore_neighbourhood(turn *self, double allowed);

#endif
