#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string_view.h>

#include "core/raw/checks.h"
#include "core/raw/interrupt.h"
#include "core/report/counting.h"
#include "core/tooling/environment.h"
#include "frontends/python/native.h"
#include "twinwarp/coverage.h"

namespace twinwarp::python {
namespace {

Backend backend_named(std::string_view name) {
  return name == to_string(Backend::kSim) ? Backend::kSim : Backend::kCuda;
}

std::string_view default_backend() {
  const std::optional<Backend> chosen = internal::tooling::with_environment({}).backend;
  return to_string(chosen ? *chosen : without_gil(internal::tooling::automatic_backend));
}

Held<Device> open_device(std::string_view backend, CheckMode check) {
  return Held(without_gil([&] {
    Device device = Device::open({.backend = backend_named(backend), .check = check});
    internal::raw::interrupt_waits_when(device, run_signal_handlers);
    return device;
  }));
}

// Other blocks of a kernel that has faulted may never end by themselves.
bool stop_if_lost(const Held<Device>& device) {
  return without_gil([&] {
    try {
      device->free_memory();
      return false;
    } catch (const Error& fault) {
      internal::raw::interrupt(*device, fault);
      return true;
    }
  });
}

// A user's files need not be UTF-8.
nb::object decoded(const std::string& text) {
  return nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
}

nb::list take_findings() {
  nb::list findings;
  for (const Finding& finding : without_gil(internal::raw::take_process_findings)) {
    nb::list locations;
    for (const Finding::Location& location : finding.locations) {
      locations.append(
          nb::make_tuple(decoded(location.role), decoded(location.file), location.line, decoded(location.kernel)));
    }
    findings.append(nb::make_tuple(decoded(finding.kind), decoded(finding.message), locations, decoded(finding.fix),
                                   decoded(to_string(finding))));
  }
  return findings;
}

}  // namespace

void bind_devices(nb::module_& module) {
  nb::enum_<CheckMode>(module, "CheckMode")
      .value("OFF", CheckMode::kOff)
      .value("ON", CheckMode::kOn)
      .value("STRICT", CheckMode::kStrict);
  module.def("default_check_mode", [] {
    return internal::tooling::with_environment({.backend = Backend::kSim}).check.value_or(CheckMode::kOff);
  });
  module.def("take_findings", &take_findings);
  module.attr("COUNTING_VARIABLE") = internal::report::CountingSession::kVariable;
  module.def("counting_session", [] {
    return internal::report::is_counting() ? std::getenv(internal::report::CountingSession::kVariable) : "";
  });
  // These hold the GIL, since they change the environment.
  nb::class_<Coverage>(module, "Coverage").def(nb::init<std::filesystem::path>()).def("finish", &Coverage::finish);
  module.def("default_backend", &default_backend);
  module.def("count_devices", [](std::string_view backend) {
    return without_gil([&] { return list_devices(backend_named(backend)).size(); });
  });

  nb::class_<Held<Stream>>(module, "Stream")
      .def("synchronize", [](const Held<Stream>& stream) { without_gil([&] { stream->synchronize(); }); })
      .def("idle", [](const Held<Stream>& stream) { return without_gil([&] { return stream->idle(); }); });

  nb::class_<Held<Device>>(module, "Device")
      .def_static("open", &open_device)
      .def("interrupt",
           [](const Held<Device>& device) { without_gil([&] { internal::raw::interrupt(*device, interruption()); }); })
      .def("stop_if_lost", &stop_if_lost)
      .def("synchronize", [](const Held<Device>& device) { without_gil([&] { device->synchronize(); }); })
      .def("default_stream", [](const Held<Device>& device) { return Held(device->default_stream()); })
      .def("create_stream",
           [](const Held<Device>& device) { return Held(without_gil([&] { return device->create_stream(); })); })
      .def("borrow_stream", [](const Held<Device>& device, std::uintptr_t handle) {
        return Held(without_gil([&] { return device->borrow_stream(reinterpret_cast<NativeHandle>(handle)); }));
      });
}

}  // namespace twinwarp::python
