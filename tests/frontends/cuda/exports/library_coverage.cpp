#include <dlfcn.h>
#include <fmt/format.h>

#include <fstream>
#include <map>
#include <regex>
#include <set>

#include "tests/frontends/cuda/exports/coverage.h"

namespace twinwarp::test {
namespace {

constexpr const char* kLibraryIntroduction = R"(# Library coverage

The functions of [our stand-ins for NVIDIA's libraries](nvidia-libraries.md). Each exports every function of its headers, in the releases for CUDA 12 and 13, so any program loads. A name stands without the library's prefix, and also for its `_v2`, `_64` and `_bufferSize` forms. Brackets hold the letters of its types.

`ninja -C build api_manual` writes this page from the libraries themselves.
)";

struct Library {
  const char *title, *list, *prefix;
  bool lists_refusals = true;
};

constexpr Library kLibraries[] = {
    {"cuBLAS", "cublas", "cublas"}, {"cuBLASLt", "cublaslt", "cublasLt"}, {"cuFFT", "cufft", "cufft"},
    {"cuRAND", "curand", "curand"}, {"cuSPARSE", "cusparse", "cusparse"}, {"cuSOLVER", "cusolver", "cusolver"},
    {"NCCL", "nccl", "nccl"},       {"cuDNN", "cudnn", "cudnn", false}};

// "[CDSZ]gemm"
std::string folded(const std::set<std::string>& names) {
  static const std::regex kTyped("(Dn|Sp|Xt|I|)([SDCZH])([a-z].*)");
  std::map<std::pair<std::string, std::string>, std::string> letters;
  std::set<std::string> shown;
  for (const std::string& name : names) {
    if (std::smatch parts; std::regex_match(name, parts, kTyped)) {
      letters[{parts[1], parts[3]}] += parts[2];
    } else {
      shown.insert("`" + name + "`");
    }
  }
  for (const auto& [around, types] : letters)
    shown.insert(fmt::format("`{}{}{}`", around.first, types.size() > 1 ? "[" + types + "]" : types, around.second));
  return fmt::format("{}", fmt::join(shown, " "));
}

std::string library_section(const Library& library, void* code) {
  static const std::regex kForm("_v2|_64|_bufferSize(Ext|Host)?");
  std::map<bool, std::set<std::string>> names;
  std::map<bool, int> counts;
  std::ifstream list(fmt::format("{}/{}.txt", VENDOR_EXPORTS, library.list));
  for (std::string name; list >> name;) {
    if (!name.starts_with(library.prefix)) continue;
    const bool is_supported = dlsym(code, name.c_str()) != nullptr;
    ++counts[is_supported];
    names[is_supported].insert(std::regex_replace(name.substr(std::strlen(library.prefix)), kForm, ""));
  }
  return fmt::format(
      "\n## {}\n\n| | Functions | Names |\n| --- | --- | --- |\n| Supported | {} | {} |\n| Refused | {} | {} |\n",
      library.title, counts[true], folded(names[true]), counts[false],
      library.lists_refusals ? folded(names[false]) : "All others");
}

}  // namespace

std::string library_coverage() {
  void* code = dlopen(OUR_LIBRARIES "libtwinwarp_vendor.so", RTLD_NOW);
  if (code == nullptr) throw std::runtime_error(dlerror());
  std::string text = kLibraryIntroduction;
  for (const Library& library : kLibraries) text += library_section(library, code);
  return text;
}

}  // namespace twinwarp::test
