/* Halves the threads when they lose time, and tries them all again after ever longer pauses. */
#include "compile/team.h"

#include <math.h>

static const double most_credit = 0.15; /* outlasts the hiccups of a virtual machine */
static const double fair_credit = 0.02;
static const double first_credit = 0.015; /* new threads take a while to find their cores */
static const double most_loss = 0.005;
static const double longest_pause = 5;

int team_size(team *state, int most, double now)
{
    if (now >= state->end)
        state->halvings = 0;
    return most >> state->halvings > 1 ? most >> state->halvings : 1;
}

void team_review(team *state, double seconds, double alone, double now)
{
    state->credit += state->has_begun ? 0 : first_credit;
    state->has_begun = true;
    state->credit = fmin(state->credit + alone - seconds, most_credit + alone);
    if (state->credit >= fair_credit && state->halvings == 0)
        state->pause = 0;
    if (state->credit > -most_loss)
        return;
    state->pause = fmin(fmax(2 * state->pause, -20 * state->credit), longest_pause);
    state->end = now + state->pause;
    state->credit = 0;
    state->halvings++;
}
