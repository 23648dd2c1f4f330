#pragma once

#include <sys/types.h>

namespace twinwarp::cli {

// Nothing in a signal says whether it was sent to one process or to its whole group. This is a further member of our
// group, which nobody signals by its id.
class GroupWitness {
 public:
  // Every signal must be blocked. If no process can be started, it sees nothing.
  GroupWitness();
  ~GroupWitness();
  GroupWitness(const GroupWitness&) = delete;
  GroupWitness& operator=(const GroupWitness&) = delete;

  // Whether it has had the signal since it was last asked. A signal's handler may call it.
  bool has_seen(int signal) const;

 private:
  pid_t process_ = -1;
  int socket_ = -1;
};

}  // namespace twinwarp::cli
