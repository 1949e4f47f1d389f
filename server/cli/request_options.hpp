#pragma once

#include <map>
#include <string>
#include <vector>

#include "jit/support/json.hpp"
#include "server/cli/checkout.hpp"

namespace opclock {

/// What the command line says of the requests. Its fields apply to all of them, and override those in files.
struct RequestOptions {
  std::vector<std::string> expressions;
  std::vector<std::string> files;
  /// The fields that are text, and those that are lists of text, by name. Empty ones were not given.
  std::map<std::string, std::string> texts;
  std::map<std::string, std::vector<std::string>> lists;
  std::string prelude_file;
  /// "N=1,2,4"
  std::vector<std::string> sweeps;
  std::string reference;
  /// "a=LOW,HIGH"
  std::vector<std::string> ranges;
  /// Makes the first expression the reference of the others.
  bool agree = false;
};

/// `requests`, then those from files, then the expressions. `checkout` is left with their files.
/// Throws, with a message for the user, if the options do not make sense.
std::vector<Json> make_requests(const RequestOptions& options, Checkout& checkout, std::vector<Json> requests = {});

}  // namespace opclock
