/* docs/options.md has a row for every option, as the library describes it. */
#include "support/support.h"

#include <stdio.h>

TEST(the_page_matches_the_table)
{
    static char page[1 << 16];
    FILE *file = fopen("options.md", "r");
    assert_non_null(file);
    assert_true(fread(page, 1, sizeof page - 1, file) > 0);
    fclose(file);
    for (int i = 0; bl_option_name(i); i++) {
        char row[1024];
        snprintf(row, sizeof row, "| `%s` | %s | `%s` | %s |", bl_option_name(i),
                 bl_option_values(i), bl_option_default(i), bl_option_help(i));
        if (!strstr(page, row))
            fail_msg("options.md lacks the row\n%s", row);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_page_matches_the_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
