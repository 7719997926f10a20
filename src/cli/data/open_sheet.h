/* Opens a file as the kind of sheet that it is. */
#ifndef CLI_DATA_OPEN_SHEET_H
#define CLI_DATA_OPEN_SHEET_H

#include "data/sheet.h"

/* Tells the format by the content. "FILE.npz:NAME" is one array of an archive. `header` is the list
 * of --header, or NULL. Complains and returns NULL on failure. */
sheet *sheet_open(const char *path, const char *encoding, const char *header);

/* The arrays of an archive, as paths for sheet_open, the largest first; none for another file. */
text_list sheet_members(const char *path);

#endif
