/* Picks the driver: the first in this table that suits the problem and the options. */
#include "solvers/drivers/driver.h"

#define DRIVERS(ROW)        \
    ROW(single_loop_driver) \
    ROW(mpcc_driver)        \
    ROW(multistart_driver)  \
    ROW(nested_driver)

#define DECLARE(name) extern const driver name;
#define ADDRESS(name) &(name),
DRIVERS(DECLARE)

const driver *driver_for(job *work)
{
    static const driver *const table[] = {DRIVERS(ADDRESS)};
    size_t row = 0;
    while (row + 1 < sizeof table / sizeof(driver *) && table[row]->why_not(work))
        row++;
    return table[row];
}
