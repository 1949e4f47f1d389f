// Which names in the code are operands, and which are results, as far as its tokens show.
#include "jit/source/names.hpp"

#include <doctest/doctest.h>

#include <format>
#include <random>

#include "jit/source/snippet.hpp"

using namespace opclock;

namespace {

using Strings = std::vector<std::string>;

Tokens tokens_of(const std::string& code) { return tokenize(code, "expr").value(); }

/// Random statements, with the names that they use undeclared and those that the last one declares.
class RandomCode {
 public:
  explicit RandomCode(std::mt19937& random) : random_(random) {
    for (auto left = 1 + random_() % 5; left > 0; --left) {
      last_declared.clear();
      text += (random_() % 2 == 0 ? declaration() : action()) + pick({" ", "\n", " /* not_this; */ "});
    }
  }

  std::string text;
  Names undeclared;
  Strings last_declared;

 private:
  std::string pick(const Strings& choices) { return choices[random_() % choices.size()]; }

  std::string name() {
    if (!locals_.empty() && random_() % 2 == 0) return pick(locals_);
    return *undeclared.insert(pick({"x", "alpha", "row_max", "v2", "Scale"})).first;
  }

  std::string value(unsigned depth = 2) {
    if (depth == 0) return name() + pick({"", "", ".member", "->member", "[3]"});
    const std::string first = value(random_() % depth);
    const std::string second = value(random_() % depth);
    return std::vformat(pick({"{} + {}", "{} * {}", "{} & {}", "{} - 1.5f / {}", "call({}, {})", "space::call({}) ^ {}",
                              "({} < 2 ? {} : 'c')", "(Type){} + {}", "Type{{{}, {}}}"}),
                        std::make_format_args(first, second));
  }

  std::string declaration() {
    std::string statement = pick({"float", "const unsigned", "auto", "Type", "space::Type", "Type*"});
    for (auto left = 1 + random_() % 2; left > 0; --left) {
      const std::string initialiser = value();
      locals_.push_back(std::format("local{}", locals_.size()));
      last_declared.push_back(locals_.back());
      statement += std::format(" {} = {}{}", locals_.back(), initialiser, left > 1 ? ',' : ';');
    }
    return statement;
  }

  std::string action() {
    const std::string target = name();
    const std::string source = value();
    return std::vformat(pick({"{} = {};", "{} += {};", "call(&{}, {});", "if ({}) {{ int inner = {}; call(inner); }}",
                              "for (int step = 0; step < 4; ++step) {{ {} *= step + {}; }}"}),
                        std::make_format_args(target, source));
  }

  std::mt19937& random_;
  Strings locals_;
};

}  // namespace

TEST_SUITE_BEGIN("names");

TEST_CASE("in any statements, the undeclared names and the last declaration are found") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const Names keywords{"auto", "const", "float", "int", "unsigned"};
  for (int round = 0; round < 1000; ++round) {
    const RandomCode code(random);
    CAPTURE(code.text);
    Names found = undeclared_names(tokens_of(code.text));
    std::erase_if(found, [&](const std::string& name) { return keywords.contains(name); });
    REQUIRE(found == code.undeclared);
    REQUIRE(last_declared_names(tokens_of(code.text)) == code.last_declared);
    REQUIRE(last_declared_names(tokens_of("if (x) return 0; " + code.text)).empty());
  }
}

TEST_CASE("a last declaration gives its variables, whatever its form") {
  const auto declared = [](const std::string& code) { return last_declared_names(tokens_of(code)); };
  CHECK(declared("auto [p, q] = split(a);") == Strings{"p", "q"});
  CHECK(declared("float v[2] = {a, b};") == Strings{"v"});
  CHECK(declared("Pair<int, 2> p = f<int, N>(a);") == Strings{"p"});
  CHECK(declared("auto f = [](float x) { return x; }; float y = f(a);") == Strings{"y"});
  for (const char* code : {"a * b", "a = b;", "a < b", "float t = a; t *= 2;", "using T = float;", "__shared__ int s;",
                           "for (int i = 0; i < 2; ++i) a += i;", "{ float t = a; }"}) {
    CAPTURE(code);
    CHECK(declared(code).empty());
  }
}

TEST_CASE("a longer name is an operand once the compiler has found it undefined") {
  const Request request{.expr = "alpha * x + FLT_MAX + misspelt(x)"};
  const Snippet first = make_snippet(request, Dialect::quick).value();
  CHECK(first.operands == Strings{"x"});
  CHECK(first.unknown_names == Names{"FLT_MAX", "alpha"});
  const Names assumed =
      names_to_assume(first, "error: identifier \"alpha\" is undefined\nerror: identifier \"misspelt\" is undefined\n");
  CHECK(assumed == Names{"alpha"});
  CHECK(make_snippet(request, Dialect::quick, assumed).value().operands == Strings{"alpha", "x"});
}

TEST_CASE("there may be 60 operands") {
  Request request{.expr = "v0"};
  while (request.args.size() < 60) request.args.push_back(std::format("float v{}", request.args.size()));
  CHECK(make_snippet(request, Dialect::quick).value().operands.size() == 60);
  request.expr = "v0 + a";
  CHECK(make_snippet(request, Dialect::quick).error().message.contains("the limit is 60"));
}

TEST_SUITE_END();
