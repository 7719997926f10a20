/* A trained x at work on new tasks. */
#include "fewshot/learner.h"

#include "program.h"

bl_status learner_create(learner *self, const learner_settings *settings)
{
    const char *const options[][2] = {
        {"adapt", "on"},
        {"method", settings->method},
        {"lower-step", settings->lower_step},
        {"inner", settings->inner},
        {"momentum", settings->momentum},
        {"threads", settings->threads},
        {"kernels", settings->kernels},
    };
    network_spec spec = settings->network;
    /* A few steps on batches would miss some classes. A plain network takes more steps. */
    if (!spec.is_plain)
        spec.batch_rows = 0;
    self->network = network_create(&spec);
    self->solver = or_exit(bl_solver_create(self->network.graph));
    bl_status status = bl_solver_set_number(self->solver, "K", (double)settings->network.steps);
    if (status == BL_OK)
        status = bl_solver_set_number(self->solver, "seed", (double)settings->network.seed);
    for (size_t i = 0; i < COUNT_OF(options) && status == BL_OK; i++)
        status = bl_solver_set(self->solver, options[i][0], options[i][1]);
    return status;
}

void learner_destroy(learner *self)
{
    bl_solver_destroy(self->solver);
    network_destroy(&self->network);
}

bl_status learner_predict(learner *self, const float *support, const int32_t *support_labels,
                          const float *queries, double *logits)
{
    const network *task = &self->network;
    bl_graph *g = task->graph;
    bl_bind(g, task->support, BL_F32, support, bl_size(g, task->support));
    bl_bind(g, task->support_labels, BL_I32, support_labels, task->spec.support_rows);
    bl_bind(g, task->queries, BL_F32, queries, bl_size(g, task->queries));
    return bl_solver_read(self->solver, task->logits, logits, bl_size(g, task->logits));
}
