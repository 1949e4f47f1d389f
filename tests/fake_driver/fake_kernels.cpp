// A request asks for a fault with a word that ends up in its cubin: `__device__ int fake_trap;` in the prelude.

#include "tests/fake_driver/fake_kernels.hpp"

#include <elf.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "templates/accuracy_protocol.h"
#include "templates/protocol.h"

namespace {

namespace protocol = opclock::protocol;

constexpr std::pair<std::string_view, CUresult> faults[] = {
    {"fake_illegal_address", CUDA_ERROR_ILLEGAL_ADDRESS},
    {"fake_trap", CUDA_ERROR_LAUNCH_FAILED},
    {"fake_stack_overflow", CUDA_ERROR_HARDWARE_STACK_ERROR},
};

template <class T>
T read_at(std::string_view bytes, std::size_t offset) {
  T value;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

/// The stall counts of the instructions that a kernel's timed loop holds, added up: what one trip costs a lone warp
/// if all pipes have a fixed latency. The loop lies between the first and last PMTRIG.
std::pair<unsigned, unsigned> stalls_and_instructions(std::string_view cubin, std::string_view kernel) {
  constexpr unsigned pmtrig = 0x801;
  if (!cubin.starts_with(ELFMAG)) return {0, 0};
  const auto file = read_at<Elf64_Ehdr>(cubin, 0);
  const auto section_at = [&](unsigned i) { return read_at<Elf64_Shdr>(cubin, file.e_shoff + i * sizeof(Elf64_Shdr)); };
  const char* names = cubin.data() + section_at(file.e_shstrndx).sh_offset;
  std::pair<unsigned, unsigned> to_last_event;
  for (unsigned i = 0; i < file.e_shnum; ++i) {
    const Elf64_Shdr section = section_at(i);
    if (names + section.sh_name != ".text." + std::string(kernel)) continue;
    std::optional<std::pair<unsigned, unsigned>> since_first_event;
    for (std::size_t at = section.sh_offset; at < section.sh_offset + section.sh_size; at += 16) {
      if (since_first_event) {
        since_first_event->first += read_at<std::uint64_t>(cubin, at + 8) >> 41 & 15;
        ++since_first_event->second;
      }
      if ((read_at<std::uint64_t>(cubin, at) & 0xfff) != pmtrig) continue;
      if (!since_first_event) since_first_event.emplace();
      to_last_event = *since_first_event;
    }
  }
  return to_last_event;
}

/// Fills in everything that any of the kernels would, on a 2 GHz GPU whose SMs issue four instructions a cycle.
void write_readings(std::string_view cubin, std::string_view kernel, unsigned blocks, unsigned threads,
                    const protocol::Arguments& arguments, protocol::Buffer& buffer) {
  const auto [stalls, instructions] = stalls_and_instructions(cubin, kernel);
  const unsigned long long trip_cycles = std::max({stalls, instructions * threads / 128, 1U});
  const unsigned cycles_per_unit = blocks > 1 ? 2 : 1;
  unsigned trips = std::max(arguments.trips, 1U);
  while (trips * trip_cycles / cycles_per_unit < arguments.target_cycles) trips *= 2;
  for (unsigned i = 0; i <= std::min(arguments.samples, protocol::max_passes - 1); ++i) {
    const unsigned long long start = (i + 1ULL) << 32;
    buffer.passes[i] = {start, start + trips * trip_cycles / cycles_per_unit, trips, i > 0 ? 1U : 0U};
  }
  for (protocol::ClockReading& reading : buffer.clock) reading = {.cycles = 200'000, .ns = 100'000};
  constexpr unsigned one_and_a_half = 0x3fc00000;
  buffer.leaves[0] = {protocol::result_index, protocol::LeafKind::floating, 4, {one_and_a_half}};
}

/// Describes a function from a float to a float, whose results never differ from its reference's.
void write_agreement(opclock::accuracy::Header& header) {
  constexpr opclock::accuracy::Format format = opclock::accuracy::float_format;
  header.expression = header.reference = {1, 1, {{format}}, {format}};
  header.tally.bins[0] = 1;
}

/// Lists what the worker's process can reach, given the paths of a file and of a listening socket.
std::string reach(const char* file, const char* listener) {
  std::string found;
  if (open(file, O_RDONLY) >= 0) found += "file ";
  if (open(("/proc/" + std::to_string(getppid()) + "/cmdline").c_str(), O_RDONLY) >= 0) found += "daemon ";
  if (socket(AF_INET, SOCK_STREAM, 0) >= 0) found += "network ";
  sockaddr_un address{.sun_family = AF_UNIX};
  std::snprintf(address.sun_path, sizeof address.sun_path, "%s", listener);
  if (connect(socket(AF_UNIX, SOCK_STREAM, 0), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) {
    found += "socket ";
  }
  if (std::getenv("OPCLOCK_TOKEN") != nullptr) found += "environment ";
  return found;
}

}  // namespace

CUresult run_fake_kernel(std::string_view cubin, std::string_view kernel, unsigned blocks, unsigned threads,
                         std::span<char> buffer, const void* arguments, bool& damaged) {
  for (const auto& [word, fault] : faults) {
    if (cubin.contains(word)) return fault;
  }
  if (cubin.contains("fake_assert")) {
    std::fputs("expr:1: k: block: [0,0,0], thread: [0,0,0] Assertion `a < b` failed.\n", stderr);
    return CUDA_ERROR_ASSERT;
  }
  if (cubin.contains("fake_crash")) std::abort();
  while (cubin.contains("fake_endless_loop")) pause();
  for (int line = 0; line < 100'000 && cubin.contains("fake_printf_flood"); ++line) std::puts("flood");
  damaged = damaged || cubin.contains("fake_wild_write");

  // Two kernels for tests of the worker alone.
  const char* text = static_cast<const char*>(arguments);
  if (kernel == "echo" || kernel == "reach") {
    const std::string answer = kernel == "reach" ? reach(text, text + std::strlen(text) + 1)
                               : damaged         ? "damaged"
                                                 : text;
    std::ranges::copy(answer, buffer.begin());
    return CUDA_SUCCESS;
  }
  if (kernel == "opclock_accuracy") {
    write_agreement(*reinterpret_cast<opclock::accuracy::Header*>(buffer.data()));
    return CUDA_SUCCESS;
  }
  protocol::Arguments given;
  std::memcpy(&given, arguments, sizeof given);
  write_readings(cubin, kernel, blocks, damaged ? 2 * threads : threads, given,
                 *reinterpret_cast<protocol::Buffer*>(buffer.data()));
  return CUDA_SUCCESS;
}
