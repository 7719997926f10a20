/* Replaces a file so that a crash or a full disk leaves either the old one or the new one. */
#ifndef CLI_FILES_ATOMIC_FILE_H
#define CLI_FILES_ATOMIC_FILE_H

#include <stdbool.h>
#include <stdio.h>

/* Returns false to call the replacement off. The stream's errors are not its concern. */
typedef bool (*file_writer)(FILE *file, const void *content);

/* Each returns 0, or the errno of the failure, which is ECANCELED if the writer called it off. */
int replace_file_by(const char *path, file_writer write, const void *content);
int replace_file(const char *path, const void *bytes, size_t size);

#endif
