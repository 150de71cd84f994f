# The tests of one rank mirror src/engine. Those of context/ run on several ranks, and are a suite of their own.
tessera_test(engine USES tessera_engine GTest::gtest_main)
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/context/[^/]*$")
target_sources(test_engine PRIVATE ${sources})
