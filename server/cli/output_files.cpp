#include "server/cli/output_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <format>
#include <fstream>
#include <iostream>
#include <stdexcept>

#include "jit/process/descriptor.hpp"
#include "server/store/ids.hpp"

namespace opclock {
namespace {

namespace fs = std::filesystem;

/// Unlike weakly_canonical alone, this follows a link to a file that does not exist yet.
fs::path resolved(fs::path path) {
  while (fs::is_symlink(path) && !fs::exists(path)) path = path.parent_path() / fs::read_symlink(path);
  return fs::weakly_canonical(fs::absolute(path));
}

bool is_same_file(const fs::path& output, const fs::path& input) {
  if (fs::is_other(output) || fs::is_other(input)) return false;
  std::error_code missing;
  return fs::equivalent(output, input, missing) || resolved(output) == resolved(input);
}

void fill_stream(std::ostream&& out, const std::function<void(std::ostream&)>& fill, const std::string& attempt) {
  if (out) fill(out);
  checked(out.flush() ? 0 : -1, attempt.c_str());
}

}  // namespace

OutputFile::OutputFile(std::string path, const std::vector<fs::path>& inputs, Readers readers)
    : path_(std::move(path)), readers_(readers) {
  if (path_.empty()) throw std::runtime_error("the name of the file to write is empty");
  const std::string attempt = "cannot write " + path_;
  for (const fs::path& input : inputs) {
    if (!input.empty() && is_same_file(path_ == "-" ? "/dev/stdout" : path_, input == "-" ? "/dev/stdin" : input)) {
      throw std::runtime_error(std::format("{}: that would write over the input {}", attempt, input.string()));
    }
  }
  // If it is closed, the next file or socket that is opened takes its place.
  if (path_ == "-") checked(fcntl(STDOUT_FILENO, F_GETFD), "cannot write the output");
  if (path_ == "-" || fs::is_other(path_)) return;
  if (fs::is_directory(path_)) throw std::runtime_error(attempt + ": it is a folder");
  target_ = resolved(path_);
  checked(access(target_.parent_path().c_str(), W_OK | X_OK), attempt.c_str());
  if (fs::exists(target_)) checked(access(target_.c_str(), W_OK), attempt.c_str());
}

void OutputFile::write(const std::function<void(std::ostream&)>& fill) const {
  if (path_ == "-") return fill_stream(std::ostream(std::cout.rdbuf()), fill, "cannot write the output");
  const std::string attempt = "cannot write " + path_;
  if (target_.empty()) return fill_stream(std::ofstream(path_, std::ios::binary), fill, attempt);

  const mode_t most = readers_ == Readers::owner ? 0600 : 0666;
  const fs::path partial = target_.parent_path() / std::format(".opclock-{}.partial", random_id());
  const Descriptor file(checked(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, most), attempt.c_str()));
  try {
    if (struct stat old{}; stat(target_.c_str(), &old) == 0) fchmod(file.get(), old.st_mode & most);
    fill_stream(std::ofstream(descriptor_path(file.get()), std::ios::binary), fill, attempt);
    checked(fsync(file.get()), attempt.c_str());
    checked(rename(partial.c_str(), target_.c_str()), attempt.c_str());
  } catch (...) {
    unlink(partial.c_str());
    throw;
  }
}

}  // namespace opclock
