#include "jit/compile/precompiled_headers.hpp"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

namespace opclock {
namespace {

constexpr unsigned max_pending = 4;
/// Without toolkit headers the gain is a few milliseconds, so options that a single run uses do not earn a header.
constexpr unsigned misses_before_plain_header = 12;

}  // namespace

std::string_view leading_includes(std::string_view source) {
  std::size_t length = 0;
  while (source.substr(length).starts_with("#include")) {
    const std::size_t end = source.find('\n', length);
    if (end == std::string_view::npos) break;
    length = end + 1;
  }
  return source.substr(0, length);
}

std::shared_ptr<const Descriptor> PrecompiledHeaders::find(const CompileJob& job) {
  CompileJob prefix{.source = std::string(leading_includes(job.source)),
                    .headers = job.headers,
                    .options = job.options,
                    .arch = job.arch};
  if (prefix.source.empty()) return nullptr;
  std::string key = pack(to_message(prefix));

  const std::scoped_lock lock(mutex_);
  if (auto file = files_.find(key)) return *file;
  const unsigned misses = misses_.find(key).value_or(0) + 1;
  misses_.put(key, misses, key.size());
  if (pending_ < max_pending && (prefix.source.contains('<') || misses >= misses_before_plain_header)) {
    ++pending_;
    files_.put(key, nullptr, key.size() * 16);
    makers_.submit([this, prefix = std::move(prefix), key = std::move(key)] mutable {
      make(std::move(prefix), std::move(key));
      const std::scoped_lock done(mutex_);
      --pending_;
    });
  }
  return nullptr;
}

void PrecompiledHeaders::make(CompileJob prefix, std::string key) try {
  std::optional<Descriptor> file = process_.precompile(std::move(prefix), {.stop = stop_.get_token()});
  if (!file) return;
  struct stat status{};
  checked(fstat(file->get(), &status), "measuring a precompiled header");
  files_.put(std::move(key), std::make_shared<const Descriptor>(std::move(*file)), status.st_size);
} catch (const std::exception& error) {
  spdlog::warn("no precompiled header was made: {}", error.what());
}

}  // namespace opclock
