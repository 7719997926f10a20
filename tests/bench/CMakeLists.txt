# build/bilevel-bench, and tests that its workloads give the reference norms.
find_package(OpenMP REQUIRED COMPONENTS C)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(bilevel-bench ${sources})
target_compile_options(bilevel-bench PRIVATE ${BILEVEL_WARNINGS})
target_link_libraries(bilevel-bench PRIVATE bilevel_cli OpenMP::OpenMP_C)
set_source_files_properties(peak.c PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast")
set_target_properties(bilevel-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

function(add_norm_test workload)
    add_test(NAME bench.${workload} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_norm.sh
        $<TARGET_FILE:bilevel-bench> ${workload} ${ARGN})
    set_tests_properties(bench.${workload} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

foreach(workload clean-rhg clean-bda clean-cg clean-mlp-bda fewshot-bda maml)
    add_norm_test(${workload} --data=${BILEVEL_MNIST})
endforeach()
foreach(workload tiny-bda logistic sparse lasso classes-3 ragged swapped by-hand)
    add_norm_test(${workload})
endforeach()
