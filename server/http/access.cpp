#include "server/http/access.hpp"

#include <arpa/inet.h>
#include <strings.h>

#include <algorithm>
#include <format>

#include "server/store/tokens.hpp"

namespace opclock {
namespace {

constexpr std::string_view cookie_name = "opclock_token";

bool is_loopback(const std::string& host) {
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == 127;
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return strcasecmp(host.c_str(), "localhost") == 0;
}

/// "[::1]:8642" gives "::1".
std::string without_port(const std::string& authority) {
  return authority.starts_with('[') ? authority.substr(1, authority.find(']') - 1)
                                    : authority.substr(0, authority.find(':'));
}

/// "https://box:1/x" gives "box:1".
std::string authority_of(const std::string& url) {
  const std::size_t scheme = url.find("://");
  return scheme == std::string::npos ? "" : url.substr(scheme + 3, url.find('/', scheme + 3) - scheme - 3);
}

// Of the clients in use, only proxies still speak HTTP/1.0.
bool through_proxy(const Call& call) {
  return call.version != "HTTP/1.1" || is_web_server(call.peer, call.own) ||
         std::ranges::any_of(call.headers, [](const auto& header) {
           const std::string& name = header.first;
           return name == "forwarded" || name == "via" || name == "x-real-ip" || name.starts_with("x-forwarded-");
         });
}

bool from_another_site(const Call& call, const ServeSettings& settings) {
  // Following a link to a run is fine: the page that had the link cannot read the answer.
  if (call.method == "GET" && call.header("sec-fetch-dest") == "document") return false;
  if (const std::string site = call.header("sec-fetch-site"); !site.empty())
    return site != "same-origin" && site != "none";
  // Browsers send only Origin to a plain HTTP address other than loopback.
  if (!call.headers.contains("origin")) return false;
  const std::string origin = authority_of(call.header("origin"));
  return origin.empty() || (origin != call.header("host") && origin != authority_of(settings.public_url));
}

}  // namespace

bool tokens_required(const ServeSettings& settings) {
  return settings.require_tokens || !settings.public_url.empty() || !is_loopback(settings.host);
}

void check_origin(const Call& call, const ServeSettings& settings) {
  if (!tokens_required(settings)) {
    if (through_proxy(call)) {
      throw Refusal(
          "forbidden",
          "By its headers, its HTTP version or the account that sent it, this call came through a proxy, but the "
          "daemon asks for no login. Start it with --public-url or --require-tokens.");
    }
    if (!is_loopback(without_port(call.header("host")))) {
      throw Refusal("forbidden", "The daemon asks for no login, so it answers only as localhost, 127.0.0.1 or [::1].");
    }
  }
  if (from_another_site(call, settings)) throw Refusal("forbidden", "Pages of other sites may not use this daemon.");
}

std::string presented_token(const Call& call) {
  const std::string authorization = call.header("authorization");
  return strncasecmp(authorization.c_str(), "Bearer ", 7) == 0 ? authorization.substr(authorization.rfind(' ') + 1)
                                                               : "";
}

std::string presented_session(const Call& call) {
  const std::string cookies = "; " + call.header("cookie");
  const std::string marker = std::format("; {}=", cookie_name);
  const std::size_t found = cookies.find(marker);
  if (found == std::string::npos) return "";
  const std::size_t start = found + marker.size();
  return cookies.substr(start, cookies.find(';', start) - start);
}

std::string session_cookie(const Call& call, std::string_view session) {
  const bool secure = call.base_url.starts_with("https:") || call.header("origin").starts_with("https:");
  return std::format("{}={}; Path=/; HttpOnly; SameSite=Strict; Max-Age={}{}", cookie_name, session,
                     session.empty() ? 0 : session_lifetime.count(), secure ? "; Secure" : "");
}

std::string base_url(const Call& call, const ServeSettings& settings) {
  if (!settings.public_url.empty()) return settings.public_url.substr(0, settings.public_url.find_last_not_of('/') + 1);
  const std::string host = call.header("host");
  const bool plain = !host.empty() && std::ranges::all_of(host, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view(".-_:[]").contains(static_cast<char>(letter));
  });
  return plain ? (call.header("x-forwarded-proto") == "https" ? "https://" : "http://") + host : "";
}

}  // namespace opclock
