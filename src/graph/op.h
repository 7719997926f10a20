/* What an op is: a derivative rule, a structure rule, a plan for splitting it by rows, and a way to
 * run it. */
#ifndef BILEVEL_GRAPH_OP_H
#define BILEVEL_GRAPH_OP_H

#include "core/processes.h"
#include "core/shape.h"
#include "graph/facts.h"
#include "kernels/kernels.h"

enum {
    MAX_ATTRIBUTES = 8
};

typedef struct op_def op_def;
typedef struct node node;

typedef struct vjp_args {
    const node *node;
    bl_value output, cotangent;
    bl_value operand[MAX_OPERANDS];
    int which; /* the operand whose cotangent is wanted */
} vjp_args;

typedef struct structure_args {
    const bl_graph *graph;
    const node *node;
    facts in[MAX_OPERANDS];
} structure_args;

typedef facts structure_rule(const structure_args *args);

/* Rows are the first axis. The compiler may run an op on any range of them that its kind allows. */
typedef enum row_kind {
    ROWS_NONE, /* the op runs whole */
    ROWS_MAP,  /* each row of the result comes from that row of the split operands */
    ROWS_SUM   /* the result is a sum with a term for each row of the split operands */
} row_kind;

/* The loops of an element-wise op, outermost first, with neighbouring axes merged. */
typedef struct loop_nest {
    int depth;
    int64_t extent[BL_MAX_RANK]; /* the first is for one row */
    int64_t stride[MAX_OPERANDS][BL_MAX_RANK];
} loop_nest;

/* One use of an op in a program. */
typedef struct op_site {
    const op_def *op;
    int arity;
    shape in[MAX_OPERANDS], out;
    int32_t attribute[MAX_ATTRIBUTES];

    /* The op's plan may change these from: whole, one row, and a unit of work for each element. */
    row_kind kind;
    int64_t rows;
    int64_t
        row_multiple; /* if not 0, a range starts at a multiple of this, and no rows are picked */
    bool split[MAX_OPERANDS];
    double work;
    double chunk_work; /* to make up for, in each range that gets a sum of its own */
    int64_t scratch_elements;
    loop_nest nest;
} op_site;

/* One run of a site over some of its rows. The pointers are already at the first of them. */
typedef struct op_call {
    const op_site *site;
    const kernel_set *kernels;
    int64_t rows;
    const void *in[MAX_OPERANDS];
    void *out, *scratch;
    int64_t first_row; /* for an op that reads a whole operand by its rows */
    bool accumulate;   /* ROWS_SUM: add to `out` */
    const processes *processes;
    fault *failure; /* for ops that run whole, and so on one thread */
} op_call;

struct op_def {
    const char *name;
    /* Returns a cotangent in the operand's shape, or BL_NONE for zero. NULL is zero for all. */
    bl_value (*vjp)(bl_graph *graph, const vjp_args *args);
    structure_rule *structure; /* NULL is "unknown", which is always safe */
    void (*plan)(op_site *site);
    void (*run)(const op_call *call);
    bool is_view;          /* the result is the operand's memory, and nothing runs */
    bool is_elementwise;   /* it computes `function`, and may overwrite an operand */
    bool only_adds;        /* each element of the result is a sum of operands' elements, or 0 */
    bool only_multiplies;  /* each is a sum of products of an element of each operand */
    bool takes_sparse;     /* an operand may be sparse, and then so is the result */
    bool is_collective;    /* all processes run these together, and so in one order */
    bool is_anchor;        /* no builder rewrites it away, so it can be differentiated by */
    bool is_scan, is_part; /* see scan.h */
    map_id function;
};

/* The part of `total`, a count over all the site's rows, that falls to this call. */
static inline int64_t share_of(const op_call *call, int64_t total)
{
    return total / call->site->rows * call->rows;
}

/* Splits every operand by the rows of the first. */
static inline void split_all(op_site *site, row_kind kind)
{
    site->kind = kind;
    site->rows = shape_rows(&site->in[0]);
    for (int i = 0; i < site->arity; i++)
        site->split[i] = true;
}

#endif
