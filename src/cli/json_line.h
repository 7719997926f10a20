/* Results as JSON, one object on each line of standard output. */
#ifndef CLI_JSON_LINE_H
#define CLI_JSON_LINE_H

#include <jansson.h>

/* A number, or null in place of NaN and infinity, which JSON lacks. */
json_t *number_or_null(double number);

/* Prints numbers in full precision, and releases the object. */
void print_json_line(json_t *object);

/* JSON holds only UTF-8, which a file's name need not be. Any other byte is spelled as in \xE9. */
json_t *text_as_json(const char *text);

#endif
