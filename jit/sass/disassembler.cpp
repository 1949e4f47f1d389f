#include "jit/sass/disassembler.hpp"

#include <spdlog/spdlog.h>

#include <format>
#include <future>
#include <mutex>

#include "jit/process/fork_server.hpp"
#include "jit/sass/disassembler_process.hpp"
#include "jit/support/embedded.hpp"
#include "jit/support/lru_cache.hpp"

namespace opclock {
namespace {

constexpr std::size_t instruction_bytes = 16;
constexpr std::size_t max_instructions = 1 << 18;
constexpr std::size_t cache_bytes = std::size_t{8} << 20;
/// Each holds about 50 MB.
constexpr std::size_t max_servers = 4;
constexpr int foreground_timeout_ms = 20'000;
constexpr int background_timeout_ms = 200'000;

using Listing = std::expected<std::string, Error>;

/// "sm_90a" is "SM90a". Code for a family ("sm_100f") is read as that of its first member.
std::string binary_name(std::string_view arch) {
  if (arch.starts_with("sm_")) arch.remove_prefix(3);
  if (arch.ends_with('f')) return std::format("SM{}a", arch.substr(0, arch.size() - 1));
  return std::format("SM{}", arch);
}

std::unexpected<Error> failure(std::string_view reason) {
  return std::unexpected(Error{"disassemble_failed", std::format("nvdisasm could not read the code: {}", reason)});
}

/// Only a listing with a line for each instruction counts, whatever the process did.
Listing collect(Child child, std::size_t instructions, const JobControl& control) {
  if (control.background) child.lower_priority();
  auto text = [&] {
    const std::stop_callback cancel(control.stop, [&] { child.channel().hang_up(); });
    return child.channel().read_to_end(after_ms(control.background ? background_timeout_ms : foreground_timeout_ms));
  }();
  bury(std::move(child));
  if (control.stop.stop_requested()) return std::unexpected(cancelled());
  if (!text) return failure("it took too long");
  std::size_t listed = 0;
  for (std::size_t start = 0, end = 0; (end = text->find('\n', start)) != std::string::npos; start = end + 1) {
    if (text->compare(text->find_first_not_of(" \t", start), 2, "/*") == 0) ++listed;
  }
  if (listed == instructions) return std::move(*text);
  const std::size_t complaint = text->find("nvdisasm");
  return failure(complaint == std::string::npos ? "its listing is incomplete" : text->substr(complaint, 300));
}

}  // namespace

class Disassembler::State {
 public:
  State(const EngineSettings& settings, const Toolkit& toolkit) : settings_(settings), nvdisasm_(toolkit.nvdisasm) {}

  /// Whoever first asks for its value waits for the process to start.
  using Server = std::shared_future<std::shared_ptr<ForkServer>>;

  Server server_for(std::string_view arch, bool replace = false) {
    const std::string name = binary_name(arch);
    const std::scoped_lock lock(mutex_);
    if (auto server = servers_.find(name); server && !replace) return *server;
    // A server is used only for longer code, so a listing of this stand-in is never taken for an answer.
    Child child = start(name, memory_file(std::string(instruction_bytes, '\0')), embedded_file("fork_server.so"));
    Server server = std::async(std::launch::deferred, [child = std::move(child)] mutable {
      await_ready(child.channel(), "disassembler");
      return std::make_shared<ForkServer>(std::move(child));
    });
    servers_.put(name, server, 1);
    return server;
  }

  Listing disassemble(std::string_view arch, std::string_view bytes, const JobControl& control) {
    if (control.stop.stop_requested()) return std::unexpected(cancelled());
    if (bytes.empty()) return "";
    if (bytes.size() % instruction_bytes != 0) return failure("it ends within an instruction");
    if (bytes.size() / instruction_bytes > max_instructions) {
      return failure(std::format("it has more than {} instructions", max_instructions));
    }
    std::string key = std::format("{}:{}", arch, bytes);
    if (auto hit = cache_.find(key)) return std::move(*hit);
    Listing listing = run(arch, bytes, control);
    if (listing) {
      const std::size_t cost = key.size() + listing->size();
      cache_.put(std::move(key), *listing, cost);
    }
    return listing;
  }

 private:
  Child start(const std::string& name, const Descriptor& input, std::string_view preload) const {
    Child child = Child::spawn(disassembler_role, {}, input.get());
    child.limit_cores(settings_.cores);
    child.channel().send({nvdisasm_, name, settings_.confine ? "confined" : "", std::string(preload)},
                         after_ms(foreground_timeout_ms));
    return child;
  }

  /// Nothing if the server has ended, or never started; the next call then finds a new one.
  std::optional<Child> fork(std::string_view arch, const Descriptor& input) {
    try {
      if (auto copy = server_for(arch).get()->fork(input)) return copy;
    } catch (const std::runtime_error& error) {
      spdlog::warn("nvdisasm could not be kept ready: {}", error.what());
    }
    server_for(arch, true);
    return std::nullopt;
  }

  Listing run(std::string_view arch, std::string_view bytes, const JobControl& control) {
    const std::size_t instructions = bytes.size() / instruction_bytes;
    const Descriptor input = memory_file(bytes);
    seal(input);
    if (std::optional<Child> copy = instructions > 1 ? fork(arch, input) : std::nullopt) {
      Listing listing = collect(std::move(*copy), instructions, control);
      if (listing || control.stop.stop_requested()) return listing;
    }
    Child plain = start(binary_name(arch), input, "");
    await_ready(plain.channel(), "disassembler");
    return collect(std::move(plain), instructions, control);
  }

  EngineSettings settings_;
  std::string nvdisasm_;
  std::mutex mutex_;
  LruCache<Server> servers_{max_servers};
  LruCache<std::string> cache_{cache_bytes};
};

Disassembler::Disassembler(const EngineSettings& settings, const Toolkit& toolkit)
    : state_(std::make_unique<State>(settings, toolkit)) {}

Disassembler::~Disassembler() = default;

void Disassembler::expect(std::string_view arch) { state_->server_for(arch); }

std::expected<std::string, Error> Disassembler::disassemble(std::string_view arch, std::string_view text_bytes,
                                                            const JobControl& control) {
  return state_->disassemble(arch, text_bytes, control);
}

}  // namespace opclock
