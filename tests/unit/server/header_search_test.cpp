#include "server/cli/header_search.hpp"

#include <doctest/doctest.h>

#include <filesystem>
#include <format>
#include <fstream>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "server/files/include_scan.hpp"
#include "tests/unit/temporary_folder.hpp"

using namespace opclock;
namespace fs = std::filesystem;
using Words = std::vector<std::string>;
using Texts = std::map<std::string, std::string>;

namespace {

Words names_in(std::string_view text) {
  Words names;
  for (const HeaderName& header : scan_includes(text).includes) names.push_back(header.name);
  return names;
}

struct Tree {
  TemporaryFolder root;

  explicit Tree(const Texts& texts) {
    for (const auto& [path, text] : texts) {
      fs::create_directories((root.path() / path).parent_path());
      std::ofstream(root.path() / path) << text;
    }
  }

  [[nodiscard]] FoundHeaders find(const Words& folders, const Words& files, const std::string& code = "") const {
    Includes includes;
    for (const std::string& folder : folders) includes.folders.push_back(root.path() / folder);
    for (const std::string& name : files) includes.files.push_back({name, root.path()});
    return find_headers(includes, code);
  }
};

Texts texts_of(const FoundHeaders& found) {
  Texts texts;
  for (const auto& [path, file] : found.files) texts[path] = *file.text;
  return texts;
}

/// The first of the places that `texts` has, or nothing.
std::string first_among(const Texts& texts, const std::vector<fs::path>& places) {
  for (const fs::path& place : places) {
    if (texts.contains(place.lexically_normal())) return place.lexically_normal();
  }
  return "";
}

/// The first lines of the files that a compiler would enter, in order, each once; and "?" for each name not found.
void enter(const Texts& texts, const Words& folders, const std::string& path, std::set<std::string>& seen,
           Words& order) {
  if (path.empty()) return order.push_back(std::string(1, '?'));
  if (!seen.insert(path).second) return;
  const std::string& text = texts.at(path);
  order.push_back(text.substr(0, text.find('\n')));
  for (const HeaderName& header : scan_includes(text).includes) {
    std::vector<fs::path> places;
    if (header.quoted) places.push_back(fs::path(path).parent_path() / header.name);
    for (const std::string& folder : folders) places.push_back(fs::path(folder) / header.name);
    enter(texts, folders, first_among(texts, places), seen, order);
  }
}

Words entered(const Texts& texts, const Words& folders, const std::string& start) {
  std::set<std::string> seen;
  Words order;
  enter(texts, folders, start, seen, order);
  return order;
}

}  // namespace

TEST_CASE("includes are found in any spelling, but not in comments or literals") {
  CHECK(names_in("#include\"a\"\n  # /* why */ include <b//c> // d\n/* e */ #include \\\n <f>\n"
                 "#if __has_include ( <g> )\n#error don't\nint n = 1'000; /*\n#include <no>\n*/\n#include <h>") ==
        Words{"a", "b//c", "f", "g", "h"});
  CHECK(names_in("// a \\\n#include <no>\nx #include <no>\nauto s = R\"x(\n#include <no>\n)\")x\";\n"
                 "#define S \"\\\"/*\"\nchar c = '\"', *d = \"/*\";\n#include <open\n#include <yes>\n") ==
        Words{"yes"});
}

TEST_CASE("any text is scanned, and each name lies where it is said to") {
  const Words pieces{"#",  "include", "define", " ",   "\n", "\"", "<", ">", "a",          "/*",
                     "*/", "//",      "\\",     "R\"", "(",  ")",  "'", "1", "\n#include", "__has_include"};
  std::mt19937 random(15);  // NOLINT(bugprone-random-generator-seed)
  std::size_t found = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (unsigned size = random() % 16; size > 0; --size) text += pieces[random() % pieces.size()];
    for (const HeaderName& header : scan_includes(text).includes) {
      CHECK(text.substr(header.offset, header.size()) ==
            (header.quoted ? '"' + header.name + '"' : '<' + header.name + '>'));
      ++found;
    }
  }
  CHECK(found > 20);
}

TEST_CASE("just the headers that the code reaches are read, by their path under their folder") {
  const Tree tree({{"inc/lib/a.h", "\xEF\xBB\xBF#include \"detail/b.h\"\r\n#include <vector>\r\n"},
                   {"inc/lib/detail/b.h", "#include \"../a.h\"\n#include <c.h>\n// Andr\xE9\n"},
                   {"inc/unused.h", ""},
                   {"more/c.h", "#define NEXT \"d.h\"\n#include NEXT\n"},
                   {"more/d.h", ""},
                   {"more/e.h", ""},
                   {"k.ptx", "#include <unused.h>"}});
  const FoundHeaders found = tree.find({"inc", "more"}, {"inc/lib/a.h", "k.ptx", "cub/cub.cuh"}, "#include <e.h>");
  CHECK(found.included == Words{"lib/a.h", "cub/cub.cuh"});
  CHECK(texts_of(found) == Texts{{"lib/a.h", "#include \"detail/b.h\"\n#include <vector>\n"},
                                 {"lib/detail/b.h", "#include \"../a.h\"\n#include <c.h>\n// Andr\uFFFD\n"},
                                 {"c.h", "#define NEXT \"d.h\"\n#include NEXT\n"},
                                 {"d.h", ""},
                                 {"e.h", ""},
                                 {"k.ptx", "#include <unused.h>"}});
}

TEST_CASE("a request's own code reaches nothing outside the folders") {
  const Tree tree({{"inc/a.h", "#include CONFIG\n"}, {"secret.h", ""}});
  const std::string code = std::format(
      "#include \"../secret.h\"\n#include \"secret.h\"\n#include \"{}\"\n"
      "#define CONFIG \"../secret.h\"\n",
      (tree.root.path() / "secret.h").string());
  CHECK(texts_of(tree.find({"inc"}, {"a.h"}, code)) == Texts{{"a.h", "#include CONFIG\n"}});
}

TEST_CASE("a file that has two names is sent once") {
  const Tree tree(Texts{{"inc/lib/a.h", "#pragma once\n"}});
  CHECK(texts_of(tree.find({"inc", "inc/lib"}, {}, "#include <lib/a.h>\n#include <a.h>")) ==
        Texts{{"lib/a.h", "#pragma once\n"}, {"a.h", "#include <lib/a.h>\n"}});
}

TEST_CASE("what cannot be read is named") {
  const Tree tree(Texts{{"wide.h", std::string("a\0b\0", 4)}});
  CHECK_THROWS_WITH(std::ignore = tree.find({"none"}, {}), doctest::Contains("no such folder"));
  CHECK_THROWS_WITH(std::ignore = tree.find({}, {"k.ptx"}), doctest::Contains("k.ptx: there is no such file"));
  CHECK_THROWS_WITH(std::ignore = tree.find({}, {"wide.h"}), doctest::Contains("wide.h has NUL bytes"));
}

TEST_CASE("the files that are sent include each other as they do on the disk") {
  const Words places{"one", "one/x", "two", "two/x", "src"};
  const Words steps{"", "", "x/", "../", "../two/", "../src/"};
  std::mt19937 random(15);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 200; ++round) {
    Texts disk;
    for (const std::string& place : places) {
      for (const char* name : {"a.h", "b.h"}) {
        if (name[0] == 'b' && random() % 2 == 0) continue;
        std::string& text = disk[place + '/' + name] = std::format("// {}/{}\n", place, name);
        for (int line = 0; line < 2; ++line) {
          const std::string header = steps[random() % steps.size()] + (random() % 2 == 0 ? "a.h" : "b.h");
          text += random() % 3 == 0 ? "#include <" + header + ">\n" : "#include \"" + header + "\"\n";
        }
      }
    }
    const FoundHeaders found = Tree(disk).find({"one", "two"}, {"src/a.h"});
    CHECK(entered(texts_of(found), {""}, found.included.at(0)) == entered(disk, {"one", "two"}, "src/a.h"));
  }
}
