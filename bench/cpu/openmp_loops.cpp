// One parallel region spans the whole loop. Each thread keeps its own part of every vector, so the only barriers are
// those that the data demands. The steps are those of cexec's source, and are not fused by hand.
#include "cpu/openmp.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>

namespace {

struct alignas(64) Part {
  double value[2]; // used in turn, so that one barrier is enough for each sum
};

// A thread of the region, with its share of a static schedule.
class Member {
  std::vector<Part> &parts;
  int rank = omp_get_thread_num(), team = omp_get_num_threads();
  int turn = 0;

  static int64_t boundary(int64_t n, int k, int count) { return k == count ? n : n * k / count / 8 * 8; }

public:
  const int64_t begin, end;

  Member(std::vector<Part> &shared_parts, int64_t n)
      : parts(shared_parts), begin(boundary(n, rank, team)), end(boundary(n, rank + 1, team)) {}

  void add_scaled(double *to, double scale, const double *v) const {
#pragma omp simd
    for (int64_t i = begin; i < end; ++i) to[i] += scale * v[i];
  }

  // A reduction clause would keep one vector of sums, and wait for each addition in turn.
  double own_dot(const double *u, const double *v) const {
    constexpr int lanes = 32;
    double sums[lanes] = {};
    int64_t i = begin;
    for (; i + lanes <= end; i += lanes) {
#pragma omp simd
      for (int k = 0; k < lanes; ++k) sums[k] += u[i + k] * v[i + k];
    }
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int k = 0; k < lanes; ++k) sum += sums[k];
    for (; i < end; ++i) sum += u[i] * v[i];
    return sum;
  }

  // Every thread gets the same sum.
  double dot(const double *u, const double *v) {
    turn ^= 1;
    parts[rank].value[turn] = own_dot(u, v);
#pragma omp barrier
    double sum = 0;
    for (int k = 0; k < team; ++k) sum += parts[k].value[turn];
    return sum;
  }
};

template <class Body> void in_region(int threads, int64_t n, Body body) {
  std::vector<Part> parts(threads);
#pragma omp parallel num_threads(threads)
  body(Member(parts, n));
}

class Updates : public UpdateTrial {
  int threads;

public:
  Updates(int count, const UpdateProblem &problem) : UpdateTrial("threads", problem), threads(count) {}

  void run() override {
    in_region(threads, loop.n, [&](Member me) {
      double alpha = *loop.alpha;
      for (int64_t round = 0; round < loop.rounds; ++round) {
        me.add_scaled(loop.x, alpha, loop.p);
        me.add_scaled(loop.r, -alpha, loop.q);
        alpha = UPDATE_ALPHA(loop.n, me.dot(loop.r, loop.w));
      }
    });
  }
};

class Cg : public Trial {
  int threads;
  CgProblem problem;
  std::shared_ptr<Poisson> system = problem.system();
  Scheduler allocator = open_scheduler("threads"); // for the same alignment and page size as cexec's arrays
  const int64_t n = system->a.n;
  Buffer<int32_t> row_start = copy_of(system->a.row_start, n + 1);
  Buffer<int32_t> columns = copy_of(system->a.columns, system->entries());
  Buffer<double> values = copy_of(system->a.values, system->entries()), b = copy_of(system->b.data(), n);
  Buffer<double> x = allocate<double>(allocator, n), r = allocate<double>(allocator, n);
  Buffer<double> p = allocate<double>(allocator, n), ap = allocate<double>(allocator, n);
  int64_t iterations_run = 0;

  template <class T> Buffer<T> copy_of(const T *from, int64_t count) const {
    Buffer<T> buffer = allocate<T>(allocator, count);
    std::copy_n(from, count, buffer.get());
    return buffer;
  }

  void multiply(const Member &me) const {
    for (int64_t i = me.begin; i < me.end; ++i) {
      double sum = 0;
      for (int32_t k = row_start[i]; k < row_start[i + 1]; ++k) sum += values[k] * p[columns[k]];
      ap[i] = sum;
    }
  }

  void update_p(const Member &me, double beta) const {
#pragma omp simd
    for (int64_t i = me.begin; i < me.end; ++i) p[i] = r[i] + beta * p[i];
#pragma omp barrier
  }

  int64_t solve(Member me) const {
    std::fill(&x[me.begin], &x[me.end], 0);
    std::copy(&b[me.begin], &b[me.end], &r[me.begin]);
    std::copy(&b[me.begin], &b[me.end], &p[me.begin]);
    int64_t iterations = 0;
    for (double rr = me.dot(r.get(), r.get()); problem.goes_on(iterations, rr); ++iterations) {
      multiply(me);
      const double alpha = rr / me.dot(p.get(), ap.get());
      me.add_scaled(x.get(), alpha, p.get());
      me.add_scaled(r.get(), -alpha, ap.get());
      const double next_rr = me.dot(r.get(), r.get());
      update_p(me, next_rr / rr);
      rr = next_rr;
    }
    return iterations;
  }

public:
  Cg(int count, CgProblem given) : threads(count), problem(std::move(given)) {}

  double sample() override {
    return seconds_of([&] {
      in_region(threads, n, [&](const Member &me) {
        const int64_t iterations = solve(me);
#pragma omp master
        iterations_run = iterations;
      });
    });
  }

  Result result() override { return cg_result_of(problem, iterations_run, x.get()); }
};

} // namespace

MakeTrial openmp_cg(int threads, const CgProblem &problem) { return trial<Cg>(threads, problem); }

MakeTrial openmp_updates(int threads, const UpdateProblem &problem) { return trial<Updates>(threads, problem); }
