#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "core/tooling/arguments.h"
#include "core/tooling/shared_load.h"
#include "frontends/python/native.h"
#include "twinwarp/dispatcher.h"

namespace twinwarp::python {
namespace {

using Kind = Type::Kind;
using Axes = std::array<std::uint32_t, 3>;
// Each has a name, a set-up function and a tear-down function.
using Callbacks = std::vector<std::tuple<std::string, nb::callable, nb::callable>>;
// The kind, size and C++ name of a value or an element; its bytes or its View; and whether it is a literal or
// read-only.
using PythonArgument = std::tuple<Kind, std::uint32_t, std::string_view, nb::handle, bool>;

// Wraps a Python function, so that the library can copy, call and destroy it without holding the GIL.
std::function<void(const Module&)> from_any_thread(const nb::callable& function) {
  const std::shared_ptr<nb::callable> shared(new nb::callable(function), [](nb::callable* held) {
    if (Py_IsInitialized() == 0) return;
    const nb::gil_scoped_acquire gil;
    delete held;
  });
  return [shared](const Module& module) {
    if (Py_IsInitialized() == 0) return;
    const nb::gil_scoped_acquire gil;
    const nb::error_scope exception_under_way;
    (*shared)(Held(module));
  };
}

std::vector<ModuleCallbacks> to_library(const Callbacks& callbacks) {
  std::vector<ModuleCallbacks> converted;
  for (const auto& [name, set_up, tear_down] : callbacks)
    converted.push_back({name, from_any_thread(set_up), from_any_thread(tear_down)});
  return converted;
}

Argument to_argument(const PythonArgument& described) {
  const auto& [kind, size, name, payload, is_const] = described;
  if (nb::isinstance<nb::bytes>(payload)) {
    return {.type = {kind, size}, .value = nb::borrow<nb::bytes>(payload).data(), .name = name, .is_const = is_const};
  }
  const auto& view = nb::cast<const View&>(payload);
  return {.type = type_of<void*>(),
          .pointee = {kind, size},
          .value = &view.elements.first,
          .name = name,
          .array = &view.elements,
          .memory = view.end().memory,
          .transfer = is_const ? Transfer::kReadOnly : Transfer::kInOut};
}

bool has_overload(const Dispatcher& dispatcher, std::span<const Argument> arguments) {
  try {
    dispatcher.specialize_arguments(arguments);
    return true;
  } catch (const Error&) {
    return false;
  }
}

void launch(const Held<Dispatcher>& dispatcher, const Held<Stream>& stream,
            const std::vector<PythonArgument>& described) {
  std::vector<Argument> arguments;
  arguments.reserve(described.size());
  for (const PythonArgument& one : described) arguments.push_back(to_argument(one));
  try {
    without_gil([&] { dispatcher->on(*stream).launch_arguments(arguments); });
  } catch (const Error& error) {
    // The library's kInvalidValue covers Python's TypeError, OverflowError and ValueError.
    if (error.code() != Code::kInvalidValue) throw;
    if (!without_gil([&] { return has_overload(*dispatcher, arguments); })) {
      set_error(error, PyExc_TypeError);
    } else {
      const bool is_overflow = dynamic_cast<const internal::tooling::ArgumentOverflowError*>(&error) != nullptr;
      set_error(error, is_overflow ? PyExc_OverflowError : PyExc_ValueError);
    }
    throw nb::python_error();
  }
}

Held<Dispatcher> from_bundle(const Held<Device>& device, const Bundle& bundle, std::string kernel,
                             const Callbacks& callbacks, std::vector<std::string> extensions) {
  const FromBundleOptions options{std::move(kernel), to_library(callbacks), std::move(extensions)};
  return Held(without_gil([&] {
    Dispatcher dispatcher = Dispatcher::from_bundle(*device, bundle, options);
    dispatcher.disable_compilation();
    return dispatcher;
  }));
}

}  // namespace

void bind_dispatch(nb::module_& module) {
  nb::enum_<Kind>(module, "Kind")
      .value("BOOL", Kind::kBool)
      .value("SIGNED", Kind::kSigned)
      .value("UNSIGNED", Kind::kUnsigned)
      .value("FLOAT", Kind::kFloat)
      .value("BFLOAT", Kind::kBfloat)
      .value("POINTER", Kind::kPointer)
      .value("AGGREGATE", Kind::kAggregate);

  nb::class_<Held<Module>>(module, "Module")
      .def_static(
          "load",
          [](const Held<Device>& device, const Bundle& bundle, const Callbacks& callbacks) {
            const std::vector<ModuleCallbacks> converted = to_library(callbacks);
            return Held(without_gil([&] { return internal::tooling::load_shared(*device, bundle, converted); }));
          })
      .def("variable", [](const Held<Module>& loaded, std::string_view name) {
        const Memory memory = without_gil([&] { return loaded->variable(name); });
        return view_in(memory, {memory.address(), 1, memory.size()});
      });

  nb::class_<Held<Dispatcher>>(module, "Dispatcher")
      .def_static("from_bundle", &from_bundle)
      .def("configure",
           [](const Held<Dispatcher>& dispatcher, Axes grid, Axes block, std::uint32_t shared_bytes) {
             return Held(
                 dispatcher->configure({{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, shared_bytes}));
           })
      .def("forall", [](const Held<Dispatcher>& dispatcher, std::uint64_t threads,
                        std::uint32_t shared_bytes) { return Held(dispatcher->forall(threads, shared_bytes)); })
      .def("to_bundle",
           [](const Held<Dispatcher>& dispatcher) { return without_gil([&] { return dispatcher->to_bundle(); }); })
      .def("launch", &launch);
}

}  // namespace twinwarp::python
