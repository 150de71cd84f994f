tessera_test(cli USES tessera_cli GTest::gtest_main)
