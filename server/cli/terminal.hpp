#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "jit/support/json.hpp"
#include "server/compare/table.hpp"

namespace opclock {

/// All output goes through these, which drop control characters: much of it is other people's text.
void print(std::string_view text);
void print_error(std::string_view text);
void print_json(const Json& value);
/// For what to_csv made, which is clean already and keeps its carriage returns.
void print_csv(std::string_view csv);
/// `format` is "text", "markdown" or "csv".
void print_table(const Table& table, std::string_view format);

/// A line on standard error that is drawn over, and wiped at the end. Silent unless that is a terminal.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(std::size_t done, std::size_t total, std::string_view remark = "") const;

 private:
  bool visible_;
};

}  // namespace opclock
