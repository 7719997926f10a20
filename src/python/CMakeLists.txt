# The package is its Python files, with the library and its headers beside them.
if(SKBUILD)
    # A build's own search path ends in an empty entry, which stands for the working directory.
    set_target_properties(bilevel PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
    install(FILES $<TARGET_FILE:bilevel> DESTINATION bilevel RENAME libbilevel.so COMPONENT python)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/bilevel/ DESTINATION bilevel/include COMPONENT python)
    return()
endif()

# In a build it is made of links, for PYTHONPATH=build/python.
set(package ${PROJECT_BINARY_DIR}/python/bilevel)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/bilevel bilevel/*.py)
file(MAKE_DIRECTORY ${package})
foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/bilevel/${module} ${package}/${module} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/bilevel ${package}/include SYMBOLIC)
file(CREATE_LINK ../../libbilevel.so ${package}/libbilevel.so SYMBOLIC)
