/* What each element-wise function means, for the plain kernels and for folding constants. */
#include "kernels/gamma.h"
#include "kernels/kernels.h"

#include <math.h>

double map_scalar(map_id function, double a, double b, double c)
{
    switch (function) {
    case MAP_COPY:
        return a;
    case MAP_NEG:
        return -a;
    case MAP_SQRT:
        return sqrt(a);
    case MAP_EXP:
        return exp(a);
    case MAP_LOG:
        return log(a);
    case MAP_EXPM1:
        return expm1(a);
    case MAP_LOG1P:
        return log1p(a);
    case MAP_SIN:
        return sin(a);
    case MAP_COS:
        return cos(a);
    case MAP_TAN:
        return tan(a);
    case MAP_ARCTAN:
        return atan(a);
    case MAP_ERF:
        return erf(a);
    case MAP_ERFC:
        return erfc(a);
    case MAP_LGAMMA:
        return log_gamma(a);
    case MAP_TANH:
        return tanh(a);
    case MAP_SIGMOID:
        return 1 / (1 + exp(-a));
    case MAP_SOFTPLUS:
        return (a < 0 ? 0 : a) + log1p(exp(-fabs(a)));
    case MAP_ABS:
        return fabs(a);
    case MAP_SIGN:
        return (a > 0) - (a < 0);
    case MAP_RELU:
        return a < 0 ? 0 : a;
    case MAP_ADD:
        return a + b;
    case MAP_SUB:
        return a - b;
    case MAP_MUL:
        return a * b;
    case MAP_CHAIN:
        return a == 0 || b == 0 ? 0 : a * b;
    case MAP_DIV:
        return a / b;
    case MAP_POW:
        return pow(a, b);
    case MAP_ARCTAN2:
        return atan2(a, b);
    case MAP_POLYGAMMA:
        return polygamma((int)b, a);
    case MAP_MINIMUM:
        return a < b || isnan(a) ? a : b;
    case MAP_MAXIMUM:
        return a > b || isnan(a) ? a : b;
    case MAP_LESS:
        return a < b;
    case MAP_EQUAL:
        return a == b;
    case MAP_WHERE:
        return a > 0 ? b : c;
    }
    return NAN;
}
