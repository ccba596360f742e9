/* The version, statuses, errors and element types: what every other header builds on.
 *
 * A struct of options or of results may gain members at its end. So a function that takes or fills one is inline, and
 * gives the struct's size to an exported NAME_sized, which is the one for other languages to call. Options that the
 * caller lacks count as 0, and those that the library lacks must be 0. Results that the library lacks become 0. */
#ifndef WEFT_BASE_H
#define WEFT_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define WF_API extern "C" __attribute__((visibility("default")))
#else
#define WF_API __attribute__((visibility("default")))
#endif

/* The version of these headers. WF_VERSION is a string, such as "1.2.0", and wf_version() gives the library's. */
#define WF_VERSION_MAJOR 0
#define WF_VERSION_MINOR 1
#define WF_VERSION_PATCH 0
#define WF_VERSION WF_DIGITS_(WF_VERSION_MAJOR) "." WF_DIGITS_(WF_VERSION_MINOR) "." WF_DIGITS_(WF_VERSION_PATCH)

/* The most dimensions that a Func or a buffer can have. */
#define WF_MAX_RANK 16

typedef enum wf_status {
    WF_OK,
    WF_ERROR_MEMORY,     /* an allocation failed */
    WF_ERROR_ARGUMENT,   /* a wrong argument to a function or to a pipeline */
    WF_ERROR_SYNTAX,     /* text that does not parse */
    WF_ERROR_DEFINITION, /* an algorithm with wrong types, names or ranks */
    WF_ERROR_SCHEDULE,   /* a schedule that is impossible, or could change the result */
    WF_ERROR_BOUNDS,     /* a buffer that is too small, or a broken promise about sizes */
    WF_ERROR_REQUIRE,    /* a `require` or an extern stage failed */
    WF_ERROR_FILE,       /* a file that cannot be read, decoded or written */
    WF_ERROR_TARGET,     /* an unknown target, or one that this machine cannot run */
    WF_ERROR_LIMIT,      /* input past a stated limit */
    WF_ERROR_INTERNAL,   /* a bug in Weft */
    WF_ERROR_DEVICE      /* a GPU or its driver failed */
} wf_status;

typedef enum wf_type {
    WF_BOOL = 1,
    WF_U8,
    WF_U16,
    WF_U32,
    WF_U64,
    WF_I8,
    WF_I16,
    WF_I32,
    WF_I64,
    WF_F16,
    WF_F32,
    WF_F64
} wf_type;

/* A place in the caller's source. The column is 0 in C, and the file is null where there is no place. */
typedef struct wf_site {
    const char *file;
    int line, column;
} wf_site;

/* The message of this thread's latest failure, or "". It lasts until the thread's next failure. */
WF_API const char *wf_last_error(void);

/* The status of this thread's latest failure, for calls that return a pointer. */
WF_API wf_status wf_last_status(void);

/* The status as C spells it, such as "WF_ERROR_FILE", or "an unknown status". */
WF_API const char *wf_status_name(wf_status status);

/* The type's name in the language, such as "u8", or null if it is no type. */
WF_API const char *wf_type_name(wf_type type);

/* The bytes that one element takes in a buffer (1 for bool), or 0 if it is no type. */
WF_API size_t wf_type_size(wf_type type);

/* Frees text that Weft has returned. Null is allowed. free() does the same in a program that shares Weft's malloc. */
WF_API void wf_free(void *text);

/* The rest is private. */

#define WF_DIGITS_(number) WF_QUOTED_(number)
#define WF_QUOTED_(token) #token

/* What is known of each wf_type: X(NAME, name, kind, bits, the C type that holds it, NumPy's code). */
#define WF_TYPES_(X)                           \
    X(BOOL, "bool", BOOL, 1, "bool", "b1")     \
    X(U8, "u8", UINT, 8, "uint8_t", "u1")      \
    X(U16, "u16", UINT, 16, "uint16_t", "u2")  \
    X(U32, "u32", UINT, 32, "uint32_t", "u4")  \
    X(U64, "u64", UINT, 64, "uint64_t", "u8")  \
    X(I8, "i8", INT, 8, "int8_t", "i1")        \
    X(I16, "i16", INT, 16, "int16_t", "i2")    \
    X(I32, "i32", INT, 32, "int32_t", "i4")    \
    X(I64, "i64", INT, 64, "int64_t", "i8")    \
    X(F16, "f16", FLOAT, 16, "uint16_t", "f2") \
    X(F32, "f32", FLOAT, 32, "float", "f4")    \
    X(F64, "f64", FLOAT, 64, "double", "f8")

#define WF_COUNT_TYPE_(NAME, name, kind, bits, c_type, npy_code) WF_PLACE_OF_##NAME##_,
enum { WF_TYPES_(WF_COUNT_TYPE_) WF_TYPE_COUNT_ };

/* A temporary array of those items, and their number. C++ cannot take the address of a compound literal. */
#ifdef __cplusplus
extern "C++" {
template <typename T, size_t N> inline const T *wf_array_(const T (&items)[N])
{
    return items;
}
template <typename T, size_t N> char (&wf_length_(const T (&items)[N]))[N];
}
#define WF_ARRAY_(T, ...) wf_array_<T>({__VA_ARGS__})
#define WF_LENGTH_(T, ...) (int)sizeof(wf_length_<T>({__VA_ARGS__}))
#else
#define WF_ARRAY_(T, ...) ((T const[]){__VA_ARGS__})
#define WF_LENGTH_(T, ...) (int)(sizeof((T const[]){__VA_ARGS__}) / sizeof(T))
#endif

#endif
