/* Splits text into tokens, reading pasted typography as the ASCII that it stands for. */
#include "formula/lexer.h"

#include "core/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_NUMBER = 1000
};

/* What a character may mean, besides an ASCII one. */
enum {
    LETTER = 'a',
    NOT_UTF8 = -1,
    FOREIGN = -2
};

static const struct {
    uint32_t first, last;
    int meaning;
} characters[] = {
    {'A', 'Z', LETTER},         {'a', 'z', LETTER}, {'_', '_', LETTER}, {'\t', '\t', ' '},
    {'\v', '\f', ' '},          {'\r', '\r', '\n'}, {0, 0x7F, 0}, /* the rest of ASCII is itself */
    {0x00A0, 0x00A0, ' '},                                        /* no-break space */
    {0x00B5, 0x00B5, LETTER},                                     /* micro sign */
    {0x00B7, 0x00B7, '*'},                                        /* middle dot */
    {0x00D7, 0x00D7, '*'},                                        /* times sign */
    {0x00F7, 0x00F7, '/'},                                        /* division sign */
    {0x00C0, 0x1FFF, LETTER},   /* Latin, Greek, Cyrillic and other alphabets */
    {0x2000, 0x200F, ' '},      /* typographic spaces and direction marks */
    {0x2010, 0x2013, '-'},      /* hyphens and the en dash */
    {0x2018, 0x201F, '"'},      /* curly quotes */
    {0x202F, 0x202F, ' '},      /* narrow no-break space */
    {0x205F, 0x2060, ' '},      /* mathematical space and word joiner */
    {0x2080, 0x209C, LETTER},   /* subscripts */
    {0x2100, 0x214F, LETTER},   /* letter-like symbols */
    {0x2212, 0x2212, '-'},      /* minus sign */
    {0x2217, 0x2217, '*'},      /* asterisk operator */
    {0x221E, 0x221E, LETTER},   /* infinity, which is a name */
    {0x2264, 0x2264, '<'},      /* less than or equal */
    {0x2265, 0x2265, '>'},      /* greater than or equal */
    {0x22C5, 0x22C5, '*'},      /* dot operator */
    {0x3000, 0x3000, ' '},      /* ideographic space */
    {0x3040, 0xD7FF, LETTER},   /* kana, Han and Hangul */
    {0xFEFF, 0xFEFF, ' '},      /* a byte-order mark left by joining files */
    {0x1D400, 0x1D7CB, LETTER}, /* mathematical alphabets */
};

typedef struct character {
    int meaning; /* an ASCII character, LETTER, NOT_UTF8 or FOREIGN */
    int bytes;
    uint32_t code;
} character;

static character character_at(const char *at)
{
    character found = {.meaning = NOT_UTF8};
    found.bytes = read_character(at, &found.code);
    if (found.bytes == 0)
        return (character){NOT_UTF8, 1, (unsigned char)*at};
    found.meaning = FOREIGN;
    for (size_t i = 0; found.meaning == FOREIGN && i < sizeof characters / sizeof *characters; i++)
        if (found.code >= characters[i].first && found.code <= characters[i].last)
            found.meaning = characters[i].meaning ? characters[i].meaning : (int)found.code;
    return found;
}

static bool is_digit(int meaning)
{
    return meaning >= '0' && meaning <= '9';
}

static const char *skip_blanks(const char *at, bool over_lines)
{
    for (;;) {
        character here = character_at(at);
        if (here.meaning == '#')
            at += strcspn(at, "\r\n");
        else if (here.meaning == ' ' || (over_lines && here.meaning == '\n'))
            at += here.bytes;
        else
            return at;
    }
}

/* Writes the ASCII that the text stands for, up to `room` bytes with the NUL. */
static void write_plain(span text, char *plain, size_t room)
{
    size_t used = 0;
    for (const char *at = text.start; at < text.start + text.length && used + 1 < room;) {
        character here = character_at(at);
        if (here.bytes > 1 && here.meaning > 0 && here.meaning != LETTER) {
            plain[used++] = (char)here.meaning;
            if (strchr("<>", here.meaning) && used + 1 < room)
                plain[used++] = '=';
            at += here.bytes;
        } else {
            plain[used++] = *at++;
        }
    }
    plain[used] = '\0';
}

char *plain_copy(span text)
{
    char *copy = malloc((size_t)text.length + 1);
    if (copy)
        write_plain(text, copy, (size_t)text.length + 1);
    return copy;
}

static const char *end_of_number(const char *at)
{
    at += strspn(at, "0123456789.");
    if (*at != 'e' && *at != 'E')
        return at;
    const character sign = character_at(at + 1);
    const char *power = at + 1 + (sign.meaning == '-' || sign.meaning == '+' ? sign.bytes : 0);
    return is_digit(*power) ? power + strspn(power, "0123456789") : at;
}

static bl_status read_number(source *in, token *next)
{
    const char *at = next->text.start;
    next->kind = TOKEN_NUMBER;
    next->text.length = (int32_t)(end_of_number(at) - at);
    if (next->text.length > LONGEST_NUMBER)
        return refuse_as(BL_TOO_LARGE, in, at, "a number has at most %d digits", LONGEST_NUMBER);
    char plain[LONGEST_NUMBER + 1];
    write_plain(next->text, plain, sizeof plain);
    const char *rest = plain;
    if (!number_read(&rest, &next->number) || *rest)
        return refuse(in, at, "%s is not a number; use one decimal point, as in 1234.5",
                      span_print(next->text).text);
    if (isinf(next->number))
        return refuse(in, at, "%s is too large a number; for infinity, write inf",
                      span_print(next->text).text);
    return BL_OK;
}

static void read_name(token *next)
{
    for (;;) {
        character here = character_at(next->text.start + next->text.length);
        if (here.meaning != LETTER && !is_digit(here.meaning))
            break;
        next->text.length += here.bytes;
    }
    next->kind = span_is(next->text, "in") ? TOKEN_IN : TOKEN_NAME;
}

static const char *hint_for(uint32_t code)
{
    switch (code) {
    case ';':
        return "; write one statement on each line, and a matrix as [[1, 2], [3, 4]]";
    case '%':
        return "; comments start with #";
    case '|':
    case 0x2016: /* double bar */
        return "; write abs(a), l1(a) or sumsq(a)";
    case '{':
    case '}':
        return "; group with ( and )";
    case '.':
        return "; * / and ^ already work element by element, and A.T is transpose(A)";
    case '\\':
        return "; to go on over several lines, put the expression in ( and )";
    case 0xB2: /* superscript two and three */
    case 0xB3:
        return "; write a power as x^2";
    default:
        return "";
    }
}

static bl_status refuse_character(source *in, const char *at, character found)
{
    if (found.meaning == NOT_UTF8)
        return refuse(in, at, "the byte 0x%02X is not valid UTF-8; save the file as UTF-8",
                      found.code);
    if (found.code < ' ' || (found.code >= 0x7F && found.code < 0xA0))
        return refuse(in, at, "unexpected control character U+%04X; is this a text file?",
                      found.code);
    return refuse(in, at, "unexpected character \"%.*s\" (U+%04X)%s", found.bytes, at, found.code,
                  hint_for(found.code));
}

static bl_status read_token(lexer *tokens, const char *from)
{
    const char *at = skip_blanks(from, tokens->depth > 0);
    const character first = character_at(at);
    token *next = &tokens->next;
    *next = (token){.kind = first.meaning, .text = {at, first.bytes}};
    if (is_digit(first.meaning) || (*at == '.' && is_digit(at[1])))
        return read_number(tokens->in, next);
    if (first.meaning == LETTER)
        read_name(next);
    else if (!*at)
        *next = (token){.kind = TOKEN_END, .text = {at, 0}};
    else if (first.meaning == '\n')
        next->kind = TOKEN_LINE_END;
    else if (first.meaning == '"' || first.meaning == '\'')
        next->kind = TOKEN_QUOTE;
    else if (at[0] == '*' && at[1] == '*')
        *next = (token){.kind = '^', .text = {at, 2}};
    else if (first.meaning > 0 && strchr("<>=", first.meaning) && (first.bytes > 1 || at[1] == '='))
        *next = (token){.kind = first.meaning == '<'   ? TOKEN_AT_MOST
                                : first.meaning == '>' ? TOKEN_AT_LEAST
                                                       : TOKEN_EQUAL_TO,
                        .text = {at, first.bytes > 1 ? first.bytes : 2}};
    else if (first.meaning < 0 || !strchr("+-*/^@()[],:=<>", first.meaning))
        return refuse_character(tokens->in, at, first);
    tokens->depth +=
        (next->kind == '(' || next->kind == '[') - (next->kind == ')' || next->kind == ']');
    return BL_OK;
}

bl_status lexer_start(lexer *tokens, source *in)
{
    *tokens = (lexer){.in = in};
    return read_token(tokens, in->text);
}

bl_status lexer_advance(lexer *tokens)
{
    tokens->last_end = tokens->next.text.start + tokens->next.text.length;
    return read_token(tokens, tokens->last_end);
}

bl_status lexer_take_text(lexer *tokens, char stop, span *text)
{
    const char *at = skip_blanks(tokens->next.text.start + tokens->next.text.length, false);
    *text = (span){at, 0};
    while (*at != stop && !strchr("#\r\n", *at)) {
        character here = character_at(at);
        if (here.meaning == NOT_UTF8)
            return refuse_character(tokens->in, at, here);
        at += here.bytes;
        if (here.meaning != ' ')
            text->length = (int32_t)(at - text->start);
    }
    return read_token(tokens, at);
}

bl_status lexer_take_quoted(lexer *tokens, span *text)
{
    const span quote = tokens->next.text;
    const char *at = quote.start + quote.length;
    *text = (span){at, 0};
    for (character here; (here = character_at(at)).meaning != character_at(quote.start).meaning;
         at += here.bytes) {
        if (here.meaning == NOT_UTF8)
            return refuse_character(tokens->in, at, here);
        if (strchr("\r\n", *at))
            return refuse(tokens->in, quote.start, "this quote is never closed");
    }
    text->length = (int32_t)(at - text->start);
    return read_token(tokens, at + character_at(at).bytes);
}

bool token_ends_line(const token *which)
{
    return which->kind == TOKEN_LINE_END || which->kind == TOKEN_END;
}

bl_status lexer_refuse(const lexer *tokens, const char *wanted)
{
    const token *next = &tokens->next;
    if (token_ends_line(next))
        return refuse(tokens->in, next->text.start, "expected %s, but the line ends", wanted);
    return refuse(tokens->in, next->text.start, "expected %s, but found \"%s\"", wanted,
                  span_print(next->text).text);
}

bl_status lexer_expect(lexer *tokens, int kind, const char *wanted)
{
    return tokens->next.kind == kind ? lexer_advance(tokens) : lexer_refuse(tokens, wanted);
}
