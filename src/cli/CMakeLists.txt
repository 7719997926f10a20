# The bilevel program. It sees the library through the public headers only.
find_package(Threads REQUIRED)
pkg_check_modules(EXIF REQUIRED IMPORTED_TARGET libexif)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(JPEG REQUIRED IMPORTED_TARGET libjpeg)
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)
pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(ZIP REQUIRED IMPORTED_TARGET libzip)
find_library(CSV_LIBRARY csv REQUIRED)

# Everything but main, so that the benchmark and the tests read data as the program does.
file(GLOB_RECURSE parts CONFIGURE_DEPENDS *.c)
list(FILTER parts EXCLUDE REGEX "/(main|memory_limit)\\.c$")
if(MPI_C_FOUND)
    list(FILTER parts EXCLUDE REGEX "/transport_none\\.c$")
else()
    list(FILTER parts EXCLUDE REGEX "/transport_mpi\\.c$")
endif()
add_library(bilevel_cli STATIC ${parts})
target_include_directories(bilevel_cli PUBLIC .)
target_compile_definitions(bilevel_cli PRIVATE _XOPEN_SOURCE=700)
target_compile_options(bilevel_cli PRIVATE ${BILEVEL_WARNINGS})
target_link_libraries(bilevel_cli
    PUBLIC bilevel::bilevel PkgConfig::JANSSON PkgConfig::JPEG PkgConfig::PNG PkgConfig::POPT
        PkgConfig::ZIP PkgConfig::ZLIB ${CSV_LIBRARY} ${UNISTRING_LIBRARY} PkgConfig::EXIF
        Threads::Threads m
    PRIVATE $<TARGET_NAME_IF_EXISTS:MPI::MPI_C>)

add_executable(bilevel_program main.c memory_limit.c)
target_compile_options(bilevel_program PRIVATE ${BILEVEL_WARNINGS})
target_link_libraries(bilevel_program PRIVATE bilevel_cli)
set_target_properties(bilevel_program PROPERTIES
    OUTPUT_NAME bilevel
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
bilevel_install_program(bilevel_program)
install(FILES ${PROJECT_SOURCE_DIR}/docs/bilevel.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
