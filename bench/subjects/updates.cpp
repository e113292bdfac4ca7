#include "subjects/updates.hpp"

#include "inputs/noise.hpp"

#include <cmath>

namespace {

Buffer<double> noise_vector(const Scheduler &scheduler, int64_t n, uint64_t stream) {
  Buffer<double> vector = allocate<double>(scheduler, n);
  fill_with_noise(vector.get(), n, stream);
  return vector;
}

class CexecUpdates : public UpdateTrial {
  Operation op = connect(scheduler, vector_updates(&loop));

public:
  using UpdateTrial::UpdateTrial;

  void run() override { start_and_wait(op.get()); }
};

} // namespace

UpdateTrial::UpdateTrial(const std::string &spec, const UpdateProblem &problem)
    : scheduler(open_scheduler(spec)), x(noise_vector(scheduler, problem.n, 0)),
      r(noise_vector(scheduler, problem.n, 1)), p(noise_vector(scheduler, problem.n, 2)),
      q(noise_vector(scheduler, problem.n, 3)), scalar(noise_vector(scheduler, 1, 4)) {
  loop = {problem.n, problem.rounds, x.get(), r.get(), p.get(), q.get(), r.get(), scalar.get()};
  if (problem.chained) loop.q = loop.w = loop.x;
}

void UpdateTrial::reset() {
  fill_with_noise(loop.x, loop.n, 0);
  fill_with_noise(loop.r, loop.n, 1);
  *loop.alpha = UPDATE_ALPHA(loop.n, 0.0);
}

double UpdateTrial::sample() {
  reset();
  return seconds_of([&] { run(); });
}

Result UpdateTrial::result() {
  Result sums = digest(loop.x, loop.n);
  for (const double sum : digest(loop.r, loop.n)) sums.push_back(sum);
  return sums;
}

MakeTrial cexec_updates(const std::string &spec, const UpdateProblem &problem) {
  return trial<CexecUpdates>(spec, problem);
}
