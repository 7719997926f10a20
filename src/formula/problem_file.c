/* The public face of problem files: loading text, keeping what was parsed, and reporting faults. */
#include <bilevel/problem_file.h>

#include "core/memory.h"
#include "formula/statements.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_MEBIBYTES = 64,
    MAX_BYTES = MAX_MEBIBYTES << 20,
    READ_BYTES = 1 << 16,
    LONGEST_NAME = 4096
};

struct bl_problem_file {
    bl_dtype real;
    data_loader loader;
    contents parsed;
    const contents *parsing; /* while a loader may be called */
    char error[LONGEST_NAME + sizeof(fault) + 32];
};

bl_problem_file *bl_problem_file_create(bl_dtype real)
{
    bl_problem_file *file = real == BL_F32 || real == BL_F64 ? calloc(1, sizeof *file) : NULL;
    if (file)
        file->real = real;
    return file;
}

void bl_problem_file_destroy(bl_problem_file *file)
{
    if (file)
        contents_release(&file->parsed);
    free(file);
}

bl_status bl_problem_file_set_loader(bl_problem_file *file, bl_data_loader load, void *user)
{
    if (!file)
        return BL_BAD_ARGUMENT;
    file->loader = (data_loader){load, user};
    return BL_OK;
}

/* Writes the message of the source's fault, if it has one, and returns the status. */
static bl_status report(bl_problem_file *file, source *in, bl_status status)
{
    char position[32] = "";
    if (in->failed_at) {
        const place where = source_place(in, in->failed_at);
        (void)snprintf(position, sizeof position, ":%d:%d", where.line, where.column);
    }
    if (status < 0)
        (void)snprintf(file->error, sizeof file->error, "%.*s%s: %s", LONGEST_NAME, in->name,
                       position, in->failure.message);
    return status;
}

/* Replaces the file's contents by those of `text`, which has room for a NUL after it. */
static bl_status parse_text(bl_problem_file *file, source *in, char *text, int64_t length)
{
    text[length] = '\0';
    in->text = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    if (strncmp(text, "\xFF\xFE", 2) == 0 || strncmp(text, "\xFE\xFF", 2) == 0)
        return refuse(in, text, "the file is in UTF-16 or UTF-32; save it as UTF-8");
    if (strlen(text) < (size_t)length)
        return refuse(in, text + strlen(text),
                      "a NUL byte, so this is UTF-16 or not text at all; save the file as UTF-8");
    contents fresh = {.graph = bl_graph_create(file->real), .loader = file->loader};
    file->parsing = &fresh;
    const bl_status status = fresh.graph ? parse_statements(in, &fresh) : refuse_memory(in);
    file->parsing = NULL;
    contents_release(status < 0 ? &fresh : &file->parsed);
    if (status == BL_OK)
        file->parsed = fresh;
    return status;
}

static bl_status check_length(source *in, int64_t length)
{
    if (length > MAX_BYTES)
        return refuse_as(BL_TOO_LARGE, in, NULL, "a problem file holds at most %d MiB",
                         MAX_MEBIBYTES);
    return BL_OK;
}

static bl_status copy_text(source *in, const char *text, int64_t length, char **copy)
{
    TRY(check_length(in, length));
    *copy = malloc((size_t)length + 1);
    if (!*copy)
        return refuse_memory(in);
    memcpy(*copy, text, (size_t)length);
    return BL_OK;
}

bl_status bl_problem_file_parse(bl_problem_file *file, const char *name, const char *text,
                                int64_t length)
{
    source in = {.name = name ? name : "parse"};
    if (!file)
        return BL_BAD_ARGUMENT;
    if (!name || !text || length < 0)
        return report(file, &in,
                      refuse_as(BL_BAD_ARGUMENT, &in, NULL,
                                "the name or the text is null, or the length is negative"));
    char *copy = NULL;
    bl_status status = copy_text(&in, text, length, &copy);
    if (status == BL_OK)
        status = parse_text(file, &in, copy, length);
    report(file, &in, status);
    free(copy);
    return status;
}

static bl_status refuse_reading(source *in, int error)
{
    char reason[128] = "";
    if (error == ENOMEM)
        return refuse_memory(in);
    (void)strerror_r(error, reason, sizeof reason);
    return refuse(in, NULL, "cannot read the file: %s", reason);
}

/* Reads in pieces, because a pipe does not know its length. */
static bl_status read_text(source *in, FILE *stream, char **text, int32_t *length)
{
    int32_t capacity = 0;
    do {
        char *wider = grow(*text, &capacity, *length + READ_BYTES + 1, 1);
        if (!wider)
            return refuse_memory(in);
        *text = wider;
        *length += (int32_t)fread(wider + *length, 1, READ_BYTES, stream);
        if (ferror(stream))
            return refuse_reading(in, errno);
        TRY(check_length(in, *length));
    } while (!feof(stream));
    return BL_OK;
}

bl_status bl_problem_file_load(bl_problem_file *file, const char *path)
{
    source in = {.name = path ? path : "load"};
    if (!file)
        return BL_BAD_ARGUMENT;
    if (!path)
        return report(file, &in, refuse_as(BL_BAD_ARGUMENT, &in, NULL, "the path is null"));
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return report(file, &in, refuse_reading(&in, errno));
    char *text = NULL;
    int32_t length = 0;
    bl_status status = read_text(&in, stream, &text, &length);
    (void)fclose(stream);
    if (status == BL_OK)
        status = parse_text(file, &in, text, length);
    report(file, &in, status);
    free(text);
    return status;
}

const char *bl_problem_file_error(const bl_problem_file *file)
{
    return file ? file->error : "the problem file is null";
}

bl_graph *bl_problem_file_graph(bl_problem_file *file)
{
    return file ? file->parsed.graph : NULL;
}

bl_value bl_problem_file_value(const bl_problem_file *file, const char *name)
{
    const operand *found = file && name ? names_find(&file->parsed.names, span_of(name)) : NULL;
    return found ? found->value : BL_NONE;
}

static const char *listed(const bl_problem_file *file, listing which, int index)
{
    if (!file)
        return NULL;
    const string_list *list = &(file->parsing ? file->parsing : &file->parsed)->lists[which];
    return index >= 0 && index < list->count ? list->items[index] : NULL;
}

const char *bl_problem_file_upper(const bl_problem_file *file, int index)
{
    return listed(file, UPPER_NAMES, index);
}

const char *bl_problem_file_lower(const bl_problem_file *file, int index)
{
    return listed(file, LOWER_NAMES, index);
}

const char *bl_problem_file_report(const bl_problem_file *file, int index)
{
    return listed(file, REPORT_NAMES, index);
}

const char *bl_problem_file_option_name(const bl_problem_file *file, int index)
{
    return listed(file, OPTION_NAMES, index);
}

const char *bl_problem_file_option_text(const bl_problem_file *file, int index)
{
    return listed(file, OPTION_TEXTS, index);
}

const char *bl_problem_file_option_place(const bl_problem_file *file, int index)
{
    return listed(file, OPTION_PLACES, index);
}
