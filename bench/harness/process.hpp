// Child processes and threads.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

// Zeroed memory that stays shared with child processes.
std::shared_ptr<void> shared_memory(size_t size);

// Runs `work` in a child process, and returns its wait status. An exception is printed, and gives exit code 1.
int run_child(const std::function<void()> &work);

// Runs a program, and throws if it fails.
void run_program(const std::vector<std::string> &arguments);

// Throws unless `wait_status` is a success.
void check_child(int wait_status, const std::string &name);

// Computes a plain struct or number in a child process, which has warmed no allocator and no cache.
template <class Work> auto in_child(Work work) {
  using Value = decltype(work());
  const auto value = std::static_pointer_cast<Value>(shared_memory(sizeof(Value)));
  check_child(run_child([&] { *value = work(); }), "the child process");
  return Value(*value);
}

// Returns once no other thread of this process is running. Throws if one never goes to sleep.
void wait_until_quiet();

// A new folder, removed with its contents.
struct TemporaryFolder {
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder &) = delete;
  ~TemporaryFolder();
  std::string path;
};
