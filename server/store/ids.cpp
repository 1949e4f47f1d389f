#include "server/store/ids.hpp"

#include <openssl/sha.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <format>
#include <system_error>

namespace opclock {

std::string random_id(std::size_t length) {
  constexpr std::string_view alphabet = "abcdefghijkmnpqrstuvwxyz23456789";
  std::string id(length, '\0');
  if (getentropy(id.data(), id.size()) != 0) throw std::system_error(errno, std::generic_category(), "getentropy");
  for (char& letter : id) letter = alphabet[static_cast<unsigned char>(letter) % alphabet.size()];
  return id;
}

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (!SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data())) {
    throw std::runtime_error("OpenSSL could not compute SHA-256");
  }
  std::string text;
  for (const unsigned byte : digest) text += std::format("{:02x}", byte);
  return text;
}

std::string utc_now() {
  return std::format("{:%FT%TZ}", std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()));
}

}  // namespace opclock
