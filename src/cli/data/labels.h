/* Hands the labels in a sheet to the library's table, and takes the classes from it. */
#ifndef CLI_DATA_LABELS_H
#define CLI_DATA_LABELS_H

#include "data/dataset.h"

/* Adds a row of one of the sets, whose label is in `column`, or is one-hot over all the cells if
 * that is -1. `hint` ends a message that a wrong choice of column would explain. These two complain
 * and return false at a fault. */
bool labels_add(dataset *data, int set, const sheet *table, const cell *cells, int column,
                const char *hint);

/* Settles the table. */
bool labels_settle(dataset *data, const char *hint);

/* Copies the labels, the classes and the table's notes, once the examples have their room. */
void labels_take(dataset *data);

#endif
