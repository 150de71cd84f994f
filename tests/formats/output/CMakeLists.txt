tessera_test(output USES tessera_formats GTest::gtest_main)
