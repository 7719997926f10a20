# The manual's program is compiled and run, and its table of options is the library's.
set(manual ${PROJECT_SOURCE_DIR}/docs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual}/getting-started.md)
file(READ ${manual}/getting-started.md page)
string(REGEX MATCH "```c\n([^`]*)```" block "${page}")
file(GENERATE OUTPUT first_program.c CONTENT "${CMAKE_MATCH_1}")
add_executable(docs.first_program ${CMAKE_CURRENT_BINARY_DIR}/first_program.c)
target_link_libraries(docs.first_program PRIVATE bilevel::bilevel)
add_test(NAME docs.first_program COMMAND docs.first_program)

add_executable(docs.options test_options_page.c)
target_link_libraries(docs.options PRIVATE test_support)
add_test(NAME docs.options COMMAND docs.options WORKING_DIRECTORY ${manual})
