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

/* As many items as fit in a sentence, and a count of all. A zeroed list is empty. */
typedef struct word_list {
    int count, shown;
    char text[200];
} word_list;

void word_list_add(word_list *list, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Says "phrase: a, b and 3 more", unless there is no item. */
void say_list(sentences *list, const char *phrase, const word_list *items);

/* NULL outside the list. */
const char *sentence_at(const sentences *list, int index);

#endif
