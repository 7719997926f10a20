/* Keeps an output from taking the place of an input, or of another program's. */
#ifndef BILEVEL_CLI_FILES_OUTPUT_H
#define BILEVEL_CLI_FILES_OUTPUT_H

/* Notes a file that the command reads. */
void output_note_input(const char *path);

/* Ends the program as bad usage if the path is such a file, under any name. */
void output_protect_inputs(const char *path);

/* Ends the program as bad usage if another holds the path. The lock ends with the program. */
int output_lock(const char *path);

/* The same, but it waits for the other. */
int output_await_lock(const char *path);

void output_unlock(const char *path, int lock);

#endif
