// Runs whole accuracy checks on the host: the kernels' own code for each thread, one thread after another.

#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <set>
#include <tuple>

#include "jit/accuracy/summary.hpp"
#include "jit/result/json.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
#define __device__
#define __forceinline__ inline
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#include "templates/accuracy_thread.cuh"

struct __half {
  __half() = default;
  explicit __half(double number) : value(static_cast<_Float16>(number)) {}
  _Float16 value = 0;
};
// NOLINTEND(bugprone-reserved-identifier)

namespace {

using namespace opclock;
using namespace opclock::accuracy;

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class... Types>
struct HostOperands {
  std::tuple<std::remove_const_t<Types>...> values;

  static constexpr unsigned const_mask = [] {
    unsigned mask = 0;
    unsigned index = 0;
    ((mask |= unsigned{std::is_const_v<Types>} << index++), ...);
    return mask;
  }();

  void each(auto visit) {
    unsigned index = 0;
    std::apply([&](auto&... value) { (visit(value, index++), ...); }, values);
  }
};

template <class Function, class... Types>
struct HostProblem {
  using opclock_list = HostOperands<Types...>;
  static constexpr bool opclock_split = true;
  static auto opclock_call(opclock_list& list) { return std::apply(Function(), list.values); }
};

template <class Problem>
void run_thread(Buffer& buffer, const Arguments& arguments, const Launch& launch, unsigned thread,
                const typename Problem::opclock_list& operands) {
  Checker<Problem> checker{buffer, arguments, thread % block_threads, operands};
  Header& header = buffer.header;
  if (arguments.task == Task::prepare) {
    if (launch.module == 0) checker.keep_operands();
    checker.describe(launch.module == 0 ? header.expression : header.reference);
  } else if (launch.module == 0) {
    checker.store_results(thread / block_threads, launch.blocks);
  } else {
    Tally& tally = header.tally;
    const auto raise = [&](unsigned bin, unsigned size) { tally.bins[bin] = std::max(tally.bins[bin], size); };
    const Findings findings = checker.compare_results(thread / block_threads, launch.blocks, raise);
    for (unsigned at = 0; at < extremes; ++at) tally.records[at] = std::max(tally.records[at], findings.record(at));
    for (unsigned at = 0; at < counters; ++at) tally.counts[at] += findings.counts[at];
  }
}

/// A check of operands named a, b and so on.
template <class... Types>
struct HostCheck {
  HostOperands<Types...> initial;
  std::vector<AccuracyRequest::Range> over;
  std::string delicate;

  template <class Expression, class Reference>
  GpuResult run(const GpuJob& job) const {
    std::vector<Buffer> memory(std::ranges::max(job.launches, {}, &Launch::buffer_bytes).buffer_bytes / sizeof(Buffer) +
                               1);
    std::vector<std::string> results;
    for (const Launch& launch : job.launches) {
      if (!launch.keeps_buffer) memory[0] = {};
      Arguments arguments;
      std::memcpy(&arguments, launch.arguments.data(), sizeof arguments);
      for (unsigned thread = 0; thread < launch.blocks * launch.threads; ++thread) {
        if (launch.module == 0)
          run_thread<HostProblem<Expression, Types...>>(memory[0], arguments, launch, thread, initial);
        // The reference's own initialisers must not count, since the flags may change them.
        if (launch.module == 1)
          run_thread<HostProblem<Reference, Types...>>(memory[0], arguments, launch, thread,
                                                       delicate.empty() ? HostOperands<Types...>() : initial);
      }
      results.emplace_back(reinterpret_cast<const char*>(memory.data()), launch.read_bytes);
    }
    return results;
  }

  /// The run's `accuracy`, or the error's message.
  template <class Expression, class Reference>
  Json operator()(Expression /*expression*/, Reference /*reference*/) const {
    AccuracyModules modules;
    for (char name = 'a'; modules.operands.size() < sizeof...(Types); ++name)
      modules.operands.push_back({{name}, delicate.contains(name)});
    const AccuracyRequest wanted{"reference", over};
    const auto findings =
        check_accuracy({[&](const GpuJob& job) { return run<Expression, Reference>(job); }}, modules, wanted);
    return findings ? to_json(accuracy_summary(*findings, modules.operands, wanted)) : Json(findings.error().message);
  }
};

struct Both {
  std::int64_t sum;
  bool carry;
};

InputPlan plan_for(const std::vector<Format>& formats, std::vector<AccuracyRequest::Range> over = {}) {
  Layout layout{static_cast<unsigned>(formats.size()), 1, {}, {float_format}};
  for (unsigned at = 0; at < formats.size(); ++at) layout.operands[at].format = formats[at];
  return plan_inputs(layout, layout, {{"a"}}, {"", std::move(over)}).value();
}

}  // namespace

TEST_CASE("halves decode and round as the host's compiler has them, and floats too") {
  for (unsigned bits = 0; bits <= 0xffff; ++bits) {
    const double expected = std::bit_cast<_Float16>(static_cast<std::uint16_t>(bits));
    const double as_bf16 = std::bit_cast<float>(bits << 16U);
    REQUIRE((std::isnan(expected) ? std::isnan(value_of(bits, half_format)) : value_of(bits, half_format) == expected));
    REQUIRE((std::isnan(as_bf16) ? std::isnan(value_of(bits, bf16_format)) : value_of(bits, bf16_format) == as_bf16));
  }
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 100'000; ++round) {
    // Short significands make ties common.
    const double digits = static_cast<double>(static_cast<std::int64_t>(random()) >> (11 + random() % 52));
    const double value = std::ldexp(digits, static_cast<int>(random() % 340) - 210);
    REQUIRE(std::bit_cast<Bits>(rounded_to(float_format, value)) ==
            std::bit_cast<Bits>(double{static_cast<float>(value)}));
    REQUIRE(rounded_to(half_format, value) == static_cast<double>(static_cast<_Float16>(value)));
  }
}

TEST_CASE("errors are in the result's ULPs at the reference") {
  CHECK(floating_difference(float_format, 1, 1 + 0x1p-25).ulp == 0.25);
  CHECK(floating_difference(float_format, 1, 1 - 0x1p-24).ulp == 1);
  CHECK(floating_difference(half_format, 1, 1 + 0x1p-9).ulp == 2);
  CHECK(floating_difference(bf16_format, 1, 1 + 0x1p-7).ulp == 1);
  CHECK(floating_difference(double_format, 0, 0x3p-1074).ulp == 3);
  CHECK(floating_difference(double_format, 0x1p1023, 0x1p1023 + 0x1p972).ulp == 2);
  CHECK(floating_difference(float_format, 0, 0x1p-140).ulp == 512);
  CHECK(floating_difference(float_format, 3, 4).relative == 0.25);

  const Difference underflow = floating_difference(float_format, 0, 1e-300);
  CHECK((!underflow.differs && underflow.relative < 1e-200));
  CHECK_FALSE(floating_difference(float_format, infinity, 1e39).differs);
  CHECK_FALSE(floating_difference(float_format, NAN, -NAN).differs);
  CHECK(floating_difference(float_format, 3e38F, 1e39).infinity_mismatch);
  CHECK(floating_difference(float_format, infinity, -infinity).infinity_mismatch);
  CHECK(floating_difference(float_format, infinity, NAN).nan_mismatch);
  CHECK(floating_difference(float_format, 0, -1e-300).zero_sign_mismatch);
}

TEST_CASE("a check is exhaustive up to 2^32 inputs") {
  CHECK(plan_for({float_format}).inputs == 1ULL << 32U);
  CHECK(plan_for({half_format, half_format}).arguments.exhaustive == 1);
  CHECK(plan_for({float_format}, {{"a", -10, 10}}).inputs == 2 * (std::bit_cast<std::uint32_t>(10.0F) + 1ULL));
  CHECK(plan_for({float_format}, {{"a", 0.1, 0.1}}).inputs == 1);
  CHECK(plan_for({half_format}, {{"a", 0, 1e9}}).inputs == 0x7c00);
  CHECK(plan_for({{Kind::signed_integer, 64}}, {{"a", -2.5, 1000}}).inputs == 1003);
  CHECK(plan_for({double_format}).arguments.exhaustive == 0);
  CHECK(plan_for({float_format, {Kind::boolean, 1}}).inputs > 1U << 28U);

  const Range all = plan_for({float_format}).arguments.domains[0].range;
  for (const auto& [index, key] :
       {std::pair{0U, key_of(float_format.one(), float_format)}, {~0U, 0}, {0x407fffffU, 0xffffffff}}) {
    unsigned rest = index;
    CHECK(counted_key(all, rest) == key);
  }
}

TEST_CASE("samples stay in their range, and hold special values and ordinary ones") {
  std::mt19937_64 random(2);  // NOLINT(bugprone-random-generator-seed)
  for (const Format format : {half_format,
                              float_format,
                              double_format,
                              {Kind::signed_integer, 8},
                              {Kind::unsigned_integer, 64},
                              {Kind::boolean, 1}}) {
    for (int round = 0; round < 5000; ++round) {
      const auto [first, last] = std::minmax({random() & format.mask(), random() & format.mask()});
      const Bits key = sampled_key({first, last}, format, random() % (2 * special_inputs), random() % 6);
      REQUIRE((key >= first && key <= last));
    }
  }
  const auto sample = [](unsigned index, unsigned position) {
    return value_of(bits_at(sampled_key({0, ~0ULL}, double_format, index, position), double_format), double_format);
  };
  std::set<std::string> pairs;
  unsigned ordinary = 0;
  for (unsigned index = 0; index < 1024; ++index) {
    pairs.insert(std::format("{} {}", sample(index, 0), sample(index, 1)));
    ordinary += static_cast<unsigned>(std::abs(std::log2(std::abs(sample(special_inputs + index, 0)))) < 10);
  }
  for (const char* pair : {"0 -0", "inf -inf", "nan 1", "5e-324 1.7976931348623157e+308"}) CHECK(pairs.contains(pair));
  CHECK(ordinary > 200);
}

TEST_CASE("a correctly rounded function is within half an ULP on every half") {
  const Json found = HostCheck<__half>()([](__half a) { return __half(std::sqrt(double{a.value})); },
                                         [](__half a) { return std::sqrt(double{a.value}); });
  CHECK(found["inputs"] == 65536);
  CHECK(found["exhaustive"] == true);
  CHECK(found["differing"] == 0);
  CHECK(found["max_ulp"] > 0.499);
  CHECK(found["max_ulp"] <= 0.5);
  CHECK(found["first_difference"].is_null());
  CHECK(found["profile"]["bins"].front() == Json{{"low", -65504}, {"high", -49152}, {"max_ulp", nullptr}});
  CHECK(found["profile"]["bins"].back()["max_ulp"] > 0.49);
}

TEST_CASE("the worst input is found across jobs, and shows in the profile") {
  const HostCheck<float> check{.over = {{"a", 1, 1.125}}};
  const Json found = check([](float a) { return a == 1.125F    ? a + 0x3p-23F
                                                : a == 1.0625F ? NAN
                                                               : a; },
                           [](float a) { return double{a}; });
  CHECK(found["inputs"] == (1 << 20) + 1);
  CHECK(found["differing"] == 2);
  CHECK(found["nan_mismatches"] == 1);
  CHECK(found["max_ulp"] == 3);
  CHECK(found["max_abs"].get<double>() == doctest::Approx(0x3p-23).scale(0));
  CHECK(found["worst"]["rel"] == Json{{"operands", {{"a", "1.125"}}}, {"got", "1.1250004"}, {"expected", "1.125"}});
  CHECK(found["first_difference"]["operands"]["a"] == "1.0625");
  CHECK(found["profile"]["bins"].front()["max_ulp"] == 0);
  CHECK(found["profile"]["bins"].back()["max_ulp"] == 3);
}

TEST_CASE("integers and structs are counted, with the simplest counter-example") {
  const Json halving = HostCheck<short>()([](short a) { return a / 2; }, [](short a) { return std::int64_t{a >> 1}; });
  CHECK(halving["differing"] == 16384);
  CHECK(halving["differing_share"] == 0.25);
  CHECK(halving["first_difference"] == Json{{"operands", {{"a", "-1"}}}, {"got", "0"}, {"expected", "-1"}});
  CHECK(halving["max_ulp"].is_null());

  const HostCheck<unsigned char, int> check{.over = {{"b", 250, 259}}};
  const Json sums = check([](int a, int b) { return Both{-a - b, a + b > 512}; },
                          [](int a, int b) { return Both{-a - b, a + b >= 512}; });
  CHECK(sums["inputs"] == 2560);
  CHECK(sums["differing"] == 3);
  CHECK(sums["first_difference"] ==
        Json{{"operands", {{"a", "255"}, {"b", "257"}}}, {"got", "{-512, false}"}, {"expected", "{-512, true}"}});
}

TEST_CASE("const and delicate operands keep their values unless they have a range") {
  const auto sum = [](int a, int b) { return a + b; };
  const auto with_seven = [](int a, int /*b*/) { return a + 7; };
  CHECK(HostCheck<signed char, const int>{{{0, 7}}}(with_seven, sum)["differing"] == 0);
  CHECK(HostCheck<signed char, const int>{{{0, 7}}, {{"b", 7, 8}}}(with_seven, sum)["differing"] == 256);

  const Json held = HostCheck<signed char, short>{{{0, 7}}, {}, "b"}(with_seven, sum);
  CHECK((held["inputs"] == 256 && held["differing"] == 0 && held["exhaustive"] == false));
  CHECK(HostCheck<const signed char, short>{{{0, 7}}, {}, "b"}(with_seven, sum)["differing"] == 65535);
}

TEST_CASE("what cannot be compared is refused with the reason") {
  const auto same = [](short a) { return a; };
  const auto says = [](const Json& found, std::string_view words) { return found.get<std::string>().contains(words); };
  CHECK(says(HostCheck<short>()([](short) {}, same), "has no result"));
  CHECK(says(HostCheck<short>()([](short a) { return Both{a, true}; }, same), "holds 2 numbers"));
  CHECK(says(HostCheck<short>()([](short) { return ""; }, same), "pointer"));
  CHECK(says(HostCheck<short>{.over = {{"a", 0.2, 0.8}}}(same, same), "no value from 0.2 to 0.8"));
  CHECK(says(HostCheck<short>{.over = {{"a", 4e4, 5e4}}}(same, same), "no value"));

  const AccuracyGpu faulting{[](const GpuJob&) { return std::unexpected(Error{"gpu_fault", "bad address"}); }};
  CHECK(check_accuracy(faulting, {}, {}).error().message.starts_with("the accuracy check failed: bad address"));
}

TEST_CASE("a range of 64-bit integers holds just the values asked for") {
  const Format format{Kind::unsigned_integer, 64};
  CHECK(plan_for({format}, {{"a", 0x1p64L - 10, 0x1p64L - 2}}).inputs == 9);
}
