# One cmocka program for each test_*.c in the folders that mirror the library's.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC bilevel_unhidden PkgConfig::CMOCKA)

foreach(folder core kernels graph ops structure compile formula tape solvers table labels)
    file(GLOB tests CONFIGURE_DEPENDS ${folder}/test_*.c)
    foreach(source IN LISTS tests)
        get_filename_component(name ${source} NAME_WE)
        string(REPLACE test_ ${folder}. name ${name})
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE test_support)
        add_test(NAME ${name} COMMAND ${name})
    endforeach()
endforeach()

foreach(test formula.memory solvers.memory)
    target_sources(${test} PRIVATE support/allocations/allocations.c)
    foreach(function malloc calloc realloc aligned_alloc strdup strndup open_memstream free)
        target_link_options(${test} PRIVATE LINKER:--wrap=${function})
    endforeach()
endforeach()

# A locale with a decimal comma.
add_test(NAME solvers.host.locale COMMAND localedef -i de_DE -f ISO-8859-1 ./comma)
set_tests_properties(solvers.host.locale PROPERTIES FIXTURES_SETUP comma)
set_tests_properties(solvers.host PROPERTIES
    FIXTURES_REQUIRED comma ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(formula)
add_subdirectory(fuzz)
add_subdirectory(layers)
if(BILEVEL_PROGRAM)
    set(BILEVEL_MNIST "$ENV{BILEVEL_MNIST}"
        CACHE PATH "MNIST's folder; the tests that need it skip when it is not there")
    add_subdirectory(bench)
    add_subdirectory(cli)
    add_subdirectory(install)
endif()
add_subdirectory(docs)
add_subdirectory(python)
