#pragma once

#include "core/report/report.h"
#include "frontends/cli/command.h"

namespace twinwarp::cli {

// The options of every command that runs kernels.
struct DeviceFlags {
  std::string backend;
  std::string report, sarif;
  bool check = false, check_strict = false;
  std::string shake, suppress;
  std::string timeout;

  Option report_option();
  Option timeout_option();
  // `first`, and then all of these but those two.
  std::vector<Option> options_after(std::vector<Option> first);

  // Puts the checks into the environment, for the devices of this process and its children. Gives the backend: by the
  // flags, or else the environment, or else what the machine has.
  Backend apply() const;
  // The part of that which watches long kernels.
  void apply_timeout() const;

  std::vector<std::string> outputs() const;
  // Refuses a path that cannot be written or is among `taken`, before any work is done.
  void require_writable_outputs(std::vector<std::string> taken) const;
  bool needs_report() const;
  void write_outputs(const internal::Report& gathered) const;
  // Writes the files and the summary. Gives whether a finding fails the command.
  bool deliver(const internal::Report& gathered) const;
};

// By the environment, and so by the flags once they are applied.
bool is_checking();

}  // namespace twinwarp::cli
