#include "jit/compile/held_compilers.hpp"

#include <algorithm>
#include <cctype>
#include <format>

namespace opclock {
namespace {

constexpr std::size_t most_bytes = std::size_t{320} << 20;
/// What one counts as until it has said its size.
constexpr std::size_t small_bytes = std::size_t{56} << 20;

bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=./").contains(static_cast<char>(c));
  });
}

bool is_plain_include(std::string_view line) {
  constexpr std::size_t name_start = std::string_view("#include <").size();
  const bool is_include = (line.starts_with("#include <") && line.ends_with('>')) ||
                          (line.starts_with("#include \"") && line.ends_with('"'));
  return is_include && line.size() > name_start + 1 && is_plain(line.substr(name_start, line.size() - name_start - 1));
}

}  // namespace

std::string_view leading_includes(std::string_view source) {
  std::size_t length = 0;
  for (std::size_t end = 0; (end = source.find('\n', length)) != std::string_view::npos; length = end + 1) {
    if (!is_plain_include(source.substr(length, end - length))) break;
  }
  return source.substr(0, length);
}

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
      if (const auto said = starting_->channel().receive(deadline);
          said && said->size() == 2 && said->at(0) == "ready") {
        bytes_ = std::stoull(said->at(1));
        server_ = std::make_shared<ForkServer>(std::move(*starting_));
      }
      starting_.reset();
    }
    return nullptr;
  }

  /// Known once there is a server.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  std::timed_mutex mutex_;
  std::optional<Child> starting_;
  std::shared_ptr<ForkServer> server_;
  std::size_t bytes_ = 0;
};

HeldCompilers::HeldCompilers(CompilerProcess& process) : process_(process), held_(most_bytes) {}

std::shared_ptr<HeldCompilers::Held> HeldCompilers::find(const std::string& key, const CompileJob& job,
                                                         std::string_view includes) {
  const std::scoped_lock lock(mutex_);
  if (auto held = held_.find(key)) return *held;
  std::optional<Child> child = process_.hold(job, includes);
  if (!child) return nullptr;
  auto held = std::make_shared<Held>(std::move(*child));
  held_.put(key, held, small_bytes);
  return held;
}

std::optional<CompileResult> HeldCompilers::compile(const CompileJob& job, const JobControl& control) {
  // The value of a macro is the user's code.
  if (!std::ranges::all_of(job.options, is_plain)) return std::nullopt;
  const std::string_view includes = leading_includes(job.source);
  const std::string key = pack({std::string(includes), pack(job.options), job.arch});
  const std::shared_ptr<Held> held = find(key, job, includes);
  const auto server = held ? held->server(control, process_.deadline(control)) : nullptr;
  if (control.stop.stop_requested()) return std::unexpected(cancelled());

  std::optional<Copy> copy = server ? spares_.take(server, !control.background) : std::nullopt;
  if (!copy) {
    held_.erase(key);
    return std::nullopt;
  }
  held_.put(key, held, held->bytes());
  std::string rest = std::format("#line {} \"{}\"\n{}", std::ranges::count(includes, '\n') + 1, source_file_name,
                                 std::string_view(job.source).substr(includes.size()));
  CompileResult result = process_.finish(std::move(copy->child), std::move(rest), control);
  if (!control.background) spares_.fill(server);
  return result;
}

}  // namespace opclock
