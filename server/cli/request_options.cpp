#include "server/cli/request_options.hpp"

#include <format>
#include <stdexcept>
#include <utility>

#include "server/cli/input_files.hpp"
#include "server/compare/agreement.hpp"
#include "server/compare/text.hpp"

namespace opclock {
namespace {

/// `{NAME: "VALUES"}` for options that read "NAME=VALUES". The values of a repeated name are joined.
Json assignments(const std::vector<std::string>& options, const char* usage) {
  Json lists = Json::object();
  for (const std::string& text : options) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) throw std::runtime_error(std::format("write {}, not \"{}\"", usage, text));
    Json& list = lists[one_line(text.substr(0, equals))];
    list = (list.is_null() ? "" : as_text(list) + ",") + text.substr(equals + 1);
  }
  return lists;
}

Json common_fields(const RequestOptions& options) {
  Json fields = Json::object();
  for (const auto& [name, text] : options.texts) {
    if (!text.empty()) fields[name] = text;
  }
  for (const auto& [name, list] : options.lists) {
    if (!list.empty()) fields[name] = list;
  }
  if (!options.prelude_file.empty()) fields["prelude"] = read_text_file(options.prelude_file);
  if (!options.sweeps.empty()) fields["sweep"] = assignments(options.sweeps, "--sweep N=1,2,4");
  return fields;
}

/// A size is either given or swept, so an option of one kind overrides a field of the other too.
void drop_overridden_launch(Json& request, const Json& fields) {
  for (const std::string_view size : launch_fields) {
    if (fields.contains(size) && member(request, "sweep").is_object()) request["sweep"].erase(size);
    if (member(fields, "sweep").contains(size)) request.erase(size);
  }
}

/// Ranges that the request has stay.
void set_reference(Json& request, const Json& reference) {
  if (!member(request, "accuracy").is_object()) request["accuracy"] = Json::object();
  request["accuracy"]["reference"] = reference;
}

void check_against_first(std::vector<Json>& requests) {
  if (requests.size() < 2) throw std::runtime_error("--agree needs a baseline and at least one variant");
  const auto baseline = parse_slim_request(requests[0]);
  if (!baseline) throw std::runtime_error("--agree cannot use request 1: " + baseline.error().message);
  for (std::size_t at = 1; at < requests.size(); ++at) {
    set_reference(requests[at], baseline->request.expr);
    // One that is malformed fails by itself.
    const auto variant = parse_slim_request(requests[at]);
    if (const auto why = variant ? why_not_reference(*baseline, *variant) : std::nullopt)
      throw std::runtime_error(std::format("--agree needs request {} {}", at + 1, *why));
  }
}

}  // namespace

std::vector<Json> make_requests(const RequestOptions& options, Checkout& checkout, std::vector<Json> requests) {
  std::map<std::size_t, Includes> includes;
  for (const std::string& file : options.files) {
    for (FileEntry& entry : read_entries(file)) {
      includes[requests.size()] = std::move(entry.includes);
      requests.push_back(std::move(entry.object));
    }
  }
  for (const std::string& expression : options.expressions) requests.push_back({{"expr", expression}});
  if (requests.empty()) throw std::runtime_error("give an expression, as in: opclock run 'a / b'");

  const Json fields = common_fields(options);
  for (std::size_t at = 0; Json& request : requests) {
    drop_overridden_launch(request, fields);
    request.update(fields);
    if (!options.reference.empty()) set_reference(request, options.reference);
    checkout.complete(request, includes[at++]);
  }
  if (options.agree) check_against_first(requests);
  if (options.ranges.empty()) return requests;

  const Json over = assignments(options.ranges, "--over a=LOW,HIGH");
  bool used = false;
  for (Json& request : requests) {
    if (!member(request, "accuracy").is_object()) continue;
    request["accuracy"]["over"].merge_patch(over);
    used = true;
  }
  if (!used) throw std::runtime_error("--over needs --reference or --agree");
  return requests;
}

}  // namespace opclock
