#include "src/engine/output/output_thread.hpp"

#include <future>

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

TEST(OutputThread, RowsOfTextDoNotWaitForALongWrite) {
  std::promise<void> disk;
  const std::future<void> written = disk.get_future();
  int rows = 0;
  OutputThread thread;
  for (int frame = 0; frame < 3; ++frame) {
    thread.post([&written] { written.wait(); });
    for (int row = 0; row < 100; ++row) thread.post([&rows] { ++rows; }, OutputThread::Size::small);
  }
  EXPECT_EQ(rows, 0);
  disk.set_value();
  thread.drain();
  EXPECT_EQ(rows, 300);
}

}  // namespace
}  // namespace tessera
