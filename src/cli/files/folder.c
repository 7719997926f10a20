/* Creates a folder, and writes whole files into it. */
#include "files/folder.h"

#include "files/output.h"
#include "program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool folder_create(const char *path)
{
    /* With a slash at its end, the path of a plain file fails too. */
    char *folder = format_text("%s%s", path, *path ? "/" : "");
    bool made = true;
    for (char *slash = folder + strspn(folder, "/"); made && (slash = strchr(slash, '/'));) {
        *slash = '\0';
        made = mkdir(folder, 0777) == 0 || errno == EEXIST;
        *slash++ = '/';
    }
    made = made && access(folder, W_OK) == 0;
    if (!made)
        complain("cannot use \"%s\" as the folder for --out: %s", path, strerror(errno));
    free(folder);
    return made;
}

bool folder_write(const char *folder, const char *name, file_writer write, const void *content)
{
    char *path = format_text("%s/%s", folder, name);
    output_protect_inputs(path);
    FILE *file = fopen(path, "w");
    bool written = file != NULL;
    if (file) {
        write(file, content);
        written = !ferror(file);
        written &= fclose(file) == 0;
    }
    if (!written)
        complain("cannot write %s: %s", path, strerror(errno));
    free(path);
    return written;
}
