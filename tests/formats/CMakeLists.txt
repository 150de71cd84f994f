tessera_test(formats USES tessera_formats GTest::gtest_main)
target_compile_definitions(test_formats PRIVATE TESSERA_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
