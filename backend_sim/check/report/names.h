// The words and places for what a finding is about.
#pragma once

#include <span>

#include "backend_sim/check/report/findings.h"

namespace twinwarp::sim::check {

// A place in a variable, a piece or an allocation: the narrowest that is known.
struct Subject {
  // As backend::Finding::object.
  std::uint64_t id() const;
  // "the 400 bytes at 0x7f00", "shared variable 'tile'"
  std::string name() const;
  // "offset 4 of shared variable 'tile'"
  std::string where() const;
  // Adds its symbol, and where it was allocated and freed.
  backend::Finding about(backend::Finding finding) const;

  const Variable* variable = nullptr;
  std::shared_ptr<const Piece> piece{};
  const Object* object = nullptr;
  std::int64_t offset = 0;
};

// What one task can name.
struct Names {
  // `object` is null for shared memory.
  Subject subject_at(const Object* object, std::uint64_t shadow_offset) const;

  const Task* task = nullptr;
  std::span<const Variable> variables{};
  Address globals = 0;
};

// Where an access was made. `task` may be null.
backend::Place place_of(const Record& record, const Task* task, Role role, unsigned byte = 0);

// "an atomic", "an asynchronous write". `task` may be null.
std::string name_of(const Record& record, const Task* task);

}  // namespace twinwarp::sim::check
