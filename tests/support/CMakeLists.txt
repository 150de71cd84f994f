add_library(tessera_test_support STATIC main.cpp test_world.cpp)
target_link_libraries(tessera_test_support PUBLIC tessera_comm GTest::gmock GTest::gtest)
