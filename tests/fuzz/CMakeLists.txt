# One fuzz target for the parser, driven by a seeded mutator in the tests and by libFuzzer on demand.
file(GLOB seeds CONFIGURE_DEPENDS seeds/* ${PROJECT_SOURCE_DIR}/examples/problems/*.blp)
add_executable(fuzz.seeded target.c mutate.c)
target_link_libraries(fuzz.seeded PRIVATE bilevel_unhidden)
add_test(NAME fuzz.seeded COMMAND fuzz.seeded ${seeds})

option(BILEVEL_FUZZ "Build the parser's libFuzzer target; needs clang" OFF)
if(BILEVEL_FUZZ)
    target_compile_options(bilevel_common PRIVATE -fsanitize=fuzzer-no-link)
    target_link_options(bilevel_unhidden INTERFACE -fsanitize=fuzzer-no-link)
    add_executable(fuzz.parser target.c)
    target_link_libraries(fuzz.parser PRIVATE bilevel_unhidden)
    target_link_options(fuzz.parser PRIVATE -fsanitize=fuzzer)
endif()
