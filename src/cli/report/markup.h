/* Text from users, made safe for the files that the program writes. */
#ifndef CLI_REPORT_MARKUP_H
#define CLI_REPORT_MARKUP_H

#include <stdio.h>

/* Writes escaped text between two pieces of HTML or SVG. */
void write_markup(FILE *file, const char *before, const char *text, const char *after);

/* Writes a CSV field that a spreadsheet does not run as a formula, quoted unless it is a number. */
void write_csv_text(FILE *file, const char *text);

/* The characters in UTF-8 text, as a measure of its width. */
int text_width(const char *text);

#endif
