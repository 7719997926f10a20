/* Reading and writing numbers under the C locale, set for this thread and this moment only. */
#include "core/number.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static locale_t enter_c_locale(void)
{
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return c_locale ? uselocale(c_locale) : (locale_t)0;
}

static void leave_c_locale(locale_t host)
{
    if (host)
        freelocale(uselocale(host));
}

bool number_read(const char **cursor, double *number)
{
    const char *start = *cursor;
    char *end = NULL;
    locale_t host = enter_c_locale();
    *number = strtod(start, &end);
    leave_c_locale(host);
    *cursor = end;
    return end != start;
}

number_text number_print(double number)
{
    number_text result;
    locale_t host = enter_c_locale();
    for (int digits = 15; digits <= 17; digits++) {
        (void)snprintf(result.text, sizeof result.text, "%.*g", digits, number);
        if (strtod(result.text, NULL) == number)
            break;
    }
    leave_c_locale(host);
    return result;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void sort_numbers(double *numbers, int64_t count)
{
    qsort(numbers, (size_t)count, sizeof *numbers, ascending);
}

void format_list(char *text, size_t size, const char *format, va_list arguments)
{
    locale_t host = enter_c_locale();
    (void)vsnprintf(text, size, format, arguments);
    leave_c_locale(host);
}

void format_into(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_list(text, size, format, arguments);
    va_end(arguments);
}
