/* Problems written as text, in the language of docs/problem-files.md. */
#ifndef BILEVEL_PROBLEM_FILE_H
#define BILEVEL_PROBLEM_FILE_H

#include <bilevel/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A parsed problem: its graph, its names and its `option` lines. */
typedef struct bl_problem_file bl_problem_file;

/* Returns NULL when memory runs out or `real` is neither BL_F32 nor BL_F64. */
bl_problem_file *bl_problem_file_create(bl_dtype real);

/* Destroys the graph too, so destroy its solvers first. Takes NULL. */
void bl_problem_file_destroy(bl_problem_file *file);

/* Serves a line such as `data A = "A.csv"`: adds the file's numbers to the graph under `name`, as
 * with bl_data and bl_bind, and sets `*data`. The path is as the line has it. Returns NULL, or a
 * message on the failure, which the library copies. */
typedef const char *(*bl_data_loader)(bl_graph *graph, const char *name, const char *path,
                                      bl_value *data, void *user);

/* Without a loader, such a line is an error, and parsing opens no file. NULL removes it. */
bl_status bl_problem_file_set_loader(bl_problem_file *file, bl_data_loader load, void *user);

/* Reads the file at `path`, or parses `length` bytes of text that messages call `name`. Success
 * replaces what was parsed before, with its graph; failure keeps it. A fault in the text is
 * BL_BAD_DATA, and text past a limit is BL_TOO_LARGE. */
bl_status bl_problem_file_load(bl_problem_file *file, const char *path);
bl_status bl_problem_file_parse(bl_problem_file *file, const char *name, const char *text,
                                int64_t length);

/* The message of the last failure, as "name:line:column: what is wrong, and a hint". */
const char *bl_problem_file_error(const bl_problem_file *file);

/* The graph, which the file owns and you may add to; NULL before a parse has succeeded. */
bl_graph *bl_problem_file_graph(bl_problem_file *file);

/* What a name in the file stands for, F and f included; BL_NONE when there is no such name. */
bl_value bl_problem_file_value(const bl_problem_file *file, const char *name);

/* The names of the upper and of the lower variables, by index in order of declaration. These and
 * the strings below live as long as the graph, and are NULL past the last. */
const char *bl_problem_file_upper(const bl_problem_file *file, int index);
const char *bl_problem_file_lower(const bl_problem_file *file, int index);

/* The names that `report` lines define, likewise. */
const char *bl_problem_file_report(const bl_problem_file *file, int index);

/* The `option` lines in order: the name, the text after "=", and the text's "name:line:column".
 * Parsing does not check them, since a program may have options of its own. Pass the library's to
 * bl_solver_set. A loader sees those above its `data` line. */
const char *bl_problem_file_option_name(const bl_problem_file *file, int index);
const char *bl_problem_file_option_text(const bl_problem_file *file, int index);
const char *bl_problem_file_option_place(const bl_problem_file *file, int index);

#ifdef __cplusplus
}
#endif

#endif
