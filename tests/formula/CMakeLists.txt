# What two of these tests need beyond the others.
target_link_options(formula.limits PRIVATE -pthread)

target_compile_definitions(formula.memory
    PRIVATE SAMPLE="${PROJECT_SOURCE_DIR}/tests/fuzz/seeds/parser/language.blp")
