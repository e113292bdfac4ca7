// cexec's handles, with destructors and exceptions.
#pragma once

#include "harness/row.hpp"

#include <cexec/cexec.h>

#include <stdexcept>

template <auto release> struct Releaser {
  template <class T> void operator()(T *handle) const { release(handle); }
};
template <class T, auto release> using Handle = std::unique_ptr<T, Releaser<release>>;

using Scheduler = Handle<cx_scheduler, cx_scheduler_close>;
using Operation = Handle<cx_op, cx_op_destroy>;
template <class T> using Buffer = Handle<T[], cx_free>;

// Calls a function whose last parameter is a cx_error, and which returns a status or a handle.
template <class Function, class... Args> auto checked(Function function, Args... args) {
  cx_error err;
  const auto outcome = function(args..., &err);
  if (std::is_pointer_v<decltype(outcome)> ? !outcome : !!outcome) throw std::runtime_error(err.message);
  return outcome;
}

inline Scheduler open_scheduler(const std::string &spec) { return Scheduler(checked(cx_scheduler_open, spec.c_str())); }

template <class T> Buffer<T> allocate(const Scheduler &scheduler, int64_t count, decltype(cx_alloc) *alloc = cx_alloc) {
  Buffer<T> buffer(static_cast<T *>(alloc(scheduler.get(), count * sizeof(T))));
  if (!buffer) throw std::bad_alloc();
  return buffer;
}

inline void run_once(const Scheduler &scheduler, cx_sender *work) { checked(cx_run, scheduler.get(), work); }

inline void copy(const Scheduler &scheduler, void *to, const void *from, size_t size) {
  run_once(scheduler, cx_copy(to, from, size));
}

inline Operation connect(const Scheduler &scheduler, cx_sender *work) {
  return Operation(checked(cx_connect, cx_starts_on(scheduler.get(), work), nullptr));
}

inline void start(cx_op *op) {
  if (cx_start(op) != CX_OK) throw std::runtime_error("cx_start: the operation is still running");
}

inline void start_and_wait(cx_op *op) {
  start(op);
  checked(cx_wait, op);
}

using Specs = std::vector<std::string>;

inline Specs operator+(Specs first, const Specs &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Adds cexec to a row, once for each spec. `make(spec, args...)` returns a MakeTrial.
template <class Make, class... Args> void add_subjects(Row &row, const Specs &specs, Make make, const Args &...args) {
  for (const std::string &spec : specs) row.contenders.push_back({"cexec " + spec, make(spec, args...), true});
}
