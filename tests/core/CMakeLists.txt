tessera_test(core USES tessera_core GTest::gtest_main)
