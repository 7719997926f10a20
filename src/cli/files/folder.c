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
    char *target = realpath(path, NULL); /* a link stays a link */
    const int error = replace_file_by(target ? target : path, write, content);
    free(target);
    if (error && error != ECANCELED)
        complain("cannot write %s: %s", path, strerror(error));
    free(path);
    return error == 0;
}
