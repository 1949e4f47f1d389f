#include "jit/gpu/gpu_pool.hpp"

#include <doctest/doctest.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <future>

#include "jit/gpu/spare_worker.hpp"
#include "tests/unit/processes.hpp"

using namespace opclock;
using namespace opclock::testing;
namespace fs = std::filesystem;

namespace {

const std::string one_gpu = "gpu 90 132 Fake H100\n";
const std::string two_gpus = one_gpu + "gpu 89 128 Fake 4090\n";
const std::string first = "GPU-00000000-0000-0000-0000-000000000000";
const std::string second = "GPU-00000000-0000-0000-0000-000000000001";

/// While it lives, new workers load the fake driver.
struct FakeMachine {
  explicit FakeMachine(const std::string& description) {
    fs::copy(fs::read_symlink("/proc/self/exe").parent_path() / "fake_driver/libcuda.so.1", folder.path());
    describe(description);
    setenv("LD_LIBRARY_PATH", (folder.path().string() + ":" + before).c_str(), 1);
  }
  ~FakeMachine() { setenv("LD_LIBRARY_PATH", before.c_str(), 1); }
  void describe(const std::string& description) const { write_file(folder.path() / "fake_driver.conf", description); }

  TemporaryFolder folder;
  std::string before = std::getenv("LD_LIBRARY_PATH") != nullptr ? std::getenv("LD_LIBRARY_PATH") : "";
};

GpuJob echo(const std::string& words = "", std::uint64_t writer = 0) {
  return {.modules = {"echo " + words},
          .launches = {{.kernel = "echo", .arguments = "present", .buffer_bytes = 4096, .read_bytes = 7}},
          .writer = writer};
}

std::string answer(GpuPool& pool, const std::string& uuid, const GpuJob& job = echo(), const JobControl& control = {}) {
  const GpuResult result = pool.run(uuid, job, control);
  return result ? result->at(0) : result.error().code + ": " + result.error().message;
}

std::vector<pid_t> context_holders() { return children("opclock-gpu-ctx"); }

bool spare_gets_ready() {
  return eventually([] { return context_holders().size() == 2; });
}

}  // namespace

TEST_SUITE_BEGIN("gpu");

TEST_CASE("a machine without a GPU says so") {
  const FakeMachine machine("");
  GpuPool pool({});
  CHECK(pool.gpus().empty());
  CHECK(pool.absence().contains("starting the NVIDIA driver"));
  CHECK(answer(pool, first).starts_with("gpu_unavailable"));
}

TEST_CASE("each launch starts with a zeroed buffer and returns its bytes") {
  const FakeMachine machine(two_gpus);
  GpuPool pool({});
  REQUIRE(pool.gpus().size() == 2);
  const GpuInfo info = pool.gpus()[1].info;
  CHECK(info.name == "Fake 4090");
  CHECK(info.uuid == second);
  CHECK(info.arch == "sm_89");
  CHECK(info.sm_count == 128);

  GpuJob job = echo();
  job.modules.emplace_back("echo");
  job.launches.push_back({.module = 1, .kernel = "echo", .arguments = "ab", .buffer_bytes = 9 << 20, .read_bytes = 4});
  job.launches.push_back({.kernel = "echo"});
  CHECK(pool.run(second, job, {}).value() == std::vector<std::string>{"present", {"ab\0\0", 4}, ""});
}

TEST_CASE("a fault fails one job, names its cause, and leaves the GPU working") {
  const FakeMachine machine(one_gpu);
  GpuPool pool({.gpu_timeout_ms = 1500});
  const std::vector<std::array<std::string, 3>> cases{
      {"fake_illegal_address", "gpu_fault", "illegal address"},
      {"fake_trap", "gpu_fault", "trap"},
      {"fake_assert", "gpu_fault", "Assertion `a < b` failed"},
      {"fake_stack_overflow", "gpu_fault", "stack overflow"},
      {"fake_crash", "gpu_fault", "crashed"},
      {"fake_endless_loop", "gpu_timeout", "infinite loop"},
      {"fake_printf_flood", "gpu_output", "printf"},
      {"fake_out_of_memory", "gpu_memory", "out of memory"},
  };
  for (const auto& [word, code, cause] : cases) {
    const std::string failure = answer(pool, first, echo(word));
    CAPTURE(failure);
    CHECK(failure.starts_with(code));
    CHECK(failure.contains(cause));
    CHECK(answer(pool, first) == "present");
    // The worker and its spare.
    CHECK(context_holders().size() <= 2);
  }
}

TEST_CASE("a job survives its worker being killed") {
  const FakeMachine machine(one_gpu);
  GpuPool pool({});
  CHECK(answer(pool, first) == "present");
  REQUIRE(spare_gets_ready());
  for (const pid_t worker : children("opclock-gpu")) kill(worker, SIGKILL);
  CHECK(answer(pool, first) == "present");
}

TEST_CASE("no other run gets the context of one that writes to memory") {
  const FakeMachine machine(one_gpu);
  GpuPool pool({});
  CHECK(answer(pool, first, echo("fake_wild_write", 1)) == "damaged");
  CHECK(answer(pool, first, echo("", 2)) == "present");
  CHECK(answer(pool, first, echo("fake_wild_write", 2)) == "damaged");
  CHECK(answer(pool, first) == "present");
}

TEST_CASE("the run after one that writes to memory finds a context ready") {
  const FakeMachine machine(one_gpu);
  GpuPool pool({});
  pool.expect(first);
  REQUIRE(spare_gets_ready());
  const std::vector<pid_t> before = context_holders();
  CHECK(answer(pool, first, echo("fake_wild_write", 1)) == "damaged");
  CHECK(answer(pool, first) == "present");
  const auto is_older = [&](pid_t holder) { return std::ranges::contains(before, holder); };
  CHECK(std::ranges::count_if(context_holders(), is_older) == 1);
  CHECK(spare_gets_ready());
}

TEST_CASE("no spare context is made while a job runs") {
  const FakeMachine machine(one_gpu);
  SpareWorker spare({}, first, std::make_unique<Worker>(true));
  {
    const auto job = spare.hold_off();
    spare.prepare();
    REQUIRE(eventually([] { return children("opclock-gpu").size() == 1; }));
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    CHECK(context_holders().empty());
  }
  REQUIRE(eventually([] { return context_holders().size() == 1; }));
  const std::vector<pid_t> prepared = context_holders();
  const auto worker = spare.take();
  CHECK(context_holders() == prepared);
  const GpuResult result = worker->run(echo(), 10'000).value_or(std::unexpected(cancelled()));
  CHECK(result.value().at(0) == "present");
}

TEST_CASE("a GPU that refuses a second context stays in use") {
  const FakeMachine machine(one_gpu + "launch_ms 1500");
  GpuPool pool({});
  auto running = std::async(std::launch::async, [&] { return answer(pool, first); });
  REQUIRE(eventually([] { return context_holders().size() == 1 && children("opclock-gpu").size() == 2; }));
  const std::vector<pid_t> workers = children("opclock-gpu");
  const std::vector<pid_t> holders = context_holders();
  // The spare is held up until the GPU refuses contexts.
  const pid_t spare = workers.at(workers.at(0) == holders.at(0) ? 1 : 0);
  kill(spare, SIGSTOP);
  CHECK(running.get() == "present");
  machine.describe(one_gpu + "broken 0");
  kill(spare, SIGCONT);
  // Another takes the place of the spare that was refused.
  REQUIRE(eventually([&] { return children("opclock-gpu").size() == 2 && children("opclock-gpu") != workers; }));
  CHECK(pool.gpus()[0].up);
  machine.describe(one_gpu);
  CHECK(answer(pool, first, echo("fake_wild_write", 1)) == "damaged");
  CHECK(answer(pool, first) == "present");
  CHECK(context_holders().size() == 1);
  CHECK(context_holders() != holders);
}

TEST_CASE("a process that answers one call keeps no spare") {
  const FakeMachine machine(one_gpu);
  {
    GpuPool pool({.keep_warm = false});
    CHECK(answer(pool, first, echo("fake_wild_write", 1)) == "damaged");
    CHECK(answer(pool, first) == "present");
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    CHECK(children("opclock-gpu").size() == 1);
  }
  CHECK(eventually([] { return context_holders().empty(); }));
}

TEST_CASE("a writing run's jobs go ahead of others, each of which would cost a new context") {
  const FakeMachine machine(one_gpu + "launch_ms 1000");
  GpuPool pool({});
  const auto start = [&](const GpuJob& job) {
    return std::async(std::launch::async, [&pool, job] { return answer(pool, first, job); });
  };
  auto running = start(echo("fake_wild_write", 1));
  REQUIRE(eventually([] { return context_holders().size() == 1; }));
  auto other = start(echo());
  other.wait_for(std::chrono::milliseconds(50));
  CHECK(answer(pool, first, echo("", 1)) == "damaged");
  CHECK(running.get() == "damaged");
  CHECK(other.get() == "present");
}

TEST_CASE("GPUs work side by side, and a waiting job can be cancelled") {
  const FakeMachine machine(two_gpus);
  GpuPool pool({.gpu_timeout_ms = 60'000});
  auto stuck = std::async(std::launch::async, [&] { return answer(pool, first, echo("fake_endless_loop")); });
  REQUIRE(eventually([] { return context_holders().size() == 1; }));
  const pid_t busy = context_holders().at(0);
  CHECK(answer(pool, second) == "present");

  const std::stop_source stop;
  auto waiting =
      std::async(std::launch::async, [&] { return answer(pool, first, echo(), {.stop = stop.get_token()}); });
  CHECK(waiting.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout);
  stop.request_stop();
  CHECK(waiting.get().starts_with("cancelled"));

  machine.describe(two_gpus + "broken 0");
  kill(busy, SIGKILL);
  CHECK(stuck.get().starts_with("gpu_unavailable"));
}

TEST_CASE("a foreground job goes ahead of a batch") {
  const FakeMachine machine(one_gpu + "launch_ms 100");
  GpuPool pool({});
  std::atomic<int> finished = 0;
  const std::stop_source stop;
  std::vector<std::jthread> batch;
  batch.reserve(40);
  while (batch.size() < 40) {
    batch.emplace_back([&] {
      answer(pool, first, echo(), {.stop = stop.get_token(), .background = true});
      ++finished;
    });
  }
  REQUIRE(eventually([&] { return finished >= 2; }));
  CHECK(answer(pool, first) == "present");
  CHECK(finished < 30);
  stop.request_stop();
}

TEST_CASE("a GPU that fails is taken out, and comes back by itself") {
  const FakeMachine machine(two_gpus);
  GpuPool pool({.gpu_retry_ms = 100});
  CHECK(answer(pool, first) == "present");
  machine.describe(two_gpus + "broken 0");
  CHECK(answer(pool, first).starts_with("gpu_unavailable"));
  CHECK_FALSE(pool.gpus()[0].up);
  CHECK_FALSE(pool.gpus()[0].problem.empty());
  CHECK(answer(pool, second) == "present");
  machine.describe(two_gpus);
  CHECK(eventually([&] { return pool.gpus()[0].up; }));
  CHECK(answer(pool, first) == "present");
}

TEST_CASE("a GPU that fails while idle is taken out, and a check leaves no context behind") {
  const FakeMachine machine(two_gpus);
  GpuPool pool({.gpu_idle_ms = 1, .gpu_retry_ms = 300, .gpu_check_ms = 300});
  REQUIRE(pool.gpus()[0].up);
  machine.describe(two_gpus + "broken 0");
  CHECK(eventually([&] { return !pool.gpus()[0].up; }));
  CHECK(pool.gpus()[1].up);
  machine.describe(two_gpus);
  CHECK(eventually([&] { return pool.gpus()[0].up && context_holders().empty(); }));
}

TEST_CASE("an idle GPU is left without a context") {
  const FakeMachine machine(one_gpu);
  GpuPool pool({.gpu_idle_ms = 2000});
  REQUIRE(pool.gpus().size() == 1);
  CHECK(context_holders().empty());
  pool.expect(first);
  CHECK(spare_gets_ready());
  CHECK(eventually([] { return context_holders().empty() && children("opclock-gpu").size() == 1; }));
  CHECK(answer(pool, first) == "present");
}

TEST_CASE("nothing is run through MPS") {
  const FakeMachine machine(one_gpu + "mps 1");
  GpuPool pool({});
  CHECK(answer(pool, first).contains("MPS"));
  CHECK(context_holders().empty());
}

TEST_CASE("a worker reaches no file, socket, network or variable of the daemon") {
  const FakeMachine machine(one_gpu);
  const TemporaryFolder data;
  const std::string database = write_file(data.path() / "runs.db", "rows");
  sockaddr_un address{.sun_family = AF_UNIX};
  (data.path() / "socket").string().copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  REQUIRE(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
  REQUIRE(listen(listener.get(), 4) == 0);

  setenv("OPCLOCK_TOKEN", "made up", 1);
  const auto reach = [&](bool confine) {
    GpuPool pool({.confine = confine});
    const Launch launch{.kernel = "reach", .arguments = database + '\0' + address.sun_path, .read_bytes = 100};
    const std::string found = answer(pool, first, {.modules = {"reach"}, .launches = {launch}});
    return found.substr(0, found.find('\0'));
  };
  CHECK(reach(false) == "file daemon network socket ");
  CHECK(reach(true) == "");
  unsetenv("OPCLOCK_TOKEN");
}

TEST_SUITE_END();
