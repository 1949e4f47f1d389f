#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "jit/support/error.hpp"
#include "jit/support/json.hpp"
#include "server/http/local_peer.hpp"

namespace opclock {

/// Thrown by a route to answer with an error. The code decides the HTTP status.
struct Refusal : std::runtime_error {
  explicit Refusal(Error error) : std::runtime_error(error.message), error(std::move(error)) {}
  Refusal(std::string code, std::string message) : Refusal(Error{std::move(code), std::move(message)}) {}
  Error error;
};

struct Body {
  std::string text;
  /// A large body holds one of the few places that there are for those.
  std::shared_ptr<void> place;
};

/// An HTTP request, as the routes see it. The readers of parameters throw Refusal.
struct Call {
  std::string method;
  std::string version;
  /// Names are in lower case.
  std::map<std::string, std::string> headers;
  std::map<std::string, std::string> query;
  /// The :id of the route.
  std::string id;
  std::shared_ptr<Body> body = std::make_shared<Body>();
  /// The owner of the caller's token, where tokens are required.
  std::optional<std::string> owner;
  /// What links start with.
  std::string base_url;
  Endpoint peer;
  Endpoint own;
  std::function<bool()> hung_up;

  /// Empty if absent.
  [[nodiscard]] std::string header(const std::string& name) const;
  [[nodiscard]] std::string text(const std::string& name) const;
  /// One of `choices`; the first if absent.
  [[nodiscard]] std::string choice(const std::string& name, std::initializer_list<std::string_view> choices) const;
  [[nodiscard]] std::int64_t integer(const std::string& name, std::int64_t absent, std::int64_t low,
                                     std::int64_t high) const;
  /// From 1 to `most` ids, with commas between.
  [[nodiscard]] std::vector<std::string> ids(const std::string& name, std::size_t most) const;
};

struct Reply {
  int status = 200;
  std::string body;
  std::string content_type = "application/json";
  std::map<std::string, std::string> headers;
  /// If set, gives the rest of the body piece by piece, and then an empty string.
  std::function<std::string()> more;
};

Reply json_reply(const Json& body);
/// `format` is "csv", "markdown" or "html".
Reply table_reply(std::string_view format, std::string body);
Json error_json(const Error& error);
Reply error_reply(const Error& error);

}  // namespace opclock
