#include "server/http/dispatch.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <format>

#include "server/compare/text.hpp"
#include "server/http/access.hpp"
#include "server/input/slips.hpp"
#include "server/store/file_store.hpp"
#include "server/store/tokens.hpp"

namespace opclock {
namespace {

void admit(Service& service, const Route& route, Call& call) {
  if (route.access == Route::Access::probe) return;
  check_origin(call, service.settings);
  if (!tokens_required(service.settings)) return;
  if (route.access != Route::Access::member && !route.path.starts_with("/api/")) return;
  std::string cause =
      "This daemon needs a token, as `Authorization: Bearer TOKEN`. Its operator makes one with `opclock token add "
      "NAME`.";
  if (const std::string token = presented_token(call); !token.empty()) {
    call.owner = token_owner(service.database, token);
    cause = "That token is wrong, or has been revoked.";
  } else if (const std::string session = presented_session(call); !session.empty()) {
    call.owner = session_owner(service.database, session);
    cause = "The session has ended. Sign in again.";
  }
  if (route.access == Route::Access::member && !call.owner) throw Refusal("unauthorized", cause);
}

void check_parameters(const Route& route, const Call& call) {
  if (!is_text(call.id)) throw Refusal("not_found", "There is no such id.");
  if (route.access != Route::Access::member) return;
  for (const auto& [name, value] : call.query) {
    if (std::ranges::contains(route.parameters, name)) continue;
    std::string known;
    for (const std::string_view parameter : route.parameters)
      known += std::format("{}{}", known.empty() ? "" : ", ", parameter);
    throw Refusal("bad_request",
                  std::format("Unknown parameter `{}`. This route takes: {}.", name, known.empty() ? "none" : known));
  }
}

}  // namespace

Reply dispatch(Service& service, const Route& route, Call call, const std::function<Body()>& read_body) {
  try {
    call.base_url = base_url(call, service.settings);
    admit(service, route, call);
    check_parameters(route, call);
    *call.body = read_body();
    return route.answer(service, call);
  } catch (const Refusal& refusal) {
    return error_reply(refusal.error);
  } catch (const FilesRefused& refused) {
    return error_reply(refused.error);
  } catch (const QueueFull& full) {
    return error_reply({"queue_full", std::format("Try again later: {}.", full.what())});
  } catch (const std::exception& error) {
    // The cause can name hosts and paths, so only the log gets it.
    spdlog::error("{} {}: {}", route.method, route.path, one_line(error.what()));
    const auto* store = dynamic_cast<const StoreError*>(&error);
    switch (store ? store->kind : StoreError::Kind::other) {
      case StoreError::Kind::unavailable:
        return error_reply({"unavailable", "The database is not answering."});
      case StoreError::Kind::disk_full:
        return error_reply({"disk_full", "The database's disk is full, so nothing was stored."});
      default:
        return error_reply({"internal", "opclock itself failed. The daemon's log says why."});
    }
  }
}

}  // namespace opclock
