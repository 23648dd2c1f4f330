// A report as SARIF 2.1.0, which code review tools read.
#include <fmt/format.h>

#include <set>

#include "core/findings/fixes.h"
#include "core/findings/json.h"
#include "core/report/report.h"
#include "core/symbols/spelling.h"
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

// An image inside a program is named "app(fatbin)".
std::string file_of_module(const std::string& module) {
  return module.ends_with(')') ? module.substr(0, symbols::matching_parenthesis(module)) : module;
}

// GitHub's code scanning rejects a location that has no file or no line, so a binary gets line 1.
findings::Json physical_location_of(const Finding::Frame& frame, bool in_ptx, const std::string& program) {
  std::string file = in_ptx ? file_of_module(frame.file) : frame.file;
  if (frame.line == 0) file = frame.binary.substr(0, frame.binary.rfind('+'));
  // A module that is named after its source must not send a reader to that line of the source.
  const bool has_line = frame.line != 0 && !file.empty() && !(in_ptx && file.ends_with(".cu"));
  findings::Json region = {{"startLine", has_line ? frame.line : 1}};
  if (!frame.text.empty()) region["snippet"]["text"] = frame.text;
  return {{"artifactLocation", artifact_at(file.empty() ? program : file)}, {"region", region}};
}

findings::Json location_of(const Finding::Location& place, const std::string& program) {
  const std::string what = place.in_ptx ? fmt::format("{} at PTX line {}", place.role, place.line) : place.role;
  findings::Json json = {{"physicalLocation", physical_location_of(place, place.in_ptx, program)}};
  if (!what.empty()) json["message"] = message_of(what);
  const std::string& function = place.function.empty() ? place.binary : place.function;
  const std::string& name = place.kernel.empty() ? function : place.kernel;
  if (!name.empty()) json["logicalLocations"].push_back({{"fullyQualifiedName", name}, {"kind", "function"}});
  return json;
}

// The first location is the result's own, and the rest are related locations.
findings::Json result_of(const Finding& finding, const std::string& program) {
  const std::string text = to_string(finding);
  const std::string head = text.substr(0, text.find('\n'));
  findings::Json result = {{"ruleId", finding.kind},
                           {"level", "error"},
                           {"message", message_of(finding.fix.empty() ? head : head + ". " + finding.fix)},
                           {"occurrenceCount", finding.count},
                           {"properties", {{"fix", finding.fix}}}};
  std::size_t id = 0;
  const auto add = [&](const Finding::Location& place) {
    findings::Json location = location_of(place, program);
    location["id"] = id;
    result[id++ == 0 ? "locations" : "relatedLocations"].push_back(std::move(location));
  };
  for (const Finding::Location& place : finding.locations) {
    add(place);
    for (const Finding::Frame& caller : place.callers) add({caller, place.role + ", called from here"});
  }
  if (finding.locations.empty()) add({});
  return result;
}

std::string program_of(const Report& report, std::size_t finding) {
  const auto known = report.finding_programs.find(finding);
  return known != report.finding_programs.end() ? known->second : "/proc/self/exe";
}

}  // namespace

void write_sarif(const Report& report, const fs::path& path) {
  findings::Json run = {{"results", findings::Json::array()}};
  run["originalUriBaseIds"][kBase]["uri"] = "file://" + percent_encoded((fs::current_path() / "").native());
  findings::Json& tool = run["tool"]["driver"] = {{"name", "twinwarp"}, {"rules", findings::Json::array()}};
  std::set<std::string> kinds;
  for (std::size_t index = 0; index < report.findings.size(); ++index) {
    const Finding& finding = report.findings[index];
    if (kinds.insert(finding.kind).second)
      tool["rules"].push_back({{"id", finding.kind}, {"help", {{"text", findings::usual_fix(finding.kind)}}}});
    run["results"].push_back(result_of(finding, program_of(report, index)));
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
