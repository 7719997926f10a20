# A user's project. The test copies it out of the checkout, beside examples/counter_example.c.
cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES C)

find_package(bilevel 0.1 REQUIRED)
add_executable(counter_example counter_example.c)
target_link_libraries(counter_example PRIVATE bilevel::bilevel)
