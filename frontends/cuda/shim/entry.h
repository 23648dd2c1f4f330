// What the C entry points of every stand-in library share: argument checks, and the guard that turns an exception
// into a status code.
#pragma once

#include <exception>
#include <new>
#include <optional>
#include <type_traits>

namespace twinwarp::shim {

// Unwinds to the entry point's guard. Without a status, it stands for the library's "invalid value" code.
struct Failure : std::exception {
  explicit Failure(std::optional<int> status) : status(status) {}
  std::optional<int> status;
};

[[noreturn]] void throw_failure(std::optional<int> status);

// Ends the API call with `status`, and prints nothing.
template <typename Status>
  requires std::is_enum_v<Status>
[[noreturn]] void fail(Status status) {
  throw_failure(static_cast<int>(status));
}

inline void require(bool condition) {
  if (!condition) throw_failure(std::nullopt);
}

template <typename Status>
void require(bool condition, Status otherwise) {
  if (!condition) fail(otherwise);
}

// Dereferences a caller's pointer, and fails if it is null.
template <typename T>
T& out(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// Runs the body of an entry point, and lets no exception out. `Api` describes one library:
//   Status                        its result type
//   kSuccess, kInvalidValue, kOutOfMemory
//   translate(std::exception)     the status for any other exception
//   finish(Status)                sees each status that a body returns or throws
template <typename Api>
class Guard {
 public:
  using Status = Api::Status;

  // `body` takes what each `get()` points to, and returns a status, or nothing for success.
  template <typename Body, typename... Getters>
  Status operator()(Body body, Getters... get) const noexcept {
    try {
      if constexpr (std::is_void_v<decltype(body(*get()...))>) {
        body(*get()...);
        return Api::kSuccess;
      } else {
        return Api::finish(static_cast<Status>(body(*get()...)));
      }
    } catch (...) {
      return Api::finish(translate_current_exception());
    }
  }

 private:
  // Out of line, so that each entry point has only one handler.
  [[gnu::noinline]] static Status translate_current_exception() noexcept {
    try {
      throw;
    } catch (const Failure& failure) {
      return failure.status ? static_cast<Status>(*failure.status) : Api::kInvalidValue;
    } catch (const std::bad_alloc&) {
      return Api::kOutOfMemory;
    } catch (const std::exception& error) {
      return Api::translate(error);
    }
  }
};

}  // namespace twinwarp::shim
