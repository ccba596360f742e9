/* A context's history and its Schedule as statements. */
#include "lang/builtins.h"
#include "lang/context.h"
#include "runtime/error.h"
#include "support/stack.h"
#include "text/text.h"

#include <string.h>
#include <weft/text.h>

/* Directives on one Func or stage share a statement, which goes on in a new line once it is about this long. */
enum { LONG_LINE = 80 };

static void count_operands(Printer *printer, Values operands)
{
    EACH(operand, operands)
        if (operand->kind_ == VALUE_NODE)
            printer_count_uses(printer, operand->as_.pointer_);
}

static void count_uses(Printer *printer, const Event *event)
{
    EACH(node, event->written.coordinates)
        printer_count_uses(printer, *node);
    EACH(node, event->written.values)
        printer_count_uses(printer, *node);
    count_operands(printer, event->operands);
    const wf_rdom *rdom = event->kind == EVENT_RDOM ? event->subject.as_.pointer_ : NULL;
    for (int i = 0; rdom && i < rdom->spans.count; i++) {
        printer_count_uses(printer, rdom->spans.at[i].min);
        printer_count_uses(printer, rdom->spans.at[i].extent);
    }
}

static void add_stage(Line *line, const wf_stage *stage)
{
    if (!stage->general) {
        text_add(&line->text, "%s", stage_name(line->text.arena, stage));
        return;
    }
    add_stage(line, stage->general);
    text_add(&line->text, ".specialize(");
    EACH(special, stage->general->specializations)
        if (special->stage == stage)
            line_add_node(line, special->condition, BARE_NEVER);
    text_add(&line->text, ")");
}

static void add_operand(Line *line, Value value)
{
    const void *pointer = value.as_.pointer_;
    const wf_var *var = value_as_var(value);
    const wf_func *func = wf_expr_as_func(value);
    const wf_rdom *rdom = value_as(value, VALUE_RDOM);
    /* A directive declares its loops, except one that would be read as a word. */
    if (var && !var->rdom && !word_named(var->name))
        text_add(&line->text, "%s", var->name);
    else if (value.kind_ == VALUE_NODE)
        line_add_node(line, pointer, BARE_ALONE);
    else if (value.kind_ == VALUE_WORD)
        line_add_builtin(line, word_names[value.detail_]);
    else if (value.kind_ == VALUE_STAGE)
        add_stage(line, pointer);
    else if (func || rdom)
        text_add(&line->text, "%s", func ? func->name : rdom->name);
    else
        text_add(&line->text, "%s", literal_text(line->text.arena, value));
}

static void add_operands(Line *line, const char *callee, const Value *operands, int count)
{
    text_add(&line->text, "%s(", callee);
    for (int i = 0; i < count; i++) {
        text_add(&line->text, "%s", i ? ", " : "");
        add_operand(line, operands[i]);
    }
    text_add(&line->text, ")");
}

/* f(x, y), where it declares those Vars. */
static void add_head(Line *line, const wf_func *func)
{
    text_add(&line->text, "%s(", func->name);
    EACH(var, func->vars)
        text_add(&line->text, "%s%s", var == func->vars.at ? "" : ", ", (*var)->name);
    text_add(&line->text, ")");
}

static void finish_with_head(Line *line, const wf_func *func)
{
    EACH(var, func->vars)
        map_add(line->text.arena, &line->printer->declared, *var);
    line_finish(line);
}

static void write_input(Line *line, const wf_func *input)
{
    text_add(&line->text, "input ");
    add_head(line, input);
    text_add(&line->text, ": %s", type_name(input->types.at[0]));
    finish_with_head(line, input);
}

static void write_param(Line *line, const wf_param *param)
{
    text_add(&line->text, "param %s: %s%s", param->name, type_name(param->node->type), param->fallback ? " = " : "");
    if (param->fallback)
        line_add_node(line, param->fallback, BARE_ALWAYS);
    line_finish(line);
}

static void write_rdom(Line *line, const wf_rdom *rdom)
{
    text_add(&line->text, "rdom %s(", rdom->name);
    EACH(span, rdom->spans) {
        text_add(&line->text, "%s", span == rdom->spans.at ? "" : ", ");
        line_add_nodes(line, KIDS(span->min, span->extent), BARE_ALONE);
    }
    text_add(&line->text, ")");
    line_finish(line);
}

static void write_definition(Line *line, const wf_func *func, const Definition *definition)
{
    bool is_update = !map_add(line->text.arena, &line->printer->declared, func), is_tuple = func->types.count > 1;
    if (is_update) {
        text_add(&line->text, "%s(", func->name);
        line_add_nodes(line, definition->coordinates.at, definition->coordinates.count, BARE_ALONE);
        text_add(&line->text, ")");
    } else {
        add_head(line, func);
    }
    text_add(&line->text, " = %s", is_tuple ? "{" : "");
    line_add_nodes(line, definition->values.at, definition->values.count, is_update ? BARE_ALWAYS : BARE_ALONE);
    text_add(&line->text, "%s", is_tuple ? "}" : "");
    finish_with_head(line, func);
}

static void write_extern(Line *line, const wf_func *func, const Event *event)
{
    Values arguments = event->operands;
    UNSHARE(line->text.arena, arguments);
    EACH(argument, arguments)
        if (argument->kind_ == VALUE_FUNC)
            *argument = wf_expr_func(algorithm_func(wf_expr_as_func(*argument)));
    add_head(line, func);
    text_add(&line->text, " = ");
    add_operands(line, event->function->scalar.name, arguments.at, arguments.count);
    finish_with_head(line, func);
}

static size_t last_line_length(const Text *text)
{
    const char *start = strrchr(text_string(text), '\n');
    return start ? strlen(start + 1) : text->length;
}

/* `chained` is what the line so far gives, so that a directive on the same thing can go on from it. */
static void write_method(Line *line, const Directive *method, const void **chained)
{
    const char *name = method->builtin->name;
    const Value *operands = method->operands.at;
    bool makes_func = method->result.kind_ == VALUE_FUNC && method->result.as_.pointer_ != operands[0].as_.pointer_;
    bool is_last = makes_func || method->builtin->usage != USAGE_DIRECTIVE;
    if (is_last || *chained != operands[0].as_.pointer_) {
        line_finish(line);
        if (makes_func)
            text_add(&line->text, "func %s = ", wf_expr_as_func(method->result)->name);
        add_operand(line, operands[0]);
    } else if (last_line_length(&line->text) > LONG_LINE) {
        text_add(&line->text, "\n    ");
    }
    int first = 1;
    if (strncmp(name, "dim_", strlen("dim_")) == 0) {
        add_operands(line, ".dim", &operands[first++], 1);
        name += strlen("dim_");
    }
    text_add(&line->text, ".");
    add_operands(line, name, operands + first, method->operands.count - first);
    *chained = is_last ? NULL : method->result.as_.pointer_;
    if (is_last)
        line_finish(line);
}

/* They belong to the algorithm, unless the schedule makes one of them. */
static void write_outputs(Line *line, bool in_schedule)
{
    Funcs outputs = line->printer->context->outputs;
    bool any_is_made = false;
    EACH(output, outputs)
        any_is_made |= (*output)->origin != NULL;
    for (int i = 0; any_is_made == in_schedule && i < outputs.count; i++)
        text_add(&line->text, "%s%s", i ? ", " : "output ", outputs.at[i]->name);
    line_finish(line);
}

static void write_algorithm(Printer *printer)
{
    EACH(event, printer->context->history)
        count_uses(printer, event);
    Line line = line_new(printer);
    EACH(event, printer->context->history) {
        const void *subject = event->subject.as_.pointer_, *chained = NULL;
        switch (event->kind) {
        case EVENT_INPUT: write_input(&line, subject); break;
        case EVENT_PARAM: write_param(&line, ((const Node *)subject)->info); break;
        case EVENT_RDOM: write_rdom(&line, subject); break;
        case EVENT_DEFINITION: write_definition(&line, subject, &event->written); break;
        case EVENT_EXTERN: write_extern(&line, subject, event); break;
        case EVENT_METHOD:
            write_method(&line, &(Directive){event->builtin, event->operands, .result = event->subject}, &chained);
            break;
        }
    }
    write_outputs(&line, false);
}

static void write_schedule(Printer *printer, Schedule schedule)
{
    printer->nodes = (Map){0};
    printer->in_schedule = true;
    EACH(directive, schedule)
        count_operands(printer, directive->operands);
    Line line = line_new(printer);
    const void *chained = NULL;
    EACH(directive, schedule)
        write_method(&line, directive, &chained);
    line_finish(&line);
    write_outputs(&line, true);
}

const char *schedule_text(Arena *arena, wf_context *context, Schedule schedule)
{
    Printer printer = {.context = context, .text.arena = arena};
    write_schedule(&printer, schedule);
    return text_string(&printer.text);
}

/* It has an arena of its own, so that printing leaves the context as it was. */
typedef struct Printing {
    Arena arena;
    wf_context *context;
    wf_text_part part;
    char *text;
} Printing;

static void write_text(void *state)
{
    Printing *printing = state;
    Printer printer = {.context = printing->context, .text.arena = &printing->arena};
    if (printing->part != WF_TEXT_SCHEDULE)
        write_algorithm(&printer);
    if (printing->part != WF_TEXT_ALGORITHM)
        write_schedule(&printer, printing->context->schedule);
    printing->text = strdup(text_string(&printer.text));
    if (!printing->text)
        arena_fail(&printing->arena, NOWHERE, WF_ERROR_MEMORY, "out of memory: cannot allocate %zu bytes of text",
                   printer.text.length);
}

char *wf_to_text(wf_context *context, wf_text_part part)
{
    if (wf_context_status(context) != WF_OK)
        return NULL;
    Printing printing = {.context = context, .part = part};
    error_report(arena_attempt(&printing.arena, WALK_EXPRESSIONS, write_text, &printing));
    arena_free(&printing.arena);
    return printing.text;
}
