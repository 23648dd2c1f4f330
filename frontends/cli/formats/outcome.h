// The result of `replay` or `parity`, and the formats in which it is written.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "twinwarp/capture.h"

namespace twinwarp::cli::formats {

struct Outcome {
  std::string subject;  // The capture's path, or the program's.
  Replay replay;
  Tolerance tolerance;
  bool is_strict = false;
  std::string program_failure;   // "the program ended with status 3"; empty if it succeeded, or none ran.
  bool allows_refusals = false;  // If set, a launch that was not replayed is not a failure, except under --strict.
  bool has_findings = false, fails_baseline = false;

  bool fails_on(ReplayedLaunch::Verdict verdict) const;
  // Failures of the run as a whole, apart from any one launch's verdict.
  std::vector<std::string> failures() const;
  bool passed() const;
};

// "same", "not-replayed". These names are part of the JSON format, and must not change.
std::string_view name_of(ReplayedLaunch::Verdict verdict);
// Printable text that is safe between tags and in an attribute, of XML and of HTML.
std::string escaped(std::string_view text);

std::string as_text(const Outcome& outcome);
std::string as_json(const Outcome& outcome);
std::string as_junit(const Outcome& outcome);
std::string as_html(const Outcome& outcome);

}  // namespace twinwarp::cli::formats
