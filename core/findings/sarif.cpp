// A report as SARIF 2.1.0, which code review tools read.
#include <fmt/format.h>

#include <set>

#include "core/findings/json.h"
#include "core/report/report.h"
#include "core/system/descriptor.h"
#include "support/text.h"

namespace twinwarp::internal::report {
namespace fs = std::filesystem;
namespace {

constexpr const char* kBase = "SRCROOT";

std::string percent_encoded(std::string_view path) {
  constexpr std::string_view kPlain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
  std::string uri;
  for (const char& letter : path) {
    uri += contains(kPlain, {&letter, 1}) ? std::string(1, letter)
                                          : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return uri;
}

findings::Json artifact_at(const fs::path& file) {
  std::error_code error;
  fs::path whole = fs::weakly_canonical(fs::current_path() / file, error);
  if (error) whole = fs::current_path() / file;
  const fs::path relative = whole.lexically_relative(fs::current_path());
  if (relative.empty() || *relative.begin() == "..") return {{"uri", "file://" + percent_encoded(whole.native())}};
  return {{"uri", percent_encoded(relative.native())}, {"uriBaseId", kBase}};
}

// In a message, square brackets make a link and braces a placeholder.
findings::Json message_of(std::string text) {
  for (const auto& [special, plain] : {std::pair("\\", "\\\\"), {"[", "\\["}, {"]", "\\]"}, {"{", "{{"}, {"}", "}}"}}) {
    text = replace_all(text, special, plain);
  }
  return {{"text", text}};
}

findings::Json location_of(const Finding::Frame& frame, const std::string& role, const std::string& kernel,
                           bool in_ptx) {
  findings::Json json = {{"message", message_of(role)}};
  if (frame.line != 0 && !in_ptx) {
    findings::Json region = {{"startLine", frame.line}};
    if (!frame.text.empty()) region["snippet"]["text"] = frame.text;
    json["physicalLocation"] = {{"artifactLocation", artifact_at(frame.file)}, {"region", region}};
  }
  const std::string& function = frame.function.empty() ? frame.binary : frame.function;
  const std::string& name = kernel.empty() ? function : kernel;
  if (!name.empty()) json["logicalLocations"].push_back({{"fullyQualifiedName", name}, {"kind", "function"}});
  return json;
}

// The first location is the result's own, and the rest are related locations.
findings::Json result_of(const Finding& finding) {
  const std::string text = to_string(finding);
  findings::Json result = {{"ruleId", finding.kind},
                           {"level", "error"},
                           {"message", message_of(text.substr(0, text.find('\n')))},
                           {"occurrenceCount", finding.count}};
  std::size_t id = 0;
  const auto add = [&](findings::Json location) {
    location["id"] = id;
    result[id++ == 0 ? "locations" : "relatedLocations"].push_back(std::move(location));
  };
  for (const Finding::Location& place : finding.locations) {
    add(location_of(place, place.role, place.kernel, place.in_ptx));
    for (const auto& caller : place.callers) add(location_of(caller, place.role + ", called from here", "", false));
  }
  return result;
}

}  // namespace

void write_sarif(const Report& report, const fs::path& path) {
  findings::Json run = {{"results", findings::Json::array()}};
  run["originalUriBaseIds"][kBase]["uri"] = "file://" + percent_encoded((fs::current_path() / "").native());
  findings::Json& tool = run["tool"]["driver"] = {{"name", "twinwarp"}, {"rules", findings::Json::array()}};
  std::set<std::string> kinds;
  for (const Finding& finding : report.findings) {
    if (kinds.insert(finding.kind).second) tool["rules"].push_back({{"id", finding.kind}});
    run["results"].push_back(result_of(finding));
  }
  findings::Json& invocation = run["invocations"][0] = {{"executionSuccessful", report.refusals.empty()}};
  for (const Report::Refusal& refusal : report.refusals) {
    invocation["toolExecutionNotifications"].push_back({{"level", "error"}, {"message", message_of(refusal.message)}});
  }
  const findings::Json log = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                              {"version", "2.1.0"},
                              {"runs", findings::Json::array({run})}};
  system::write_file(path, bytes_of(findings::to_text(log, 2)));
}

}  // namespace twinwarp::internal::report
