#pragma once

#include <map>
#include <memory>
#include <stdexcept>
#include <string>

#include "jit/support/json.hpp"

namespace httplib {
class Client;
}

namespace opclock {

struct ServerSettings {
  std::string url;
  std::string token;
  /// The authorities to trust for https; by default the system's.
  std::string ca_file;
};

/// The daemon did not answer, or it or a proxy said to try again later.
struct DaemonAway : std::runtime_error {
  enum class Sign {
    /// The call reached nobody, or was refused: either way it had no effect.
    no_listener,
    refusal,
    /// It may have had its effect.
    no_answer,
  };
  DaemonAway(Sign sign, const std::string& message) : std::runtime_error(message), sign(sign) {}
  Sign sign;
};

/// Whether the annotated listings of the runs in an answer are read, or left empty.
enum class Listings { kept, skipped };

/// Calls a daemon's API. A refusal or a broken connection is thrown, with a message for the user.
class Client {
 public:
  using Query = std::map<std::string, std::string>;

  explicit Client(const ServerSettings& settings);
  ~Client();

  /// Paths are those under /api/v1.
  std::string get_text(const std::string& path, const Query& query = {});
  Json get(const std::string& path, const Query& query = {}, Listings listings = Listings::kept);
  Json post(const std::string& path, const Json& body);

 private:
  std::string url_;
  std::unique_ptr<httplib::Client> http_;
};

}  // namespace opclock
