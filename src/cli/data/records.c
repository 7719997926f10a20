/* Passes a file through zlib, iconv and libcsv, and counts its lines. */
#include "data/records.h"

#include "files/gzip.h"
#include "program.h"

#include <csv.h>
#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK = 1 << 16,
    NO_QUOTE = 0xFF, /* a byte that UTF-8 never has */
    ROW_MEBIBYTES = 32,
    ROW_BYTES = ROW_MEBIBYTES << 20
};

static const char byte_order_mark[] = "\xEF\xBB\xBF";
static const char no_break_space[] = "\xC2\xA0";

typedef struct scanner {
    const text_file *file;
    record_visitor visit;
    void *user;
    struct csv_parser parser;
    record row;
    char *text; /* the row's fields, one after another */
    size_t length, room;
    int64_t line;
    size_t quotes;       /* in the file, since the last field ended */
    bool follows_return; /* so that CR LF counts as one line end */
    bool has_begun, has_stopped;
    char *fault;
} scanner;

static void fail(scanner *self, const char *cause)
{
    if (!self->has_stopped)
        self->fault = format_text("%s: line %" PRId64 ", column %d: %s", self->file->path,
                                  self->line, self->row.count + 1, cause);
    self->has_stopped = true;
}

static void fail_as_too_long(scanner *self)
{
    char *cause = format_text("the row is past the limit of %d MiB or %d columns, or a quote opens "
                              "here and is never closed",
                              ROW_MEBIBYTES, MAX_COLUMNS);
    fail(self, cause);
    free(cause);
}

static void fail_as_not_text(scanner *self)
{
    char *cause = format_text("this is not text in %s; save the table as CSV in UTF-8, or name its "
                              "encoding, as in --encoding windows-1252 or --encoding utf-16",
                              self->file->encoding);
    fail(self, cause);
    free(cause);
}

static size_t space_at(const char *text, size_t size)
{
    if (size >= 2 && memcmp(text, no_break_space, 2) == 0)
        return 2;
    return size >= 1 && (unsigned char)*text < 0x80 && isspace((unsigned char)*text);
}

static void trim(const char **text, size_t *size)
{
    for (size_t skip; (skip = space_at(*text, *size)); *size -= skip)
        *text += skip;
    while (*size > 0) {
        if (space_at(*text + *size - 1, 1))
            *size -= 1;
        else if (*size >= 2 && space_at(*text + *size - 2, 2) == 2)
            *size -= 2;
        else
            break;
    }
}

/* A bare field, as 5'11" is, keeps all its quotes. A quoted one loses the outer two and half of the
 * rest. After any other, libcsv reads on to some later quote, and takes the rows between for text.
 */
static void check_quotes(scanner *self, const char *text, size_t size)
{
    size_t kept = 0;
    for (size_t i = 0; i < size; i++)
        kept += text[i] == CSV_QUOTE;
    if (self->quotes != kept && self->quotes != 2 * kept + 2)
        fail(self, "a quote opens here, and is never closed or has text after its end; quote the "
                   "whole cell, and double each quote within it");
    self->quotes = 0;
}

static void take_field(void *bytes, size_t size, void *user)
{
    scanner *self = user;
    const char *text = bytes;
    if (self->length + size >= ROW_BYTES || self->row.count == MAX_COLUMNS)
        fail_as_too_long(self);
    if (size > 0 && memchr(text, '\0', size))
        fail_as_not_text(self);
    if (self->quotes > 0)
        check_quotes(self, text, size);
    if (self->has_stopped)
        return;
    if (self->row.count == 0)
        self->row.line = self->line;
    self->follows_return = false;
    for (size_t i = 0; i < size; i++)
        self->line += text[i] == '\n';
    trim(&text, &size);
    if (size == 0 && self->file->separator == ' ')
        return;

    if (self->length + size >= self->room) {
        self->room = 2 * (self->length + size) + 1;
        self->text = or_exit(realloc(self->text, self->room));
    }
    memcpy(self->text + self->length, size ? text : "", size);
    self->length += size;
    self->text[self->length++] = '\0';
    self->row.count++;
    if (size > 0)
        self->row.used = self->row.count;
}

static void take_row(int ending, void *user)
{
    scanner *self = user;
    record *row = &self->row;
    if (row->used > 0 && !self->has_stopped) {
        row->fields = or_exit(realloc(row->fields, (size_t)row->count * sizeof *row->fields));
        char *field = self->text;
        for (int i = 0; i < row->count; i++, field += strlen(field) + 1)
            row->fields[i] = field;
        self->has_stopped = !self->visit(self->user, row);
    }
    self->line += !(ending == '\n' && self->follows_return);
    self->follows_return = ending == '\r';
    row->count = row->used = 0;
    self->length = 0;
}

static void split(scanner *self, const char *text, size_t size)
{
    const size_t mark = strlen(byte_order_mark);
    const size_t skip =
        !self->has_begun && size >= mark && memcmp(text, byte_order_mark, mark) == 0 ? mark : 0;
    self->has_begun = true;
    const char quote = (char)csv_get_quote(&self->parser);
    /* Each piece starts at a quote, so that the fields before it have ended when it is counted. */
    for (const char *at = text + skip, *next; at < text + size && !self->has_stopped; at = next) {
        next = memchr(at + 1, quote, (size_t)(text + size - at - 1));
        next = next ? next : text + size;
        self->quotes += *at == quote;
        csv_parse(&self->parser, at, (size_t)(next - at), take_field, take_row, self);
    }
    if (csv_error(&self->parser) || csv_get_buffer_size(&self->parser) > ROW_BYTES)
        fail_as_too_long(self);
}

static void decode(scanner *self, gzFile source, iconv_t decoder)
{
    char raw[CHUNK];
    char text[CHUNK];
    size_t waiting = 0;
    while (!self->has_stopped) {
        waiting += gzfread(raw + waiting, 1, sizeof raw - waiting, source);
        self->fault = gzip_fault(source);
        if (self->fault)
            return;
        /* At the end, a decoder gives up the letter that it held back for a possible accent. */
        const bool is_end = waiting == 0;
        char *in = is_end ? NULL : raw;
        char *out = text;
        size_t room = sizeof text;
        iconv(decoder, &in, &waiting, &out, &room);
        split(self, text, sizeof text - room);
        if (is_end)
            return;
        if (in == raw)
            fail_as_not_text(self);
        memmove(raw, in, waiting);
    }
}

char *records_scan(const text_file *file, record_visitor visit, void *user)
{
    iconv_t decoder = iconv_open("UTF-8", file->encoding);
    if ((intptr_t)decoder == -1)
        return format_text("there is no encoding \"%s\"; `iconv -l` lists them", file->encoding);
    scanner self = {.file = file, .visit = visit, .user = user, .line = 1};
    gzFile source = gzopen(file->path, "rb");
    if (source) {
        csv_init(&self.parser, CSV_REPALL_NL);
        csv_set_quote(&self.parser, file->has_no_quoting ? NO_QUOTE : CSV_QUOTE);
        csv_set_delim(&self.parser, (unsigned char)file->separator);
        csv_set_blk_size(&self.parser, CHUNK);
        decode(&self, source, decoder);
        self.has_stopped |= self.fault != NULL;
        csv_fini(&self.parser, take_field, take_row, &self);
        csv_free(&self.parser);
        gzclose(source);
    } else {
        self.fault = format_text("%s: %s", file->path, strerror(errno));
    }
    iconv_close(decoder);
    free(self.row.fields);
    free(self.text);
    return self.fault;
}
