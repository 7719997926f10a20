/* Decodes the members of a zip archive that are images. */
#include "images/image_archive.h"

#include "images/decode.h"
#include "program.h"

#include <stdlib.h>
#include <string.h>

#include <zip.h>

typedef struct zip_member {
    char *path;
    zip_uint64_t index, size;
} zip_member;

typedef struct member_list {
    zip_member *items;
    size_t count;
} member_list;

/* Some archivers write backslashes, or begin each name with "./" or "/". */
static char *plain_path(const char *name)
{
    char *path = format_text("%s", name);
    for (char *slash = strchr(path, '\\'); slash; slash = strchr(slash, '\\'))
        *slash = '/';
    const char *start = path;
    while (start[0] == '/' || (start[0] == '.' && start[1] == '/'))
        start++;
    return memmove(path, start, strlen(start) + 1);
}

static bool list_images(zip_t *archive, const char *path, member_list *members)
{
    const zip_uint64_t entries = (zip_uint64_t)zip_get_num_entries(archive, 0);
    for (zip_uint64_t index = 0; index < entries; index++) {
        zip_stat_t status;
        /* Raw names are the ones that unpacking gives, whatever their encoding. */
        if (zip_stat_index(archive, index, ZIP_FL_ENC_RAW, &status) != 0) {
            complain("cannot read %s: %s", path, zip_strerror(archive));
            return false;
        }
        zip_member member = {plain_path(status.name), index, status.size};
        if (is_image_name(member.path) && !is_stray(member.path)) {
            members->items = grow_by_one(members->items, members->count, sizeof member);
            members->items[members->count++] = member;
        } else {
            free(member.path);
        }
    }
    return true;
}

static bool share_top_folder(const member_list *members)
{
    for (size_t i = 0; i < members->count; i++) {
        const char *path = members->items[i].path, *slash = strchr(path, '/');
        if (!slash || strncmp(path, members->items[0].path, (size_t)(slash - path) + 1) != 0)
            return false;
    }
    return true;
}

static char *unpacked_prefix(const char *place, const member_list *members)
{
    if (!place)
        return format_text("%s", "");
    if (share_top_folder(members))
        return format_text("%.*s", (int)(base_name(place) - place), place);
    return format_text("%.*s/", (int)(strrchr(place, '.') - place), place);
}

static bool decode_member(zip_t *archive, const zip_member *member, const char *name,
                          float pixels[IMAGE_PIXELS])
{
    if (!image_size_allowed(name, member->size))
        return false;
    zip_file_t *file = zip_fopen_index(archive, member->index, 0);
    if (!file) {
        complain("cannot read %s: %s", name, zip_strerror(archive));
        return false;
    }
    /* libzip compares the checksum only when a read finds the end, hence the spare byte. */
    const size_t room = member->size + 1;
    uint8_t *bytes = allocate(room, 1);
    size_t size = 0;
    zip_int64_t got = 0;
    while (size < room && (got = zip_fread(file, bytes + size, room - size)) > 0)
        size += (size_t)got;
    bool ok = got == 0 && size == member->size;
    if (!ok)
        complain("cannot read %s: %s", name,
                 got < 0 ? zip_file_strerror(file)
                         : "its size is not the one that the archive states");
    zip_fclose(file);
    ok = ok && decode_image(name, bytes, member->size, pixels);
    free(bytes);
    return ok;
}

static zip_t *open_archive(const char *path)
{
    int code = ZIP_ER_OK;
    zip_t *archive = zip_open(path, ZIP_RDONLY, &code);
    if (!archive) {
        zip_error_t error;
        zip_error_init_with_code(&error, code);
        complain("cannot read %s as a zip archive: %s", path, zip_error_strerror(&error));
        zip_error_fini(&error);
    }
    return archive;
}

bool find_in_archive(const char *path, const char *place, found_images *found)
{
    zip_t *archive = open_archive(path);
    if (!archive)
        return false;
    member_list members = {0};
    bool ok = list_images(archive, path, &members);
    char *prefix = unpacked_prefix(place, &members);
    for (size_t i = 0; ok && i < members.count; i++) {
        const zip_member *member = &members.items[i];
        char *name = format_text("%s in %s", member->path, path);
        char *unpacked = format_text("%s%s", prefix, member->path);
        ok = decode_member(archive, member, name, found_images_add(found, unpacked, true));
        free(unpacked);
        free(name);
    }
    free(prefix);
    for (size_t i = 0; i < members.count; i++)
        free(members.items[i].path);
    free(members.items);
    zip_discard(archive);
    return ok;
}
