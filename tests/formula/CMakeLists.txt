# What two of these tests need beyond the others, and the program in docs/problem-files.md.
target_link_options(formula.limits PRIVATE -pthread)

target_compile_definitions(formula.memory
    PRIVATE SAMPLE="${PROJECT_SOURCE_DIR}/tests/fuzz/seeds/parser/language.blp")

set(manual ${PROJECT_SOURCE_DIR}/docs/problem-files.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} page)
string(REGEX MATCH "```c\n([^`]*)```" block "${page}")
file(GENERATE OUTPUT load_problem.c CONTENT "${CMAKE_MATCH_1}")
add_executable(docs.load_problem ${CMAKE_CURRENT_BINARY_DIR}/load_problem.c)
target_link_libraries(docs.load_problem PRIVATE bilevel::bilevel)
add_test(NAME docs.load_problem
    COMMAND docs.load_problem ${PROJECT_SOURCE_DIR}/examples/problems/counter-example.blp)
set_tests_properties(docs.load_problem PROPERTIES PASS_REGULAR_EXPRESSION "F = 0.000")
