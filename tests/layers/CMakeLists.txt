add_test(NAME layers.includes
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_includes.sh ${PROJECT_SOURCE_DIR})
