#pragma once

#include <sys/types.h>

namespace twinwarp::cli::process {

// A signal does not say whether it was sent to one process or to its process group. The witness is an extra process in
// our group that nobody signals by pid, so any signal that it gets went to the group.
class GroupWitness {
 public:
  // The caller must block every signal. If fork fails, `has_seen` is always false.
  GroupWitness();
  ~GroupWitness();
  GroupWitness(const GroupWitness&) = delete;
  GroupWitness& operator=(const GroupWitness&) = delete;

  // Whether the witness has received the signal since the last query. Async-signal-safe.
  bool has_seen(int signal) const;

 private:
  pid_t process_ = -1;
  int socket_ = -1;
};

}  // namespace twinwarp::cli::process
