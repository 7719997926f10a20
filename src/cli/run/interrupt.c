/* Catches SIGINT and SIGTERM, and raises them again later. */
#include "run/interrupt.h"

#include "program.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

/* timeout(1) signals the process and then its group, which must count as one signal. */
enum {
    ECHO_MILLISECONDS = 200
};

static const int deferred[] = {SIGINT, SIGTERM};
static struct sigaction earlier_actions[COUNT_OF(deferred)];

/* Atomic, since the handler runs on any thread. */
static atomic_int pending;
static atomic_llong first_millisecond;

static void end_by(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void note_signal(int number)
{
    const long long now = (long long)(1000 * seconds_now());
    long long first = 0;
    if (atomic_compare_exchange_strong(&first_millisecond, &first, now))
        pending = number;
    else if (now - first > ECHO_MILLISECONDS)
        end_by(number);
}

void interrupt_defer(void)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(deferred); i++)
        sigaction(deferred[i], &action, &earlier_actions[i]);
}

bool interrupt_is_pending(void)
{
    return pending != 0;
}

void interrupt_join(void)
{
    if (!pending)
        pending = SIGTERM;
}

void interrupt_allow(void)
{
    for (size_t i = 0; i < COUNT_OF(deferred); i++)
        sigaction(deferred[i], &earlier_actions[i], NULL);
    if (pending) {
        fflush(stdout);
        end_by(pending);
    }
}
