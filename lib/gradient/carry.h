/* The Func that carries adjoints back along a scan, from each iteration to those whose values it read. */
#ifndef WEFT_GRADIENT_CARRY_H
#define WEFT_GRADIENT_CARRY_H

#include "gradient/step.h"

/* It starts as the Step's adjoint, and becomes the Flow's. */
wf_func *carry_start(const Step *step, Flow *flow);

/* Gives it the update that runs the Step's backwards, and adds each Share at its leaf. There is at least one. */
void carry_back(const Step *step, const Flow *flow, wf_func *carried, Shares shares);

#endif
