#include "subjects/team_rows.hpp"

#include "inputs/noise.hpp"

extern "C" {
#include "subjects/teams.h"
}

#include <algorithm>
#include <cmath>

namespace {

template <class T> Buffer<T> upload(const Scheduler &scheduler, const std::vector<T> &values) {
  Buffer<T> buffer = allocate<T>(scheduler, static_cast<int64_t>(values.size()));
  copy(scheduler, buffer.get(), values.data(), values.size() * sizeof(T));
  return buffer;
}

Buffer<double> upload_noise(const Scheduler &scheduler, int64_t count, uint64_t stream) {
  std::vector<double> values(count);
  fill_with_noise(values.data(), count, stream);
  return upload(scheduler, values);
}

// The lengths follow Pareto's law with the exponent 1.3, from 4 to an eighth of the matrix.
std::vector<int32_t> uneven_starts(int64_t n) {
  std::vector<int32_t> start(n + 1);
  for (int64_t i = 0; i < n; ++i) {
    const double length = 4 * std::pow((1 - noise(2, i)) / 2, -1 / 1.3);
    start[i + 1] = start[i] + static_cast<int32_t>(std::min(length, static_cast<double>(n) / 8));
  }
  return start;
}

cx_sender *pass_over(const TeamArrays &t) {
  switch (t.work) {
  case TeamWork::lu: return factor_blocks(t.n, t.out.get(), t.pivots.get());
  case TeamWork::sparse: return sparse_product(t.n, t.start.get(), t.columns.get(), t.a.get(), t.b.get(), t.out.get());
  case TeamWork::transpose: return transpose_in_tiles(t.n, t.a.get(), t.out.get());
  default: return multiply_in_tiles(t.n, t.a.get(), t.b.get(), t.out.get());
  }
}

class CexecTeams : public TeamTrial {
  Operation op;

public:
  CexecTeams(const std::string &spec, const Shared<TeamArrays> &input)
      : TeamTrial(input), op(connect(open_scheduler(spec), pass_over(*arrays))) {}

  void run() override { start_and_wait(op.get()); }
};

} // namespace

TeamArrays::TeamArrays(TeamWork given_work, int64_t given_n, const std::string &spec)
    : work(given_work), n(given_n), out_count(work == TeamWork::lu       ? n * 32 * 32
                                              : work == TeamWork::sparse ? n
                                                                         : n * n),
      scheduler(open_scheduler(spec)), out(allocate<double>(scheduler, out_count)) {
  int64_t a_count = out_count;
  if (work == TeamWork::sparse) {
    const std::vector<int32_t> starts = uneven_starts(n);
    std::vector<int32_t> places(a_count = starts.back());
    for (int64_t k = 0; k < a_count; ++k)
      places[k] = static_cast<int32_t>((noise(3, k) + 1) / 2 * static_cast<double>(n));
    start = upload(scheduler, starts);
    columns = upload(scheduler, places);
  }
  a = upload_noise(scheduler, a_count, 0);
  if (work == TeamWork::lu) pivots = allocate<int32_t>(scheduler, 32 * n);
  else if (work != TeamWork::transpose) b = upload_noise(scheduler, out_count, 1);
}

void TeamArrays::reset() const { copy(scheduler, out.get(), a.get(), out_count * sizeof(double)); }

Result TeamArrays::result() const {
  std::vector<double> values(out_count);
  copy(scheduler, values.data(), out.get(), values.size() * sizeof(double));
  return digest(values.data(), out_count);
}

double TeamTrial::sample() {
  arrays->reset();
  return seconds_of([&] { run(); });
}

std::pair<Row, Shared<TeamArrays>> team_row(TeamWork work, int64_t n, const Specs &specs) {
  static const char *const groups[] = {"lu", "uneven-rows", "transpose", "matrix-product"};
  Row row{groups[static_cast<int>(work)], n, microseconds, "pass", 1};
  row.tolerance = 1e-9;
  const Shared<TeamArrays> arrays = shared<TeamArrays>(work, n, specs.front());
  add_subjects(row, specs, trial<CexecTeams, std::string, Shared<TeamArrays>>, arrays);
  return {row, arrays};
}
