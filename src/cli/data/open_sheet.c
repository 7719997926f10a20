/* Opens a file as the kind of sheet that it is. */
#include "data/open_sheet.h"

#include "data/sparse.h"
#include "files/gzip.h"
#include "files/npz.h"
#include "files/output.h"
#include "program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_file(const char *path)
{
    struct stat info;
    const bool exists = stat(path, &info) == 0;
    if (!exists)
        complain("%s: %s", path, strerror(errno));
    else if (S_ISDIR(info.st_mode))
        complain("%s is a folder; give a table or a NumPy file", path);
    else if (!S_ISREG(info.st_mode))
        complain("%s is a pipe or a device, which cannot be read twice; save it as a file", path);
    return exists && S_ISREG(info.st_mode);
}

static sheet *open_only_member(const char *path, const char *encoding)
{
    npz_reader *archive = npz_open(path, 0);
    text_list names = npz_names(archive);
    char *all = text_list_join(&names);
    sheet *self = NULL;
    if (npz_fault(archive))
        complain("%s: %s", path, npz_fault(archive));
    else if (names.count == 0)
        complain("%s is a zip archive with no NumPy arrays; unpack it, or save a workbook as CSV",
                 path);
    else if (names.count > 1)
        complain("%s holds the arrays %s; choose one, as in %s:%s", path, all, path,
                 names.items[0]);
    else
        self = npz_sheet_open(path, names.items[0], encoding);
    free(all);
    text_list_release(&names);
    npz_close(archive);
    return self;
}

sheet *sheet_open(const char *path, const char *encoding, const char *header)
{
    /* The archive's name and the member's may both have colons. */
    for (const char *colon = path; access(path, F_OK) != 0 && (colon = strchr(colon, ':'));
         colon++) {
        char *archive = format_text("%.*s", (int)(colon - path), path);
        struct stat info;
        const bool exists = stat(archive, &info) == 0 && S_ISREG(info.st_mode);
        output_note_input(archive);
        sheet *self = exists ? npz_sheet_open(archive, colon + 1, encoding) : NULL;
        free(archive);
        if (exists)
            return self;
    }
    output_note_input(path);
    if (is_sparse_file(path, encoding)) {
        complain("%s is a sparse matrix, which can go only with sets that are sparse too", path);
        return NULL;
    }
    gzFile file = is_file(path) ? gzip_open(path) : NULL;
    if (!file)
        return NULL;
    char start[4] = "";
    gzread(file, start, sizeof start);
    gzclose(file);
    if (memcmp(start, "\x93NUM", sizeof start) == 0)
        return npy_sheet_open(path, encoding);
    return memcmp(start, "PK\3\4", sizeof start) == 0 ? open_only_member(path, encoding)
                                                      : text_sheet_open(path, encoding, header);
}

text_list sheet_members(const char *path)
{
    npz_reader *archive = npz_open(path, 0);
    text_list names = npz_names(archive);
    text_list paths = {0};
    for (int i = 0; i < names.count; i++)
        text_list_add(&paths, format_text("%s:%s", path, names.items[i]));
    text_list_release(&names);
    npz_close(archive);
    return paths;
}
