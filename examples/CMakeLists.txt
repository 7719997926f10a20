# Each example is a test too: it checks its own result, and fails when that is wrong.
file(GLOB examples CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS examples)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_compile_options(${name} PRIVATE ${BILEVEL_WARNINGS})
    target_link_libraries(${name} PRIVATE bilevel::bilevel m)
    add_test(NAME example.${name} COMMAND ${name})
endforeach()
if(BILEVEL_SANITIZE)
    set_tests_properties(example.svm example.tolls PROPERTIES DISABLED ON) # they would take minutes
endif()
