/* The folder that --out names. Each function complains of a failure. */
#ifndef CLI_FILES_FOLDER_H
#define CLI_FILES_FOLDER_H

#include <stdbool.h>
#include <stdio.h>

/* Creates the folder and its parents, unless they exist. */
bool folder_create(const char *path);

typedef void (*file_writer)(FILE *file, const void *content);
bool folder_write(const char *folder, const char *name, file_writer write, const void *content);

#endif
