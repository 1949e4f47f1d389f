#include "server/cli/terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <format>
#include <iostream>
#include <stdexcept>

#include "server/compare/text.hpp"

namespace opclock {
namespace {

constexpr std::string_view wipe_line = "\r\x1b[K";

void write(std::string_view text) {
  if (!(std::cout << text << std::flush)) throw std::runtime_error("cannot write the output");
}

}  // namespace

void print(std::string_view text) { write(printable(text)); }

void print_error(std::string_view text) { std::cerr << printable(text); }

void print_json(const Json& value) { write(value.dump(2, ' ', true, Json::error_handler_t::replace) + '\n'); }

void print_csv(std::string_view csv) { write(csv); }

void print_table(const Table& table, std::string_view format) {
  if (format == "csv") return print_csv(to_csv(table));
  print(format == "markdown" ? to_markdown(table) : to_text(table));
}

ProgressBar::ProgressBar() : visible_(isatty(STDERR_FILENO) == 1) {}

ProgressBar::~ProgressBar() {
  if (visible_) std::cerr << wipe_line;
}

void ProgressBar::show(std::size_t done, std::size_t total, std::string_view remark) const {
  if (!visible_ || total == 0) return;
  constexpr std::size_t width = 30;
  const std::string filled(std::min(done, total) * width / total, '#');
  std::cerr << std::format("{}[{:.<{}}] {}/{} {}", wipe_line, filled, width, done, total, one_line(remark, 32));
}

}  // namespace opclock
