/* Prints JSON lines through Jansson. */
#include "json_line.h"

#include <math.h>
#include <stdio.h>

json_t *number_or_null(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

void print_json_line(json_t *object)
{
    json_dumpf(object, stdout, 0);
    putchar('\n');
    fflush(stdout);
    json_decref(object);
}
