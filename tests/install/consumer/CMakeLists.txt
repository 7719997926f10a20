# A user's project. The test copies it out of the checkout, beside examples/counter_example.c.
cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES C)

if(REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(bilevel GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
    FetchContent_MakeAvailable(bilevel)
else()
    find_package(bilevel 0.1 REQUIRED)
endif()
add_executable(counter_example counter_example.c)
target_link_libraries(counter_example PRIVATE bilevel::bilevel)
