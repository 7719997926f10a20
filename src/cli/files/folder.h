/* The folder that --out names. Each function complains of a failure. */
#ifndef CLI_FILES_FOLDER_H
#define CLI_FILES_FOLDER_H

#include "files/atomic_file.h"

/* Creates the folder and its parents, unless they exist. */
bool folder_create(const char *path);

/* Writes the file whole or not at all. A writer that calls it off must say why. */
bool folder_write(const char *folder, const char *name, file_writer write, const void *content);

#endif
