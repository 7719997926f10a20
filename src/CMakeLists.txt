# The library. Its objects are a target of their own, so that tests can reach the internals.
find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET sleef)
pkg_check_modules(NLOPT REQUIRED IMPORTED_TARGET nlopt)
pkg_check_modules(CLP REQUIRED clp)
find_library(CLP_LIBRARY Clp HINTS ${CLP_LIBRARY_DIRS} REQUIRED)
find_path(SUITESPARSE_HEADERS ldl.h PATH_SUFFIXES suitesparse REQUIRED)
find_library(AMD_LIBRARY amd REQUIRED)
find_library(LDL_LIBRARY ldl REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

add_library(bilevel_internal INTERFACE)
target_include_directories(bilevel_internal INTERFACE . ../include)
target_include_directories(bilevel_internal SYSTEM INTERFACE ${SUITESPARSE_HEADERS} ${CLP_INCLUDE_DIRS})
target_link_libraries(bilevel_internal
    INTERFACE OpenMP::OpenMP_C PkgConfig::OPENBLAS PkgConfig::SLEEF PkgConfig::NLOPT
        ${AMD_LIBRARY} ${LDL_LIBRARY} ${CLP_LIBRARY} ${UNISTRING_LIBRARY} m)

function(bilevel_objects name)
    add_library(${name} OBJECT ${ARGN})
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${name} PRIVATE
        ${BILEVEL_WARNINGS} -fno-semantic-interposition -fno-math-errno)
    target_link_libraries(${name} PRIVATE bilevel_internal)
    set_property(GLOBAL APPEND PROPERTY BILEVEL_OBJECTS $<TARGET_OBJECTS:${name}>)
    set_property(GLOBAL APPEND PROPERTY BILEVEL_OBJECT_TARGETS ${name})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS */*.c solvers/*/*.c solvers/drivers/*/*.c)
list(FILTER sources EXCLUDE REGEX /cli/[^/]*$)
bilevel_objects(bilevel_common ${sources})
target_compile_definitions(bilevel_common PRIVATE BILEVEL_VERSION="${PROJECT_VERSION}")

# Kernels are written once, and compiled for each real type and instruction set.
file(GLOB plain_kernels CONFIGURE_DEPENDS kernels/plain/*.c)
file(GLOB tuned_kernels CONFIGURE_DEPENDS kernels/tuned/*.c)
set(kernel_sets plain baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND kernel_sets avx2 avx512)
endif()
# Their blocks become registers only when the loops are unrolled, whatever the type of build.
set(flags_baseline -O3 -ffp-contract=fast)
if(BILEVEL_SANITIZE)
    list(APPEND flags_baseline -g1) # tracking their variables takes a third of the build
endif()
set(flags_avx2 ${flags_baseline} -march=x86-64-v3)
set(flags_avx512 ${flags_baseline} -march=x86-64-v4)
foreach(set IN LISTS kernel_sets)
    foreach(bits 32 64)
        set(target bilevel_${set}_f${bits})
        if(set STREQUAL plain)
            bilevel_objects(${target} ${plain_kernels})
        else()
            bilevel_objects(${target} ${tuned_kernels})
        endif()
        target_compile_definitions(${target}
            PRIVATE REAL_BITS=${bits} KERNEL_SET=${set}_f${bits} KERNEL_NAME="${set}")
        target_compile_options(${target} PRIVATE ${flags_${set}})
    endforeach()
endforeach()
get_property(objects GLOBAL PROPERTY BILEVEL_OBJECTS)

if(BILEVEL_STATIC)
    # One object in which only the API is global, so that no internal name meets one of the user's.
    get_property(object_targets GLOBAL PROPERTY BILEVEL_OBJECT_TARGETS)
    add_custom_command(OUTPUT bilevel.o
        COMMAND ${CMAKE_LINKER} -r -d -o bilevel.o ${objects}
        COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=bl_* bilevel.o
        DEPENDS ${object_targets} ${objects} COMMAND_EXPAND_LISTS VERBATIM)
    add_library(bilevel STATIC bilevel.o)
    set(needed ${OpenMP_C_LIBRARIES} ${OPENBLAS_LINK_LIBRARIES} ${SLEEF_LINK_LIBRARIES}
        ${NLOPT_LINK_LIBRARIES} ${AMD_LIBRARY} ${LDL_LIBRARY} ${CLP_LIBRARY} ${UNISTRING_LIBRARY} -lm)
    target_link_libraries(bilevel INTERFACE ${needed})
    list(JOIN needed " " static_libraries)
else()
    add_library(bilevel SHARED ${objects})
    target_link_libraries(bilevel PRIVATE bilevel_internal)
    target_link_options(bilevel PRIVATE
        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
add_library(bilevel::bilevel ALIAS bilevel)
target_include_directories(bilevel INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(bilevel PROPERTIES
    LINKER_LANGUAGE C
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(BILEVEL_TESTS)
    add_library(bilevel_unhidden STATIC ${objects})
    target_link_libraries(bilevel_unhidden PUBLIC bilevel_internal)
endif()

include(packaging/install.cmake)
