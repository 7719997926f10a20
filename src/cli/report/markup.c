/* Escapes text for HTML, SVG and CSV. */
#include "report/markup.h"

#include <ctype.h>
#include <string.h>

void write_markup(FILE *file, const char *before, const char *text, const char *after)
{
    fputs(before, file);
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            fprintf(file, "&#%d;", *text);
        else if (iscntrl((unsigned char)*text) && *text != '\n')
            fputc(' ', file); /* XML has no way to write most control characters */
        else
            fputc(*text, file);
    }
    fputs(after, file);
}

void write_csv_text(FILE *file, const char *text)
{
    const char *digits = text + (*text == '-');
    if (*digits && digits[strspn(digits, "0123456789.")] == '\0') {
        fputs(text, file);
        return;
    }
    fputs(*text && strchr("=+-@\t\r", *text) ? "\"'" : "\"", file);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputc('"', file);
}

int text_width(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += ((unsigned char)*text & 0xC0) != 0x80;
    return width;
}
