#include "src/engine/output/output_thread.hpp"

#include "src/formats/output/file.hpp"
#include "tests/formats/support.hpp"

namespace tessera {
namespace {

TEST(OutputThread, KeepsOrderAndWritesNothingAfterAFailure) {
  std::vector<int> done;
  OutputThread thread;
  for (int job = 0; job < 20; ++job) {
    thread.post([&done, job] {
      if (job == 4) throw OutputError("full");
      done.push_back(job);
    });
  }
  EXPECT_THROW(thread.drain(), OutputError);
  EXPECT_TRUE(thread.has_failed());
  EXPECT_THAT(done, testing::ElementsAre(0, 1, 2, 3));
}

}  // namespace
}  // namespace tessera
