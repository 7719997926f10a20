/* Prints JSON lines through Jansson. */
#include "json_line.h"

#include "program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

json_t *number_or_null(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *text_as_json(const char *text)
{
    char *escaped = allocate(4 * strlen(text) + 1, 1);
    char *end = escaped;
    for (const uint8_t *bad; (bad = u8_check((const uint8_t *)text, strlen(text)));
         text = (const char *)bad + 1)
        end += sprintf(end, "%.*s\\x%02X", (int)((const char *)bad - text), text, *bad);
    memcpy(end, text, strlen(text) + 1);
    json_t *made = json_string(escaped);
    free(escaped);
    return made;
}

void print_json_line(json_t *object)
{
    json_dumpf(object, stdout, 0);
    putchar('\n');
    fflush(stdout);
    json_decref(object);
}
