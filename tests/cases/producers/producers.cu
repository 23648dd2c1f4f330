// Runs the PTX files beside this one, which other compilers made from sources/. Each has one kernel, whose first two
// parameters are an input and an output of 16,384 floats.
// nvcc: -lcuda
#include <cuda.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>

#include "../common/case.h"

constexpr int kCount = 16384, kBlocks = 4, kThreads = 128, kSharedBytes = 48 * 1024;

std::vector<float> run(const std::string& text) {
  Random random(1);
  std::vector<float> values(kCount);
  for (float& value : values) value = static_cast<float>(random.next() % 33) / 4 - 4;
  DeviceArray<float> in(values), out(kCount);
  out.fillBytes(0);

  const size_t start = text.find(".entry ") + 7;
  CUmodule module;
  CUfunction kernel;
  CHECK(cuModuleLoadData(&module, text.c_str()));
  CHECK(cuModuleGetFunction(&kernel, module, text.substr(start, text.find('(', start) - start).c_str()));
  float *from = in, *to = out, *scratch = nullptr;  // Triton adds two pointers of its own.
  void* arguments[] = {&from, &to, &scratch, &scratch};
  CHECK(cuLaunchKernel(kernel, kBlocks, 1, 1, kThreads, 1, 1, kSharedBytes - 4096, nullptr, arguments, nullptr));
  finishKernels();
  return out.host();
}

int main(int argc, char** argv) {
  std::set<std::filesystem::path> files(argv + 1, argv + argc);
  if (files.empty()) {
    for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(__FILE__).parent_path())) {
      if (entry.path().extension() == ".ptx") files.insert(entry.path());
    }
  }
  for (const auto& file : files) {
    std::ifstream stream(file);
    const std::string text(std::istreambuf_iterator<char>(stream), {}), label = file.stem();
    const std::vector<float> results = run(text);
    uint64_t hash = 0;
    double sum = 0;
    for (const float& result : results) {
      uint32_t bits;
      memcpy(&bits, &result, sizeof bits);
      hash = (hash ^ hash >> 29 ^ bits) * 0x9e3779b97f4a7c15;
      sum += std::abs(result);
    }
    const bool is_approximate = text.find(".approx") != std::string::npos || text.find("div.full") != std::string::npos;
    std::printf("%s %s %016llx\n", is_approximate ? "bits" : "exact", label.c_str(), static_cast<unsigned long long>(hash));
    std::printf("close %s.sum %.9g\n", label.c_str(), sum);
    std::fflush(stdout);
  }
}
