/* A hash table of names, with open addressing. */
#include "formula/names.h"

#include "core/memory.h"
#include "core/random.h"

#include <stdlib.h>

/* The slot that holds the name, or the empty one where it belongs. */
static definition *slot_for(const name_table *names, span name)
{
    const uint64_t mask = (uint64_t)names->slot_count - 1;
    uint64_t at = 0;
    for (int32_t i = 0; i < name.length; i++)
        at = mix_bits(at + (unsigned char)name.start[i]);
    while (names->slots[at & mask].name && !span_is(name, names->slots[at & mask].name))
        at++;
    return &names->slots[at & mask];
}

static bool reserve_slot(name_table *names)
{
    if (2 * names->count < names->slot_count)
        return true;
    name_table wider = {.slot_count = (int32_t)larger(2 * (int64_t)names->slot_count, 16),
                        .count = names->count};
    wider.slots = allocate_zeroed(wider.slot_count, sizeof *wider.slots);
    if (!wider.slots)
        return false;
    for (int32_t i = 0; i < names->slot_count; i++)
        if (names->slots[i].name)
            *slot_for(&wider, span_of(names->slots[i].name)) = names->slots[i];
    free(names->slots);
    *names = wider;
    return true;
}

void names_release(name_table *names)
{
    for (int32_t i = 0; i < names->slot_count; i++)
        free(names->slots[i].name);
    free(names->slots);
}

const operand *names_find(const name_table *names, span name)
{
    const definition *slot = names->count ? slot_for(names, name) : NULL;
    return slot && slot->name ? &slot->meaning : NULL;
}

bool names_add(name_table *names, span name, const operand *meaning)
{
    char *copy = reserve_slot(names) ? span_copy(name) : NULL;
    if (!copy)
        return false;
    *slot_for(names, name) = (definition){copy, *meaning};
    names->count++;
    return true;
}
