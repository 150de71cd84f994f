tessera_test(cpu USES tessera_cpu GTest::gtest_main)
