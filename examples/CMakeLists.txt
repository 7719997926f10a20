# Each example is a test too: it checks its own result, and fails when that is wrong.
file(GLOB examples CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS examples)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_compile_options(${name} PRIVATE ${BILEVEL_WARNINGS})
    target_link_libraries(${name} PRIVATE bilevel::bilevel m)
    add_test(NAME example.${name} COMMAND ${name})
endforeach()

# The system's Python is the one with the system's NumPy. It cannot load a sanitized library.
find_program(BILEVEL_PYTHON python3 HINTS /usr/bin)
if(BILEVEL_PYTHON AND NOT BILEVEL_SANITIZE AND NOT BILEVEL_STATIC)
    add_test(NAME example.from_python
        COMMAND ${BILEVEL_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/from_python.py $<TARGET_FILE:bilevel>)
    set_tests_properties(example.from_python PROPERTIES
        SKIP_REGULAR_EXPRESSION "No module named 'numpy'")
endif()
if(BILEVEL_SANITIZE)
    set_tests_properties(example.svm example.tolls PROPERTIES DISABLED ON) # they would take minutes
endif()
