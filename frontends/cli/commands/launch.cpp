#include <fmt/format.h>

#include <deque>

#include "core/raw/expected_code.h"
#include "core/report/recording.h"
#include "core/report/report.h"
#include "core/system/files.h"
#include "core/tooling/arguments.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/commands/counting.h"
#include "frontends/cli/commands/launch_argument.h"
#include "frontends/cli/options/device_flags.h"
#include "frontends/cli/options/record_flags.h"
#include "twinwarp/dispatcher.h"
#include "twinwarp/error.h"

namespace twinwarp::cli::commands {
namespace {

struct LaunchCommandLine {
  std::string bundle, kernel, grid, block;
  std::string shared = "0";
  std::vector<std::string> arguments;
  DeviceFlags flags;
  RecordFlags record;
  CountingFlags counting;
};

Dim3 parse_shape(std::string_view text, std::string_view option) {
  std::vector<std::uint64_t> sizes = parse_counts(text, option);
  if (sizes.size() > 3) throw UsageError(fmt::format("{} takes X, X,Y or X,Y,Z, and got '{}'", option, text));
  sizes.resize(3, 1);
  return Dim3(sizes[0], sizes[1], sizes[2]);
}

struct Choice {
  const KernelInfo* kernel;
  std::vector<internal::tooling::CallParameter> formals;
  std::vector<LaunchArgument> arguments;
};

// Throws unless the kernel takes the arguments.
void fit_arguments(Choice& choice, const Bundle& bundle, const KernelInfo& kernel) {
  choice.kernel = &kernel;
  choice.formals = internal::tooling::call_parameters(bundle, kernel);
  internal::tooling::check_argument_count(kernel, choice.formals.size(), choice.arguments.size());
  for (std::size_t index = 0; index < choice.arguments.size(); ++index)
    choice.arguments[index].fit(kernel, choice.formals[index], index);
}

// Selects the one overload or template instantiation that accepts the arguments.
const KernelInfo& select_overload(const LaunchCommandLine& call, const Bundle& bundle,
                                  const std::vector<const KernelInfo*>& kernels, Choice& trial) {
  std::vector<const KernelInfo*> fitting;
  std::string offer, refusals;
  for (const KernelInfo* kernel : kernels) {
    try {
      fit_arguments(trial, bundle, *kernel);
      fitting.push_back(kernel);
      offer += "\n  " + kernel->signature();
    } catch (const Error& error) {
      if (error.code() != Code::kInvalidValue) throw;
      refusals += fmt::format("\n  {}: {}", kernel->signature(), error.cause());
    }
  }
  if (fitting.size() == 1) return *fitting.front();
  if (fitting.empty()) {
    throw Error({.code = Code::kInvalidValue,
                 .cause = fmt::format("no kernel '{}' takes these arguments", call.kernel),
                 .remedy = "Change the arguments to match one of:" + refusals});
  }
  throw Error({.code = Code::kNotFound,
               .cause = fmt::format("'{}' matches more than one kernel with these arguments", call.kernel),
               .remedy = "Name one of:" + offer});
}

Choice choose_overload(const LaunchCommandLine& call, const Bundle& bundle) {
  const std::vector<const KernelInfo*> kernels = internal::tooling::kernels_called(bundle, call.kernel);
  const KernelInfo* only = kernels.size() > 1 ? nullptr : &bundle.kernel(call.kernel);
  Choice choice{};
  for (const std::string& word : call.arguments) choice.arguments.push_back(LaunchArgument::parse(word));
  fit_arguments(choice, bundle, only != nullptr ? *only : select_overload(call, bundle, kernels, choice));
  return choice;
}

// Runs before the kernel, so that a bad path does not waste the kernel's work.
void check_outputs(const LaunchCommandLine& call, const Counting& counting,
                   const std::vector<LaunchArgument>& arguments) {
  std::vector<std::string> taken = {call.bundle};
  for (const LaunchArgument& argument : arguments) {
    if (argument.is_output) claim_output(argument.path, taken);
  }
  for (const LaunchArgument& argument : arguments) taken.push_back(argument.path);
  call.record.claim(taken);
  counting.claim(taken);
  call.flags.require_writable_outputs(taken);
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

// For a kernel whose array parameters carry a shape. The dispatcher converts to the memory order that it needs.
void dispatch_kernel(const Device& device, const Bundle& bundle, const LaunchConfig& config, Choice& choice) {
  std::deque<internal::Elements> arrays;
  std::vector<Argument> values;
  for (LaunchArgument& argument : choice.arguments) {
    const internal::tooling::CallParameter& formal = choice.formals[values.size()];
    Argument& value =
        values.emplace_back(Argument{.type = formal.parameter.type, .value = &argument.value, .name = formal.element});
    if (!argument.is_array()) continue;
    npy::Array& array = argument.array;
    array.data.resize(*array.size_in_bytes());
    argument.value = reinterpret_cast<Address>(array.data.data());
    value.type = type_of<void*>();
    value.pointee = formal.parameter.pointee;
    value.array = &arrays.emplace_back(argument.value, array.dtype->size(),
                                       std::vector<std::int64_t>(array.shape.begin(), array.shape.end()));
    value.transfer = argument.is_output ? Transfer::kInOut : Transfer::kIn;
  }
  Dispatcher::from_bundle(device, bundle, {.kernel = choice.kernel->symbol}).configure(config).launch_arguments(values);
  device.synchronize();
}

// Every file is written in full before any replaces its target.
void write_outputs(const std::vector<LaunchArgument>& arguments) {
  std::deque<internal::system::PendingFile> files;
  for (const LaunchArgument& argument : arguments) {
    if (!argument.is_output) continue;
    const std::string header = npy::npy_header(argument.array);
    files.emplace_back(argument.path).write(std::as_bytes(std::span(header)));
    files.back().write(std::as_bytes(std::span(argument.array.data)));
  }
  for (internal::system::PendingFile& file : files) file.commit();
}

int run(const LaunchCommandLine& call) {
  const LaunchConfig config{parse_shape(call.grid, "--grid"), parse_shape(call.block, "--block"),
                            static_cast<std::uint32_t>(parse_count(call.shared, "--shared"))};
  const Bundle bundle = Bundle::open(call.bundle);
  Choice choice = choose_overload(call, bundle);
  std::vector<LaunchArgument>& arguments = choice.arguments;
  Counting counting(call.counting, call.flags);
  counting.add_input(call.bundle);
  check_outputs(call, counting, arguments);

  const Backend backend = call.flags.apply();
  std::optional<internal::report::RecordingSession> recording;
  if (!call.record.path.empty()) recording.emplace(call.record.path, RecordOptions());
  internal::raw::expect_bundle(bundle);
  const Device device = Device::open({.backend = backend});
  // Returns whether the command fails.
  const auto publish = [&] {
    internal::report::Report report = internal::report::report_of(device);
    const bool has_grown = counting.publish(report, choice.kernel->name);
    return call.flags.publish(report) || has_grown;
  };
  try {
    if (std::ranges::any_of(choice.formals, [](const auto& formal) { return formal.rank.has_value(); })) {
      dispatch_kernel(device, bundle, config, choice);
    } else {
      run_kernel(device, device.load(bundle).kernel(choice.kernel->symbol), config, arguments);
    }
  } catch (const Error&) {
    publish();
    throw;
  }
  if (publish()) return kFailure;
  write_outputs(arguments);
  if (recording) recording->finish();
  return kSuccess;
}

}  // namespace

Command launch_command() {
  const auto call = std::make_shared<LaunchCommandLine>();
  return {"launch", "Run one kernel of a bundle on .npy files",
          call->counting.options_after(call->flags.options_after({
              {"BUNDLE", &call->bundle, "A .twb file", "", true},
              {"KERNEL", &call->kernel, "A kernel's name, signature or symbol", "", true},
              {"ARG", &call->arguments, "A number, in:F.npy, inout:F.npy or out:F.npy:DTYPE:SHAPE"},
              {"--grid", &call->grid, "Blocks in the grid", "X[,Y,Z]", true},
              {"--block", &call->block, "Threads in a block", "X[,Y,Z]", true},
              {"--shared", &call->shared, "Dynamic shared memory per block", "BYTES"},
              call->flags.report_option(),
              call->flags.timeout_option(),
              call->record.record_option(),
              call->counting.page_option(),
          })),
          [call] { return run(*call); }};
}

}  // namespace twinwarp::cli::commands
