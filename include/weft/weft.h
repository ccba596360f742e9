/* Weft: fast image and array pipelines. This header gathers all the others. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <weft/aot.h>
#include <weft/autoschedule.h>
#include <weft/cache.h>
#include <weft/context.h>
#include <weft/expr.h>
#include <weft/field.h>
#include <weft/func.h>
#include <weft/gradient.h>
#include <weft/image.h>
#include <weft/kernel.h>
#include <weft/pipeline.h>
#include <weft/queue.h>
#include <weft/runtime.h>
#include <weft/schedule.h>
#include <weft/tape.h>
#include <weft/text.h>
#include <weft/tiles.h>

#endif
