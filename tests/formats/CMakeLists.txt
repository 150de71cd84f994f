tessera_test(formats USES tessera_formats GTest::gtest_main)
