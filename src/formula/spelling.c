/* Suggests the known word that is the fewest edits from a misspelt one. */
#include "formula/spelling.h"

#include "core/memory.h"

#include <stdlib.h>

enum {
    LONGEST_WORD = 40,
    MOST_EDITS = 2
};

static bool same_letter(char a, char b)
{
    return a == b || ((a ^ b) == 0x20 && (a | b) >= 'a' && (a | b) <= 'z');
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static int edit_distance(span a, span b)
{
    int64_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    int64_t best = 0;
    for (int i = 0; i <= a.length; i++)
        for (int j = 0; j <= b.length; j++) {
            best = i + j;
            if (i > 0 && j > 0)
                best = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + !same_letter(a.start[i - 1], b.start[j - 1]));
            if (i > 1 && j > 1 && a.start[i - 1] == b.start[j - 2] &&
                a.start[i - 2] == b.start[j - 1])
                best = smaller(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return (int)best;
}

void guess_offer(guess *so_far, const char *word)
{
    const span typed = so_far->typed;
    const span known = span_of(word);
    if (larger(typed.length, known.length) > LONGEST_WORD ||
        abs(typed.length - known.length) > MOST_EDITS)
        return;
    int distance = edit_distance(typed, known);
    if (distance <= smaller(typed.length / 2, MOST_EDITS) &&
        (!so_far->nearest || distance < so_far->distance))
        *so_far = (guess){typed, word, distance};
}

bl_status guess_refuse(const guess *made, source *in, const char *kind, const char *advice)
{
    const excerpt typed = span_print(made->typed);
    if (made->nearest)
        return refuse(in, made->typed.start, "unknown %s \"%s\"; did you mean \"%s\"?", kind,
                      typed.text, made->nearest);
    return refuse(in, made->typed.start, "unknown %s \"%s\"; %s", kind, typed.text, advice);
}
