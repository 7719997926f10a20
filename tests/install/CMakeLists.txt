# A sanitized library cannot be loaded by the ordinary programs that this test builds.
if(NOT BILEVEL_SANITIZE)
    add_test(NAME install.package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_install.sh
        ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR} ${PROJECT_VERSION})
endif()
