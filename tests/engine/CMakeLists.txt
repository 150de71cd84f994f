tessera_test(engine USES tessera_engine GTest::gtest_main)
