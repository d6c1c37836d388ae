/* SPDX-License-Identifier: MIT */
#include "toolchain/c/lexer.h"

#include <stdlib.h>

struct lexer {
    const char *cursor, *end;
    struct position position;
    bool in_system_header;
};

static size_t get_splice_length(const char *cursor)
{
    size_t length = cursor[0] == '\\' ? 1 + strspn(cursor + 1, " \t\r") : 0;

    return length && cursor[length] == '\n' ? length + 1 : 0;
}

/* Each skip function returns the end of its construct at `cursor`, or `cursor` if there is none. */

static const char *skip_comment(const char *cursor, const char *end)
{
    if (cursor[0] == '/' && cursor[1] == '*') {
        cursor = memmem(cursor + 2, end - cursor - 2, "*/", 2);
        return cursor ? cursor + 2 : end;
    }
    if (cursor[0] == '/' && cursor[1] == '/') {
        while (cursor < end && *cursor != '\n') {
            cursor += get_splice_length(cursor) ?: 1;
        }
    }
    return cursor;
}

/* An apostrophe in skipped text or an #error is not closed, and then ends with its line. */
static const char *skip_quoted_literal(const char *cursor, const char *end)
{
    char quote = *cursor;

    if (quote != '"' && quote != '\'') {
        return cursor;
    }
    for (cursor++; cursor < end && *cursor != quote && *cursor != '\n'; cursor++) {
        cursor += *cursor == '\\' ? (get_splice_length(cursor) ?: 2) - 1 : 0;
    }
    return cursor < end ? cursor + (*cursor == quote) : end;
}

static const char *skip_raw_string(const char *quote, const char *end)
{
    g_autofree char *terminator =
        g_strdup_printf(")%.*s\"", (int)strcspn(quote + 1, "(\n"), quote + 1);
    const char *cursor = memmem(quote, end - quote, terminator, strlen(terminator));

    return cursor ? cursor + strlen(terminator) : skip_quoted_literal(quote, end);
}

static const char *skip_number(const char *cursor)
{
    while (is_name_character(*cursor) || *cursor == '.' ||
           (*cursor == '\'' && is_name_character(cursor[1])) ||
           ((*cursor == '+' || *cursor == '-') && strchr("eEpP", cursor[-1]))) {
        cursor++;
    }
    return cursor;
}

static const char *skip_directive(const char *cursor, const char *end)
{
    while (cursor < end && *cursor != '\n') {
        const char *next = MAX(skip_comment(cursor, end), skip_quoted_literal(cursor, end));

        cursor = next > cursor ? next : cursor + (get_splice_length(cursor) ?: 1);
    }
    return cursor;
}

static void advance_cursor(struct lexer *lexer, const char *target)
{
    for (; lexer->cursor < target; lexer->cursor++) {
        lexer->position.line += *lexer->cursor == '\n';
    }
}

/* # LINE "FILE" FLAGS, where the flag 3 means a system header. */
static bool read_line_marker(struct lexer *lexer, const char *end)
{
    const char *name, *flags;

    char *number_end;
    unsigned int line = strtoul(lexer->cursor + 1, &number_end, 10);

    if (number_end == lexer->cursor + 1 || number_end >= end || number_end[1] != '"') {
        return false;
    }
    name = number_end + 2;
    flags = skip_quoted_literal(name - 1, end);
    g_autofree char *escaped = g_strndup(name, MAX(flags - name - 1, 0));
    g_autofree char *file = g_strcompress(escaped);

    lexer->position = (struct position){g_intern_string(file), line - 1};
    lexer->in_system_header = memchr(flags, '3', end - flags);
    lexer->cursor = end;
    return true;
}

static enum token_kind scan_token(const char *cursor, const char *end, const char **token_end)
{
    const char *next = cursor;

    if (g_ascii_isdigit(*cursor) || (*cursor == '.' && g_ascii_isdigit(cursor[1]))) {
        *token_end = skip_number(cursor + 1);
        return TOKEN_NUMBER;
    }
    while (is_name_character(*next) || (next[0] == '\\' && g_ascii_tolower(next[1]) == 'u')) {
        next++;
    }
    if (next > cursor && next - cursor <= 3 && next[-1] == 'R' && *next == '"' &&
        strchr("RLuU", *cursor)) {
        *token_end = skip_raw_string(next, end);
        return TOKEN_STRING;
    }
    if (next > cursor) {
        *token_end = next;
        return TOKEN_NAME;
    }
    *token_end = skip_quoted_literal(cursor, end);
    if (*token_end > cursor) {
        return TOKEN_STRING;
    }
    *token_end = cursor + 1 +
                 ((cursor[0] == ':' && cursor[1] == ':') || (cursor[0] == '-' && cursor[1] == '>'));
    return TOKEN_PUNCTUATOR;
}

constexpr int END_TOKEN_COUNT = 4;

static void add_token(GArray *tokens, struct lexer *lexer, enum token_kind kind,
                      const char *token_end)
{
    struct token token = {
        lexer->cursor, token_end - lexer->cursor, lexer->position.line, lexer->position.file,
        kind,          lexer->in_system_header};

    g_array_append_val(tokens, token);
    advance_cursor(lexer, token_end);
}

static struct token *lex_tokens(struct lexer *lexer, bool at_line_start)
{
    GArray *tokens =
        g_array_sized_new(FALSE, FALSE, sizeof(struct token), (lexer->end - lexer->cursor) / 5);

    add_token(tokens, lexer, TOKEN_END, lexer->cursor);
    while (lexer->cursor < lexer->end) {
        const char *cursor = lexer->cursor;
        const char *token_end = skip_comment(cursor, lexer->end) + get_splice_length(cursor);

        if (token_end > cursor) {
            advance_cursor(lexer, token_end);
        } else if (g_ascii_isspace(*cursor) || *cursor == '\0') {
            at_line_start |= *cursor == '\n';
            advance_cursor(lexer, cursor + 1);
        } else if (*cursor == '#' && at_line_start) {
            token_end = skip_directive(cursor, lexer->end);
            if (!read_line_marker(lexer, token_end)) {
                add_token(tokens, lexer, TOKEN_DIRECTIVE, token_end);
            }
        } else {
            enum token_kind kind = scan_token(cursor, lexer->end, &token_end);

            add_token(tokens, lexer, kind, token_end);
            at_line_start = false;
        }
    }
    /* A parser may look a few tokens ahead of the first of these. */
    for (int i = 0; i < END_TOKEN_COUNT; i++) {
        add_token(tokens, lexer, TOKEN_END, lexer->cursor);
    }
    return (struct token *)(void *)g_array_free(tokens, FALSE) + 1;
}

struct token *lex_text(const char *text, size_t size, struct position start)
{
    struct lexer lexer = {text, text + size, start, false};

    if (g_str_has_prefix(text, BYTE_ORDER_MARK)) {
        lexer.cursor += strlen(BYTE_ORDER_MARK);
    }
    return lex_tokens(&lexer, true);
}

struct token *lex_directive(const struct token *directive)
{
    struct lexer lexer = {directive->text + 1, directive->text + directive->length,
                          token_get_position(directive), directive->in_system_header};

    return lex_tokens(&lexer, false);
}

void tokens_free(struct token *first)
{
    g_free(first - 1);
}

bool token_is_any(const struct token *token, const char *spellings)
{
    for (size_t length; *spellings; spellings += length + (spellings[length] == ' ')) {
        length = strcspn(spellings, " ");
        if (length == token->length && memcmp(spellings, token->text, length) == 0) {
            return true;
        }
    }
    return false;
}

char *tokens_get_text(const struct token *first, const struct token *end)
{
    return first < end ? g_strndup(first->text, end[-1].text + end[-1].length - first->text)
                       : g_strdup("");
}

const struct token *token_skip(const struct token *token)
{
    int depth = 0;

    do {
        if (token->kind == TOKEN_END) {
            break;
        }
        if (token->kind == TOKEN_PUNCTUATOR) {
            depth += (strchr("([{", *token->text) != NULL) - (strchr(")]}", *token->text) != NULL);
        }
        token++;
    } while (depth > 0);
    return token;
}

const struct token *token_find(const struct token *first, const struct token *end, const char *text)
{
    unsigned int conditional_depth = 0;

    for (; first < end && first->kind != TOKEN_END; first = token_skip(first)) {
        if (token_is(first, "?")) {
            conditional_depth++;
        } else if (conditional_depth && token_is(first, ":")) {
            conditional_depth--;
        } else if (token_is(first, text)) {
            return first;
        }
    }
    return end;
}

const struct token *token_find_qualified_start(const struct token *name, const struct token *limit)
{
    while (name - 1 > limit && token_is(name - 1, "::")) {
        const struct token *scope = name - 2;

        for (int depth = 0; scope > limit && (depth > 0 || token_is(scope, ">")); scope--) {
            depth += token_is(scope, ">") - token_is(scope, "<");
        }
        if (scope->kind != TOKEN_NAME || token_is_any(scope, "else do return case sizeof")) {
            return name - 1;
        }
        name = scope;
    }
    return name;
}
