/* One LLVM module, in a context of its own: built, optimized and written out. */
#include "targets/llvm/compile.h"

#include "support/address_space.h"
#include "support/process.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* Lowering has done the rest of what an optimizer would. */
static const char usual_passes[] = "function(early-cse<memssa>,loop-mssa(licm))";
static const char promoting_passes[] = "function(sroa,early-cse<memssa>,dse,loop-mssa(licm))";

/* Generous guesses at the memory that LLVM takes, since it aborts when there is none. */
enum { UNIT_BYTES = 16 << 20, INSTRUCTION_BYTES = 512, WORKING_BYTES_PER_INSTRUCTION = 6 << 10 };

/* Holds all that must be freed, however the work ends. */
typedef struct Job {
    Emitter emitter;
    Unit *unit;
    Machine *machine;
    LLVMMemoryBufferRef buffer;
    char *message, *diagnostic;
    int64_t room;          /* to give each function, or 0 */
    int64_t largest_frame; /* that LLVM has warned of */
    bool wrecked;          /* LLVM was left in the middle of its work, so its objects are past freeing */
} Job;

static _Thread_local Job *running;

/* LLVM ends the process if this returns, which it does only for another of LLVM's users, as LLVM itself would. */
static void escape_fatal_error(const char *reason)
{
    if (running) {
        running->wrecked = true;
        arena_fail(running->emitter.arena, NOWHERE, WF_ERROR_INTERNAL, "LLVM failed: %s", reason);
    }
    fprintf(stderr, "LLVM ERROR: %s\n", reason);
}

static void catch_fatal_errors(void)
{
    LLVMInstallFatalErrorHandler(escape_fatal_error);
}

static void note_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *state)
{
    Job *job = state;
    if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError && !job->diagnostic)
        job->diagnostic = LLVMGetDiagInfoDescription(diagnostic);
    if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSWarning) {
        char *warning = LLVMGetDiagInfoDescription(diagnostic);
        job->largest_frame = max64(job->largest_frame, frame_size_in(warning));
        LLVMDisposeMessage(warning);
    }
}

static void build(Job *job, const Unit *unit)
{
    Emitter *e = &job->emitter;
    e->processor = unit->processor;
    e->isa = unit->processor->isa;
    e->cpu = job->machine->cpu;
    e->context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(e->context, note_diagnostic, job);
    e->module = LLVMModuleCreateWithNameInContext(unit->name, e->context);
    e->builder = LLVMCreateBuilderInContext(e->context);
    LLVMSetTarget(e->module, e->isa->triple);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(job->machine->ref);
    LLVMSetModuleDataLayout(e->module, layout);
    LLVMDisposeTargetData(layout);
    unit->build(e, unit);
    if (job->room)
        frames_give_room(e, job->room);
    if (target_has(e->target, FEATURE_VERIFY) && LLVMVerifyModule(e->module, LLVMReturnStatusAction, &job->message))
        arena_fail(e->arena, NOWHERE, WF_ERROR_INTERNAL, "LLVM refuses the code: %s", job->message);
}

/* LLVM works on one function at a time. */
static size_t memory_to_compile(LLVMModuleRef module)
{
    size_t total = 0, longest = 0;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        size_t count = 0;
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
                count++;
        total += count;
        longest = count > longest ? count : longest;
    }
    return UNIT_BYTES + total * INSTRUCTION_BYTES + longest * WORKING_BYTES_PER_INSTRUCTION;
}

static void optimize(Job *job)
{
    Emitter *e = &job->emitter;
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    const char *passes = e->isa->passes ? e->isa->passes : e->promotable ? promoting_passes : usual_passes;
    LLVMErrorRef error = LLVMRunPasses(e->module, passes, job->machine->ref, options);
    LLVMDisposePassBuilderOptions(options);
    check_llvm(e->arena, error);
}

static Bytes keep(Arena *arena, const char *start, size_t size)
{
    return (Bytes){memcpy(arena_alloc(arena, size + 1, 1), start, size), size};
}

static Bytes write_out(Job *job, Output output)
{
    Emitter *e = &job->emitter;
    LLVMDisposeMessage(job->message);
    job->message = NULL;
    if (output == OUTPUT_SOURCE) {
        job->message = LLVMPrintModuleToString(e->module);
        return keep(e->arena, job->message, strlen(job->message));
    }
    LLVMCodeGenFileType type = output == OUTPUT_OBJECT ? LLVMObjectFile : LLVMAssemblyFile;
    if (LLVMTargetMachineEmitToMemoryBuffer(job->machine->ref, e->module, type, &job->message, &job->buffer) ||
        job->diagnostic)
        arena_fail(e->arena, NOWHERE, WF_ERROR_INTERNAL, "LLVM failed: %s",
                   job->diagnostic ? job->diagnostic : job->message);
    return keep(e->arena, LLVMGetBufferStart(job->buffer), LLVMGetBufferSize(job->buffer));
}

static void clean_up(Job *job)
{
    LLVMDisposeMessage(job->message);
    LLVMDisposeMessage(job->diagnostic);
    if (job->buffer)
        LLVMDisposeMemoryBuffer(job->buffer);
    if (job->wrecked || !job->machine)
        return;
    LLVMDisposeBuilder(job->emitter.builder);
    LLVMContextDispose(job->emitter.context);
    machine_return(job->machine);
}

static void run_llvm(void *state)
{
    Job *job = state;
    Unit *unit = job->unit;
    address_space_require(&unit->ir.arena, UNIT_BYTES);
    job->machine = machine_take(&unit->ir.arena, unit->processor, unit->target, unit->optimizes);
    build(job, unit);
    address_space_require(&unit->ir.arena, memory_to_compile(job->emitter.module));
    if (unit->optimizes)
        optimize(job);
    unit->result = write_out(job, unit->output);
}

/* Returns the largest frame that LLVM warned of. */
static int64_t compile_with_room(Unit *unit, int64_t room)
{
    Job job = {
        .emitter = {.arena = &unit->ir.arena, .ir = &unit->ir, .target = unit->target}, .unit = unit, .room = room};
    running = &job;
    const Error *error = arena_attempt(&unit->ir.arena, WALK_NOTHING, run_llvm, &job);
    running = NULL;
    clean_up(&job);
    arena_raise(&unit->ir.arena, error);
    return job.largest_frame;
}

/* Large frames are rare, and only compiling shows them. */
static void use_llvm(void *state)
{
    static atomic_bool has_made[OUTPUT_SOURCE + 1][2];
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_fatal_errors);
    Unit *unit = state;
    int64_t largest_frame = compile_with_room(unit, 0);
    if (largest_frame)
        compile_with_room(unit, largest_frame);
    process_note_statics(&has_made[unit->output][unit->optimizes]);
}

static void use_llvm_protected(void *unit)
{
    process_protect(&((Unit *)unit)->ir.arena, use_llvm, unit);
}

void compile_unit(Unit *unit)
{
    unit->error = arena_attempt(&unit->ir.arena, WALK_NOTHING, use_llvm_protected, unit);
}

typedef struct Move {
    Arena *to;
    Bytes *bytes;
} Move;

static void move(void *state)
{
    const Move *it = state;
    *it->bytes = keep(it->to, it->bytes->start, it->bytes->size);
}

void unit_hand_over(Arena *arena, Unit *unit)
{
    if (!unit->error)
        unit->error = arena_attempt(arena, WALK_NOTHING, move, &(Move){arena, &unit->result});
    arena_free(&unit->ir.arena);
}

Bytes unit_result(Arena *arena, const Unit *unit)
{
    arena_raise(arena, unit->error);
    return unit->result;
}

Bytes compile_unit_into(Arena *arena, Unit *unit)
{
    compile_unit(unit);
    unit_hand_over(arena, unit);
    return unit_result(arena, unit);
}
