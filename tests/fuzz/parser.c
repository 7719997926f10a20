/* Feeds any bytes to the parser, as a problem file and as a formula, and checks its promises. */
#include "target.h"

#include "formula/formula.h"
#include "formula/source.h"

#include <bilevel/bilevel.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(bool holds, const char *promise, const char *message)
{
    if (holds)
        return;
    fprintf(stderr, "broken promise: %s\nmessage: %s\n", promise, message);
    abort();
}

static bool is_one_line_of_utf8(const char *message)
{
    uint32_t code;
    for (int bytes; *message; message += bytes) {
        bytes = read_character(message, &code);
        if (bytes == 0 || code == '\n' || code == '\r')
            return false;
    }
    return true;
}

static bool starts_with_a_place(const char *message)
{
    char *rest;
    return strncmp(message, "fuzz:", 5) == 0 && strtol(message + 5, &rest, 10) > 0 &&
           *rest == ':' && strtol(rest + 1, &rest, 10) > 0 && *rest == ':';
}

static void parse_as_file(const char *text, size_t size)
{
    bl_problem_file *file = bl_problem_file_create(size % 2 ? BL_F32 : BL_F64);
    const bl_status status = bl_problem_file_parse(file, "fuzz", text, (int64_t)size);
    const bl_graph *graph = bl_problem_file_graph(file);
    const char *message = bl_problem_file_error(file);
    if (status == BL_OK) {
        require(bl_graph_status(graph) == BL_OK, "the graph has no error", bl_graph_error(graph));
        require(bl_size(graph, bl_problem_file_value(file, "F")) == 1, "F is one number", "");
        require(bl_problem_file_value(file, bl_problem_file_lower(file, 0)), "y is declared", "");
    } else {
        require(status == BL_BAD_DATA || status == BL_TOO_LARGE, "the text is blamed", message);
        require(!graph, "nothing is kept", message);
        require(starts_with_a_place(message), "the place is given", message);
        require(is_one_line_of_utf8(message), "the message is one line of UTF-8", message);
    }
    bl_problem_file_destroy(file);
}

static void parse_as_formula(const char *text, size_t size)
{
    char *terminated = strndup(text, size);
    bl_graph *graph = bl_graph_create(BL_F64);
    bl_value formula = BL_NONE;
    fault failure = {0};
    const bl_status status =
        formula_in_k(graph, terminated, bl_step_number(graph), &formula, &failure);
    require(status == BL_OK ? bl_rank(graph, formula) == 0 : status == BL_BAD_OPTION,
            "a formula is a scalar or a bad option", failure.message);
    require(bl_graph_status(graph) == BL_OK, "the graph has no error", bl_graph_error(graph));
    bl_graph_destroy(graph);
    free(terminated);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *text = size ? (const char *)bytes : "";
    parse_as_file(text, size);
    parse_as_formula(text, size);
    return 0;
}
