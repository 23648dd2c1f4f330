// How a process adds to the SharedReport that its environment names. With none, these do nothing. A process that
// cannot reach it ends with status 1, since whatever it found would be lost.
#pragma once

#include "core/report/report.h"

namespace twinwarp::internal {

class Ledger;

// Null if there is none. It lasts as long as the process.
Ledger* shared_ledger();

// These two give whether no process has added it before.
bool share_finding(const std::string& identity, const Finding& finding);
bool share_advice(std::string_view text);

void share_suppressed(std::uint64_t count);
void share_fallback(const Report::Fallback& fallback);
void share_refusal(std::string_view message);
void share_probe(std::string_view message);

}  // namespace twinwarp::internal
