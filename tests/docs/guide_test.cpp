// The C++ in the manual must be part of a program in examples/guide, which is compiled and run.
#include <gtest/gtest.h>

#include <cctype>
#include <filesystem>
#include <string>

#include "core/system/files.h"

namespace twinwarp::test {
namespace {

namespace fs = std::filesystem;

std::string without_spaces(std::string text) {
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  return text;
}

TEST(Guide, EachExampleIsPartOfAProgram) {
  const fs::path root = TWINWARP_SOURCE_DIR;
  const std::string opening = "```cpp\n";
  std::string programs;
  for (const fs::path& program : fs::directory_iterator(root / "examples/guide"))
    programs += without_spaces(internal::system::read_file(program));
  int examples = 0;
  for (const fs::path& page : fs::directory_iterator(root / "docs")) {
    if (page.extension() != ".md") continue;
    const std::string text = internal::system::read_file(page);
    for (std::size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at), ++examples) {
      at += opening.size();
      const std::string example = text.substr(at, text.find("```", at) - at);
      EXPECT_NE(programs.find(without_spaces(example)), std::string::npos)
          << "examples/guide lacks this example of " << page << ":\n"
          << example;
    }
  }
  EXPECT_GT(examples, 0);
}

}  // namespace
}  // namespace twinwarp::test
