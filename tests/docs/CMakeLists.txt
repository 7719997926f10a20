# The manual's programs and commands are run, and its table of options is the library's.
set(manual ${PROJECT_SOURCE_DIR}/docs)

# Runs the first block of C on a page, with the arguments that follow.
function(add_page_program name page expected)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
    file(READ ${page} text)
    string(REGEX MATCH "```c\n([^`]*)```" block "${text}")
    file(GENERATE OUTPUT ${name}.c CONTENT "${CMAKE_MATCH_1}")
    add_executable(docs.${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
    target_link_libraries(docs.${name} PRIVATE bilevel::bilevel)
    add_test(NAME docs.${name} COMMAND docs.${name} ${ARGN})
    set_tests_properties(docs.${name} PROPERTIES PASS_REGULAR_EXPRESSION ${expected})
endfunction()

add_page_program(readme ${PROJECT_SOURCE_DIR}/README.md "rhg: x = 0.500\nbda: x = 1.000")
add_page_program(tutorial ${manual}/tutorial.md "penalty is 2.0000")
add_page_program(load_problem ${manual}/problem-files.md "F = 0.000"
    ${PROJECT_SOURCE_DIR}/examples/problems/counter-example.blp)

if(BILEVEL_PROGRAM)
    add_test(NAME docs.commands COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_commands.sh
        ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
endif()

add_executable(docs.options test_options_page.c)
target_link_libraries(docs.options PRIVATE test_support)
add_test(NAME docs.options COMMAND docs.options WORKING_DIRECTORY ${manual})
