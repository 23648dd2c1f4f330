#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

// `what()` is "NAME:LINE:COLUMN: cause".
class ParseError : public std::runtime_error {
 public:
  ParseError(std::string_view module_name, Position position, std::string_view cause);
  Position position() const { return position_; }

 private:
  Position position_;
};

// Throws ParseError. The module does not refer to `text`.
Module parse(std::string_view text, std::string name);

}  // namespace twinwarp::ptx
