# Tests of the program as users run it: one cmocka program for each test_*.c.
add_library(cli_harness STATIC drawings.c harness.c)
target_compile_definitions(cli_harness PUBLIC _XOPEN_SOURCE=700 PROGRAM="$<TARGET_FILE:bilevel_program>"
    PRIVATE SOURCE="${PROJECT_SOURCE_DIR}")
target_compile_options(cli_harness PUBLIC ${BILEVEL_WARNINGS})
target_link_libraries(cli_harness PUBLIC bilevel_cli PkgConfig::CMOCKA)

file(GLOB tests CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS tests)
    get_filename_component(name ${source} NAME_WE)
    string(REPLACE test_ cli. name ${name})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE cli_harness)
    add_dependencies(${name} bilevel_program)
    add_test(NAME ${name} COMMAND ${name})
endforeach()

target_compile_definitions(cli.mnist PRIVATE MNIST="${BILEVEL_MNIST}")
set_tests_properties(cli.mnist cli.mpi PROPERTIES SKIP_RETURN_CODE 77)

if(MPI_C_FOUND AND MPIEXEC_EXECUTABLE)
    set(mpirun ${MPIEXEC_EXECUTABLE})
endif()
target_compile_definitions(cli.mpi PRIVATE MPIRUN="${mpirun}")
# Open MPI refuses root and more ranks than cores unless told, and it leaks at exit.
set_property(TEST cli.mpi PROPERTY ENVIRONMENT OMPI_ALLOW_RUN_AS_ROOT=1
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 MPIEXEC_TIMEOUT=120
    ASAN_OPTIONS=detect_leaks=0)
