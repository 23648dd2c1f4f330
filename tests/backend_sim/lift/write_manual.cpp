// Prints docs/ptx.md.
#include <iostream>

#include "backend_sim/lift/table/manual.h"

int main() { return (std::cout << twinwarp::sim::lift::table::ptx_manual() << std::flush) ? 0 : 1; }
