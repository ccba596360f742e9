/* How the tutorials check their own results. */
#ifndef WEFT_TUTORIALS_CHECK_H
#define WEFT_TUTORIALS_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

/* Ends the program, with the line and Weft's latest message, unless the condition holds. */
#define CHECK(condition) check_at(__FILE__, __LINE__, #condition, (condition))

/* The element of a buffer at those coordinates, as in AT(uint8_t, picture, x, y). */
#define AT(type, buffer, ...) (*(type *)wf_buffer_element(buffer, (const int32_t[]){__VA_ARGS__}))

static inline void check_at(const char *file, int line, const char *text, bool holds)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: this is false: %s\n%s\n", file, line, text, wf_last_error());
    exit(1);
}

#endif
