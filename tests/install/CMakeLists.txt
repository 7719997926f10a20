# A sanitized library cannot be loaded by the ordinary programs that these tests build.
if(BILEVEL_SANITIZE OR BILEVEL_STATIC)
    return()
endif()
add_test(NAME install.package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_install.sh
    ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR} ${PROJECT_VERSION})
add_test(NAME install.archives COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_archives.sh
    ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
set_tests_properties(install.archives PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME install.fetch COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_fetch.sh
    ${PROJECT_SOURCE_DIR} -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER} -DBILEVEL_STATIC=ON)
