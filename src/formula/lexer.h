/* Splitting text into tokens. */
#ifndef BILEVEL_FORMULA_LEXER_H
#define BILEVEL_FORMULA_LEXER_H

#include "formula/source.h"

/* The kind of an operator, a bracket or a separator is its ASCII character: one of +-*^/@()[],:=<>
 */
enum {
    TOKEN_END = 256,
    TOKEN_LINE_END,
    TOKEN_NUMBER,
    TOKEN_NAME,
    TOKEN_IN,
    TOKEN_QUOTE,
    TOKEN_AT_MOST,
    TOKEN_AT_LEAST,
    TOKEN_EQUAL_TO
};

typedef struct token {
    int kind;
    span text;
    double number;
} token;

typedef struct lexer {
    source *in;
    token next;
    const char *last_end; /* of the token before it */
    int32_t depth;        /* open brackets, inside which lines do not end */
} lexer;

bl_status lexer_start(lexer *tokens, source *in);
bl_status lexer_advance(lexer *tokens);

/* Takes the text after the next token as it stands, without blanks at its ends, up to the end of
 * the line, a comment or the character `stop`. The token after that text becomes the next. */
bl_status lexer_take_text(lexer *tokens, char stop, span *text);

/* Takes the text between the next token, a quote, and the quote that closes it. */
bl_status lexer_take_quoted(lexer *tokens, span *text);

/* A copy with pasted typography turned into ASCII, for the caller to free; NULL without memory. */
char *plain_copy(span text);

bool token_ends_line(const token *which);

/* Fails at the next token with "expected WANTED, but found ...". */
bl_status lexer_refuse(const lexer *tokens, const char *wanted);

/* Passes over the next token, which must be of this kind. */
bl_status lexer_expect(lexer *tokens, int kind, const char *wanted);

#endif
