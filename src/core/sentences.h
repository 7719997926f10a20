/* A short list of sentences for the user. */
#ifndef BILEVEL_CORE_SENTENCES_H
#define BILEVEL_CORE_SENTENCES_H

enum {
    MAX_SENTENCES = 12
};

typedef struct sentences {
    int count;
    char text[MAX_SENTENCES][320];
} sentences;

void say(sentences *list, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* NULL outside the list. */
const char *sentence_at(const sentences *list, int index);

#endif
