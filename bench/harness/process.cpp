#include "harness/process.hpp"

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <system_error>
#include <thread>
#include <unistd.h>

namespace {

[[noreturn]] void throw_errno(const std::string &what) {
  throw std::system_error(errno, std::generic_category(), what);
}

int running_threads() {
  int count = 0;
  for (const auto &task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string line;
    std::getline(std::ifstream(task.path() / "stat"), line);
    count += line.find(") R ") != std::string::npos;
  }
  return count;
}

} // namespace

std::shared_ptr<void> shared_memory(size_t size) {
  void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw_errno("mmap");
  return {memory, [size](void *p) { munmap(p, size); }};
}

int run_child(const std::function<void()> &work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) throw_errno("fork");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int code = EXIT_SUCCESS;
    try {
      work();
    } catch (const std::exception &failure) {
      std::fprintf(stderr, "%s\n", failure.what());
      code = EXIT_FAILURE;
    }
    std::fflush(nullptr);
    _exit(code);
  }
  int status = 0;
  if (waitpid(child, &status, 0) < 0) throw_errno("waitpid");
  return status;
}

void check_child(int wait_status, const std::string &name) {
  if (WIFSIGNALED(wait_status)) throw std::runtime_error(name + ": " + strsignal(WTERMSIG(wait_status)));
  if (wait_status != 0) throw std::runtime_error(name + " failed");
}

void run_program(const std::vector<std::string> &arguments) {
  std::vector<char *> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string &argument : arguments) argv.push_back(const_cast<char *>(argument.c_str()));
  argv.push_back(nullptr);
  const int status = run_child([&] {
    execvp(argv[0], argv.data());
    throw_errno(arguments[0]);
  });
  check_child(status, arguments[0]);
}

void wait_until_quiet() {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  while (running_threads() > 1) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("an idle thread keeps spinning");
    std::this_thread::sleep_for(1ms);
  }
}

TemporaryFolder::TemporaryFolder() : path(std::filesystem::temp_directory_path() / "cexec-bench-XXXXXX") {
  if (!mkdtemp(path.data())) throw_errno(path);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}
