// The whole instruction table. lift/row.h explains its notation.
#pragma once

#include "backend_sim/lift/row.h"

namespace twinwarp::sim::lift::table {

std::span<const Family> families();

struct Abbreviation {
  std::string_view name;
  std::string_view alternatives;
};

std::span<const Abbreviation> abbreviations();

}  // namespace twinwarp::sim::lift::table
