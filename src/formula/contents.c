/* Owns the graph, the names and the strings of a parsed file. */
#include "formula/contents.h"

#include "core/memory.h"

#include <stdlib.h>

void contents_release(contents *parsed)
{
    for (string_list *list = parsed->lists; list < parsed->lists + LISTING_COUNT; list++) {
        for (int32_t i = 0; i < list->count; i++)
            free(list->items[i]);
        free(list->items);
    }
    names_release(&parsed->names);
    bl_graph_destroy(parsed->graph);
}

bl_status contents_append(contents *parsed, source *in, listing which, char *item)
{
    string_list *list = &parsed->lists[which];
    char **items = item ? grow(list->items, &list->capacity, list->count + 1, sizeof *items) : NULL;
    if (!items) {
        free(item);
        return refuse_memory(in);
    }
    list->items = items;
    items[list->count++] = item;
    return BL_OK;
}
