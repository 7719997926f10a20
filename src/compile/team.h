/* How many threads to use now. They wait for each other by spinning, so when another program holds
 * a core, fewer are faster. Results do not depend on the number. */
#ifndef BILEVEL_COMPILE_TEAM_H
#define BILEVEL_COMPILE_TEAM_H

#include <stdbool.h>

/* It starts as zeros. */
typedef struct team {
    bool has_begun;
    int halvings;
    double credit;     /* the seconds that threads have lately saved, or cost */
    double pause, end; /* of the time with fewer threads */
} team;

int team_size(team *state, int most, double now);

/* Takes note of work that took `seconds`, where one thread would have needed `alone`. */
void team_review(team *state, double seconds, double alone, double now);

#endif
