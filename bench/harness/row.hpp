// What a benchmark is made of: rows, in each of which several contenders do the same work.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

using Result = std::vector<double>;

// A contender that has been set up. It fails by throwing.
struct Trial {
  Trial() = default;
  Trial(const Trial &) = delete;
  Trial &operator=(const Trial &) = delete;
  virtual ~Trial() = default;

  // Does the row's work once, from the start, and returns what is measured: seconds, in most rows.
  virtual double sample() = 0;

  // What the last sample computed, for comparison. Empty where there is nothing to compare.
  virtual Result result() { return {}; }

  // A remark to print beside the figures.
  virtual std::string note() { return {}; }
};

using MakeTrial = std::function<std::unique_ptr<Trial>()>;

template <class T, class... Args> MakeTrial trial(Args... args) {
  return [=] { return std::make_unique<T>(args...); };
}

struct Contender {
  std::string name;
  MakeTrial make;       // empty for a peer that is not installed
  bool subject = false; // cexec: every figure of the row is divided by this one
};

struct Unit {
  const char *name;
  double scale; // from what Trial::sample returns
};
constexpr Unit nanoseconds{"ns", 1e9}, microseconds{"us", 1e6}, milliseconds{"ms", 1e3}, bytes{"bytes", 1};

struct Row {
  std::string group;
  int64_t size;
  Unit unit;
  std::string item; // figures are given for each of these
  int64_t items;    // in one sample
  std::vector<Contender> contenders{};
  Result expected{};         // if empty, the contenders are compared with the first baseline
  double tolerance = 0;      // of each number of a result, relative to the largest
  double bytes_per_item = 0; // of memory traffic, if a bandwidth is to be shown
  bool forks = false;        // samples use in_child, so no runtime may have been started in this process
};

inline void add_baselines(Row &row, const std::vector<Contender> &baselines) {
  row.contenders.insert(row.contenders.end(), baselines.begin(), baselines.end());
}

template <class Work> double seconds_of(Work &&work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Input that several contenders share: made for the first that asks, and freed with the last.
template <class T> using Shared = std::function<std::shared_ptr<T>()>;

template <class T, class... Args> Shared<T> shared(Args... args) {
  return [=, kept = std::make_shared<std::weak_ptr<T>>()] {
    std::shared_ptr<T> input = kept->lock();
    if (!input) *kept = input = std::make_shared<T>(args...);
    return input;
  };
}
