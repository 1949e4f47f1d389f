#include "server/http/http_server.hpp"

#include <httplib.h>
#include <spdlog/spdlog.h>
#include <strings.h>

#include <cstring>
#include <format>
#include <future>
#include <list>
#include <semaphore>
#include <thread>

#include "server/http/client_socket.hpp"
#include "server/http/dispatch.hpp"

namespace opclock {
namespace {

using namespace std::chrono_literals;
using Handled = httplib::Server::HandlerResponse;

constexpr std::size_t max_head_bytes = std::size_t{128} << 10;
constexpr std::size_t max_body_bytes = std::size_t{4} << 20;
/// Room for the most files that a request may have, with what JSON adds to their text.
constexpr std::size_t max_body_with_files_bytes = std::size_t{96} << 20;
constexpr std::ptrdiff_t large_bodies_at_once = 4;
/// With the sizes of its chunks.
constexpr std::size_t max_encoded_body_bytes = max_body_with_files_bytes + max_body_bytes;
/// Skipping a body lets its sender read the refusal.
constexpr std::size_t max_skipped_bytes = 2 * max_body_with_files_bytes;

const httplib::Headers safety_headers{
    {"Content-Security-Policy",
     "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
     "form-action 'self'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
};

/// A connection holds its thread even when idle, and in a burst httplib's own pool can leave one waiting behind those.
class ThreadPerConnection final : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> work) override {
    threads_.remove_if(
        [](const std::future<void>& thread) { return thread.wait_for(0s) == std::future_status::ready; });
    // Some belong to connections that have been cut off, or are about to be turned away.
    if (threads_.size() >= 2 * OpenSockets::most) return false;
    try {
      threads_.push_back(std::async(std::launch::async, std::move(work)));
    } catch (const std::system_error&) {
      return false;
    }
    return true;
  }

  void shutdown() override { threads_.clear(); }

 private:
  std::list<std::future<void>> threads_;
};

/// httplib's server, on sockets of ours.
class Server final : public httplib::Server {
 public:
  OpenSockets sockets;

 private:
  bool process_and_close_socket(socket_t number) override {
    ClientSocket socket(number);
    if (!sockets.add(socket)) return false;
    while (socket.await_request() && answer(socket)) {
    }
    sockets.remove(socket);
    return true;
  }

  /// Whether the connection can take another request: only if it is certain where this one has ended.
  bool answer(ClientSocket& socket) {
    Endpoint peer;
    Endpoint own;
    socket.get_remote_ip_and_port(peer.address, peer.port);
    socket.get_local_ip_and_port(own.address, own.port);
    std::string length;
    const auto after_head = [&](httplib::Request& request) {
      socket.allow(max_encoded_body_bytes);
      // Or httplib would skip what is unread, and take all that follows a missing Content-Length for a body.
      request.body_consumed_ = true;
      if (request.has_header("Transfer-Encoding")) {
        // httplib is lax about the sizes of chunks, so a proxy might see the body end elsewhere.
        request.headers.erase("Connection");
        request.set_header("Connection", "close");
      } else {
        length = request.get_header_value("Content-Length", "0");
      }
    };
    bool closing = false;
    socket.allow(max_head_bytes);
    if (!process_request(socket, peer.address, peer.port, own.address, own.port, false, closing, after_head))
      return false;
    if (length == std::to_string(socket.bytes_read())) return !closing;
    socket.linger(max_skipped_bytes);
    return false;
  }
};

Call to_call(const httplib::Request& request) {
  Call call{.method = request.method,
            .version = request.version,
            .peer = {request.remote_addr, request.remote_port},
            .own = {request.local_addr, request.local_port},
            .hung_up = request.is_connection_closed};
  for (const auto& [name, value] : request.headers) call.headers[httplib::detail::case_ignore::to_lower(name)] = value;
  for (const auto& [name, value] : request.params) call.query[name] = value;
  if (request.path_params.contains("id")) call.id = request.path_params.at("id");
  return call;
}

Error too_large() {
  return {"too_large", std::format("A body may have at most {} MiB, or {} MiB if it holds `files`.",
                                   max_body_bytes >> 20, max_body_with_files_bytes >> 20)};
}

/// Waits for one of the places for a large body, which is given back when the last copy of the result goes.
std::shared_ptr<void> take_large_place() {
  static std::counting_semaphore<> places(large_bodies_at_once);
  if (!places.try_acquire_for(30s)) throw Refusal("unavailable", "Too many large bodies are being sent at once.");
  return {&places, [](void*) { places.release(); }};
}

/// Through a ContentReader, or httplib would take what `curl -d` sends for a form and refuse more than 8 KiB of it.
Body read_body(const Route& route, const httplib::Request& request, const httplib::ContentReader& reader) {
  if (request.is_multipart_form_data())
    throw Refusal("bad_request", "The body is a multipart form. Send JSON, as `curl -d @FILE` does.");
  Body body;
  const bool whole = reader([&](const char* data, std::size_t size) {
    if (body.text.append(data, size).size() <= max_body_bytes) return true;
    if (!body.place && route.access == Route::Access::member && body.text.contains(R"("files")"))
      body.place = take_large_place();
    if (!body.place || body.text.size() > max_body_with_files_bytes) throw Refusal(too_large());
    return true;
  });
  if (!whole) throw Refusal("bad_request", "The body was cut off, came too slowly, is compressed or has bad chunks.");
  return body;
}

void send(Reply reply, httplib::Response& response) {
  response.status = reply.status;
  reply.headers.emplace("Cache-Control", "no-store");
  for (const auto& [name, value] : reply.headers) response.set_header(name, value);
  if (!reply.more) {
    if (reply.status != 204) response.set_content(std::move(reply.body), reply.content_type);
    return;
  }
  const std::string content_type = reply.content_type;
  response.set_chunked_content_provider(content_type,
                                        [reply = std::move(reply)](std::size_t, httplib::DataSink& sink) mutable {
                                          try {
                                            for (; !reply.body.empty(); reply.body = reply.more()) {
                                              if (!sink.write(reply.body.data(), reply.body.size())) return false;
                                            }
                                          } catch (const std::exception& error) {
                                            spdlog::error("an answer was cut off: {}", error.what());
                                            return false;
                                          }
                                          sink.done();
                                          return true;
                                        });
}

Handled check_length(const httplib::Request& request, httplib::Response& response) {
  const std::size_t encodings = request.get_header_value_count("Transfer-Encoding");
  if (encodings > 1 || strcasecmp(request.get_header_value("Transfer-Encoding", "chunked").c_str(), "chunked") != 0) {
    send(error_reply({"bad_request", "The only Transfer-Encoding that is understood is chunked."}), response);
  } else if (request.get_header_value_u64("Content-Length") > max_body_with_files_bytes) {
    send(error_reply(too_large()), response);
  } else {
    return Handled::Unhandled;
  }
  return Handled::Handled;
}

/// Gives a body to the refusals that httplib makes by itself.
Handled explain_error(const httplib::Request& request, httplib::Response& response) {
  if (response.has_header("Content-Type")) return Handled::Unhandled;
  const int status = response.status;
  if (status != 404) {
    send(error_reply({status == 413 || status == 414 ? "too_large" : "bad_request", httplib::status_message(status)}),
         response);
  } else if (request.method == "GET" && !request.path.starts_with("/api/")) {
    send(missing_page(), response);
  } else {
    send(error_reply({"not_found", "No route has that method and path. /openapi.json lists them."}), response);
  }
  response.status = status;
  return Handled::Handled;
}

}  // namespace

struct HttpServer::Parts {
  Server server;
  int port = 0;
  std::jthread listener;

  void add(Service& service, const Route& route) {
    const std::string path(route.path);
    if (route.method == "GET") {
      server.Get(path, [&service, route](const httplib::Request& request, httplib::Response& response) {
        send(dispatch(service, route, to_call(request), [] { return Body(); }), response);
      });
      return;
    }
    const auto handler = [&service, route](const httplib::Request& request, httplib::Response& response,
                                           const httplib::ContentReader& reader) {
      send(dispatch(service, route, to_call(request), [&] { return read_body(route, request, reader); }), response);
    };
    if (route.method == "POST") server.Post(path, handler);
    if (route.method == "PATCH") server.Patch(path, handler);
    if (route.method == "DELETE") server.Delete(path, handler);
  }
};

HttpServer::HttpServer(const std::string& host, int port) : parts_(std::make_unique<Parts>()) {
  httplib::Server& server = parts_->server;
  server.new_task_queue = [] { return new ThreadPerConnection; };
  // In place of SO_REUSEPORT, with which a second daemon would share the port in silence.
  server.set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server.set_tcp_nodelay(true);
  server.set_payload_max_length(max_encoded_body_bytes);
  server.set_default_headers(safety_headers);
  server.set_pre_routing_handler(check_length);
  server.set_error_handler(explain_error);

  errno = 0;
  parts_->port = port == 0 ? server.bind_to_any_port(host) : server.bind_to_port(host, port) ? port : -1;
  if (parts_->port < 0) {
    throw std::runtime_error(
        std::format("cannot listen on {} port {}: {}", host, port, errno != 0 ? std::strerror(errno) : "no such host"));
  }
}

HttpServer::~HttpServer() = default;

int HttpServer::port() const { return parts_->port; }

void HttpServer::start(Service& service) {
  for (const auto& routes : {submit_routes(), history_routes(), file_routes(), daemon_routes(), page_routes()}) {
    for (const Route& route : routes) parts_->add(service, route);
  }
  parts_->server.set_post_routing_handler([&service](const httplib::Request&, httplib::Response& response) {
    service.metrics.count_answer(response.status);
  });
  parts_->listener = std::jthread([this] {
    // A daemon that can no longer accept connections should end, and be restarted.
    if (!parts_->server.listen_after_bind()) kill(getpid(), SIGTERM);
  });
  parts_->server.wait_until_ready();
}

void HttpServer::stop() {
  parts_->server.sockets.close(10s);
  parts_->server.stop();
  parts_->listener.join();
}

}  // namespace opclock
