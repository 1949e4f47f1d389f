#include "jit/compile/held_compilers.hpp"

#include <algorithm>
#include <atomic>

#include "jit/compile/compiler_child.hpp"
#include "jit/compile/compiler_messages.hpp"

namespace opclock {
namespace {

/// What one counts as until it has said its size.
constexpr std::size_t small_bytes = std::size_t{56} << 20;

std::string with_repairs(std::string key, const Pass& pass) {
  return pack({std::move(key), pack_repairs(pass.repairs)});
}

}  // namespace

class HeldCompilers::Held {
 public:
  explicit Held(Child child) : starting_(std::move(child)) {}

  /// Waits until the headers are parsed. Null if they failed, or if the wait was stopped or took too long.
  std::shared_ptr<ForkServer> server(const JobControl& control, Deadline deadline) {
    constexpr int glance_ms = 10;
    while (!control.stop.stop_requested() && after_ms(0) < deadline) {
      const std::unique_lock lock(mutex_, after_ms(glance_ms));
      if (!lock) continue;
      if (!starting_) return server_;
      if (!starting_->channel().has_news(after_ms(glance_ms))) continue;
      const Message said = starting_->channel().receive(deadline).value_or(Message());
      if (said.size() == 3 && said[0] == "ready") {
        bytes_ = std::stoull(said[1]);
        macros_read_ = unpack_names(said[2]);
        server_ = std::make_shared<ForkServer>(std::move(*starting_));
      }
      failure_ = output_in(said);
      starting_.reset();
    }
    return nullptr;
  }

  // Known once there is a server.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] const Names& macros_read() const { return macros_read_; }

  /// The answer of a compile that ended within the head.
  std::optional<PassOutput> failure() {
    const std::scoped_lock lock(mutex_);
    return failure_;
  }

  std::atomic<bool> has_served = false;

 private:
  std::timed_mutex mutex_;
  std::optional<Child> starting_;
  std::shared_ptr<ForkServer> server_;
  std::size_t bytes_ = 0;
  Names macros_read_;
  std::optional<PassOutput> failure_;
};

HeldCompilers::HeldCompilers(CompilerProcess& process, HeadKeys& keys)
    : process_(process), keys_(keys), held_(held_compilers_bytes) {}

std::shared_ptr<HeldCompilers::Held> HeldCompilers::find(const Pass& pass) {
  const std::scoped_lock lock(mutex_);
  // Until it has parsed the head, a compiler may yet read any macro.
  const std::string key = with_repairs(HeadKeys::full(pass), pass);
  if (auto held = held_.find(with_repairs(keys_.narrow(pass), pass)).or_else([&] { return held_.find(key); }))
    return *held;
  std::optional<Child> child = process_.hold(pass);
  if (!child) return nullptr;
  auto held = std::make_shared<Held>(std::move(*child));
  held_.put(key, held, small_bytes);
  return held;
}

void HeldCompilers::release(const Pass& pass) {
  held_.erase(with_repairs(HeadKeys::full(pass), pass));
  held_.erase(with_repairs(keys_.narrow(pass), pass));
}

std::optional<PassResult> HeldCompilers::compile(const Pass& pass, const JobControl& control) {
  const std::shared_ptr<Held> held = find(pass);
  const auto server = held ? held->server(control, process_.deadline(control)) : nullptr;
  if (control.stop.stop_requested()) return std::unexpected(cancelled());
  if (auto failure = held ? held->failure() : std::nullopt) return std::move(*failure);

  std::optional<Copy> copy = server ? spares_.take(server, !control.background) : std::nullopt;
  if (!copy) {
    release(pass);
    // One that has served before has left since, and another will do.
    return server && held->has_served ? compile(pass, control) : std::nullopt;
  }
  held->has_served = true;
  {
    const std::scoped_lock lock(mutex_);
    keys_.learn(pass, held->macros_read());
    held_.erase(with_repairs(HeadKeys::full(pass), pass));
    held_.put(with_repairs(keys_.narrow(pass, held->macros_read()), pass), held,
              std::min(held->bytes(), held_compilers_bytes - small_bytes));
  }
  // The spare of a large one takes about as long to get ready as this compile takes.
  const bool is_large = held->bytes() > large_compiler_bytes;
  if (!control.background && is_large) spares_.fill(server, large_spare_patience_ms / 10 * 9);
  PassResult result = process_.finish(std::move(copy->child), pass.job, control);
  if (!control.background && !is_large) spares_.fill(server);
  return result;
}

}  // namespace opclock
