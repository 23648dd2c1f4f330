#include "frontends/cuda/driver/state/python_stack.h"

#include <algorithm>
#include <utility>

#include "support/text.h"

// CPython's stable ABI. The functions are null in other programs.
// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] int Py_IsInitialized();
[[gnu::weak]] void Py_IncRef(void* object);
[[gnu::weak]] void Py_DecRef(void* object);
[[gnu::weak]] void* PyGILState_GetThisThreadState();
[[gnu::weak]] int PyGILState_Ensure();
[[gnu::weak]] void PyGILState_Release(int state);
[[gnu::weak]] void PyErr_Fetch(void** type, void** value, void** traceback);
[[gnu::weak]] void PyErr_Restore(void* type, void* value, void* traceback);
[[gnu::weak]] void* PyEval_GetFrame();
[[gnu::weak]] void* PyFrame_GetBack(void* frame);
[[gnu::weak]] void* PyFrame_GetCode(void* frame);
[[gnu::weak]] int PyFrame_GetLineNumber(void* frame);
[[gnu::weak]] void* PyObject_GetAttrString(void* object, const char* name);
[[gnu::weak]] void* PyUnicode_EncodeFSDefault(void* text);
[[gnu::weak]] char* PyBytes_AsString(void* bytes);
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

namespace twinwarp::driver {
namespace {

constexpr std::size_t kMaxFrames = 3;
constexpr std::string_view kLibraryFolders[] = {"/site-packages/", "/dist-packages/", "/lib/python3", "/lib64/python3",
                                                "/twinwarp_clients/"};

using Reference = std::unique_ptr<void, decltype([](void* object) { Py_DecRef(object); })>;

std::string text_of(const Reference& code, const char* attribute) {
  const Reference text(PyObject_GetAttrString(code.get(), attribute));
  const Reference bytes(text ? PyUnicode_EncodeFSDefault(text.get()) : nullptr);
  return bytes ? PyBytes_AsString(bytes.get()) : "";
}

bool is_library(const std::string& file) {
  return file.starts_with("<frozen ") ||
         std::ranges::any_of(kLibraryFolders, [&](auto folder) { return internal::contains(file, folder); });
}

// The program's own innermost frames. An installed program has none, and gets the innermost of all.
std::vector<Finding::Frame> read_frames() {
  std::vector<Finding::Frame> own, innermost;
  Py_IncRef(PyEval_GetFrame());
  for (Reference frame(PyEval_GetFrame()); frame && own.size() < kMaxFrames;
       frame.reset(PyFrame_GetBack(frame.get()))) {
    const Reference code(PyFrame_GetCode(frame.get()));
    std::string file = text_of(code, "co_filename");
    // A script that only starts a library, as `pytest` does, tells a user nothing.
    const bool is_launcher = !file.ends_with(".py") && internal::contains(file, "/bin/");
    std::vector<Finding::Frame>& frames = is_library(file) || is_launcher ? innermost : own;
    if (frames.size() == kMaxFrames || internal::contains(file, "/twinwarp_clients/")) continue;
    Finding::Frame& added = frames.emplace_back();
    added.file = std::move(file);
    added.line = std::max(PyFrame_GetLineNumber(frame.get()), 0);
    added.function = text_of(code, "co_name");
  }
  return own.empty() ? innermost : own;
}

class PythonLock {
 public:
  PythonLock() { PyErr_Fetch(&type_, &value_, &traceback_); }
  PythonLock(const PythonLock&) = delete;
  ~PythonLock() {
    PyErr_Restore(type_, value_, traceback_);
    PyGILState_Release(state_);
  }

 private:
  const int state_ = PyGILState_Ensure();
  void *type_ = nullptr, *value_ = nullptr, *traceback_ = nullptr;
};

}  // namespace

// A thread that Python does not know has no frames, and Python may be waiting for it with the lock.
internal::raw::ScriptStack note_python_stack(const FoundStream& stream) {
  if (PyFrame_GetBack == nullptr || !internal::raw::is_checking(stream.context->device) || Py_IsInitialized() == 0 ||
      PyGILState_GetThisThreadState() == nullptr)
    return {};
  const PythonLock lock;
  return internal::raw::ScriptStack(read_frames());
}

}  // namespace twinwarp::driver
