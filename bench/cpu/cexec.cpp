#include "cpu/runtimes.hpp"
#include "subjects/handles.hpp"

extern "C" {
#include "subjects/tasks.h"
}

namespace {

using Build = cx_sender *(uint32_t *counters);

MakeJob built_each_time(const std::string &spec, Build *build) {
  return [=](int, uint32_t *counters) {
    const std::shared_ptr<cx_scheduler> pool = open_scheduler(spec);
    return [=] { checked(cx_run, pool.get(), build(counters)); };
  };
}

MakeJob built_once(const std::string &spec, Build *build) {
  return [=](int, uint32_t *counters) {
    const std::shared_ptr<cx_op> op = connect(open_scheduler(spec), build(counters));
    return [=] { start_and_wait(op.get()); };
  };
}

MakeJob spawn(const std::string &spec) {
  return [=](int, uint32_t *counters) {
    const std::shared_ptr<cx_scheduler> pool = open_scheduler(spec);
    return [=] {
      const Handle<cx_scope, cx_scope_destroy> scope(cx_scope_create());
      if (!scope) throw std::bad_alloc();
      spawner from{pool.get(), scope.get(), counters};
      checked(cx_run, pool.get(), task_spawn(&from));
    };
  };
}

} // namespace

Runtime cexec_runtime(const std::string &spec) {
  Runtime runtime;
  runtime.chain = built_each_time(spec, task_chain);
  runtime.chain_again = built_once(spec, task_chain);
  runtime.fork = built_each_time(spec, task_fork);
  runtime.fork_again = built_once(spec, task_fork);
  runtime.submit = built_each_time(spec, task_one);
  runtime.bulk = built_once(spec, task_bulk);
  runtime.spawn = spawn(spec);
  runtime.fib = built_each_time(spec, task_fib);
  return runtime;
}
