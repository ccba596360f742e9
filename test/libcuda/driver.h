/* What the stand-in's files share. One lock guards all of it. */
#ifndef WEFT_TEST_LIBCUDA_DRIVER_H
#define WEFT_TEST_LIBCUDA_DRIVER_H

#include "libcuda/standin.h"
#include "support/arena.h"

enum {
    CU_INVALID_VALUE = 1,
    CU_NOT_INITIALIZED = 3,
    CU_INVALID_DEVICE = 101,
    CU_INVALID_CONTEXT = 201,
    CU_INVALID_PTX = 218,
    CU_INVALID_HANDLE = 400,
    CU_NOT_FOUND = 500,
    CU_ILLEGAL_ADDRESS = 700,
    CU_LAUNCH_FAILED = 719
};

typedef struct Context {
    int device, users;
    int failure; /* of a kernel, which spoils all later calls */
    size_t bytes_held;
} Context;

#define DEVICE_BYTES ((size_t)8 << 30)

extern StandinCounts counts;

/* contexts.c */

/* What a call needs: nothing, cuInit, or a current context that no kernel has spoiled. */
typedef enum Needs { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT } Needs;

/* Takes the lock, and says whether the call can go ahead. */
int begin_call(Needs needs, bool may_fail);
int end_call(int status);

/* The body of a function of the API, which returns the expression's status. Nothing stops one that gives back. */
#define CALL(needs, ...)                   \
    int status_ = begin_call(needs, true); \
    return end_call(status_ ? status_ : (__VA_ARGS__))
#define GIVE_BACK(...)                           \
    int status_ = begin_call(NEEDS_INIT, false); \
    return end_call(status_ ? status_ : (__VA_ARGS__))

Context *current_context(void);
int device_attribute(int device, int attribute);

/* Prints and counts it, and returns the status. */
int mistake(int status, const char *format, ...) PRINTF_LIKE(2, 3);

/* Zeroed memory. A test cannot go on without it. */
void *take_memory(size_t bytes);

/* handles.c. Each thing that a context holds starts with one. */

typedef enum HandleKind { HANDLE_MEMORY, HANDLE_PINNED, HANDLE_STREAM, HANDLE_MODULE } HandleKind;

typedef struct Handle {
    struct Handle *next;
    HandleKind kind;
    Context *context;
} Handle;

void *handle_new(HandleKind kind, size_t bytes);
Handle *handles_of(HandleKind kind);

/* A mistake unless the handle is live, of that kind and, if there is a context, of that one. */
int handle_check(const void *handle, HandleKind kind, const Context *context);
void handle_free(Handle *handle);
int report_leaks(const Context *context);

/* memory.c */

/* Where those bytes really are, or null unless they lie in one allocation of the context. */
char *device_bytes(const Context *context, uint64_t address, uint64_t count);

/* streams.c */

/* Its maker embeds it as the first member of a block from take_memory, which is freed once it has run. */
typedef struct Command {
    struct Command *next;
    Context *context;
    uint64_t number; /* in the order of all streams' calls */
    int (*run)(struct Command *work);
} Command;

/* Frees the work if the stream is no good. */
int enqueue(void *handle, Command *work);
int finish_stream(void *handle);
void finish_all_streams(void);

#endif
