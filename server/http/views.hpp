#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "server/http/call.hpp"
#include "server/queue/service.hpp"
#include "server/store/history.hpp"

// Runs go out as text: the stored result is spliced in unparsed, and a long answer is never in memory whole.
namespace opclock {

/// JSON text of each run, as the API shows it.
std::vector<std::string> run_texts(Service& service, const std::string& base_url, std::vector<RunRecord> runs,
                                   Detail detail);

/// Joins the members of two JSON objects, neither of them empty.
std::string joined(std::string first, std::string_view second);

/// A reply of `before`, then `count` array elements, then `after`. `render` gives the elements of a stretch.
Reply array_reply(std::string before, std::size_t count,
                  std::function<std::vector<std::string>(std::size_t first, std::size_t count)> render,
                  std::string after);

/// Answers with `envelope` and these runs as its member "runs", in the call's `view` and `format`.
Reply runs_reply(Service& service, const Call& call, const Json& envelope, std::vector<std::string> ids);

/// Throws Refusal if there is no such run.
RunRecord existing_run(Service& service, const std::string& id, Detail detail);
Reply run_reply(Service& service, const Call& call, const std::string& id);

}  // namespace opclock
