#include "core/findings/json.h"

#include "core/system/files.h"
#include "support/text.h"

namespace twinwarp::internal::findings {
namespace {

constexpr std::pair<const char*, std::string Finding::Frame::*> kFrameTexts[] = {
    {"text", &Finding::Frame::text}, {"function", &Finding::Frame::function}, {"binary", &Finding::Frame::binary}};
constexpr std::pair<const char*, std::string Finding::Location::*> kTexts[] = {
    {"role", &Finding::Location::role},
    {"kernel", &Finding::Location::kernel},
    {"instruction", &Finding::Location::instruction}};
constexpr std::pair<const char*, std::vector<Finding::Frame> Finding::Location::*> kFrames[] = {
    {"inside", &Finding::Location::inside}, {"callers", &Finding::Location::callers}};
constexpr std::pair<const char*, std::optional<Dim3> Finding::Location::*> kIndices[] = {
    {"block", &Finding::Location::block}, {"thread", &Finding::Location::thread}};

Json write_frame(const Finding::Frame& frame) {
  Json json = {{"file", frame.file}, {"line", frame.line}};
  for (const auto& [name, text] : kFrameTexts) {
    if (!(frame.*text).empty()) json[name] = frame.*text;
  }
  return json;
}

Finding::Frame read_frame(const Json& json) {
  Finding::Frame frame{.file = json.at("file"), .line = json.at("line")};
  for (const auto& [name, text] : kFrameTexts) frame.*text = json.value(name, "");
  return frame;
}

Json write_location(const Finding::Location& location) {
  Json json = write_frame(location);
  for (const auto& [name, text] : kTexts) {
    if (!(location.*text).empty()) json[name] = location.*text;
  }
  for (const auto& [name, frames] : kFrames) {
    for (const Finding::Frame& frame : location.*frames) json[name].push_back(write_frame(frame));
  }
  for (const auto& [name, member] : kIndices) {
    if (const auto& index = location.*member) json[name] = {index->x, index->y, index->z};
  }
  if (location.in_ptx) json["in_ptx"] = true;
  return json;
}

Finding::Location read_location(const Json& json) {
  Finding::Location location{read_frame(json)};
  for (const auto& [name, text] : kTexts) location.*text = json.value(name, "");
  for (const auto& [name, frames] : kFrames) {
    for (const Json& frame : json.value(name, Json::array())) (location.*frames).push_back(read_frame(frame));
  }
  for (const auto& [name, index] : kIndices) {
    if (json.contains(name)) location.*index = Dim3(json[name].at(0), json[name].at(1), json[name].at(2));
  }
  location.in_ptx = json.contains("in_ptx");
  return location;
}

Json write_counters(const report::Counters& counters, bool keeps_zeros) {
  Json json = Json::object();
  for (std::size_t index = 0; index < counters.values.size(); ++index) {
    if (keeps_zeros || counters.values[index] != 0)
      json[std::string(report::kCounterNames[index])] = counters.values[index];
  }
  return json;
}

Json write_kernel(const report::Report::Kernel& kernel) {
  Json json = {{"name", kernel.name},
               {"launches", kernel.launches},
               {"compile_seconds", kernel.compile_seconds},
               {"run_seconds", kernel.run_seconds}};
  if (!kernel.profile) return json;
  json["counters"] = write_counters(kernel.profile->total, /*keeps_zeros=*/true);
  if (kernel.profile->is_regrouped) json["counters_note"] = report::kRegroupedNote;
  if (kernel.profile->is_unfinished) json["unfinished"] = true;
  json["lines"] = Json::array();
  for (const report::LineProfile& line : kernel.profile->lines) {
    json["lines"].push_back({{"file", line.file},
                             {"line", line.number},
                             {"counters", write_counters(line.counters, /*keeps_zeros=*/false)}});
    if (line.is_in_ptx()) json["lines"].back()["in_ptx"] = true;
  }
  return json;
}

}  // namespace

Json json_of(const Finding& finding) {
  Json json = {
      {"kind", finding.kind}, {"message", finding.message}, {"count", finding.count}, {"locations", Json::array()}};
  for (const Finding::Location& location : finding.locations) json["locations"].push_back(write_location(location));
  if (finding.bytes != 0) json["bytes"] = finding.bytes;
  json["fix"] = finding.fix;
  return json;
}

Finding finding_of(const Json& json) {
  Finding finding{.kind = json.at("kind"),
                  .message = json.at("message"),
                  .count = json.at("count"),
                  .bytes = json.value("bytes", std::uint64_t{0}),
                  .fix = json.value("fix", "")};
  for (const Json& location : json.at("locations")) finding.locations.push_back(read_location(location));
  return finding;
}

// File names and source text need not be UTF-8, but JSON must be.
std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace twinwarp::internal::findings

namespace twinwarp::internal::report {

void write_report(const Report& report, const std::filesystem::path& path) {
  findings::Json json = {
      {"findings", findings::Json::array()}, {"launches", report.launches}, {"fallbacks", report.fallbacks},
      {"refusals", report.refusals},         {"probes", report.probes},     {"suppressed", report.suppressed}};
  json["kernels"] = findings::Json::array();
  for (const Report::Kernel& kernel : report.kernels) json["kernels"].push_back(findings::write_kernel(kernel));
  json["cache"] = report.cache;
  json["host_tasks"] = report.host_tasks;
  if (!report.host_tasks.empty()) {
    json["host_tasks_note"] =
        "These calls ran as host code, in twinwarp's stand-ins or PyTorch's CPU kernels. Their results are close to a "
        "GPU's, and need not have the same bits.";
  }
  for (const Finding& finding : report.findings) json["findings"].push_back(findings::json_of(finding));
  system::write_file(path, bytes_of(findings::to_text(json, 2)));
}

}  // namespace twinwarp::internal::report
