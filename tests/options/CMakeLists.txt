tessera_test(options USES tessera_engine GTest::gtest_main)
