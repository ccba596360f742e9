/* A dimension runs along an input's if its variable is in that coordinate of a read, directly or through other Funcs.
 * A value that is read and then used as a coordinate does not count: a histogram's bins follow nothing. */
#include "lang/axes.h"

#include "lang/context.h"

#include <stdlib.h>

/* A set of one definition's variables, and a mark for those that are multiplied, divided or wrapped. */
typedef uint64_t Variables;
enum { SCALED = 1 };

typedef struct Course {
    uint32_t along_first; /* the first input's dimensions */
    wf_rt_axis other;     /* of another input, step for step */
    bool is_scattered;    /* an update writes at coordinates that no one variable gives */
} Course;

typedef struct Survey {
    Arena *arena;
    const Program *program;
    int first;   /* the first input's place among the parameters */
    Map courses; /* Func -> one for each dimension */
} Survey;

static const wf_rt_axis no_axis = {.input = -1};

static Course *courses_of(Survey *survey, const wf_func *func)
{
    Course *courses = map_get(&survey->courses, func);
    if (courses)
        return courses;
    courses = NEW_ARRAY(survey->arena, Course, func->vars.count + 1);
    for (int d = 0; d < func->vars.count; d++)
        courses[d].other = no_axis;
    map_put(survey->arena, &survey->courses, func, courses);
    return courses;
}

static void follow(Course *course, Course read, bool is_scaled)
{
    course->along_first |= read.along_first;
    course->is_scattered |= read.is_scattered;
    if (course->other.input < 0 && !is_scaled)
        course->other = read.other;
}

static int compare_ids(const void *left, const void *right)
{
    uint32_t a = (*(const Node *const *)left)->id, b = (*(const Node *const *)right)->id;
    return (a > b) - (a < b);
}

static void note_varying(Arena *arena, Nodes *found, Map *seen, const Node *const *nodes, int count)
{
    for (int i = 0; i < count; i++)
        if (nodes[i]->flags & HAS_VARYING && map_add(arena, seen, nodes[i]))
            PUSH(arena, *found, nodes[i]);
}

/* Operands come before their users. */
static Nodes varying_nodes(Arena *arena, const Definition *definition, Map *seen)
{
    Nodes found = {0};
    note_varying(arena, &found, seen, definition->coordinates.at, definition->coordinates.count);
    note_varying(arena, &found, seen, definition->values.at, definition->values.count);
    note_varying(arena, &found, seen, definition->predicates.at, definition->predicates.count);
    for (int i = 0; i < found.count; i++)
        note_varying(arena, &found, seen, found.at[i]->kids, found.at[i]->count);
    if (found.count)
        qsort(found.at, (size_t)found.count, sizeof *found.at, compare_ids);
    return found;
}

static Variables variables_in(const Map *variables, const Node *node)
{
    return (uintptr_t)map_get(variables, node);
}

static void find_variables(Arena *arena, Map *variables, Nodes nodes)
{
    Variables next = SCALED;
    EACH(each, nodes) {
        const Node *node = *each;
        Variables found = node->op == OP_VAR ? next <<= 1 : 0;
        for (int i = 0; node->op != OP_CALL && i < node->count; i++)
            found |= variables_in(variables, node->kids[i]);
        if (found && (node->op == OP_MUL || node->op == OP_DIV || node->op == OP_MOD))
            found |= SCALED;
        map_put(arena, variables, node, (const void *)(uintptr_t)found);
    }
}

static void survey_definition(Survey *survey, Course *courses, const Definition *definition)
{
    Map variables = {0};
    Nodes nodes = varying_nodes(survey->arena, definition, &variables);
    find_variables(survey->arena, &variables, nodes);
    for (int d = 0; d < definition->coordinates.count; d++) {
        const Node *coordinate = definition->coordinates.at[d];
        Variables own = variables_in(&variables, coordinate) & ~(Variables)SCALED;
        if (__builtin_popcountll(own) != 1) {
            courses[d].is_scattered |= coordinate->flags & HAS_VARYING;
            continue;
        }
        EACH(node, nodes) {
            for (int i = 0; (*node)->op == OP_CALL && i < (*node)->count; i++) {
                Variables read = variables_in(&variables, (*node)->kids[i]);
                if (read & own)
                    follow(&courses[d], courses_of(survey, func_of(*node))[i], read & SCALED);
            }
        }
    }
}

static void survey_inputs(Survey *survey)
{
    for (int i = 0; i < survey->program->parameters.count; i++) {
        const wf_func *input = survey->program->parameters.at[i].input;
        survey->first = input && survey->first < 0 ? i : survey->first;
        for (int d = 0; input && d < input->vars.count; d++) {
            if (i == survey->first)
                courses_of(survey, input)[d].along_first = 1U << d;
            else
                courses_of(survey, input)[d].other = (wf_rt_axis){(int16_t)i, (int16_t)d};
        }
    }
}

/* An extern stage is taken to keep its inputs' dimensions. */
static void survey_func(Survey *survey, const wf_func *func)
{
    Course *courses = courses_of(survey, func);
    EACH(input, func->external.inputs)
        for (int d = 0; d < func->vars.count && d < (*input)->vars.count; d++)
            follow(&courses[d], courses_of(survey, *input)[d], false);
    for (int i = 0; func->kind == FUNC_DEFINED && i < func->stages.count; i++)
        survey_definition(survey, courses, &func->stages.at[i]->definition);
}

static wf_rt_axis choose_axis(Survey *survey, const wf_func *output, int d)
{
    Course course = courses_of(survey, output)[d];
    const wf_func *first = survey->program->parameters.at[survey->first].input;
    wf_rt_axis same = {(int16_t)survey->first, (int16_t)d};
    if (output->vars.count == 1 && __builtin_popcount(course.along_first) > 1)
        return no_axis; /* it flattens the input */
    if (course.along_first)
        return course.along_first >> d & 1 ? same
                                           : (wf_rt_axis){same.input, (int16_t)__builtin_ctz(course.along_first)};
    if (course.other.input >= 0)
        return course.other;
    /* As in a warp by computed coordinates, or a grey result in each channel. */
    bool looks_alike = output->vars.count == first->vars.count && output->vars.at[d] == first->vars.at[d];
    return looks_alike && !course.is_scattered ? same : no_axis;
}

wf_rt_axis **find_axes(Arena *arena, const Program *program)
{
    Survey survey = {arena, program, .first = -1};
    survey_inputs(&survey);
    for (int i = 0; survey.first >= 0 && i < program->funcs.count; i++)
        survey_func(&survey, program->funcs.at[i]);
    wf_rt_axis **axes = NEW_ARRAY(arena, wf_rt_axis *, program->outputs.count);
    for (int i = 0; i < program->outputs.count; i++) {
        const wf_func *output = program->outputs.at[i];
        axes[i] = NEW_ARRAY(arena, wf_rt_axis, WF_MAX_RANK);
        for (int d = 0; d < output->vars.count; d++)
            axes[i][d] = survey.first < 0 ? no_axis : choose_axis(&survey, output, d);
    }
    return axes;
}
