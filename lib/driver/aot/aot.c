/* From the options of a compilation ahead of time to its files. */
#include "driver/aot.h"

#include "io/draft.h"
#include "ir/node.h"
#include "runtime/sized.h"
#include "support/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <weft/aot.h>

#define KINDS(X)                      \
    X(OBJECT, "object", "", "o")      \
    X(LIBRARY, "library", "lib", "a") \
    X(HEADER, "header", "", "h")      \
    X(C, "c", "", "c")                \
    X(ASM, "asm", "", "s")            \
    X(LLVM, "llvm", "", "ll")         \
    X(IR, "ir", "", "ir")

#define AS_ENUM(kind, word, prefix, ending) FILE_##kind,
#define AS_WORD(kind, word, prefix, ending) word,
#define AS_AFFIXES(kind, word, prefix, ending) {prefix, ending},

typedef enum FileKind { KINDS(AS_ENUM) FILE_KIND_COUNT } FileKind;
static const char *const file_words[] = {KINDS(AS_WORD)}, *const affixes[][2] = {KINDS(AS_AFFIXES)};
static const char *const extra_words[EXTRA_COUNT] = {"packed_rgb", "packed_rgba", "in_place"};

typedef struct File {
    const char *path;
    Bytes content;
    Draft draft;
} File;

typedef struct Job {
    Aot aot;
    const char *folder;
    wf_aot_options options;
    bool wanted[FILE_KIND_COUNT];
    File files[FILE_KIND_COUNT];
    Object object;
    Bytes code;
} Job;

static void choose(Arena *arena, const char *list, const char *what, const char *const *words, int count, bool *chosen)
{
    char *rest = list && *list ? arena_format(arena, "%s", list) : NULL;
    for (const char *word; (word = strsep(&rest, ","));) {
        Text known = {.arena = arena};
        int i = 0;
        for (; i < count && strcmp(word, words[i]) != 0; i++)
            text_add(&known, "%s%s", i ? ", " : "", words[i]);
        if (i == count)
            arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "unknown %s '%.100s'; there are: %s", what, word,
                       text_string(&known));
        chosen[i] = true;
    }
}

static bool same_family(const Processor *a, const Processor *b)
{
    return a && b ? strcmp(a->family, b->family) == 0 : a == b;
}

static void add_build(Aot *aot, const char *name)
{
    Build build = {.name = name, .target = target_parse(&aot->arena, name)};
    const Processor *cpu = build.target.cpu;
    if (target_is_interpreted(&build.target))
        arena_fail(&aot->arena, NOWHERE, WF_ERROR_TARGET, "the target interp makes no code to write");
    EACH(other, aot->builds) {
        if (!same_family(other->target.cpu, cpu) || !same_family(other->target.gpu, build.target.gpu))
            arena_fail(
                &aot->arena, NOWHERE, WF_ERROR_TARGET,
                "the targets %s and %s cannot share an object: they must have one architecture and one kind of GPU",
                other->name, name);
        if (other->target.cpu == cpu)
            arena_fail(&aot->arena, NOWHERE, WF_ERROR_TARGET, "the targets %s and %s are for the same processors",
                       other->name, name);
    }
    PUSH(&aot->arena, aot->builds, build);
    Build *place = &LAST(aot->builds);
    for (; place > aot->builds.at && place[-1].target.cpu->cpu_features < cpu->cpu_features; place--)
        place[0] = place[-1];
    *place = build;
}

static void read_options(void *state)
{
    Job *job = state;
    Aot *aot = &job->aot;
    Arena *arena = &aot->arena;
    const wf_aot_options *options = &job->options;
    check_function_name(arena, aot->name);
    if (!job->folder || !*job->folder)
        arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "no folder was given for the files of %s", aot->name);
    choose(arena, options->emit && *options->emit ? options->emit : "object,header", "kind of file", file_words,
           FILE_KIND_COUNT, job->wanted);
    choose(arena, options->variants, "variant", extra_words, EXTRA_COUNT, aot->extras);
    char *rest = arena_format(arena, "%s", options->targets ? options->targets : "host");
    for (const char *name; (name = strsep(&rest, ","));)
        add_build(aot, name);
    if (job->wanted[FILE_C] && aot->builds.count > 1)
        arena_fail(arena, NOWHERE, WF_ERROR_TARGET, "C is written for one target, not %d", aot->builds.count);
}

static Bytes bytes_of(const char *text)
{
    return (Bytes){text, strlen(text)};
}

static Bytes compiled(Job *job, Output output)
{
    return job->object.target.cpu->backend->object(&job->aot.arena, &job->object, output);
}

static Bytes machine_code(Job *job)
{
    if (!job->code.start)
        job->code = compiled(job, OUTPUT_OBJECT);
    return job->code;
}

static Bytes loop_ir(Aot *aot)
{
    Text text = {.arena = &aot->arena};
    EACH(build, aot->builds)
        EACH(lowered, build->variants)
            text_add(&text, "// %s for %s\n%s\n", (*lowered)->label, build->name,
                     print_module(&aot->arena, &(*lowered)->module));
    return bytes_of(text_string(&text));
}

/* The C compiler's flags say which processors its code is for, so the runtime has nothing to check. */
static Bytes c_text(Aot *aot)
{
    Object object = gather_object(aot, false);
    return object.target.cpu->portable->object(&aot->arena, &object, OUTPUT_SOURCE);
}

static Bytes content_of(Job *job, FileKind kind)
{
    Aot *aot = &job->aot;
    switch (kind) {
    case FILE_OBJECT: return machine_code(job);
    case FILE_LIBRARY: return write_archive(&aot->arena, &job->object, machine_code(job));
    case FILE_HEADER: return bytes_of(write_header(aot));
    case FILE_C: return c_text(aot);
    case FILE_ASM: return compiled(job, OUTPUT_ASSEMBLY);
    case FILE_LLVM: return compiled(job, OUTPUT_SOURCE);
    default: return loop_ir(aot);
    }
}

static void make_folder(Arena *arena, const char *folder)
{
    char *path = arena_format(arena, "%s/", folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path, ACCESSPERMS) != 0 && errno != EEXIST)
            arena_fail(arena, NOWHERE, file_status(), "cannot make the folder %s: %s", path, strerror(errno));
    }
}

static bool write_draft(File *file)
{
    return draft_open(&file->draft, file->path) &&
           fwrite(file->content.start, 1, file->content.size, file->draft.file) == file->content.size &&
           draft_close(&file->draft);
}

/* No file takes its place until all are whole. */
static void write_files(void *state)
{
    Job *job = state;
    make_folder(&job->aot.arena, job->folder);
    for (int publishes = 0; publishes <= 1; publishes++)
        for (File *file = job->files; file < job->files + FILE_KIND_COUNT; file++)
            if (file->path && !(publishes ? draft_publish(&file->draft) : write_draft(file)))
                arena_fail(&job->aot.arena, NOWHERE, file_status(), "cannot write %s: %s", file->path, strerror(errno));
}

static void compile(void *state)
{
    Job *job = state;
    Aot *aot = &job->aot;
    EACH(build, aot->builds)
        lower_variants(aot, build);
    job->object = gather_object(aot, true);
    for (FileKind kind = 0; kind < FILE_KIND_COUNT; kind++) {
        const char *const *affix = affixes[kind];
        if (job->wanted[kind])
            job->files[kind] =
                (File){.path = arena_format(&aot->arena, "%s/%s%s.%s", job->folder, affix[0], aot->name, affix[1]),
                       .content = content_of(job, kind)};
    }
}

/* On the caller's thread, which is the one that takes signals and so must hold them back. */
static void deliver(void *state)
{
    Job *job = state;
    process_protect(&job->aot.arena, write_files, job);
}

static wf_status compile_outputs(Job *job, wf_context *context, wf_func *const *outputs, int count)
{
    wf_pipeline *pipeline = pipeline_for_user(context, outputs, count, job->aot.builds.at->name, INTENT_DESCRIBE);
    if (!pipeline)
        return wf_last_status();
    job->aot.pipeline = pipeline;
    const Error *error = arena_attempt(&job->aot.arena, WALK_PIPELINE, compile, job);
    wf_pipeline_free(pipeline);
    return error_report(error ? error : arena_attempt(&job->aot.arena, WALK_NOTHING, deliver, job));
}

wf_status wf_compile_aot_sized(wf_context *context, const char *name, const char *folder, const wf_aot_options *given,
                               size_t size, wf_func *const *outputs, int count)
{
    Job job = {.aot.name = name, .folder = folder};
    if (READ_SIZED(wf_aot_options, &job.options, given, size) != WF_OK)
        return wf_last_status();
    wf_status status = error_report(arena_attempt(&job.aot.arena, WALK_NOTHING, read_options, &job));
    if (status == WF_OK)
        status = compile_outputs(&job, context, outputs, count);
    for (int i = 0; i < FILE_KIND_COUNT; i++)
        draft_free(&job.files[i].draft);
    EACH(ir, job.aot.irs)
        arena_free(&(*ir)->arena);
    arena_free(&job.aot.arena);
    return status;
}
