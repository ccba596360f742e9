/* Every Func has two dimensions and can be read anywhere, and its values stay modest. In a pattern, # and a letter
 * stand for a random part; see `expand`. */
#include "generate.h"

#include "differences.h"
#include "support/text.h"

enum { MOST_STAGES = 4, MOST_UPDATES = 2 };

typedef struct Author {
    Text text;
    uint64_t state;
    int stage;         /* that is being defined */
    const char *u, *v; /* the Vars in scope */
    int depth;
} Author;

static void expand(Author *author, const char *pattern);

static int below(Author *author, int limit)
{
    return (int)random_below(&author->state, (uint32_t)limit);
}

#define ONE_OF(author, ...)                                          \
    do {                                                             \
        static const char *const patterns[] = {__VA_ARGS__};         \
        expand(author, patterns[below(author, COUNT_OF(patterns))]); \
    } while (0)

static void write_coordinate(Author *author)
{
    ONE_OF(author, "#u", "#u", "#u + #k", "#u + #k", "#v + #k", "#k - #u", "#n * #u + #k", "(#u + #k) / #n", "#u + #v",
           "#u - #n * #v", "#u / 2 + #u % 2", "#u * 3 / 2", "#u / 2 + #v", "#k", "#u % 3", "clamp(#u + #k, 0, 3)",
           "min(#u + #v, 4)", "max(#k, #n * #u)", "i32(abs(#u - 2))", "#u * #v % 5", "select(#u > 2, #u, #v)",
           "i32(floor(#u * 0.7))", "clamp(i32(ea(#u, #v) * 5), 1, 4)", "#u + i32(clamp(eb(#v) * 2, 0, 2))");
}

static void write_read(Author *author)
{
    const char *u = author->u, *v = author->v;
    int source = below(author, 3) ? author->stage - 1 : below(author, author->stage + 1) - 1;
    if (source < 0)
        text_add(&author->text, "ea(");
    else
        text_add(&author->text, "f%d(", source);
    expand(author, "#c, ");
    author->u = v;
    author->v = u;
    expand(author, below(author, 2) ? "#u)" : "#c)");
    author->u = u;
    author->v = v;
}

static void write_value(Author *author)
{
    if (++author->depth > 2 || !below(author, 3))
        ONE_OF(author, "#r", "#r", "#r", "#r", "#r", "eb(#c)", "p", "f64(#u) / 7");
    else
        ONE_OF(author, "(#e + #e)", "(#e - #e)", "#e * #e", "#e * #e", "#e / (2 + sin(#e))", "sin(#e)", "tanh(#e)",
               "min(#e, #e)", "max(#e, #e)", "select(#t, #e, #e)", "lerp(#e, #e, cos(#e))", "sqrt(1 + pow(#e, 2))",
               "abs(#e - 0.61)", "clamp(#e, 0.4, 0.9)", "mux(#u, #e, #e, #e)", "atan2(#e, 3 + cos(#e))");
    author->depth--;
}

/* Where an update of the stage runs, and what it does there. */
static void write_update(Author *author)
{
    static const struct {
        const char *u, *v, *domain, *pattern;
    } updates[] = {
        {"x", "y", NULL, "#f(x, y) = sin(#f(x, y)) * #e"},
        {"x", "2", NULL, "#f(x, #k) = #f(x, #k) * #e + #f(x, #k)"},
        {"1", "3", NULL, "#f(#n, #n) = #e"},
        {"(x + r)", "y", "#k, #n", "#f(x, y) += #e * #r"},
        {"(2 * x + r.x)", "(y - r.y)", "#k, #n, 0, 2", "#f(x, y) -= #r * eb(r.x + r.y)"},
        {"(x - r)", "y", "#k, #n", "#f(x, y) *= 1 + sin(#e + r) / 2"},
        {"(x + r.x)", "(y + r.y)", "0, 2, #k, #n", "#f(x, y) = max(#f(x, y), #e + r.x / 9.0)"},
        {"(x + r.y)", "r.x", "0, #n, 1, 2", "#f(x, y) = sin(#f(x, y) + r.x) * #e"},
        {"r.x", "r.y", "0, 3, #k, 3", "#f(r.x, y) = cos(#f(r.x, y) * #e + r.y)"},
        {"r", "y", "#k, 4", "#f(r, y) = sin(#f(r + #k, y)) * #e + #f(r - 1, y) / 2"},
        {"x", "r", "0, 4", "#f(x, 4 - r) += cos(#f(x, 5 - r) * #f(x, #k)) * #e"},
        {"r", "y", "0, 3", "#f(2 * r + 1, y) = tanh(#f(#n * r - 1, y) + #e)"},
        {"r.x", "r.y", "0, 4, 1, 3", "#f(r.x, r.y) = sin(#f(r.x + #k, r.y + #k) + #f(r.y, r.x)) * #e"},
        {"r", "y", "0, 4", "#f(r + y, y) = sin(#f(r + y + #k, y)) + #e"},
        {"r.x", "r.y", "0, 4, 0, 3", "#f(#c, #c) += #e * r.x"},
        {"r", "y", "0, 5", "#f(#c, y) += #e * r"},
        {"r.x", "r.y", "0, 4, 0, 3", "#f(#c, #c) = #e + r.y"},
        {"r.x", "r.y", "0, 4, 0, 3", "let i = #c; #f(i, r.y / 2) = min(#e, #f(i, r.y / 2))"},
    };
    int kind = below(author, COUNT_OF(updates));
    author->u = updates[kind].u;
    author->v = updates[kind].v;
    if (updates[kind].domain) {
        expand(author, arena_format(author->text.arena, "rdom r(%s); ", updates[kind].domain));
        if (!below(author, 3))
            expand(author, "r.where(#t); ");
    }
    expand(author, updates[kind].pattern);
    text_add(&author->text, ";\n");
}

static void write_stage(Author *author)
{
    author->u = "x";
    author->v = "y";
    ONE_OF(author, "#f(x, y) = #e;\n", "#f(x, y) = #e;\n", "#f(x, y) = #e * #r;\n",
           "#f_(x, y) = #e; func #f = #b(#f_, #k, 4, 0, #n + 1);\n",
           ("#f_(x, y) = {#e, #e}; rdom r(1, 3);"
            " #f_(r, y) = {#f_(r - 1, y)[1] * eb(r + y), sin(#f_(r - #n, y)[0] + #f_(r, y)[1])};\n"
            "#f(x, y) = #f_(x, y)[0] + #f_(y, x)[1];\n"),
           "#f_(x, y) = #e; rdom r(#k, 3); #f(x, y) = argmax(#f_(x + r, y))[1] + sum(#f_(x, y * 2 + r)) / 3;\n");
    for (int updates = below(author, MOST_UPDATES + 1); updates > 0; updates--)
        write_update(author);
}

static void write_part(Author *author, char letter)
{
    switch (letter) {
    case 'b': ONE_OF(author, "repeat_edge", "repeat_image", "mirror_image", "mirror_interior"); break;
    case 'c': write_coordinate(author); break;
    case 'e': write_value(author); break;
    case 'f': text_add(&author->text, "f%d", author->stage); break;
    case 'k': text_add(&author->text, "%d", below(author, 5) - 2); break;
    case 'n': text_add(&author->text, "%d", below(author, 3) + 1); break;
    case 'r': write_read(author); break;
    case 't':
        ONE_OF(author, "#u < #v + #n", "#u + #v >= #n", "#u % 2 == 0", "#u != #n", "#u == #v", "#u > 0 && #u <= 3",
               "ea(#u, #v) > 0.6");
        break;
    default: text_add(&author->text, "%s", letter == 'u' ? author->u : author->v);
    }
}

static void expand(Author *author, const char *pattern)
{
    for (; *pattern; pattern++) {
        if (*pattern == '#')
            write_part(author, *++pattern);
        else
            text_add(&author->text, "%c", *pattern);
    }
}

const char *generate(Arena *arena, uint64_t seed)
{
    Author author = {.text.arena = arena, .state = seed};
    bool is_second_order = !below(&author, 5);
    ONE_OF(&author, "func ea = #b(a); ", "func ea = #b(a); ", "func ea = constant_exterior(a, p); ");
    expand(&author, "func eb = #b(b); let idle = floor(a(1, 2) * b(3) * p);\n");
    for (int stages = 1 + below(&author, is_second_order ? 2 : MOST_STAGES); stages > 0; stages--, author.stage++)
        write_stage(&author);
    author.stage--;
    const char *total = "sum(sin(#f(all.x + #k, all.y) + all.x - 2 * all.y)) + idle;\n";
    expand(&author, arena_format(arena, "%s() = %s", is_second_order ? "first" : "loss", total));
    if (is_second_order)
        expand(&author, "loss() = sum(gradient(first, a)(all.x, all.y) * sin(f64(all.x + 7 * all.y))) + "
                        "gradient(first, p)() + idle;\n");
    return text_string(&author.text);
}
