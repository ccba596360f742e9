/* What the model knows of a value in a stage's body: its bounds, and how it moves with the stage's loops. */
#ifndef WEFT_AUTOSCHEDULE_QUANTITY_H
#define WEFT_AUTOSCHEDULE_QUANTITY_H

#include "autoschedule/outline.h"

/* A bit for each of a stage's tracks. */
typedef uint32_t Tracks;

#define EACH_TRACK(track, tracks)                                                                                \
    for (uint32_t left_##track = (tracks), track = 0; left_##track && (track = first_track(left_##track), true); \
         left_##track &= left_##track - 1)

static inline uint32_t first_track(Tracks tracks)
{
    return (uint32_t)__builtin_ctz(tracks);
}

/* The sum of the slopes times their tracks, plus something in `offset`, held to `reach`. */
typedef struct Quantity {
    uint64_t key; /* the same for equal values. It is linear, so that (x + 1) - 1 is x. */
    Reach reach;
    Ends offset;
    Tracks tracks;    /* that it depends on */
    Tracks sloped;    /* that have a slope */
    Tracks irregular; /* along which its steps are no constant */
    Tracks clamped;   /* along which the slope gives out at the edges */
    int period;       /* of a remainder that counts up along its one track; or 0 */
    bool is_exact;    /* the offset is a constant that the compiler knows, and nothing is rounded */
    bool is_loose;    /* the compiler's bounds are all of `reach`, whatever the tracks are */
    bool is_read;     /* it comes from memory */
    float slopes[MAX_TRACKS];
} Quantity;

/* How a stage's body is repeated. */
typedef struct Unrolling {
    uint8_t copies[MAX_TRACKS]; /* 0 is as 1 */
    Tracks whole;               /* each copy has the track as a constant */
    Tracks aligned;             /* the first copy is at a multiple of their number */
} Unrolling;

/* What the hashes of different kinds of things start from. */
typedef enum Salt { SALT_TRACK = 1, SALT_REAL, SALT_CALL, SALT_COPY, SALT_STORE, SALT_STEP } Salt;

static inline uint64_t salted(Salt salt, uint64_t word)
{
    return hash_mix(hash_mix(0, salt), word);
}

Ends ends_of_type(Type type);

Quantity quantity_constant(double value, Certainty certainty);
Quantity quantity_of_track(const Step *step, const Unrolling *unrolling, int track, int copy);

/* Something within those ends that depends on the operands in no way that is known. */
Quantity quantity_unknown(const Node *node, const Quantity *const *operands, Ends ends);

/* The result of any operation but a call. It adds the tracks whose alignment that rests on to `*aligns`. */
Quantity quantity_apply(Arena *arena, const Node *node, const Quantity *const *operands, const Unrolling *unrolling,
                        Tracks *aligns);

/* Its values while the tracks keep to those ends. */
Ends quantity_over(const Quantity *quantity, const Ends *tracks);

bool have_same_slopes(const Quantity *a, const Quantity *b);

static inline bool is_settled(const Quantity *quantity)
{
    return !quantity->tracks && !quantity->is_read && quantity->reach.ends.low == quantity->reach.ends.high;
}

static inline int copies_along(const Unrolling *unrolling, int track)
{
    return unrolling->copies[track] ? unrolling->copies[track] : 1;
}

#endif
