/* What consumers need of a Func. */
#ifndef WEFT_LOWERING_REGIONS_H
#define WEFT_LOWERING_REGIONS_H

#include "lowering/plan/plan.h"

Region empty_region(Plan *plan, int rank);
Region copy_region(Plan *plan, Region region, int rank);
Region output_region(Plan *plan, const Producer *output);
void merge_region(Plan *plan, Region *into, Region other, int rank);

/* All that a region at an inner level covers during one iteration of an outer one. Bounding the inner figures, and not
 * inferring them anew, is what makes sure that they stay within the outer ones. */
Region region_seen_from(Plan *plan, Level *outer, const Level *inner, Region region, int rank);

/* Where the nest reaches, with those coordinates, during one iteration of the level. */
Region region_reached(Plan *plan, Level *level, const Nest *nest, const Nodes *sites, int rank);

/* The same while the stage computes the box, whatever its loops are. */
Region region_reached_from(Plan *plan, Region box, const Nest *nest, const Nodes *sites, int rank);

/* What one consumer needs in one iteration of the level. */
Region region_of_use(Plan *plan, Level *level, const Producer *producer, const Use *use);

/* Bounds on the value of a call, for a Scope that a Plan owns. */
Interval value_bounds(Scope *scope, const Node *call);

static inline const Node *interval_extent(Ir *ir, Interval interval)
{
    return make_with(ir, OP_ADD, make_sub(ir, interval.max, interval.min), 1);
}

static inline const Node *aligned_down(Ir *ir, const Node *value, const Node *modulus, const Node *remainder)
{
    return make_add(ir, make_mul(ir, make_div(ir, make_sub(ir, value, remainder), modulus), modulus), remainder);
}

static inline uint64_t interval_loops(Interval interval)
{
    return interval.min->loops | interval.max->loops;
}

static inline Interval argument_interval(Plan *plan, const BufferArgument *argument, int dim)
{
    const Node *end = make_add(plan->ir, argument->mins[dim], argument->extents[dim]);
    return interval_between(argument->mins[dim], make_with(plan->ir, OP_SUB, end, 1));
}

#endif
