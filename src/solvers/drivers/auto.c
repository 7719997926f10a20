/* Picks the driver: the first in this table that suits the problem and the options. */
#include "solvers/drivers/job.h"

#define DRIVERS(ROW)        \
    ROW(single_loop_driver) \
    ROW(training_driver)    \
    ROW(branch_driver)      \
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
    work->failure.status = BL_OK;
    while (row + 1 < sizeof table / sizeof(driver *) && table[row]->why_not(work))
        row++;
    if (work->failure.status == BL_NO_MEMORY)
        return NULL;
    if (!work->model.has_wholes || table[row] == &branch_driver)
        return table[row];
    const char *why = branch_driver.why_not(work);
    if (work->failure.status == BL_OK)
        fail(&work->failure, BL_BAD_OPTION,
             "an integer x needs the method auto, K = auto, and a lower level that is a linear or "
             "convex quadratic programme; but %s",
             why);
    return NULL;
}
