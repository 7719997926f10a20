/* Builds a formula in k with the parser of problem files. */
#include "formula/formula.h"

#include "formula/expression.h"

static bl_status parse_formula(parser *p, bl_value k, bl_value *formula)
{
    operand result = value_operand(k, NULL);
    if (!names_add(p->names, span_of("k"), &result))
        return refuse_memory(p->in);
    TRY(parse_expression(p, &result));
    TRY(lexer_expect(&p->tokens, TOKEN_END, "an operator or the end of the formula"));
    const shape size = operand_shape(p, &result);
    if (size.rank > 0)
        return refuse(p->in, result.at, "the formula must give one number, but has shape %s",
                      shape_print(&size).text);
    *formula = operand_value(p, &result);
    return parser_check(p, result.at, "");
}

bl_status formula_in_k(bl_graph *graph, const char *text, bl_value k, bl_value *formula,
                       fault *failure)
{
    if (bl_graph_status(graph) < 0)
        return fail(failure, bl_graph_status(graph), "%s", bl_graph_error(graph));
    source in = {.text = text};
    name_table names = {0};
    parser p;
    bl_status status = parser_start(&p, &in, graph, &names, "the only variable here is k");
    if (status == BL_OK)
        status = parse_formula(&p, k, formula);
    parser_release(&p);
    names_release(&names);
    bl_graph_clear_error(graph);
    if (status == BL_OK)
        return BL_OK;
    if (status == BL_NO_MEMORY)
        return fail_memory(failure);
    return fail(failure, BL_BAD_OPTION, "column %d: %s", source_place(&in, in.failed_at).column,
                in.failure.message);
}
