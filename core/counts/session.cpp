// The variable holds a number that no earlier session of its process had, a space, and the store's path.
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <mutex>
#include <utility>

#include "core/counts/store.h"
#include "core/report/counting.h"
#include "core/system/files.h"
#include "core/system/inherited_memory.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::counts {
namespace {

using report::CountingSession;

constexpr std::uint64_t kMaxStoreBytes = std::uint64_t{8} << 30;

std::string_view path_in(std::string_view session) { return session.substr(session.find(' ') + 1); }

// The session that the process was started in. It is mapped before the program can close descriptors or change user.
const char* inherited_session = "";
std::span<std::byte> inherited_memory;

[[gnu::constructor]] void map_store_at_load() {
  if (!report::is_counting()) return;
  inherited_session = strdup(std::getenv(CountingSession::kVariable));
  inherited_memory = system::map_inherited_memory(path_in(inherited_session));
}

struct Connections {
  std::mutex mutex;
  std::shared_ptr<Store> inherited = inherited_memory.empty() ? nullptr : std::make_shared<Store>(inherited_memory);
  std::map<std::string, std::weak_ptr<Store>> others;
};

// Never destroyed: a program's static destructors still unregister their fatbins.
Connections& connections() {
  static auto& one = *new Connections;
  return one;
}

}  // namespace

// A program that clears its environment stays in the session that it had.
std::string current_session() {
  return report::is_counting() ? std::getenv(CountingSession::kVariable) : inherited_session;
}

std::shared_ptr<Store> current_store() {
  const std::string session = current_session();
  if (session.empty()) return nullptr;
  Connections& all = connections();
  const std::lock_guard lock(all.mutex);
  std::shared_ptr<Store> store = session == inherited_session ? all.inherited : all.others[session].lock();
  if (store) return store;
  const std::span<std::byte> memory = system::map_inherited_memory(path_in(session));
  if (memory.empty()) {
    throw Error({.code = Code::kOperatingSystem,
                 .cause = fmt::format("this process cannot reach the counters for coverage or the profile at '{}'",
                                      path_in(session)),
                 .remedy = "Let it inherit that descriptor, or see that path, with 8 GiB of address space to spare."});
  }
  all.others[session] = store = std::make_shared<Store>(memory);
  return store;
}

}  // namespace twinwarp::internal::counts

namespace twinwarp::internal::report {

CountingSession::CountingSession(Wanted wanted)
    : outer_(counts::current_store()),
      outer_variable_(counts::current_session()),
      descriptor_(system::create_inherited_memory("counters", counts::Store::kMinBytes, counts::kMaxStoreBytes)),
      process_(getpid()) {
  static std::atomic<unsigned> sessions = 0;
  const std::string path = system::path_for_other_processes(descriptor_);
  setenv(kVariable, fmt::format("{} {}", ++sessions, path).c_str(), 1);
  try {
    store_ = counts::current_store();
  } catch (const Error&) {
    leave();
    throw;
  }
  for (const auto& [kind, is_wanted] :
       {std::pair(backend::Counting::kCoverage, wanted.coverage), {backend::Counting::kProfile, wanted.profile}}) {
    if (is_wanted || (outer_ && outer_->wants(kind))) store_->want(kind);
  }
}

CountingSession::~CountingSession() {
  leave();
  try {
    if (outer_ && !is_inherited()) outer_->add(*store_);
  } catch (const std::exception&) {
    return;  // A store that is full says so when it is read.
  }
}

bool CountingSession::is_inherited() const { return process_ != getpid(); }

void CountingSession::leave() const {
  close(descriptor_);
  outer_ ? setenv(kVariable, outer_variable_.c_str(), 1) : unsetenv(kVariable);
}

}  // namespace twinwarp::internal::report
