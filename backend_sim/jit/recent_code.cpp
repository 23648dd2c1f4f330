#include "backend_sim/jit/recent_code.h"

#include <list>
#include <map>
#include <mutex>

#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::jit {
namespace {

struct RecentCode {
  using Entries = std::list<std::pair<std::string, SharedExecutable>>;

  std::mutex mutex;
  Entries entries;  // The latest is first.
  std::map<std::string_view, Entries::iterator> by_key;
  std::size_t bytes = 0;
};

// Never destroyed: a program may launch at any point of its exit.
RecentCode& recent_code() {
  static auto* const instance = new RecentCode;
  return *instance;
}

// An object file is held twice, and linking it takes whole pages.
std::size_t bytes_of(const Executable& code) {
  constexpr std::size_t kOverhead = 16 << 10;
  return kOverhead + 2 * code.object_file.size() + code.program.ops.size() * sizeof(bytecode::Op) +
         (code.program.lists.size() + code.program.lines.size()) * sizeof(std::uint32_t);
}

}  // namespace

SharedExecutable find_recent(const std::string& key) {
  RecentCode& recent = recent_code();
  const std::lock_guard lock(recent.mutex);
  const auto found = recent.by_key.find(key);
  if (found == recent.by_key.end()) return nullptr;
  recent.entries.splice(recent.entries.begin(), recent.entries, found->second);
  return found->second->second;
}

SharedExecutable keep_recent(const std::string& key, SharedExecutable code) {
  RecentCode& recent = recent_code();
  const std::lock_guard lock(recent.mutex);
  if (recent.by_key.contains(key)) return code;
  recent.entries.emplace_front(key, code);
  recent.by_key.emplace(recent.entries.front().first, recent.entries.begin());
  for (recent.bytes += bytes_of(*code); recent.bytes > tuning::kMaxRecentCodeBytes; recent.entries.pop_back()) {
    recent.bytes -= bytes_of(*recent.entries.back().second);
    recent.by_key.erase(recent.entries.back().first);
  }
  return code;
}

}  // namespace twinwarp::sim::jit
