// What suites that run on several ranks share. Every rank runs every test, in the same order.
//
// An ASSERT or a skip on only some ranks would leave the others waiting in a collective: use EXPECT for what may
// differ.
#pragma once

#include <ostream>
#include <vector>

#include "comm/transport.hpp"
#include "comm/world.hpp"

namespace tessera {

const World& test_world();

/// Collective. Host memory, and device memory if every rank has a GPU, which is then made current. Each stands for the
/// back end that uses it. Call it inside a test.
const std::vector<Memory>& available_memories();

/// Collective. For `if (!is_available(GetParam())) GTEST_SKIP();`.
bool is_available(Memory memory);

/// "host" or "device", for testing::PrintToStringParamName.
std::ostream& operator<<(std::ostream& out, Memory memory);

}  // namespace tessera
