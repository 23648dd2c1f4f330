// Prints docs/ptx.md.
#include <iostream>

#include "backend_sim/lift/manual.h"

int main() { return (std::cout << twinwarp::sim::ptx_manual() << std::flush) ? 0 : 1; }
