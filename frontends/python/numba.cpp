#include "core/tooling/numba.h"

#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "frontends/python/native.h"

namespace twinwarp::python {

void bind_numba(nb::module_& module) {
  using internal::tooling::NumbaArgument;
  using internal::tooling::NumbaOverload;
  using Form = NumbaArgument::Form;
  nb::enum_<Form>(module, "NumbaForm")
      .value("VALUE", Form::kValue)
      .value("POINTER", Form::kPointer)
      .value("ARRAY", Form::kArray);
  nb::class_<NumbaArgument>(module, "NumbaArgument")
      .def(nb::init<Form, std::string, std::uint32_t>())
      .def_rw("rank", &NumbaArgument::rank)
      .def_rw("order", &NumbaArgument::order)
      .def_rw("is_const", &NumbaArgument::is_const);
  nb::class_<NumbaOverload>(module, "NumbaOverload")
      .def(nb::init<std::string, Source, std::vector<Source>, std::vector<std::string>, std::vector<NumbaArgument>,
                    std::map<int, std::string>, decltype(NumbaOverload::link)>());
  module.def("bundle_numba", [](const std::string& name, const std::vector<NumbaOverload>& overloads) {
    return without_gil([&] { return internal::tooling::bundle_numba(name, overloads); });
  });
  module.def("binary_source", [](std::string name, const nb::bytes& bytes) {
    return Source{std::move(name), {bytes.c_str(), bytes.size()}};
  });
}

}  // namespace twinwarp::python
