// Each program here runs the scene that its first argument names, and ends with status 0 if all was as CUDA documents.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

// Takes a status of any CUDA library: zero is success in all.
#define CHECK(...) require_zero(static_cast<int>(__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define EXPECT(...) require_zero(!(__VA_ARGS__), #__VA_ARGS__, __LINE__)

inline void require_zero(int status, const char* call, int line) {
  if (status == 0) return;
  std::fprintf(stderr, "line %d: %s gave %d\n", line, call, status);
  std::_Exit(1);
}

inline char** arguments;

inline void run_scene(char** argv, const std::map<std::string, void (*)()>& scenes) {
  arguments = argv;
  scenes.at(argv[1])();
}
