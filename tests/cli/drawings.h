/* Writes small trees of drawings that are easy to tell apart. */
#ifndef TESTS_CLI_DRAWINGS_H
#define TESTS_CLI_DRAWINGS_H

/* A PNG file of black strokes on white. The class sets the strokes and `variant` jitters them. */
void write_drawing(const char *path, int label, int variant);

/* Writes variants from 0 as folder/class000/00.png and so on, and makes the folders. */
void write_drawings(const char *folder, int classes, int images_each);

/* The same with so much jitter that an untrained network often errs. */
void write_untidy_drawings(const char *folder, int classes, int images_each);

/* Makes the folders that lead to a file. */
void make_parents(const char *path);

#endif
