#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "jit/compile/compile_job.hpp"
#include "jit/process/file_hook.hpp"
#include "jit/source/compiler_log.hpp"

namespace opclock {

/// What a compiler has before any job. The folders are absolute and normal.
struct Libraries {
  std::vector<SourceFile> built_in;
  std::vector<std::string> operator_folders;
  std::vector<std::string> toolkit_folders;

  /// The folders that `#include` searches, in order.
  [[nodiscard]] std::vector<std::string> include_path() const;
};

/// The files of one compile as NVRTC sees them: the source, the request's files and opclock's own from memory, and each
/// header with its repairs and macros. It lives in the confined compiler.
class IncludeFiles : public FileView {
 public:
  struct Order {
    std::string head;
    Macros macros;
    Repairs repairs;
    std::map<std::string_view, std::string_view> files;
  };

  /// `get_rest` is called when the head has been parsed, for the rest of the source.
  IncludeFiles(const Libraries& libraries, Order order, std::function<std::string()> get_rest);

  /// The source to give NVRTC.
  static std::string main_source();

  File look_up(std::string_view path) override;
  File open(std::string_view path) override;

  [[nodiscard]] const Names& macros_read() const { return macros_.read(); }

  /// The further repairs that a failed compile asks for.
  Repairs repairs_for(std::string_view log, bool is_cpp20);

  /// A log with the includes that led to each error, and without this machine's folders.
  std::string explained(std::string log);

 private:
  struct Opened {
    /// As it was compiled, without the lines of `framed`. Nothing for a file on disk that has not been needed.
    std::optional<std::string_view> text;
    std::string changed;
    std::string framed;
    std::size_t order = 0;
  };

  [[nodiscard]] bool is_toolkit(std::string_view path) const;
  std::string_view text_of(const std::string& path);
  void prepare(const std::string& path, Opened& file);
  std::optional<LogPlace> includer_of(const std::string& path);

  const Libraries& libraries_;
  std::string head_;
  std::string rest_;
  std::function<std::string()> get_rest_;
  HeaderMacros macros_;
  Repairs repairs_;
  std::map<std::string, std::string_view, std::less<>> in_memory_;
  std::map<std::string, Opened, std::less<>> opened_;
};

}  // namespace opclock
