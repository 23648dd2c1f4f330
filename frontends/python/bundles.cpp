#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "frontends/python/native.h"
#include "twinwarp/build.h"

namespace twinwarp::python {
namespace {

template <std::span<const std::string_view> (Bundle::*Names)() const>
std::vector<std::string_view> list_of(const Bundle& bundle) {
  return {(bundle.*Names)().begin(), (bundle.*Names)().end()};
}

std::vector<std::pair<std::string, std::string>> kernels_of(const Bundle& bundle) {
  std::vector<std::pair<std::string, std::string>> kernels;
  for (const KernelInfo& kernel : bundle.kernels()) kernels.emplace_back(kernel.name, kernel.signature());
  return kernels;
}

std::pair<Bundle, std::vector<nb::bytes>> build_with_warnings(const std::vector<Source>& sources,
                                                              BuildOptions options) {
  std::vector<std::string> logs;
  options.on_warning = [&](std::string_view log) { logs.emplace_back(log); };
  Bundle bundle = without_gil([&] { return build(sources, options); });
  std::vector<nb::bytes> warnings;
  warnings.reserve(logs.size());
  for (const std::string& log : logs) warnings.emplace_back(log.data(), log.size());
  return {std::move(bundle), std::move(warnings)};
}

}  // namespace

void bind_bundles(nb::module_& module) {
  nb::class_<Source>(module, "Source")
      .def(nb::init<std::string, std::string>())
      .def_static("from_file", &Source::from_file);

  nb::class_<BuildOptions>(module, "BuildOptions")
      .def(nb::init())
      .def_rw("architectures", &BuildOptions::architectures)
      .def_rw("kernels", &BuildOptions::kernels)
      .def_rw("include_directories", &BuildOptions::include_directories)
      .def_rw("defines", &BuildOptions::defines)
      .def_rw("max_registers", &BuildOptions::max_registers)
      .def_rw("debug", &BuildOptions::debug)
      .def_rw("line_info", &BuildOptions::line_info)
      .def_rw("lto", &BuildOptions::lto)
      .def_rw("fast_math", &BuildOptions::fast_math)
      .def_rw("error_messages", &BuildOptions::error_messages)
      .def_rw("callbacks", &BuildOptions::callbacks)
      .def_rw("extensions", &BuildOptions::extensions);

  nb::class_<Bundle>(module, "Bundle")
      .def_static("open", &Bundle::open, nb::call_guard<GilRelease>())
      .def_static("from_bytes",
                  [](const nb::bytes& bytes) {
                    return Bundle::from_bytes({static_cast<const std::byte*>(bytes.data()), bytes.size()});
                  })
      .def("save", &Bundle::save, nb::call_guard<GilRelease>())
      .def("to_bytes", [](const Bundle& bundle) { return nb::bytes(bundle.bytes().data(), bundle.bytes().size()); })
      .def("kernels", &kernels_of)
      .def("name_of", [](const Bundle& bundle, std::string_view kernel) { return bundle.kernel(kernel).name; })
      .def("module_count", [](const Bundle& bundle) { return bundle.modules().size(); })
      .def("options", &list_of<&Bundle::options>)
      .def("callbacks", &list_of<&Bundle::callbacks>)
      .def("extensions", &list_of<&Bundle::extensions>);

  module.def("build", &build_with_warnings);
}

}  // namespace twinwarp::python
