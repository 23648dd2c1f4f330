// Adds to the SharedReport that the environment names. Without one, these do nothing. A process that cannot open it
// exits with status 1, since its findings would be lost.
#pragma once

#include "core/findings/ledger.h"
#include "core/report/report.h"

namespace twinwarp::internal::findings {

// Returns null if there is no report. The ledger lasts as long as the process.
Ledger* shared_ledger();

// These two return whether no process has added the item before.
bool share_finding(const std::string& identity, const Finding& finding);
bool share_advice(std::string_view text);

void share_suppressed(std::uint64_t count);
void share_fallback(const report::Report::Fallback& fallback);
void share_host_task(const std::string& name);
void share_refusal(std::string_view message);
void share_probe(std::string_view message);

}  // namespace twinwarp::internal::findings
