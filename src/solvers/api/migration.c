/* Progress of versions 1 to 3 has its sections in a fixed order, and no names. This names them. The
 * sizes here are those of the releases that wrote it, and never change. */
#include "core/memory.h"
#include "core/reals.h"
#include "solvers/api/solver.h"

#include <float.h>
#include <string.h>

enum {
    HEAD = 13,
    FIRST_FINITE = 9, /* the curvatures before it may be unknown */
    IS_IMPLICIT = 2,  /* in place of "steps chosen" */
    POINT = 120,
    SEARCH = 498
};

typedef struct reader {
    archive *stored;
    const double *next;
} reader;

/* Takes a section of this size for each name in a list with commas. "-" passes one by. */
static void take(reader *self, int64_t size, const char *names)
{
    for (size_t length; *names; names += length + (names[length] == ','), self->next += size) {
        char name[LONGEST_SECTION_NAME + 1] = "";
        length = strcspn(names, ",");
        if (*names != '-')
            archive_list(self->stored, memcpy(name, names, length), self->next, size);
    }
}

static int64_t size_today(const archive *current, const char *name)
{
    return archive_find(current, name) ? archive_find(current, name)->count : 0;
}

static void take_upper_level(reader *self, const model *of, int64_t search)
{
    take(self, of->upper_set.size, "upper multipliers");
    take(self, of->upper_set.penalty.size, "upper penalty");
    take(self, search > 0, "last violation");
    if (search < SEARCH)
        return;
    take(self, 1, "is searching,starts,work,has best,is stationary,is tied,hits,refuted");
    take(self, POINT, "best point");
    take(self, 1, "best f,-,best F,-,-");
    take(self, (int64_t)2 * POINT, "best multipliers");
    take(self, 1, "has nearest,nearest violation,nearest row,has run off");
    take(self, POINT, "run-off");
}

/* The optimiser's memory was none, Adam's or L-BFGS's, and a search's record followed or not. */
static bool take_unrolled(reader *self, const model *of, const archive *current, int64_t rest)
{
    const int64_t n = of->x.size;
    rest -= size_today(current, "chosen at") + size_today(current, "warm start");
    for (int guess = 0; guess < 6; guess++) {
        const int64_t memory = (int64_t[]){0, 1 + 3 * n, 1 + 24 * n}[guess / 2];
        const int64_t search = guess % 2 ? SEARCH : of->upper_set.size > 0;
        if (memory + search != rest)
            continue;
        take(self, memory, "optimizer");
        take(self, size_today(current, "chosen at"), "chosen at");
        take(self, size_today(current, "warm start"), "warm start");
        take_upper_level(self, of, search);
        return true;
    }
    return false;
}

/* The preconditioner takes what is left: a scale, a matrix if y is small, and pairs of vectors. */
static bool take_implicit(reader *self, const model *of, const archive *current, int64_t rest)
{
    const int64_t n = of->x.size;
    const int64_t m = of->y.size;
    const int64_t today = size_today(current, "optimizer");
    const int64_t pairs = larger(10, smaller(100, 200000 / n));
    const int64_t memory = today == 0 || today == 1 + 3 * n ? today : 1 + (2 * pairs + 4) * n;
    rest -= memory + 8 + 2 * (7 + 3 * n + 2 * m + of->lower_set.size);
    const int64_t fixed = 3 + m + (m <= 1200 ? m * m : 0);
    int64_t search = of->upper_set.size > 0;
    if (rest - fixed < search || (rest - fixed - search) % (m > 32 ? 2 * m : rest + 1) != 0)
        search = SEARCH;
    if (rest - fixed < search)
        return false;
    take(self, memory, "optimizer");
    take(self, 1, "has begun,first F,first gradient,gradient goal,last fall,rises");
    take(self, 1, "tolerance,Tikhonov weight,is solved,solved to,F,f,error,rounding,inner steps");
    take(self, n, "x,gradient,untruncated gradient");
    take(self, m, "y,adjoint");
    take(self, of->lower_set.size, "multipliers");
    take(self, 1, "-,earlier solved to,-,-,-,-,-");
    take(self, n, "earlier x,-,-");
    take(self, m, "earlier y,earlier adjoint");
    take(self, of->lower_set.size, "-");
    take(self, rest - search, "preconditioner");
    take_upper_level(self, of, search);
    return true;
}

static bool take_single_loop(reader *self, const model *of, const archive *current, int64_t rest)
{
    rest -= 9 + 4 * of->x.size + of->y.size;
    if (rest != size_today(current, "sums") + size_today(current, "carried"))
        return false;
    take(self, 1, "spectral radius,review at,drift,first mu,cuts,first F,largest gradient");
    take(self, 2, "extents");
    take(self, 4 * of->x.size, "AdaGrad");
    take(self, of->y.size, "eigenvector");
    take(self, size_today(current, "sums"), "sums");
    take(self, size_today(current, "carried"), "carried");
    return true;
}

bool migrate_progress(const job *work, const archive *current, const double *numbers, int64_t count,
                      archive *stored)
{
    static const double yes = 1;
    const model *of = &work->model;
    reader self = {stored, numbers + 1};
    const int64_t first = numbers[0] == 3 ? 0 : smaller(FIRST_FINITE, count);
    *stored = (archive){.is_reading = true,
                        .is_damaged = first_outside(BL_F64, numbers + first, count - first,
                                                    -DBL_MAX, DBL_MAX) >= 0};
    take(&self, 1, "iterations");
    if (numbers[0] == 3)
        return take_single_loop(&self, of, current, count - 2);
    if (count < HEAD)
        return false;
    /* A network was solved for then, and its training can use none of that but x. */
    if (is_trained(work)) {
        archive_list(stored, "optimizer", numbers, 0);
        return true;
    }
    const bool is_implicit = *self.next == IS_IMPLICIT;
    take(&self, 1, is_implicit ? "-" : "steps chosen");
    take(&self, 1, "halvings,least curvature,f lowest,f highest,F lowest,F highest");
    take(&self, 4, "step sizes");
    if (numbers[0] == 1 && numbers[1] > 0)
        archive_list(stored, "fixed steps", &yes, 1);
    const int64_t rest = count - HEAD - of->upper_set.size - of->upper_set.penalty.size;
    if (!is_implicit)
        return take_unrolled(&self, of, current, rest);
    if (take_implicit(&self, of, current, rest))
        return true;
    /* An array with the size of unrolled steps got only the head. */
    archive_list(stored, "optimizer", numbers, 0);
    return take_unrolled(&(reader){&(archive){0}, numbers}, of, current, rest);
}
