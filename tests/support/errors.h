#pragma once

#include <gmock/gmock.h>

#include <string>

#include "twinwarp/error.h"

namespace twinwarp {

// Matches a callable that throws an Error with this code, and with a message that matches.
inline auto fails_with(Code code, const testing::Matcher<std::string>& message = testing::_) {
  const auto message_of = [](const Error& error) { return std::string(error.what()); };
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::code, code), testing::ResultOf(message_of, message)));
}

inline auto fails_with(Code code, const char* words) { return fails_with(code, testing::HasSubstr(words)); }
inline auto fails_with(Code code, const std::string& words) { return fails_with(code, testing::HasSubstr(words)); }

}  // namespace twinwarp
