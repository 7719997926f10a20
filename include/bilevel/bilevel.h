/* libbilevel: minimise F(x, y) over x, where y minimises f(x, .). This includes the whole API. */
#ifndef BILEVEL_BILEVEL_H
#define BILEVEL_BILEVEL_H

#include <bilevel/autodiff.h>
#include <bilevel/batch.h>
#include <bilevel/graph.h>
#include <bilevel/info.h>
#include <bilevel/labels.h>
#include <bilevel/ops.h>
#include <bilevel/problem.h>
#include <bilevel/problem_file.h>
#include <bilevel/processes.h>
#include <bilevel/scan.h>
#include <bilevel/solver.h>
#include <bilevel/status.h>
#include <bilevel/table.h>
#include <bilevel/tasks.h>

#endif
