/* The list of methods, in the order of the words of the option "method". */
#include "solvers/method.h"

extern const method method_rhg, method_trhg, method_bda, method_cg, method_neumann;
extern const method method_maml, method_fomaml, method_meta_sgd, method_reptile;

const method *method_of(const options *settings)
{
    static const method *const methods[] = {
        &method_rhg,  &method_trhg,   &method_bda,      &method_cg,      &method_neumann,
        &method_maml, &method_fomaml, &method_meta_sgd, &method_reptile,
    };
    return methods[settings->method];
}
