#include <doctest/doctest.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <ctime>
#include <latch>

#include "jit/compile/compiler_pool.hpp"
#include "jit/process/work_queue.hpp"
#include "tests/unit/processes.hpp"

using namespace opclock;
using namespace opclock::testing;

namespace {

const CompileJob quick_job{.source = "__global__ void k() {}", .arch = "sm_90"};
const CompileJob endless_job{.source = R"(
template <int N, int M> struct Tree { static constexpr int size = Tree<N - 1, 2 * M>::size + Tree<N - 1, 2 * M + 1>::size; };
template <int M> struct Tree<0, M> { static constexpr int size = 1; };
__device__ int size = Tree<28, 1>::size;)",
                             .arch = "sm_90"};

/// Waits until a compiler other than `server` is well into a compile.
pid_t busy_compiler(pid_t server) {
  pid_t found = 0;
  REQUIRE(eventually([&] {
    for (const pid_t child : children("opclock-nvrtc")) {
      clockid_t clock = 0;
      timespec used{};
      if (child == server || clock_getcpuclockid(child, &clock) != 0 || clock_gettime(clock, &used) != 0) continue;
      if (used.tv_sec > 0 || used.tv_nsec > 300'000'000) found = child;
    }
    return found != 0;
  }));
  return found;
}

}  // namespace

TEST_SUITE_BEGIN("fair share");

TEST_CASE("an owner gets a share of the slots at once, and no more while others hold the rest") {
  std::latch release(1);
  std::atomic<int> first = 0;
  std::atomic<int> second = 0;
  {
    WorkQueue queue(4);
    const auto submit = [&](std::atomic<int>& started, const std::string& owner) {
      for (int i = 0; i < 10; ++i) {
        queue.submit(
            [&] {
              ++started;
              release.wait();
            },
            owner);
      }
    };
    submit(first, "first");
    CHECK(eventually([&] { return first == 4; }));
    submit(second, "second");
    CHECK(eventually([&] { return second == 2; }));
    auto third = queue.submit([&] { return first + second; }, "third");
    CHECK(third.wait_for(std::chrono::seconds(30)) == std::future_status::ready);
    release.count_down();
    CHECK(third.get() == 6);
  }
  CHECK(first + second == 20);
}

TEST_CASE("slow compiles hold up nobody else's") {
  CompilerPool pool({.cores = 1}, {});
  const std::stop_source stop;
  auto one = pool.compile(endless_job, {.stop = stop.get_token(), .owner = "one"});
  auto two = pool.compile(endless_job, {.stop = stop.get_token(), .owner = "two"});
  CHECK_FALSE(pool.compile(quick_job, {.owner = "three"}).get().value().output.empty());
  stop.request_stop();
  CHECK(one.get().error().code == "cancelled");
  CHECK(two.get().error().code == "cancelled");
}

TEST_CASE("a batch's compiler yields only a little, and is started again when it is killed from outside") {
  CompilerPool pool({}, {});
  REQUIRE(eventually([] { return children("opclock-nvrtc").size() == 1; }));
  const pid_t server = children("opclock-nvrtc").at(0);
  auto result = pool.compile(endless_job, {.background = true});
  for (int attempt = 0; attempt < 3; ++attempt) {
    const pid_t compiler = busy_compiler(server);
    CHECK(getpriority(PRIO_PROCESS, compiler) <= getpriority(PRIO_PROCESS, 0) + 3);
    kill(compiler, SIGKILL);
    REQUIRE(eventually([&] { return !std::ranges::contains(children("opclock-nvrtc"), compiler); }));
  }
  CHECK(result.get().error().code == "compile_killed");
}

TEST_SUITE_END();
