// For cases that print the result of each API call, valid or not.
#pragma once

#include <cuda.h>

#include <map>

#include "case.h"

// Prints an expression's value, with its text as the label.
#define SHOW(...) show(#__VA_ARGS__, static_cast<long long>((__VA_ARGS__)))

// A forked child sets this, since it does not share its counts of labels with its parent.
inline std::string labelPrefix;

// Starts a result line. The label loses its spaces, and gets a count if it came before.
inline void startResult(std::string label) {
  static std::map<std::string, int> seen;
  label.erase(std::remove(label.begin(), label.end(), ' '), label.end());
  label.insert(0, labelPrefix);
  if (const int before = seen[label]++) label += "#" + std::to_string(before + 1);
  std::printf("exact %s ", label.c_str());
}

inline void show(const std::string& label, long long value) {
  startResult(label);
  std::printf("%lld\n", value);
  std::fflush(stdout);
#ifdef SHOW_CLEARS_LAST_ERROR
  cudaGetLastError();
#endif
}
