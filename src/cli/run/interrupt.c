/* Catches SIGINT and SIGTERM, and raises them again: at once, or later. */
#include "run/interrupt.h"

#include "program.h"

#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

/* timeout(1) signals the process and then its group, which must count as one signal. */
enum {
    ECHO_MILLISECONDS = 200
};

/* Atomic, since the handler runs on any thread. */
static atomic_bool is_deferring;
static atomic_int pending;
static atomic_llong first_millisecond;
static sem_t arrival;

/* Process 1, as in a container, is not ended by a signal's default action. */
static void end_by(int number)
{
    signal(number, SIG_DFL);
    raise(number);
    _exit(128 + number);
}

static void note_signal(int number)
{
    const long long now = (long long)(1000 * seconds_now());
    long long first = 0;
    if (is_deferring && atomic_compare_exchange_strong(&first_millisecond, &first, now)) {
        pending = number;
        interrupt_wake();
    } else if (now - first > ECHO_MILLISECONDS) {
        end_by(number);
    }
}

void interrupt_catch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART | SA_NODEFER};
    struct sigaction earlier;
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (sigaction(numbers[i], NULL, &earlier) == 0 && earlier.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

void interrupt_defer(void)
{
    sem_init(&arrival, 0, 0);
    is_deferring = true;
    interrupt_catch();
}

bool interrupt_is_pending(void)
{
    return pending != 0;
}

void interrupt_await(void)
{
    while (sem_wait(&arrival) != 0)
        continue;
}

void interrupt_wake(void)
{
    sem_post(&arrival);
}

void interrupt_join(void)
{
    if (!pending)
        pending = SIGTERM;
}

void interrupt_allow(void)
{
    is_deferring = false;
    if (pending) {
        fflush(stdout);
        end_by(pending);
    }
}
