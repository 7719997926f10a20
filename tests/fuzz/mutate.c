/* Runs the fuzz target on seeded mutations of the files given, with no need for libFuzzer. */
#include "target.h"

#include "core/random.h"

#include <stdio.h>
#include <string.h>

enum {
    ROUNDS = 5000,
    MOST_EDITS = 3,
    LONGEST_PIECE = 12,
    ROOM = 1 << 13
};

typedef struct sample {
    uint8_t bytes[ROOM + MOST_EDITS * LONGEST_PIECE];
    size_t size;
} sample;

static size_t below(uint64_t *state, size_t limit)
{
    return mix_bits(++*state) % limit;
}

/* Replaces a few bytes by a piece of the original, or by any one byte. */
static void mutate(sample *text, const sample *original, uint64_t *state)
{
    const size_t at = below(state, text->size + 1);
    const size_t removed = below(state, text->size - at + 1) % 4;
    const size_t from = below(state, original->size);
    const size_t added = below(state, original->size - from + 1) % LONGEST_PIECE;
    memmove(text->bytes + at + added, text->bytes + at + removed, text->size - at - removed);
    memcpy(text->bytes + at, original->bytes + from, added);
    if (added == 1)
        text->bytes[at] = (uint8_t)below(state, 256);
    text->size += added - removed;
}

static size_t read_sample(const char *path, sample *into)
{
    FILE *file = fopen(path, "rb");
    into->size = file ? fread(into->bytes, 1, ROOM, file) : 0;
    if (file)
        fclose(file);
    return into->size;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        sample original;
        if (read_sample(argv[i], &original) == 0) {
            fprintf(stderr, "cannot read %s\n", argv[i]);
            return 1;
        }
        uint64_t state = 0;
        for (int round = 0; round < ROUNDS; round++) {
            sample text = original;
            for (int edit = 0; edit <= round % MOST_EDITS; edit++)
                mutate(&text, &original, &state);
            LLVMFuzzerTestOneInput(text.bytes, text.size);
        }
    }
    return argc < 2;
}
