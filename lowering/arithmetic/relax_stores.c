/* Lets floats be contracted and regrouped in what is stored, but never in what bounds rest on. */
#include "lowering/arithmetic/arithmetic.h"
#include "lowering/passes.h"

static const Node *relax_run(Ir *ir, const Node *run, const Processor *processor)
{
    Nodes statements = statements_of(&run);
    EACH(statement, statements)
        if ((*statement)->op != OP_LET && buffer_of((*statement)->kids[0])->exact)
            return run;
    return run->flags & HAS_FLOAT ? relax_floats(ir, run, processor) : run;
}

const Node *relax_stores(Ir *ir, const Node *statement, const Target *target)
{
    return target_has(target, FEATURE_STRICT_FLOAT) ? statement : rewrite_runs(ir, statement, target, relax_run);
}
