add_test(NAME layers.direction
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.sh ${PROJECT_SOURCE_DIR}
        $<TARGET_OBJECTS:bilevel_common>
        $<$<BOOL:${BILEVEL_PROGRAM}>:$<TARGET_OBJECTS:bilevel_cli>>
    COMMAND_EXPAND_LISTS)
