#include "core/findings/describe.h"

#include <fmt/format.h>

#include <fstream>
#include <set>
#include <utility>

#include "core/findings/host_stack.h"
#include "core/symbols/demangle.h"
#include "core/tooling/environment.h"
#include "support/text.h"

namespace twinwarp::internal::findings {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMaxTextLength = 200;
// Library headers are recognised by path, since the program may have been built on another machine.
constexpr std::string_view kLibraryFolders[] = {"/include/cccl/",
                                                "/include/cub/",
                                                "/include/thrust/",
                                                "/include/cuda/",
                                                "/include/crt/",
                                                "/include/c++/",
                                                "/libcudacxx/",
                                                "/cub/cub/",
                                                "/thrust/thrust/",
                                                "-linux/include/",
                                                "/cuda/include/",
                                                "/numba/cuda/",
                                                "/include/cooperative_groups"};

bool is_user_code(const Finding::Frame& frame) {
  if (frame.line == 0)
    return !contains(frame.function, "cudaError cuda");  // The toolkit's templates, such as cudaMalloc.
  return !is_library_header(frame.file);
}

std::string without_working_directory_prefix(const std::string& file) {
  const std::string prefix = fmt::format("{}/", tooling::kWorkingDirectory);
  return file.starts_with(prefix) ? file.substr(prefix.size()) : file;
}

std::string key_of_frames(const Finding::Location& location) {
  std::string key;
  for (const Finding::Frame& frame : frames_of(location))
    key += fmt::format("\n{}:{}:{}", frame.file, frame.line, frame.binary);
  return key;
}

std::size_t hash_of(const std::set<std::string>& places) {
  std::string all;
  for (const std::string& place : places) all += place + '\0';
  return std::hash<std::string>()(all);
}

Finding::Location locate(const backend::Place& place) {
  Finding::Location location;
  location.role = to_string(place.role);
  location.kernel = place.kernel.empty() ? "" : symbols::demangled_signature(place.kernel);
  location.instruction = place.instruction;
  location.block = place.block;
  location.thread = place.thread;

  std::vector<Finding::Frame> frames;
  for (const auto& [file, number] : place.source) {
    if (number != 0) frames.push_back({.file = without_working_directory_prefix(file), .line = number});
  }
  location.in_ptx = frames.empty() && place.ptx.number != 0;
  if (location.in_ptx) frames.push_back({.file = place.ptx.file, .line = place.ptx.number});
  if (place.role == backend::Role::kLaunched) {
    frames = symbolize(place.host, std::exchange(location.kernel, {}));
  } else if (frames.empty()) {
    frames = symbolize(place.host);
  }
  if (frames.empty()) return location;

  auto own = std::ranges::find_if(frames, is_user_code);
  if (own == frames.end()) own = frames.begin();
  static_cast<Finding::Frame&>(location) = *own;
  location.inside.assign(frames.begin(), own);
  location.callers.assign(own + 1, frames.end());
  return location;
}

void add_text(Finding::Frame& frame) {
  std::error_code ignored;
  if (frame.line == 0 || !fs::is_regular_file(frame.file, ignored)) return;
  std::ifstream file(frame.file);
  std::string line;
  for (std::uint32_t number = 0; number < frame.line; ++number) {
    if (!std::getline(file, line)) return;
  }
  if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
  frame.text = trim(line).substr(0, kMaxTextLength);
}

}  // namespace

bool is_library_header(const std::string& file) {
  if (std::ranges::any_of(kLibraryFolders, [&](auto folder) { return contains(file, folder); })) return true;
  std::error_code ignored;
  return fs::exists(fs::path(file).parent_path() / "cuda_runtime_api.h", ignored);
}

Finding describe(const backend::Finding& found) {
  Finding finding{.kind = std::string(to_string(found.kind)),
                  .message = found.message,
                  .count = found.count,
                  .bytes = found.bytes,
                  .fix = found.fix};
  for (const backend::Place& place : found.places) {
    Finding::Location location = locate(place);
    const bool has_information = !location.kernel.empty() || location.line != 0 || !location.binary.empty();
    if (has_information) finding.locations.push_back(std::move(location));
  }
  return finding;
}

void add_source_text(Finding& finding) {
  for (Finding::Location& location : finding.locations) {
    if (!location.in_ptx) add_text(location);
    std::ranges::for_each(location.inside, add_text);
    std::ranges::for_each(location.callers, add_text);
  }
}

std::vector<Finding::Frame> frames_of(const Finding::Location& location) {
  std::vector<Finding::Frame> frames = location.inside;
  frames.push_back(static_cast<const Finding::Frame&>(location));
  frames.insert(frames.end(), location.callers.begin(), location.callers.end());
  return frames;
}

std::vector<Finding::Location> primary_locations(const Finding& finding) {
  std::vector<Finding::Location> primary = finding.locations;
  std::erase_if(primary, [](const Finding::Location& location) {
    return location.role == to_string(backend::Role::kAllocated) ||
           location.role == to_string(backend::Role::kLaunched);
  });
  return primary.empty() ? finding.locations : primary;
}

std::string identity_of(const Finding& finding) {
  std::set<std::string> places;  // The two accesses of a race may be reported in either order.
  for (const Finding::Location& location : primary_locations(finding)) {
    places.insert((location.line == 0 || location.in_ptx ? location.kernel : "") + key_of_frames(location));
  }
  if (places.empty()) places.insert(finding.message);
  return fmt::format("{}/{:016x}", finding.kind, hash_of(places));
}

std::string subject_of(const Finding& finding, std::uint64_t object) {
  std::set<std::string> parties;
  for (const Finding::Location& location : primary_locations(finding)) {
    // An instruction whose kernel is unknown, such as the origin of an uninitialised value, adds no party.
    if (!location.kernel.empty()) {
      parties.insert(location.kernel);
    } else if (location.instruction.empty()) {
      parties.insert(key_of_frames(location));
    }
  }
  return fmt::format("{}/{:016x}/{:x}", finding.kind, hash_of(parties), object);
}

}  // namespace twinwarp::internal::findings
