#include "jit/source/device_marks.hpp"

#include <doctest/doctest.h>

#include <array>
#include <random>
#include <ranges>

namespace {

/// Declarations with @ wherever a mark belongs.
constexpr std::array<std::string_view, 20> declarations{
    "@float square(float x) { return x * x; }",
    "@static inline int later(int x = 2);",
    "template <class T, int N = (3 > 2), class U = V<T>> @T twice(T x) { int y = g(x); return y; }",
    "__device__ __forceinline__ float marked(float x) { return x; }",
    "#define INLINE static __device__\nINLINE int by_macro() { return 1; }",
    "struct alignas(8) P : Q { int x{1}; @P(int v) : x{v}, y(2) {} P() = default; public: @P& operator=(int) { return "
    "*this; } };",
    "typedef struct { float x; @float get() const { return x; } } R;",
    "namespace n { @int f() { return 1; } @int counter; }",
    "extern \"C\" { @int g(int); }",
    "extern \"C\" @int h(int);",
    "[[nodiscard]] @bool operator<(P a, P b) { return a.x < b.x; }",
    "@const float table[2] = {1, f(2)};",
    "@constexpr P origin{0};",
    "constexpr int size = f(4);",
    "__shared__ float tile[32];",
    "using Function = int (*)(int);",
    "typedef int (*Other)(int);",
    "enum class E : int { a = f(1), b };",
    "static_assert(sizeof(int) == 4);",
    "struct Ahead; // float f(float x) {",
};

std::string with_marks_as(std::string_view text, std::string_view mark) {
  return text | std::views::split('@') | std::views::join_with(mark) | std::ranges::to<std::string>();
}

}  // namespace

TEST_CASE("functions and global data get __device__, in any order of declarations") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 300; ++round) {
    std::string text;
    for (int count = 0; count < 4; ++count) text.append(declarations.at(random() % declarations.size())).append("\n");
    REQUIRE(opclock::with_device_marks(with_marks_as(text, "")) == with_marks_as(text, "__device__ "));
  }
}

TEST_CASE("broken code gains nothing but marks") {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  const auto unmarked = [](const std::string& text) {
    return text | std::views::split(std::string_view("__device__ ")) | std::views::join |
           std::ranges::to<std::string>();
  };
  for (int round = 0; round < 2000; ++round) {
    // After an #if, brackets need not balance.
    std::string text = "#if 1\n";
    for (int count = 0; count < 4; ++count) {
      const std::string whole = with_marks_as(declarations.at(random() % declarations.size()), "");
      text += whole.substr(random() % whole.size(), random() % whole.size()) + "\n";
    }
    REQUIRE(unmarked(opclock::with_device_marks(text)) == unmarked(text));
  }
}
