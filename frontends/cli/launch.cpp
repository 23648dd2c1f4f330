#include <fmt/format.h>

#include <deque>

#include "command.h"
#include "launch_argument.h"
#include "twinwarp/error.h"
#include "twinwarp/internal/arguments.h"
#include "twinwarp/internal/files.h"
#include "twinwarp/internal/report.h"

namespace twinwarp::cli {
namespace {

struct LaunchCall {
  std::string bundle, kernel, grid, block;
  std::string shared = "0";
  std::vector<std::string> arguments;
  DeviceFlags flags;
};

Dim3 parse_shape(std::string_view text, std::string_view option) {
  std::vector<std::uint64_t> sizes = parse_counts(text, option);
  if (sizes.size() > 3) throw UsageError(fmt::format("{} takes X, X,Y or X,Y,Z, and got '{}'", option, text));
  sizes.resize(3, 1);
  return Dim3(sizes[0], sizes[1], sizes[2]);
}

std::vector<LaunchArgument> parse_arguments(const LaunchCall& call, const KernelInfo& kernel) {
  internal::check_argument_count(kernel, call.arguments.size());
  std::vector<LaunchArgument> arguments;
  arguments.reserve(call.arguments.size());
  for (const std::string& word : call.arguments)
    arguments.push_back(LaunchArgument::parse(word, kernel, arguments.size()));
  return arguments;
}

// Before the kernel runs, so that its work is not lost to a bad path.
void check_outputs(const LaunchCall& call, const std::vector<LaunchArgument>& arguments) {
  std::vector<std::string> taken = {call.bundle};
  const auto claim = [&](const std::string& path) {
    for (const std::string& other : taken) require_distinct(path, other);
    internal::require_writable(path);
    taken.push_back(path);
  };
  for (const LaunchArgument& argument : arguments) {
    if (argument.is_output) claim(argument.path);
  }
  if (call.flags.report.empty()) return;
  for (const LaunchArgument& argument : arguments) taken.push_back(argument.path);
  claim(call.flags.report);
}

// Leaves the results in the arguments' arrays.
void run_kernel(const Device& device, const Kernel& kernel, const LaunchConfig& config,
                std::vector<LaunchArgument>& arguments) {
  const Stream stream = device.default_stream();
  std::vector<Memory> memories;
  std::vector<Argument> values;
  for (LaunchArgument& argument : arguments) {
    const Memory& memory =
        memories.emplace_back(device.allocate(argument.is_array() ? *argument.array.size_in_bytes() : 0));
    if (argument.is_input) {
      memory.write(std::as_bytes(std::span(argument.array.data)));
    } else {
      stream.fill(memory, std::byte{0});
    }
    if (argument.is_array()) argument.value = memory.address();
    values.push_back({.type = kernel.info().parameters[values.size()].type, .value = &argument.value});
  }
  if (config.shared_bytes > kernel.resources().max_dynamic_shared_bytes)
    kernel.allow_dynamic_shared(config.shared_bytes);
  kernel.launch_arguments(stream, config, values);
  device.synchronize();

  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (!arguments[index].is_output) continue;
    std::string& data = arguments[index].array.data;
    data.resize(memories[index].size());
    memories[index].read(std::as_writable_bytes(std::span(data)));
  }
}

// Every file is written in full before any takes its place.
void write_outputs(const std::vector<LaunchArgument>& arguments) {
  std::deque<internal::PendingFile> files;
  for (const LaunchArgument& argument : arguments) {
    if (!argument.is_output) continue;
    const std::string header = npy_header(argument.array);
    files.emplace_back(argument.path).write(std::as_bytes(std::span(header)));
    files.back().write(std::as_bytes(std::span(argument.array.data)));
  }
  for (internal::PendingFile& file : files) file.commit();
}

int run(const LaunchCall& call) {
  const LaunchConfig config{parse_shape(call.grid, "--grid"), parse_shape(call.block, "--block"),
                            static_cast<std::uint32_t>(parse_count(call.shared, "--shared"))};
  const Bundle bundle = Bundle::open(call.bundle);
  const KernelInfo& info = bundle.kernel(call.kernel);
  std::vector<LaunchArgument> arguments = parse_arguments(call, info);
  check_outputs(call, arguments);

  const Device device = Device::open({.backend = call.flags.chosen_backend()});
  const auto write_report = [&] {
    if (!call.flags.report.empty()) internal::write_report(internal::report_of(device), call.flags.report);
  };
  try {
    run_kernel(device, device.load(bundle).kernel(info.symbol), config, arguments);
  } catch (const Error&) {
    write_report();
    throw;
  }
  write_report();
  write_outputs(arguments);
  return kSuccess;
}

}  // namespace

Command launch_command() {
  const auto call = std::make_shared<LaunchCall>();
  return {"launch",
          "Run one kernel of a bundle on .npy files",
          {
              {"BUNDLE", &call->bundle, "A .twb file", "", true},
              {"KERNEL", &call->kernel, "A kernel's name, signature or symbol", "", true},
              {"ARG", &call->arguments, "A number, in:F.npy, inout:F.npy or out:F.npy:DTYPE:SHAPE"},
              {"--grid", &call->grid, "Blocks in the grid", "X[,Y,Z]", true},
              {"--block", &call->block, "Threads in a block", "X[,Y,Z]", true},
              {"--shared", &call->shared, "Dynamic shared memory for each block", "BYTES"},
              call->flags.backend_option(),
              call->flags.report_option(),
          },
          [call] { return run(*call); }};
}

}  // namespace twinwarp::cli
