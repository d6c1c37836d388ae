/* SPDX-License-Identifier: MIT */
/*
 * The keyword binds like `const`: `int *_Cilk_shared p` is a shared pointer, and
 * `_Cilk_shared int *p` is an unshared pointer to shared data.
 */
#include "toolchain/c/shared_declarations.h"

#include "toolchain/c/frontend.h"

#define ATTRIBUTE_KEYWORDS "__attribute__ __attribute __declspec alignas _Alignas asm __asm __asm__"
#define TYPE_OPERATORS "decltype __decltype typeof __typeof __typeof__ _Atomic"

struct parser {
    const struct text *text;
    GHashTable *shared_types; /* the typedef names that include the keyword */
    void (*visit)(const struct declaration *declaration, void *context);
    void *context;
};

static void parse_scope(struct parser *parser, enum scope scope, const struct token *first,
                        const struct token *end);

static bool is_shared_type(const struct parser *parser, const struct token *token)
{
    g_autofree char *name =
        g_hash_table_size(parser->shared_types) ? tokens_get_text(token, token + 1) : NULL;

    return name && g_hash_table_contains(parser->shared_types, name);
}

/* Returns the token after the attribute or directive at `token`, or `token` if it is neither. */
static const struct token *skip_attribute(const struct token *token)
{
    if (token->kind == TOKEN_DIRECTIVE || (token_is(token, "[") && token_is(token + 1, "["))) {
        return token_skip(token);
    }
    return token_is_any(token, ATTRIBUTE_KEYWORDS) && token_is(token + 1, "(")
               ? token_skip(token + 1)
               : token;
}

/* Returns the first token from `token` on that is neither in an attribute nor the keyword. */
static const struct token *skip_decorations(const struct token *token)
{
    for (const struct token *next;
         (next = token_is(token, SHARED_KEYWORD) ? token + 1 : skip_attribute(token)) > token;) {
        token = next;
    }
    return token;
}

/*
 * Returns the token after the template parameters or arguments that the "<" at `first` opens, or
 * `first` if nothing closes it. Unlike in an expression, they may contain "=" and "?".
 */
static const struct token *skip_angle_brackets(const struct token *first)
{
    const struct token *token = first;
    int depth = 0;

    do {
        if (token->kind == TOKEN_END || token_is_any(token, "; ) ] { }")) {
            return first;
        }
        depth += token_is(token, "<") - token_is(token, ">");
        token = token_skip(token);
    } while (depth > 0);
    return token;
}

/* Returns the token after `token`, which includes the brackets or template arguments it starts. */
static const struct token *skip_unit(const struct parser *parser, const struct token *token)
{
    if (token->kind != TOKEN_NAME) {
        return token_skip(token);
    }
    if (token_is(token + 1, "(") && token_is_any(token, ATTRIBUTE_KEYWORDS " " TYPE_OPERATORS)) {
        return token_skip(token + 1);
    }
    return parser->text->is_cxx && token_is(token + 1, "<") ? skip_angle_brackets(token + 1)
                                                            : token + 1;
}

static bool has_keyword(const struct token *first, const struct token *end)
{
    return token_find(first, end, SHARED_KEYWORD) < end;
}

/* Handle the class or enumeration at `key` in `declaration`. Returns the token after it. */
static const struct token *parse_class(struct parser *parser, struct declaration *declaration,
                                       const struct token *key)
{
    bool is_enum = token_is(key, "enum");
    const struct token *name =
        skip_decorations(key + 1 + (is_enum && token_is_any(key + 1, CLASS_KEYS)));
    const struct token *cursor = name;

    declaration->has_keyword |= has_keyword(key, name);
    declaration->specified.is_shared |= declaration->has_keyword;
    while (token_is(cursor, "::") ||
           (cursor->kind == TOKEN_NAME && (cursor == name || token_is(cursor - 1, "::")))) {
        cursor = skip_unit(parser, cursor);
    }
    cursor += token_is(cursor, "final") && token_is_any(cursor + 1, ": {");
    cursor = token_is(cursor, ":") ? token_find(cursor, declaration->end, "{") : cursor;
    if (!is_enum && declaration->has_keyword && parser->text->is_cxx &&
        token_is_any(cursor, "{ ;")) {
        declaration->shared_class_key = key;
    }
    if (!token_is(cursor, "{")) {
        return cursor;
    }
    if (!is_enum) {
        parse_scope(parser, SCOPE_CLASS, cursor + 1, token_skip(cursor) - 1);
    }
    return token_skip(cursor);
}

/* Whether `token` opens the parentheses of a pointer to a function or to an array. */
static bool opens_declarator(const struct token *token)
{
    return token_is(token, "(") && token_is_any(token + 1, "* &") &&
           token_is_any(token_skip(token), "( [");
}

static bool is_declared_name(const struct token *token)
{
    const struct token *next = skip_decorations(token + 1);

    return token->kind == TOKEN_NAME && token_is_any(next, "( ) [ = , ; { :") &&
           !opens_declarator(next) && !token_is_any(token, TYPE_OPERATORS);
}

/* In C++, `T name(x);` may also define a variable. */
static bool is_function(const struct parser *parser, const struct declaration *declaration,
                        const struct token *name)
{
    const struct token *list = skip_decorations(name + 1);

    return token_is(list, "(") &&
           (!parser->text->is_cxx || declaration->scope == SCOPE_CLASS ||
            !token_is_any(token_skip(list), ", ;") || token_is(list + 1, ")") ||
            (list[1].kind == TOKEN_NAME &&
             (!declaration->static_keyword || is_followed_by_call(name))));
}

/* Add the declarator of `name`, which is inside `depth` parentheses. Returns the token after it. */
static const struct token *add_declarator(const struct parser *parser,
                                          struct declaration *declaration, const struct token *name,
                                          unsigned int depth, struct qualifiers qualifiers)
{
    struct declarator added = {name, name + 1, qualifiers, is_function(parser, declaration, name)};

    while (token_is(added.end, "[") || (depth && token_is_any(added.end, "( )"))) {
        added.end = token_skip(added.end);
    }
    const struct token *end = added.end;

    while (end < declaration->end && !token_is_any(end, added.is_function ? ", { :" : ",")) {
        end = skip_unit(parser, end);
    }
    added.qualifiers.is_shared |= (added.is_function && declaration->has_keyword) ||
                                  has_keyword(name, token_find(name, end, "="));
    if (declaration->is_typedef && added.qualifiers.is_shared) {
        g_hash_table_add(parser->shared_types, tokens_get_text(name, name + 1));
    }
    g_array_append_val(declaration->declarators, added);
    return token_is(end, ",") ? end + 1 : declaration->end;
}

/* Apply `token` to `declaration` and to `qualifiers`. Returns false if it is no specifier. */
static bool parse_specifier(const struct parser *parser, struct declaration *declaration,
                            const struct token *token, struct qualifiers *qualifiers)
{
    if (token_is(token, SHARED_KEYWORD)) {
        qualifiers->is_shared = true;
        declaration->has_keyword |= qualifiers == &declaration->specified;
    } else if (token_is_any(token, "const __const")) {
        qualifiers->is_const = true;
    } else if (token_is(token, "static")) {
        declaration->static_keyword = token;
    } else if (token_is_any(token, "typedef extern inline constexpr")) {
        declaration->is_typedef |= token_is(token, "typedef");
        declaration->is_extern |= token_is(token, "extern");
        declaration->has_fixed_linkage |= token_is_any(token, "inline constexpr");
    } else if (token_is_any(token, "__thread thread_local _Thread_local")) {
        declaration->is_thread_local = true;
    } else if (!is_declared_name(token) && is_shared_type(parser, token) &&
               !token_is(token + 1, "::")) {
        qualifiers->is_shared = true;
    } else {
        return false;
    }
    return true;
}

static const struct token *skip_template_heads(const struct parser *parser,
                                               const struct token *token)
{
    while (token_is(token, "template")) {
        token = skip_unit(parser, token);
    }
    return token;
}

static void parse_declaration(struct parser *parser, struct declaration *declaration)
{
    struct qualifiers pointer, *current = &declaration->specified;
    unsigned int depth = 0;

    for (const struct token *cursor = declaration->first; cursor < declaration->end;) {
        if (skip_attribute(cursor) > cursor) {
            cursor = skip_attribute(cursor);
        } else if (parse_specifier(parser, declaration, cursor, current)) {
            cursor++;
        } else if (token_is(cursor, "enum") ||
                   token_is_any(cursor, parser->text->is_cxx ? CLASS_KEYS : "struct union")) {
            cursor = parse_class(parser, declaration, cursor);
        } else if (token_is_any(cursor, "* &") || opens_declarator(cursor)) {
            depth += token_is(cursor++, "(");
            pointer = (struct qualifiers){};
            current = &pointer;
        } else if (parser->text->is_cxx && token_is(cursor, "operator")) {
            if (declaration->has_keyword || current->is_shared) {
                declaration->shared_operator = skip_template_heads(parser, declaration->first);
            }
            return;
        } else if (is_declared_name(cursor)) {
            cursor = add_declarator(parser, declaration, cursor, depth, *current);
            current = &declaration->specified;
            depth = 0;
        } else {
            cursor = skip_unit(parser, cursor);
        }
    }
}

/* Returns the token after the declaration at `first`, which has a function body if `*body` is set.
 */
static const struct token *find_declaration_end(const struct parser *parser,
                                                const struct token *first, const struct token *end,
                                                const struct token **body)
{
    bool has_parameters = false, has_initializer = false;

    for (const struct token *cursor = first; cursor < end; cursor = skip_unit(parser, cursor)) {
        if (token_is(cursor, ";")) {
            return cursor + 1;
        }
        if (parser->text->is_cxx && token_is(cursor, "operator")) {
            cursor = token_find(token_skip(cursor + 1), end, "(");
        }
        has_parameters |= token_is(cursor, "(");
        has_initializer |= token_is(cursor, "=");
        /* A constructor's last initializer may be in braces too. */
        if (token_is(cursor, "{") && (has_parameters || cursor == first) && !has_initializer &&
            !token_is_any(token_skip(cursor), ", {")) {
            *body = cursor;
            return token_skip(cursor);
        }
    }
    return end;
}

static const struct token *visit_declaration(struct parser *parser, enum scope scope,
                                             const struct token *first, const struct token *end)
{
    g_autoptr(GArray) declarators = g_array_new(FALSE, FALSE, sizeof(struct declarator));
    const struct token *body = NULL;
    struct declaration declaration = {scope, first, find_declaration_end(parser, first, end, &body),
                                      .declarators = declarators};

    declaration.body = body;

    if (!token_is_any(first, "using static_assert _Static_assert {")) {
        parse_declaration(parser, &declaration);
    }
    parser->visit(&declaration, parser->context);
    return declaration.end;
}

/* Returns the brace of the namespace or the `extern "C"` block at `first`, or NULL. */
static const struct token *find_scope_brace(const struct parser *parser, const struct token *first,
                                            const struct token *end)
{
    const struct token *cursor = first + token_is(first, "inline");

    if (token_is(first, "extern") && first[1].kind == TOKEN_STRING) {
        cursor = first + 2;
    } else if (parser->text->is_cxx && token_is(cursor, "namespace")) {
        while (cursor < end && !token_is_any(cursor, "{ ;")) {
            cursor = token_skip(cursor);
        }
    } else {
        return NULL;
    }
    return token_is(cursor, "{") ? cursor : NULL;
}

static void parse_scope(struct parser *parser, enum scope scope, const struct token *first,
                        const struct token *end)
{
    while (first < end) {
        const struct token *brace = find_scope_brace(parser, first, end);

        if (brace) {
            first = token_skip(brace);
            parse_scope(parser, token_is(brace - 1, "namespace") ? SCOPE_UNNAMED_NAMESPACE : scope,
                        brace + 1, first - 1);
        } else if (first->kind == TOKEN_DIRECTIVE) {
            first++;
        } else if (token_is(first + 1, ":") && token_is_any(first, "public protected private")) {
            first += 2;
        } else {
            first = visit_declaration(parser, scope, first, end);
        }
    }
}

void shared_declarations_visit(const struct text *text, const struct token *end,
                               void (*visit)(const struct declaration *declaration, void *context),
                               void *context)
{
    g_autoptr(GHashTable) shared_types = g_hash_table_new(g_str_hash, g_str_equal);

    parse_scope(&(struct parser){text, shared_types, visit, context}, SCOPE_NAMESPACE, text->tokens,
                end);
}
