/* Tolls that shorten the total travel time on a congested grid of 24 nodes and 76 links.
 *
 * Drivers from four origins settle into an equilibrium, which minimises Beckmann's potential over
 * flows that meet the demand. As a check, the Frank-Wolfe method finds it again. */
#include <bilevel/bilevel.h>

#include <math.h>
#include <stdio.h>

enum {
    COLUMNS = 6,
    NODES = 24,
    LINKS = 76,
    ORIGINS = 4
};

static const int origins[ORIGINS] = {0, 5, 14, 23};

typedef struct network {
    int from[LINKS], to[LINKS];
    double free_time[LINKS], capacity[LINKS];
    double incidence[NODES][LINKS], supply[NODES][ORIGINS];
} network;

static void build_grid(network *roads)
{
    int link = 0;
    for (int a = 0; a < NODES; a++)
        for (int b = 0; b < NODES; b++) {
            const int rows = a / COLUMNS - b / COLUMNS;
            const int columns = a % COLUMNS - b % COLUMNS;
            if (rows * rows + columns * columns != 1)
                continue;
            roads->from[link] = a;
            roads->to[link] = b;
            roads->incidence[a][link] = 1;
            roads->incidence[b][link] = -1;
            roads->free_time[link] = 2 + link * 7 % 11 / 2.0;
            roads->capacity[link] = 60 + link * 5 % 13 * 10;
            link++;
        }
    for (int origin = 0; origin < ORIGINS; origin++)
        for (int node = 0; node < NODES; node++) {
            const double trips = 10 + (node * 3 + origin) % 7 * 5;
            roads->supply[node][origin] -= trips;
            roads->supply[origins[origin]][origin] += trips;
        }
}

/* Adds an origin's trips along its cheapest routes, by Bellman and Ford. */
static void load_cheapest(const network *roads, int origin, const double *cost, double *flow)
{
    double distance[NODES];
    int arrival[NODES] = {0};
    for (int node = 0; node < NODES; node++)
        distance[node] = node == origins[origin] ? 0 : INFINITY;
    for (int i = 0; i < NODES * LINKS; i++) {
        const int link = i % LINKS;
        if (distance[roads->from[link]] + cost[link] < distance[roads->to[link]]) {
            distance[roads->to[link]] = distance[roads->from[link]] + cost[link];
            arrival[roads->to[link]] = link;
        }
    }
    for (int end = 0; end < NODES; end++)
        for (int node = end; node != origins[origin]; node = roads->from[arrival[node]])
            flow[arrival[node]] -= roads->supply[end][origin];
}

/* The total time at the equilibrium under some tolls, by the Frank-Wolfe method. */
static double time_under(const network *roads, const double *toll)
{
    double flow[LINKS] = {0};
    double total = 0;
    for (int step = 0; step < 20000; step++) {
        double cost[LINKS];
        double target[LINKS] = {0};
        total = 0;
        for (int i = 0; i < LINKS; i++) {
            const double time =
                roads->free_time[i] * (1 + 0.15 * pow(flow[i] / roads->capacity[i], 4));
            total += flow[i] * time;
            cost[i] = time + toll[i];
        }
        for (int origin = 0; origin < ORIGINS; origin++)
            load_cheapest(roads, origin, cost, target);
        for (int i = 0; i < LINKS; i++)
            flow[i] += 2.0 / (step + 2) * (target[i] - flow[i]);
    }
    return total;
}

/* Returns the tolls. */
static bl_value state_problem(bl_graph *g, const network *roads)
{
    const int64_t links[] = {LINKS};
    bl_value free_time = bl_constant(g, 1, links, roads->free_time);
    bl_value capacity = bl_constant(g, 1, links, roads->capacity);
    bl_value incidence = bl_constant(g, 2, (const int64_t[]){NODES, LINKS}, *roads->incidence);
    bl_value supply = bl_constant(g, 2, (const int64_t[]){NODES, ORIGINS}, *roads->supply);

    bl_value toll = bl_upper(g, "toll", bl_full(g, 1, links, 0));
    bl_value by_origin = bl_lower(g, "flow", bl_full(g, 2, (const int64_t[]){LINKS, ORIGINS}, 0));
    bl_set_bounds(g, toll, bl_scalar(g, 0), BL_NONE);
    bl_set_bounds(g, by_origin, bl_scalar(g, 0), BL_NONE);
    bl_add_constraint(g, BL_LOWER_LEVEL, "demand", bl_matmul(g, incidence, by_origin), BL_EQUAL_TO,
                      supply);

    bl_value flow = bl_sum_along(g, by_origin, 1);
    bl_value delay = bl_mul(g, free_time, bl_square(g, bl_square(g, bl_div(g, flow, capacity))));
    bl_value total_time = bl_dot(g, flow, bl_add(g, free_time, bl_scale(g, 0.15, delay)));
    bl_value potential =
        bl_dot(g, flow, bl_add(g, bl_add(g, free_time, toll), bl_scale(g, 0.03, delay)));
    bl_set_objectives(g, total_time, potential);
    return toll;
}

int main(void)
{
    static network roads;
    double found[LINKS] = {0};
    build_grid(&roads);
    const double untolled = time_under(&roads, found);

    bl_graph *g = bl_graph_create(BL_F64);
    bl_value toll = state_problem(g, &roads);
    bl_solver *solver = bl_solver_create(g);
    const bl_status status = bl_solver_solve(solver, NULL, NULL);
    if (status < 0 || bl_solver_read(solver, toll, found, LINKS) < 0)
        fprintf(stderr, "%s\n", bl_solver_error(solver));
    const double total = bl_solver_stat(solver, BL_STAT_UPPER);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);

    const double checked = time_under(&roads, found);
    printf("%s: the tolls lower the total time from %.1f to %.1f; by Frank-Wolfe, to %.1f\n",
           bl_status_name(status), untolled, total, checked);
    return fabs(total - checked) < 1e-4 * total && total < 0.99 * untolled ? 0 : 1;
}
