# The system's Python is the one with the system's NumPy. It cannot load a sanitized library.
find_program(BILEVEL_PYTHON python3 HINTS /usr/bin)
if(BILEVEL_PYTHON AND NOT BILEVEL_SANITIZE AND NOT BILEVEL_STATIC)
    add_test(NAME python COMMAND ${BILEVEL_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
        ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python
        SKIP_REGULAR_EXPRESSION "No module named '?(pytest|numpy|cffi)")
endif()
