// Wraps the C library's functions that pass a buffer to the kernel. The checks protect pinned and managed memory to see
// the host's accesses, and a system call on a protected page fails with EFAULT instead of raising a signal.
#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

extern "C" {
// Set by the simulator. It is called before each use of a buffer, on any thread, and perhaps in a signal handler.
[[gnu::visibility("default")]] void (*twinwarp_before_host_io)(const void* start, size_t bytes, int is_store) = nullptr;
}

namespace twinwarp::host_io {
namespace {

enum Use { kLoad, kStore };

auto hook() { return __atomic_load_n(&twinwarp_before_host_io, __ATOMIC_ACQUIRE); }

void will_use(const void* start, size_t bytes, Use use) {
  const auto call = hook();
  if (call == nullptr || bytes == 0) return;
  const int error = errno;
  call(start, bytes, use);
  errno = error;
}

void will_load(const void* start, size_t size, size_t count = 1) { will_use(start, size * count, kLoad); }
void will_store(const void* start, size_t size, size_t count = 1) { will_use(start, size * count, kStore); }

// The kernel refuses a longer list, or a negative count, before it uses any buffer.
void will_use_each(const iovec* buffers, size_t count, Use use) {
  if (hook() == nullptr || buffers == nullptr || count > UIO_MAXIOV) return;
  for (size_t i = 0; i < count; ++i) will_use(buffers[i].iov_base, buffers[i].iov_len, use);
}

void will_use_message(const msghdr* message, Use use) {
  if (hook() != nullptr && message != nullptr) will_use_each(message->msg_iov, message->msg_iovlen, use);
}

// Linux kills a process whose thread faults while it blocks SIGSEGV.
const sigset_t* without_faults(int how, const sigset_t* set, sigset_t& room) {
  if (set == nullptr || how == SIG_UNBLOCK) return set;
  room = *set;
  sigdelset(&room, SIGSEGV);
  return &room;
}

// A guarded static would need the C++ runtime.
void* next_definition(void*& known, const char* name) {
  void* found = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (found != nullptr) return found;
  const int error = errno;
  found = dlsym(RTLD_NEXT, name);
  errno = error;
  __atomic_store_n(&known, found, __ATOMIC_RELAXED);
  return found;
}

}  // namespace

// The assembler name avoids the headers' own macros and inline definitions. The lookup is made at load too, since a
// signal handler may not call `dlsym`. No wrapper is noexcept: a cancelled thread unwinds through it.
// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier, readability-identifier-naming)
#define TWINWARP_WRAP(Result, name, parameters, arguments, announce)                                \
  static void* next_##name = nullptr;                                                               \
  [[gnu::constructor]] static void find_##name() { next_definition(next_##name, #name); }           \
  [[gnu::visibility("default")]] Result wrap_##name parameters asm(#name);                          \
  Result wrap_##name parameters {                                                                   \
    announce;                                                                                       \
    return reinterpret_cast<decltype(&wrap_##name)>(next_definition(next_##name, #name)) arguments; \
  }

TWINWARP_WRAP(ssize_t, read, (int file, void* to, size_t bytes), (file, to, bytes), will_store(to, bytes))
TWINWARP_WRAP(ssize_t, write, (int file, const void* from, size_t bytes), (file, from, bytes), will_load(from, bytes))
TWINWARP_WRAP(ssize_t, pread, (int file, void* to, size_t bytes, off_t at), (file, to, bytes, at),
              will_store(to, bytes))
TWINWARP_WRAP(ssize_t, pwrite, (int file, const void* from, size_t bytes, off_t at), (file, from, bytes, at),
              will_load(from, bytes))
TWINWARP_WRAP(ssize_t, pread64, (int file, void* to, size_t bytes, off64_t at), (file, to, bytes, at),
              will_store(to, bytes))
TWINWARP_WRAP(ssize_t, pwrite64, (int file, const void* from, size_t bytes, off64_t at), (file, from, bytes, at),
              will_load(from, bytes))

TWINWARP_WRAP(ssize_t, readv, (int file, const iovec* to, int count), (file, to, count),
              will_use_each(to, count, kStore))
TWINWARP_WRAP(ssize_t, writev, (int file, const iovec* from, int count), (file, from, count),
              will_use_each(from, count, kLoad))
TWINWARP_WRAP(ssize_t, preadv, (int file, const iovec* to, int count, off_t at), (file, to, count, at),
              will_use_each(to, count, kStore))
TWINWARP_WRAP(ssize_t, pwritev, (int file, const iovec* from, int count, off_t at), (file, from, count, at),
              will_use_each(from, count, kLoad))
TWINWARP_WRAP(ssize_t, preadv64, (int file, const iovec* to, int count, off64_t at), (file, to, count, at),
              will_use_each(to, count, kStore))
TWINWARP_WRAP(ssize_t, pwritev64, (int file, const iovec* from, int count, off64_t at), (file, from, count, at),
              will_use_each(from, count, kLoad))
TWINWARP_WRAP(ssize_t, preadv2, (int file, const iovec* to, int count, off_t at, int flags),
              (file, to, count, at, flags), will_use_each(to, count, kStore))
TWINWARP_WRAP(ssize_t, pwritev2, (int file, const iovec* from, int count, off_t at, int flags),
              (file, from, count, at, flags), will_use_each(from, count, kLoad))
TWINWARP_WRAP(ssize_t, preadv64v2, (int file, const iovec* to, int count, off64_t at, int flags),
              (file, to, count, at, flags), will_use_each(to, count, kStore))
TWINWARP_WRAP(ssize_t, pwritev64v2, (int file, const iovec* from, int count, off64_t at, int flags),
              (file, from, count, at, flags), will_use_each(from, count, kLoad))

TWINWARP_WRAP(ssize_t, recv, (int file, void* to, size_t bytes, int flags), (file, to, bytes, flags),
              will_store(to, bytes))
TWINWARP_WRAP(ssize_t, send, (int file, const void* from, size_t bytes, int flags), (file, from, bytes, flags),
              will_load(from, bytes))
TWINWARP_WRAP(ssize_t, recvfrom, (int file, void* to, size_t bytes, int flags, sockaddr* peer, socklen_t* length),
              (file, to, bytes, flags, peer, length), will_store(to, bytes))
TWINWARP_WRAP(ssize_t, sendto,
              (int file, const void* from, size_t bytes, int flags, const sockaddr* peer, socklen_t length),
              (file, from, bytes, flags, peer, length), will_load(from, bytes))
TWINWARP_WRAP(ssize_t, recvmsg, (int file, msghdr* to, int flags), (file, to, flags), will_use_message(to, kStore))
TWINWARP_WRAP(ssize_t, sendmsg, (int file, const msghdr* from, int flags), (file, from, flags),
              will_use_message(from, kLoad))

TWINWARP_WRAP(size_t, fread, (void* to, size_t size, size_t count, FILE* file), (to, size, count, file),
              will_store(to, size, count))
TWINWARP_WRAP(size_t, fwrite, (const void* from, size_t size, size_t count, FILE* file), (from, size, count, file),
              will_load(from, size, count))
TWINWARP_WRAP(size_t, fread_unlocked, (void* to, size_t size, size_t count, FILE* file), (to, size, count, file),
              will_store(to, size, count))
TWINWARP_WRAP(size_t, fwrite_unlocked, (const void* from, size_t size, size_t count, FILE* file),
              (from, size, count, file), will_load(from, size, count))

// What _FORTIFY_SOURCE calls instead.
TWINWARP_WRAP(ssize_t, __read_chk, (int file, void* to, size_t bytes, size_t room), (file, to, bytes, room),
              will_store(to, bytes))
TWINWARP_WRAP(ssize_t, __pread_chk, (int file, void* to, size_t bytes, off_t at, size_t room),
              (file, to, bytes, at, room), will_store(to, bytes))
TWINWARP_WRAP(ssize_t, __pread64_chk, (int file, void* to, size_t bytes, off64_t at, size_t room),
              (file, to, bytes, at, room), will_store(to, bytes))
TWINWARP_WRAP(ssize_t, __recv_chk, (int file, void* to, size_t bytes, size_t room, int flags),
              (file, to, bytes, room, flags), will_store(to, bytes))
TWINWARP_WRAP(ssize_t, __recvfrom_chk,
              (int file, void* to, size_t bytes, size_t room, int flags, sockaddr* peer, socklen_t* length),
              (file, to, bytes, room, flags, peer, length), will_store(to, bytes))
TWINWARP_WRAP(size_t, __fread_chk, (void* to, size_t room, size_t size, size_t count, FILE* file),
              (to, room, size, count, file), will_store(to, size, count))
TWINWARP_WRAP(size_t, __fread_unlocked_chk, (void* to, size_t room, size_t size, size_t count, FILE* file),
              (to, room, size, count, file), will_store(to, size, count))
TWINWARP_WRAP(int, pthread_sigmask, (int how, const sigset_t* set, sigset_t* old), (how, set, old), sigset_t room;
              set = without_faults(how, set, room))
TWINWARP_WRAP(int, sigprocmask, (int how, const sigset_t* set, sigset_t* old), (how, set, old), sigset_t room;
              set = without_faults(how, set, room))
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace twinwarp::host_io
