/* Trees and archives become classes, and what cannot be used is named. */
#include "drawings.h"
#include "harness.h"
#include "images/images.h"
#include "program.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <jpeglib.h>
#include <zip.h>
#include <zlib.h>

/* Each member is named `prefix`, then its path after `skipped`. They go in backwards. */
static void zip_files(const char *path, const char *pattern, const char *skipped,
                      const char *prefix)
{
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    make_parents(path);
    zip_t *archive = or_exit(zip_open(path, ZIP_CREATE, NULL));
    for (size_t i = files.gl_pathc; i-- > 0;) {
        char *name = format_text("%s%s", prefix, files.gl_pathv[i] + strlen(skipped));
        zip_source_t *source = zip_source_file(archive, files.gl_pathv[i], 0, 0);
        assert_true(zip_file_add(archive, name, source, 0) >= 0);
        free(name);
    }
    assert_int_equal(zip_close(archive), 0);
    globfree(&files);
}

/* `expected` lists each class as "name:count ". */
static void assert_classes(const char *path, const char *expected)
{
    image_set set;
    assert_true(image_set_read(path, &set));
    char listed[512] = "";
    for (int i = 0; i < set.count; i++)
        snprintf(listed + strlen(listed), sizeof listed - strlen(listed), "%s:%d ",
                 set.classes[i].name, set.classes[i].count);
    image_set_release(&set);
    assert_string_equal(listed, expected);
}

/* The classes and pixels are those of write_drawings("plain/set", 3, 4), in order. */
static void assert_same_as_plain(const char *path)
{
    assert_classes(path, "set/class000:4 set/class001:4 set/class002:4 ");
    image_set set;
    assert_true(image_set_read(path, &set));
    for (int label = 0; label < 3; label++)
        for (size_t i = 0; i < 4; i++) {
            float pixels[IMAGE_PIXELS];
            char *file = format_text("plain/set/class%03d/%02zu.png", label, i);
            assert_true(image_read(file, pixels));
            assert_memory_equal(set.classes[label].pixels + i * IMAGE_PIXELS, pixels,
                                sizeof pixels);
            free(file);
        }
    image_set_release(&set);
}

static void assert_unreadable(const char *path, const char *cause)
{
    const int terminal = dup(STDERR_FILENO), capture = creat("stderr", 0600);
    dup2(capture, STDERR_FILENO);
    image_set set;
    bool read = image_set_read(path, &set);
    image_set_release(&set);
    dup2(terminal, STDERR_FILENO);
    close(terminal);
    close(capture);
    assert_false(read);
    char *message = read_file("stderr");
    assert_contains(message, cause);
    free(message);
}

static size_t size_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return (size_t)status.st_size;
}

/* Overwrites four bytes at `offset` from the first `marker` in a file. */
static void patch(const char *path, const char *marker, size_t offset, const char bytes[4])
{
    char *content = read_file(path);
    size_t size = size_of(path), at = 0;
    while (at + offset + 4 < size && memcmp(content + at, marker, strlen(marker)) != 0)
        at++;
    assert_memory_equal(content + at, marker, strlen(marker));
    memcpy(content + at + offset, bytes, 4);
    write_bytes(path, content, size);
    free(content);
}

static void write_noise_jpeg(const char *path)
{
    make_parents(path);
    FILE *file = or_exit(fopen(path, "wb"));
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, file);
    uint8_t row[64];
    jpeg.image_width = jpeg.image_height = sizeof row;
    jpeg.in_color_space = JCS_GRAYSCALE;
    jpeg.input_components = 1;
    jpeg_set_defaults(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    for (size_t y = 0; y < sizeof row; y++) {
        for (size_t x = 0; x < sizeof row; x++)
            row[x] = (uint8_t)(37 * x * y);
        jpeg_write_scanlines(&jpeg, (JSAMPROW[]){row}, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    fclose(file);
}

static void zipped_and_unzipped_agree(void **state)
{
    (void)state;
    write_drawings("plain/set", 3, 4);
    assert_same_as_plain("plain/");
    zip_files("zips/any.ZIP", "plain/set/*/*", "plain/", "");
    assert_same_as_plain("zips/any.ZIP");
    assert_same_as_plain("zips");
    zip_files("topless/set.zip", "plain/set/*/*", "plain/set/", "./");
    assert_same_as_plain("topless");
    zip_files("backslash.zip", "plain/set/*/*", "plain/set/", "set\\");
    assert_same_as_plain("backslash.zip");
}

static void an_unpacked_archive_counts_once(void **state)
{
    (void)state;
    write_drawings("plain/set", 3, 4);
    zip_files("plain/set.zip", "plain/set/*/*", "plain/", "");
    zip_files("plain/downloads/set.zip", "plain/set/*/*", "plain/", "");
    assert_same_as_plain("plain");
    write_drawings("half/set", 2, 3);
    zip_files("half/set.zip", "plain/set/*/*", "plain/", "");
    assert_same_as_plain("half");
}

static void a_class_is_a_folder_of_images_at_any_depth(void **state)
{
    (void)state;
    write_drawing("tree/b/1.PNG", 0, 0);
    write_noise_jpeg("tree/b/2.Jpeg");
    write_noise_jpeg("tree/a/deep/er/1.JPG");
    write_drawing("tree/b/inner.png/1.png", 1, 0);
    write_drawing("tree/top.png", 2, 0);
    assert_classes("tree", ".:1 a/deep/er:1 b:2 b/inner.png:1 ");
}

static void stray_files_are_skipped(void **state)
{
    (void)state;
    static const char *const strays[] = {"tree/a/.DS_Store",    "tree/a/._1.png",
                                         "tree/a/Thumbs.db",    "tree/README",
                                         "tree/__MACOSX/1.png", "tree/.cache/1.png"};
    write_drawing("tree/a/1.png", 0, 0);
    zip_files("tree.zip", "tree/a/1.png", "tree/", "");
    for (size_t i = 0; i < COUNT_OF(strays); i++) {
        make_parents(strays[i]);
        write_text(strays[i], "no image");
        zip_files("tree.zip", strays[i], "tree/", "");
    }
    assert_classes("tree", "a:1 ");
    assert_classes("tree.zip", "a:1 ");
}

static void links_are_followed_but_never_in_circles(void **state)
{
    (void)state;
    write_drawing("tree/z/1.png", 0, 0);
    write_drawing("outside/1.png", 1, 0);
    write_drawing("neighbour/1.png", 2, 0);
    static const char *const links[][2] = {
        {"z", "tree/alias"},   {"..", "tree/z/up"},       {"..", "tree/above"},
        {"self", "tree/self"}, {"gone", "tree/dangling"}, {"../outside", "tree/linked"}};
    for (size_t i = 0; i < COUNT_OF(links); i++)
        assert_int_equal(symlink(links[i][0], links[i][1]), 0);
    assert_classes("tree", "linked:1 z:1 ");
}

static void a_broken_image_is_named(void **state)
{
    (void)state;
    write_drawing("png/a/1.png", 0, 0);
    assert_int_equal(truncate("png/a/1.png", 100), 0);
    assert_unreadable("png", "png/a/1.png is a broken PNG image");
    zip_files("png.zip", "png/a/*", "png/", "");
    assert_unreadable("png.zip", "a/1.png in png.zip is a broken PNG image");
    write_text("png/a/1.png", "<html>");
    assert_unreadable("png", "png/a/1.png is not a PNG or JPEG image");
    write_noise_jpeg("jpeg/a/1.jpg");
    assert_int_equal(truncate("jpeg/a/1.jpg", (off_t)size_of("jpeg/a/1.jpg") / 2), 0);
    assert_unreadable("jpeg", "jpeg/a/1.jpg is a broken JPEG image");
    assert_int_equal(mkfifo("jpeg/pipe.png", 0600), 0);
    assert_unreadable("jpeg", "jpeg/pipe.png is not an image file");
}

static void a_broken_archive_is_named(void **state)
{
    (void)state;
    write_drawing("a/1.png", 0, 0);
    zip_files("zips/a.zip", "a/*", "", "");
    patch("zips/a.zip", "PK\1\2", 16, "\1\2\3\4");
    assert_unreadable("zips", "a/1.png in zips/a.zip: CRC error");
    assert_int_equal(truncate("zips/a.zip", 100), 0);
    assert_unreadable("zips", "cannot read zips/a.zip as a zip archive");
}

static void a_path_without_images_is_explained(void **state)
{
    (void)state;
    assert_unreadable("data", "data holds no images");
    zip_files("data.zip", "data/*", "", "");
    assert_unreadable("data.zip", "data.zip holds no images");
    assert_unreadable("absent", "cannot read absent: No such file");
    write_drawing("one.png", 0, 0);
    assert_unreadable("one.png", "one.png is neither a folder nor a zip archive");
}

static void absurd_sizes_are_refused(void **state)
{
    (void)state;
    write_drawing("png/1.png", 0, 0);
    zip_files("a.zip", "png/*", "", "");
    patch("a.zip", "PK\1\2", 24, "\0\0\0\x7f");
    assert_unreadable("a.zip", "png/1.png in a.zip is too large: 2130706432 bytes");
    patch("a.zip", "PK\1\2", 24, "\x10\0\0\0");
    assert_unreadable("a.zip", "cannot read png/1.png in a.zip");

    patch("png/1.png", "IHDR", 4, "\x7f\0\0\0");
    char *png = read_file("png/1.png");
    uLong sum = crc32(0, (const Bytef *)png + 12, 17);
    free(png);
    patch("png/1.png", "IHDR", 17,
          (char[]){(char)(sum >> 24), (char)(sum >> 16), (char)(sum >> 8), (char)sum});
    assert_unreadable("png", "png/1.png is too large: 2130706432 by");

    write_noise_jpeg("jpeg/1.jpg");
    patch("jpeg/1.jpg", "\xff\xc0", 5, "\xea\x60\xea\x60");
    assert_unreadable("jpeg", "jpeg/1.jpg is too large: 60000 by 60000 pixels");
    assert_int_equal(truncate("jpeg/1.jpg", 1 << 28), 0);
    assert_unreadable("jpeg", "jpeg/1.jpg is too large: 268435456 bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(zipped_and_unzipped_agree),
        scratch_test(an_unpacked_archive_counts_once),
        scratch_test(a_class_is_a_folder_of_images_at_any_depth),
        scratch_test(stray_files_are_skipped),
        scratch_test(links_are_followed_but_never_in_circles),
        scratch_test(a_broken_image_is_named),
        scratch_test(a_broken_archive_is_named),
        scratch_test(a_path_without_images_is_explained),
        scratch_test(absurd_sizes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
