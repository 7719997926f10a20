/* The labels of a table's rows, and the classes that their spellings stand for. */
#ifndef BILEVEL_TABLE_CLASSES_H
#define BILEVEL_TABLE_CLASSES_H

#include "core/fault.h"
#include "core/sentences.h"
#include "table/lexicon.h"

/* A zeroed book is empty. */
typedef struct label_book {
    lexicon index; /* of the spellings */
    struct spelling *spellings;
    int32_t spelling_capacity;
    int32_t *rows; /* each row's spelling, and once settled its class */
    int32_t row_count, row_capacity;
    const char **classes; /* their names, once settled */
    int32_t class_count;
    sentences notes;
} label_book;

bl_status labels_add(label_book *self, double number, const char *text, int source, bool is_trusted,
                     fault *failure);

/* Lists the classes in order, unless the labels are measurements or names of rows. Call it once. */
bl_status labels_settle(label_book *self, fault *failure);

void labels_release(label_book *self);

#endif
