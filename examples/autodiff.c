/* Plain autodiff: the value, gradient and a Hessian-vector product of Rosenbrock's function
 * r(p) = (1 - p[0])^2 + 100 (p[1] - p[0]^2)^2. */
#include <bilevel/bilevel.h>

#include <math.h>
#include <stdio.h>

static bl_value rosenbrock(bl_graph *g, bl_value p)
{
    bl_value along = bl_sub(g, bl_scalar(g, 1), bl_at(g, p, 0));
    bl_value across = bl_sub(g, bl_at(g, p, 1), bl_square(g, bl_at(g, p, 0)));
    return bl_add(g, bl_square(g, along), bl_scale(g, 100, bl_square(g, across)));
}

/* Prints an output, and returns 1 when it equals what calculus gives. */
static int show(bl_function *function, const char *name, bl_value output, int count,
                const double *expected)
{
    double numbers[2];
    if (bl_function_read(function, output, numbers, count) != BL_OK) {
        fprintf(stderr, "%s\n", bl_function_error(function));
        return 0;
    }
    int ok = 1;
    printf("%-10s", name);
    for (int i = 0; i < count; i++) {
        printf(" %8g", numbers[i]);
        ok &= fabs(numbers[i] - expected[i]) < 1e-10;
    }
    printf("\n");
    return ok;
}

int main(void)
{
    const int64_t two = 2;
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value p = bl_data(g, "p", 1, &two);
    bl_value direction = bl_constant(g, 1, &two, (double[]){1, 0});

    bl_value value = rosenbrock(g, p);
    bl_value gradient = bl_gradient(g, value, p);
    bl_value product = bl_hessian_product(g, value, p, direction);
    bl_function *function = bl_function_create(g, 3, (bl_value[]){value, gradient, product});

    /* To evaluate elsewhere, bind and run again; only the first run compiles. */
    bl_bind(g, p, BL_F64, (double[]){-1.2, 1}, 2);
    int ok = bl_function_run(function) == BL_OK;
    if (!ok)
        fprintf(stderr, "%s\n", bl_function_error(function));
    ok = ok && show(function, "value", value, 1, (double[]){24.2}) &&
         show(function, "gradient", gradient, 2, (double[]){-215.6, -88}) &&
         show(function, "H (1, 0)", product, 2, (double[]){1330, 480});

    bl_function_destroy(function);
    bl_graph_destroy(g);
    return ok ? 0 : 1;
}
