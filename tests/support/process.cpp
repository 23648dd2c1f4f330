#include "tests/support/process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include "core/system/files.h"

namespace twinwarp::test {

namespace fs = std::filesystem;

Outcome run_process(const Words& words) {
  std::string name = fs::temp_directory_path() / "twinwarp run é XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  const fs::path folder = name;
  std::vector<const char*> arguments = {"env"};
  for (const std::string& word : words) arguments.push_back(word.c_str());
  arguments.push_back(nullptr);

  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    if (chdir(folder.c_str()) == 0 && std::freopen("out", "w", stdout) && std::freopen("err", "w", stderr)) {
      execvp("env", const_cast<char**>(arguments.data()));
    }
    _exit(127);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) throw std::runtime_error("cannot start a process");

  Outcome outcome{WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
                  internal::system::read_file(folder / "out"), internal::system::read_file(folder / "err")};
  const fs::path report = folder / "report.json";
  if (fs::exists(report)) outcome.report = nlohmann::json::parse(internal::system::read_file(report));
  fs::remove_all(folder);
  return outcome;
}

Words on_target(const Target& target, const Words& words) {
  Words all = {std::string("TWINWARP_ENABLE_CUDASIM=") + (target.backend == Backend::kSim ? "1" : "0"),
               std::string("TWINWARP_SCHEDULE=") + (target.schedule == Schedule::kThread ? "thread" : "warp")};
  all.insert(all.end(), words.begin(), words.end());
  return all;
}

std::string twinwarp_command() { return beside_program("../bin/twinwarp"); }

std::string test_program(const std::string& name) { return beside_program("programs") / name; }

}  // namespace twinwarp::test
