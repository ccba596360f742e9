/* The plans that are bound by arithmetic. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ELEMENTS = 16384, VALUES = 16, DISTINCT = 32, MATRIX_STEPS = 512, LARGEST = 4, TEXT_SIZE = 8192 };

static double inverse_root(double x)
{
    return 1 / sqrt(x);
}

static const struct Function {
    const char *name, *spelling;
    double (*value)(double);
    double scale; /* of its argument */
} functions[] = {
    {"sin", "sin", sin, 1},       {"cos", "cos", cos, 1},
    {"tan", "tan", tan, 1},       {"asin", "asin", asin, 1},
    {"acos", "acos", acos, 1},    {"tanh", "tanh", tanh, 1},
    {"sqrt", "sqrt", sqrt, 1},    {"rsqrt", "1 / sqrt", inverse_root, 1},
    {"exp", "exp", exp, 1},       {"log", "log", log, 1},
    {"round", "round", round, 8}, {"floor", "floor", floor, 8},
    {"ceil", "ceil", ceil, 8},    {"abs", "abs", fabs, -1},
};

static const struct Function *function_of(const Trial *trial)
{
    const struct Function *function = functions;
    while (!has_tag(trial->chosen, "function", function->name))
        function++;
    return function;
}

/* These and their steps are exact in floats, and never a tie for rounding. */
static double argument(const Trial *trial, int i, int j)
{
    return ((i + j) % DISTINCT / 64.0 + 0.125 + 0x1p-14) * function_of(trial)->scale;
}

static int steps_of(const Trial *trial)
{
    return (int)strtol(tag(trial->chosen, "steps"), NULL, 10);
}

static void define_math(Trial *trial)
{
    add_array(trial, "x", VALUES, ELEMENTS, argument);
    add_array(trial, "y", VALUES, ELEMENTS, NULL);
    trial->chosen->bytes = 2 * VALUES * ELEMENTS * (int64_t)wf_type_size(trial->type);
    wf_parsef(trial->wf, "rdom step(0, %d); y(i, j) = sum(%s(x(i, j) + %s(step) / 1024));", steps_of(trial),
              function_of(trial)->spelling, wf_type_name(trial->type));
}

/* Results repeat, so they are worked out once, at the first element. */
static double math_result(const Trial *trial, int i, int j)
{
    static double known[DISTINCT];
    for (int k = 0; !i && !j && k < DISTINCT; k++) {
        known[k] = 0;
        for (int step = 0; step < steps_of(trial); step++)
            known[k] += function_of(trial)->value(argument(trial, k, 0) + step / 1024.0);
    }
    return known[(i + j) % DISTINCT];
}

const Plan math_plan = {
    "math_ops",
    {{"function",
      {"sin", "cos", "tan", "asin", "acos", "tanh", "sqrt", "rsqrt", "exp", "log", "round", "floor", "ceil", "abs"}},
     CONTAINER_AXIS,
     {"type", {"f32", "f64"}},
     {"steps", {"8", "16", "32", "64", "128", "256"}}},
    NULL,
    define_math,
    math_result,
    1e-4};

static int order_of(const Trial *trial)
{
    return tag(trial->chosen, "order")[0] - '0';
}

/* Row j holds the entries of A and then of B. Both are signed permutations, so that no product of them grows. */
static double entry(const Trial *trial, int i, int j)
{
    int n = order_of(trial), which = j / (n * n), row = j / n % n, column = j % n;
    bool is_set = column == (which ? n - 1 - row : (row + 1 + i % DISTINCT) % n);
    return !is_set ? 0 : (i >> (row + which)) % 2 ? -1 : 1;
}

#define ADD(...) snprintf(text + strlen(text), TEXT_SIZE - strlen(text), __VA_ARGS__)

static void write_product(char *text, int n, int at)
{
    for (int k = 0; k < n; k++)
        ADD("%sm(i)[%d] * m(i)[%d]", k ? " + " : "", at / n * n + k, n * n + k * n + at % n);
}

/* Each step takes (A, B) to (B, |B| - A) or to (B, A B), and multiply_add also adds A B to C. No compiler can cut such
 * a chain short, as it could a plain sum. */
static void write_step(char *text, const Case *chosen, int n)
{
    int size = n * n;
    ADD("rdom step(0, %d); m(i) = {select(step >= 0, m(i)[%d], 0)", MATRIX_STEPS, size);
    for (int at = 1; at < (2 + has_tag(chosen, "operation", "multiply_add")) * size; at++) {
        ADD(", ");
        if (at < size)
            ADD("m(i)[%d]", at + size);
        else if (has_tag(chosen, "operation", "add"))
            ADD("%s(abs(m(i)[%d])) - m(i)[%d]", tag(chosen, "type"), at, at - size);
        else
            write_product(text, n, at % size);
        if (at >= 2 * size)
            ADD(" + m(i)[%d]", at);
    }
    ADD("};");
}

static void define_matrices(Trial *trial)
{
    int n = order_of(trial), last = (1 + has_tag(trial->chosen, "operation", "multiply_add")) * n * n;
    add_array(trial, "x", ELEMENTS, 2 * n * n, entry);
    add_array(trial, "y", ELEMENTS, n * n, NULL);
    trial->chosen->bytes = 3 * n * n * ELEMENTS * (int64_t)wf_type_size(trial->type);
    char text[TEXT_SIZE] = "m(i) = {x(i, 0)";
    for (int at = 1; at < last + n * n; at++)
        ADD(", x(i, %d)", at % (2 * n * n));
    ADD("};");
    write_step(text, trial->chosen, n);
    ADD("rdom r(0, %d, 0, %d); y(r.x, r.y) = mux(r.y", ELEMENTS, n * n);
    for (int at = 0; at <= n * n; at++)
        ADD(", m(r.x)[%d]", last + at % (n * n));
    ADD(");");
    wf_parse(trial->wf, text);
    if (trial->is_on_gpu) {
        wf_parse(trial->wf,
                 "y.update().reorder(r.y, r.x).unroll(r.y).gpu_tile(r.x, thread, 128); m.compute_at(y, thread);");
        return;
    }
    wf_parsef(trial->wf, "let width = lanes(f32) * %d;", n < 3 ? 6 - 2 * n : 1);
    wf_parse(trial->wf, "y.update().split(r.x, r.x, lane, width).reorder(lane, r.y, r.x).vectorize(lane).unroll(r.y)"
                        ".split(r.x, piece, r.x, 16).parallel(piece);"
                        "m.compute_at(y, r.x).store_in(register).vectorize(i); m.update().reorder(i, "
                        "step).vectorize(i).unroll(step, 4);");
}

static void run_steps(const Trial *trial, int i, double *result)
{
    int n = order_of(trial), size = n * n;
    bool adds = has_tag(trial->chosen, "operation", "add"),
         accumulates = has_tag(trial->chosen, "operation", "multiply_add");
    double a[LARGEST * LARGEST] = {0}, b[LARGEST * LARGEST] = {0}, next[LARGEST * LARGEST];
    for (int at = 0; at < size; at++) {
        result[at] = a[at] = entry(trial, i, at);
        b[at] = entry(trial, i, size + at);
    }
    for (int step = 0; step < MATRIX_STEPS; step++) {
        for (int at = 0; at < size; at++) {
            next[at] = adds ? fabs(b[at]) - a[at] : 0;
            for (int k = 0; k < n && !adds; k++)
                next[at] += a[at / n * n + k] * b[k * n + at % n];
        }
        for (int at = 0; at < size; at++) {
            a[at] = b[at];
            b[at] = next[at];
            result[at] = accumulates ? result[at] + next[at] : next[at];
        }
    }
}

static double matrix_result(const Trial *trial, int i, int j)
{
    static double known[DISTINCT][LARGEST * LARGEST];
    if (!j && i < DISTINCT)
        run_steps(trial, i, known[i]);
    return known[i % DISTINCT][j];
}

const Plan matrix_plan = {"matrix_ops",
                          {{"operation", {"add", "multiply", "multiply_add"}},
                           CONTAINER_AXIS,
                           {"type", {"i32", "f32"}},
                           {"order", {"1x1", "2x2", "3x3", "4x4"}}},
                          NULL,
                          define_matrices,
                          matrix_result,
                          0};
