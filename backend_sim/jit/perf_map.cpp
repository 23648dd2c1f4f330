#include "backend_sim/jit/perf_map.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <llvm/Object/SymbolSize.h>
#include <unistd.h>

#include <atomic>

#include "core/backend_api/symbols.h"

namespace twinwarp::sim::jit {
namespace {

std::atomic<bool> has_perf_map = false;

}  // namespace

void enable_perf_map() { has_perf_map = true; }

void add_to_perf_map(std::string_view object, const char* entry_name, const void* entry, std::string_view kernel) {
  if (!has_perf_map) return;
  const auto file = llvm::cantFail(llvm::object::ObjectFile::createObjectFile({object, ""}));
  auto start = reinterpret_cast<std::uintptr_t>(entry);
  for (const llvm::object::SymbolRef& symbol : file->symbols()) {
    if (llvm::cantFail(symbol.getName()) == entry_name) start -= llvm::cantFail(symbol.getAddress());
  }
  // All of an object's functions count as its kernel, since most calls are inlined anyway.
  const std::string name = backend::demangled(kernel);
  std::string lines;
  for (const auto& [symbol, bytes] : llvm::object::computeSymbolSizes(*file)) {
    if (llvm::cantFail(symbol.getType()) == llvm::object::SymbolRef::ST_Function)
      lines += fmt::format("{:x} {:x} {}\n", start + llvm::cantFail(symbol.getAddress()), bytes, name);
  }
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  const int map = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (map < 0 || write(map, lines.data(), lines.size()) < 0) std::perror(("twinwarp: cannot write " + path).c_str());
  if (map >= 0) close(map);
}

}  // namespace twinwarp::sim::jit
