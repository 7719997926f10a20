# Installs the library, its headers, a CMake package and bilevel.pc. Every path in them is
# relative, so the installed tree works under any --prefix and after a move.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bilevel)
install(TARGETS bilevel EXPORT bilevel)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/bilevel TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

# The library's dependencies are private, so its exported target is the whole package.
install(EXPORT bilevel NAMESPACE bilevel:: FILE bilevelConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(${CMAKE_CURRENT_BINARY_DIR}/bilevelConfigVersion.cmake
    COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/bilevelConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/bilevel.pc.in bilevel.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/bilevel.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Installs a program that finds the library from its own place.
function(bilevel_install_program target)
    file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/${lib_from_bin})
    install(TARGETS ${target})
endfunction()
