/* The bilevel program: picks a command by its first argument. */
#include "commands.h"
#include "processes/processes.h"
#include "run/interrupt.h"

#include <bilevel/bilevel.h>

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const command *const commands[] = {&solve_command, &clean_command, &fewshot_command,
                                          &classify_command, &info_command};

static const char *word_of(const command *one)
{
    return one->name + strlen("bilevel ");
}

static void print_help(FILE *stream)
{
    fputs("Usage: bilevel COMMAND [FLAG...]\n\n"
          "Bi-level optimisation: minimise F(x, y) over x, where y minimises f(x, .).\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-10s%s\n  %-10s$ %s\n\n", word_of(commands[i]), commands[i]->summary,
                "", commands[i]->example);
    fputs("`bilevel COMMAND --help` lists a command's flags, and `bilevel --version` prints the\n"
          "version.\n",
          stream);
}

static exit_status dispatch(int argc, char *const *argv)
{
    if (argc < 2) {
        print_help(stderr);
        return STATUS_BAD_INPUT;
    }
    const char *word = argv[1];
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(word, word_of(commands[i])) == 0)
            return command_main(commands[i], argc - 1, argv + 1);

    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_help(stdout);
        return STATUS_RESULT;
    }
    if (strcmp(word, "--version") == 0) {
        printf("bilevel %s\n", bl_version());
        return STATUS_RESULT;
    }
    complain("\"%s\" is not a command; see `bilevel --help`", word);
    return STATUS_BAD_INPUT;
}

/* As `head` does, once it has what it wants. */
static bool reader_has_left(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) == 1 && output.revents & POLLERR;
}

int main(int argc, char **argv)
{
    /* A limit on file sizes then fails the write, as a full disk does, and spares the program. */
    signal(SIGXFSZ, SIG_IGN);
    interrupt_catch();
    const exit_status status = processes_start() ? dispatch(argc, argv) : STATUS_BAD_INPUT;
    processes_end(status);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !reader_has_left()) {
        complain("cannot write the results: %s", strerror(errno));
        return STATUS_FAILED;
    }
    return (int)status;
}
