#include "comm/mpi/thread_level.hpp"

#include <gtest/gtest.h>
#include <mpi.h>

#include <string>

#include "comm/mpi/watchdog.hpp"
#include "tests/support/test_world.hpp"

namespace tessera::comm {
namespace {

int level_for_open_mpi(const std::string& version) {
  return heartbeat_thread_level("Open MPI v" + version + ", package: Open MPI Distribution, ident: " + version);
}

TEST(ThreadLevel, IsMultipleWhereOpenMpiWouldRunUcxForOneThread) {
  for (const char* version : {"3.1.6", "4.0.7", "4.1.6", "4.1.7a1", "5.0.0rc12", "5.0.0", "5.0.3"}) {
    EXPECT_EQ(level_for_open_mpi(version), MPI_THREAD_MULTIPLE) << version;
  }
}

TEST(ThreadLevel, IsSerializedElsewhere) {
  for (const char* version : {"4.1.7rc1", "4.1.7", "4.1.9a1", "4.1.10", "5.0.4", "5.0.11", "6.0.0rc1"}) {
    EXPECT_EQ(level_for_open_mpi(version), MPI_THREAD_SERIALIZED) << version;
  }
  EXPECT_EQ(heartbeat_thread_level("MPICH Version:\t4.0.2\n"), MPI_THREAD_SERIALIZED);
}

TEST(ThreadLevel, IsGivenToTheJob) {
  if (test_world().size() == 1) GTEST_SKIP() << "one rank has no heartbeat";
  const std::lock_guard lock(mpi_mutex());
  int provided = 0;
  MPI_Query_thread(&provided);
  EXPECT_GE(provided, heartbeat_thread_level());
}

}  // namespace
}  // namespace tessera::comm
