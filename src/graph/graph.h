/* The inside of a graph: its nodes, its inputs and the problem that it declares. */
#ifndef BILEVEL_GRAPH_GRAPH_H
#define BILEVEL_GRAPH_GRAPH_H

#include "graph/op.h"

#include <bilevel/problem.h>

/* Nodes are numbered as they are made, so operands come before their users. Every walk over a graph
 * is a loop over these numbers, and none recurses. */
typedef int32_t node_id;

enum {
    MAX_NODES = 1 << 24,
    PAGE_NODES = 256
};

struct node {
    const op_def *op;
    int arity;
    node_id operand[MAX_OPERANDS];
    shape shape;
    int32_t attribute[MAX_ATTRIBUTES]; /* an input's first is its index among the inputs */
    double number;                     /* of a scalar constant; or the work of a scan's step */
    int32_t label_limit;               /* above 0 when the elements are integers below it */
    bool is_sparse;                    /* a matrix that is never laid out; see ops/sparse.c */
    uint16_t roles;                    /* of all the inputs that it depends on */
};

typedef enum input_role {
    ROLE_DATA = 1,
    ROLE_CONSTANT = 2,
    ROLE_UPPER = 4,
    ROLE_LOWER = 8,
    ROLE_STEP = 16,        /* supplied by the tape, anew for each step */
    ROLE_SETTING = 32,     /* supplied by a solver, and fixed during a run */
    ROLE_STATE = 64,       /* carried from step to step beside y */
    ROLE_DIRECTION = 128,  /* supplied by a solver: what a derivative is applied to */
    ROLE_MULTIPLIER = 256, /* of a lower constraint, which comes with y */
    ROLE_SCAN = 512        /* supplied by a scan to its step */
} input_role;

#define USUAL_TAPE_BYTES (INT64_C(2) << 30)

enum {
    ROLES_THAT_VARY = ROLE_LOWER | ROLE_STATE | ROLE_STEP,
    PENALTY_COUNT = BL_GROUP_L2 + 1,
    SCHEDULE_COUNT = BL_LOWER_WEIGHT + 1,
    KEPT_PULLBACKS = 4
};

/* Random ops read these numbers, each in two parts that a float holds exactly. */
enum {
    DRAW_SEED,
    DRAW_ITERATION,
    DRAW_TASK,
    DRAW_KEY_PARTS = 2 * (DRAW_TASK + 1),
    DRAW_PART_BITS = 24
};

/* A set other than a box that an upper variable stays in. */
typedef struct convex_set {
    enum {
        SET_NONE,
        SET_BALL,
        SET_SIMPLEX,
        SET_CUSTOM
    } kind;
    double size;
    bl_projection project;
    void *user;
} convex_set;

/* The part of g that belongs to a lower variable. */
typedef struct nonsmooth {
    bl_value weight[PENALTY_COUNT];
    bl_value term; /* of a custom prox */
    bl_prox prox;
    void *user;
} nonsmooth;

typedef struct graph_input {
    char *name;
    input_role role;
    bl_value value;
    const void *elements; /* NULL while unbound */
    void *owned;

    /* Of a variable. */
    int64_t offset; /* in x, or in y */
    bl_value start, low, high, next;
    bl_value whole; /* not 0 where an element of x is a whole number; or BL_NONE */
    convex_set set;
    nonsmooth nonsmooth;
} graph_input;

typedef struct constraint {
    char *name;
    bl_value slack; /* which must be 0, or at least 0 */
    bl_level level;
    bool is_equality;
    bl_value multiplier; /* BL_NONE until it is asked for */
} constraint;

typedef struct declared_problem {
    bl_value upper, lower;
    bool maximizes[BL_LOWER_LEVEL + 1]; /* by bl_level */
    bl_value upper_estimate, lower_estimate;
    bl_value step_number;
    bl_value draw_key; /* for mini-batches */
    bl_value seed;     /* the head of that key, for what is drawn once */
    int32_t draws;     /* how many such tensors there are */
    int64_t upper_size, lower_size;
    bl_value schedule[SCHEDULE_COUNT];
} declared_problem;

/* The head of a block that a graph frees with itself: the definition of a user's op. */
typedef struct owned_op {
    op_def op;
    struct owned_op *next;
} owned_op;

struct bl_graph {
    bl_dtype real;
    uint32_t tag; /* in every handle, to tell those of other graphs */
    fault failure;

    node **pages; /* so that nodes never move */
    int32_t page_capacity, node_count;
    uint32_t *slots; /* a hash set of the nodes, to merge equal ones */
    int32_t slot_count;

    graph_input *inputs;
    int32_t input_capacity, input_count;
    const bl_graph *origin; /* of a copy, whose first inputs are the origin's, with its data */
    int32_t borrowed_inputs;

    constraint *constraints; /* a copy has none of its own */
    int32_t constraint_capacity, constraint_count;

    owned_op *owned_ops;
    struct pullback *pullbacks[KEPT_PULLBACKS]; /* the latest first; each is one block */
    declared_problem problem;
    processes processes;
    int32_t sums_across; /* how many the user has built */
    bool has_scans;
    int tape_policy; /* and the budget, for their derivatives */
    int64_t tape_bytes;
    uint64_t problem_revision, data_revision;
};

extern const op_def op_input, op_scalar;

/* A copy to add nodes to. The origin's handles work in it, and it reads the origin's data. */
bl_graph *graph_copy(const bl_graph *origin);

/* Records the graph's error unless one sticks already, and returns BL_NONE. */
bl_value graph_fail(bl_graph *graph, bl_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline bool graph_usable(const bl_graph *graph)
{
    return graph && graph->failure.status == BL_OK;
}

/* Whether each process has some of the data's rows. */
static inline bool shares_rows(const bl_graph *graph)
{
    return graph && graph->sums_across > 0;
}

static inline const node *node_at(const bl_graph *graph, node_id id)
{
    return &graph->pages[id / PAGE_NODES][id % PAGE_NODES];
}

/* Whether a node follows from data and constants alone. */
static inline bool is_fixed(const node *of)
{
    return !(of->roles & ~(unsigned)(ROLE_DATA | ROLE_CONSTANT));
}

static inline node_id id_of(bl_value value)
{
    return (node_id)(value & UINT32_MAX);
}

static inline bl_value value_of(const bl_graph *graph, node_id id)
{
    return (uint64_t)graph->tag << 32 | (uint32_t)id;
}

static inline bl_value operand_of(const bl_graph *graph, const node *user, int which)
{
    return value_of(graph, user->operand[which]);
}

/* NULL for a handle that is not this graph's. */
const node *graph_find(const bl_graph *graph, bl_value value);

/* For builders: NULL when an error sticks, or the handle is bad, which sets one naming `caller`. */
const node *graph_require(bl_graph *graph, bl_value value, const char *caller);

/* Checks a shape for a builder in the same way. */
bool graph_shape(bl_graph *graph, int rank, const int64_t *dim, const char *caller, shape *made);

/* Checks in the same way that the graph's type holds every whole number below `limit`. */
bool graph_label_limit(bl_graph *graph, int64_t limit, const char *caller);

/* Turns a negative axis into its positive twin, or fails in the same way. */
bool graph_axis(bl_graph *graph, const node *of, int *axis, const char *caller);

bl_value refuse_sparse(bl_graph *graph, const char *caller, const node *sparse);

/* Returns the node equal to `wanted`, adding it if there is none. */
bl_value graph_add(bl_graph *graph, const node *wanted);

/* A node's use in a program, as its op plans it. */
op_site site_of(const bl_graph *graph, const node *used);

bl_value graph_add_input(bl_graph *graph, input_role role, const char *name, const shape *of,
                         int32_t label_limit);

/* The input that a node is, or NULL. */
const graph_input *input_of(const bl_graph *graph, const node *leaf);

/* For builders: the input behind `value` if it has one of `roles`, else NULL and an error. */
graph_input *graph_require_input(bl_graph *graph, bl_value value, unsigned roles,
                                 const char *caller, const char *expected);

graph_input *graph_require_data(bl_graph *graph, bl_value data, const char *caller);

/* Whether these elements may be bound to a data input. */
bl_status check_elements(const bl_graph *graph, const node *leaf, bl_dtype type,
                         const void *elements, int64_t count, fault *failure);

/* Such as `"W" [10, 784]`, or the shape alone for a node without a name. */
typedef struct node_text {
    char text[sizeof(shape_text) + 72];
} node_text;

node_text node_print(const bl_graph *graph, const node *shown);

#endif
