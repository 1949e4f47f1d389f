#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

namespace opclock {

/// A file that a command writes; "-" is the standard output. Failures are thrown, with the file's name.
class OutputFile {
 public:
  enum class Readers { anyone, owner };

  /// Refuses a path that cannot be written, or that is one of `inputs` under any name. Make it before long work.
  OutputFile(std::string path, const std::vector<std::filesystem::path>& inputs, Readers readers = Readers::anyone);

  /// The file is replaced by all that `fill` writes, or else stays as it was. A pipe or a device is simply written to.
  void write(const std::function<void(std::ostream&)>& fill) const;

 private:
  std::string path_;
  /// Where the path leads, past any links; empty for a pipe or a device.
  std::filesystem::path target_;
  Readers readers_;
};

}  // namespace opclock
