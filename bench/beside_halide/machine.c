/* Measures the two limits that pipelines meet, and prints them as JSON: machine THREADS
 *
 * Build it with -O2 -march=native -ffp-contract=fast -pthread. */
#include "../../apps/stopwatch.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Enough independent sums to hide an FMA's latency, and few enough to stay in registers. */
#if defined __AVX512F__
enum { VECTOR_BYTES = 64, SUMS = 16 };
#elif defined __AVX__
enum { VECTOR_BYTES = 32, SUMS = 12 };
#elif defined __aarch64__
enum { VECTOR_BYTES = 16, SUMS = 24 };
#else
enum { VECTOR_BYTES = 16, SUMS = 12 };
#endif
enum { MAX_THREADS = 1024, ROUNDS = 10, STEPS = 1 << 24, COPY_BYTES = 1 << 29 };

typedef float Vector __attribute__((vector_size(VECTOR_BYTES)));

typedef struct Share {
    char *from, *to;
    size_t bytes;
    volatile float seed; /* keeps the compiler from knowing the sums, or dropping them */
} Share;

static void *copy(void *argument)
{
    Share *share = argument;
    return memcpy(share->to, share->from, share->bytes);
}

static void *multiply_and_add(void *argument)
{
    Share *share = argument;
    Vector half = (Vector){0} + share->seed, sums[SUMS];
    for (int i = 0; i < SUMS; i++)
        sums[i] = half + (float)i;
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 32
        for (int i = 0; i < SUMS; i++)
            sums[i] = sums[i] * half + half;
    }
    for (int i = 0; i < SUMS; i++)
        for (size_t lane = 0; lane < VECTOR_BYTES / sizeof(float); lane++)
            share->seed = sums[i][lane] / 2;
    return NULL;
}

static double best_ms(void *(*work)(void *), Share *shares, int count)
{
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t threads[MAX_THREADS];
        double start = now_ms();
        for (int i = 0; i < count; i++)
            if (pthread_create(&threads[i], NULL, work, &shares[i]) != 0) {
                fputs("machine: cannot start a thread\n", stderr);
                exit(1);
            }
        for (int i = 0; i < count; i++)
            pthread_join(threads[i], NULL);
        double time = now_ms() - start;
        best = round == 0 || time < best ? time : best;
    }
    return best;
}

int main(int argc, char **argv)
{
    long threads = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (threads < 1 || threads > MAX_THREADS) {
        fprintf(stderr, "usage: %s THREADS\n", argv[0]);
        return 2;
    }
    char *memory = malloc(2 * (size_t)COPY_BYTES);
    if (!memory) {
        perror("machine");
        return 1;
    }
    memset(memory, 1, 2 * (size_t)COPY_BYTES);
    static Share shares[MAX_THREADS];
    size_t each = COPY_BYTES / (size_t)threads;
    for (size_t i = 0; i < (size_t)threads; i++)
        shares[i] = (Share){memory + i * each, memory + COPY_BYTES + i * each, each, 0.5f};

    /* A copy reads and writes each byte, and an FMA is two operations. */
    double bytes = 2.0 * COPY_BYTES, operations = 2.0 * STEPS * SUMS * VECTOR_BYTES / sizeof(float) * (double)threads;
    printf("{\"copy_gb_s\": %.1f, \"fma_gflop_s\": %.1f}\n", bytes / best_ms(copy, shares, (int)threads) / 1e6,
           operations / best_ms(multiply_and_add, shares, (int)threads) / 1e6);
    free(memory);
    return 0;
}
