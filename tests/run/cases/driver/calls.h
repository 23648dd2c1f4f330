// Prints the value of a call under a label made of its text, and of a count if that text came before.
#pragma once

#include <cuda.h>

#include <map>

#include "../programs/case.h"

#ifndef SHOW
#define SHOW(...) show(#__VA_ARGS__, static_cast<long long>((__VA_ARGS__)))
#endif

inline void show(std::string label, long long value) {
  static std::map<std::string, int> seen;
  label.erase(std::remove(label.begin(), label.end(), ' '), label.end());
  if (const int before = seen[label]++) label += "#" + std::to_string(before + 1);
  printExact(label, value);
  std::fflush(stdout);
}
