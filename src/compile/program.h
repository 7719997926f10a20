/* A program: part of a graph, compiled to instructions whose memory is all planned. */
#ifndef BILEVEL_COMPILE_PROGRAM_H
#define BILEVEL_COMPILE_PROGRAM_H

#include "compile/team.h"
#include "core/memory.h"
#include "graph/values.h"

#include <stddef.h>

typedef enum region {
    IN_GIVEN, /* the caller's; the offset is a node id, to look up in the address table */
    IN_CONSTANTS,
    IN_RECORD, /* the results */
    IN_SCRATCH,
    IN_TILE,   /* scratch for one tile in one thread */
    AT_CURSOR, /* in a scan's body; the offset is the number of a cursor */
    REGION_COUNT
} region;

typedef struct place {
    region region;
    size_t offset;
} place;

enum {
    NO_SOURCE = -1
};

typedef struct scan_loop scan_loop;

/* Instructions share these, since a long program of scalars has few kinds. */
typedef struct listed_site {
    op_site site;
    struct listed_site *earlier;
} listed_site;

typedef struct instruction {
    const op_site *site;
    place in[MAX_OPERANDS], out;
    size_t in_row_bytes[MAX_OPERANDS], out_row_bytes; /* how far each moves with the rows */
    size_t bytes;                                     /* of the whole result */
    size_t scratch;                                   /* where in a tile's memory the op may work */
    size_t partials; /* of a sum in several chunks: where in scratch each chunk's term goes */
    scan_loop *loop; /* that it names an operand or a result of, or NULL */

    /* Used while compiling. */
    int32_t source[MAX_OPERANDS]; /* the instruction that computes each operand */
    int32_t group;
} instruction;

/* An element that a flat program takes into a register, or puts back. */
typedef struct scalar_move {
    place tensor;
    int32_t element, held_in;
} scalar_move;

enum {
    ZERO_REGISTER = 0,
    MOST_IN_A_STEP = 36 /* elements of a tensor, in a scan's body that is flat throughout */
};

typedef struct flat_code {
    scalar_move *loads, *stores;
    scalar_op *ops;
    int32_t load_count, op_count, store_count;
    int32_t member_count; /* of the instructions that it replaces; the first stays, for its timer */
} flat_code;

/* Instructions that run together, tile by tile. Threads take whole chunks of the rows, and the
 * chunks follow from the shapes alone, so results do not depend on the threads. */
typedef struct group {
    int32_t first, count;
    int64_t rows, tile_rows;
    int64_t chunks;       /* a power of two */
    int64_t row_multiple; /* that chunks and tiles start at */
    bool is_flat;         /* then it has no tiles, and its registers take the memory of one */
    flat_code flat;
    scan_loop *loop; /* that runs in place of the instructions, or NULL */
} group;

static inline int64_t first_row_of(const group *tiled, int64_t chunk)
{
    const int64_t blocks = divide_up(tiled->rows, tiled->row_multiple);
    return smaller(blocks * chunk / tiled->chunks * tiled->row_multiple, tiled->rows);
}

/* A program's outputs lie side by side in one record. */
typedef struct record_field {
    size_t offset, bytes;
    bool is_copy; /* of something that the program is given, or that another field holds */
    place original;
} record_field;

typedef struct program {
    const kernel_set *kernels;
    listed_site *sites;
    instruction *instructions;
    int32_t instruction_count;
    group *groups;
    int32_t group_count;
    record_field *fields;
    int32_t field_count;
    node_id *given; /* the inputs and given nodes that it reads, in order */
    int32_t given_count;
    double *constants; /* each slot holds one real of either type */
    size_t record_bytes, scratch_bytes, tile_bytes;
    scan_loop *loops;
    int32_t first_cursor; /* of a scan's body, which has a cursor for each field; else 0 */
    int32_t timer_count;  /* its instructions, then those within its loops */
} program;

/* Compiles what it takes to get `outputs` from the graph's inputs and from the nodes that `given`
 * marks, which may be NULL. Free the program even when this fails. */
bl_status program_compile(program *compiled, const bl_graph *graph, value_list outputs,
                          const bool *given, const kernel_set *kernels, fault *failure);
void program_free(program *compiled);

/* Data that takes the place of the graph's, by input; NULL where none does. */
typedef struct data_override {
    int32_t count;
    const void **elements;
} data_override;

/* Asks a user now and then whether to stop. */
typedef struct poller {
    int (*ask)(void *user);
    void *user;
    double next_time;
    double deadline; /* by omp_get_wtime, at which to stop without asking */
} poller;

/* Fails if it is time to stop. `poll` may be NULL. */
bl_status poll_now(poller *poll, fault *failure);

/* What a run works with. Programs are read-only, so many workspaces can share one. */
typedef struct workspace {
    const void **address; /* by node id, for all that the program is given */
    int32_t node_count;
    const data_override *override; /* may be NULL */
    char *scratch;
    int threads;
    int helpers; /* its part of the idle threads in the team that runs it, all of which have tiles
                  */
    team team;
    const processes *processes;
    poller *poll;    /* may be NULL */
    fault failure;   /* of an op, or the poll; after that one, programs do nothing */
    double *seconds; /* if not NULL, each instruction's time is added here */
} workspace;

/* These serve any of several programs. */
size_t scratch_bytes_of(const program *programs, int count, int threads);
bl_status workspace_init(workspace *space, const bl_graph *graph, const program *programs,
                         int count, int threads, fault *failure);
void workspace_free(workspace *space);

/* Supplies the elements of an input. One past the last that is given is in no program. */
static inline void workspace_feed(workspace *space, bl_value input, const void *elements)
{
    if (input != BL_NONE && id_of(input) < space->node_count)
        space->address[id_of(input)] = elements;
}

/* Supplies the inputs whose elements the graph knows, and fails on data that is unbound. */
bl_status workspace_bind(workspace *space, const program *compiled, const bl_graph *graph,
                         fault *failure);

/* `record` must not overlap anything that the program is given. */
void program_run(const program *compiled, workspace *space, void *record);

/* Hands over, and clears, the failure of any run since the last call. */
bl_status workspace_take_failure(workspace *space, fault *failure);

static inline const void *record_at(const program *compiled, const void *record, int32_t field)
{
    return (const char *)record + compiled->fields[field].offset;
}

#endif
