// The loops of subjects/teams.c, with the outermost shared among the threads.
#include "cpu/openmp.hpp"

#include <cmath>
#include <utility>

namespace {

void factor(double *__restrict block, int32_t *__restrict pivots) {
  double a[32][33];
  for (int i = 0; i < 32; ++i)
    for (int j = 0; j < 32; ++j) a[i][j] = block[32 * i + j];
  for (int k = 0; k < 32; ++k) {
    int row = k;
    for (int i = k + 1; i < 32; ++i)
      if (std::fabs(a[i][k]) > std::fabs(a[row][k])) row = i;
    pivots[k] = row;
    for (int j = 0; j < 32; ++j) std::swap(a[k][j], a[row][j]);
    for (int i = k + 1; i < 32; ++i) {
      const double multiple = a[i][k] /= a[k][k];
      for (int j = k + 1; j < 32; ++j) a[i][j] -= multiple * a[k][j];
    }
  }
  for (int i = 0; i < 32; ++i)
    for (int j = 0; j < 32; ++j) block[32 * i + j] = a[i][j];
}

void transpose(int64_t n, const double *__restrict a, double *__restrict b) {
  double tile[32][33];
  for (int y = 0; y < 32; ++y)
    for (int x = 0; x < 32; ++x) tile[y][x] = a[y * n + x];
  for (int y = 0; y < 32; ++y)
    for (int x = 0; x < 32; ++x) b[y * n + x] = tile[x][y];
}

class Loops : public TeamTrial {
  int threads;

public:
  Loops(int count, const Shared<TeamArrays> &input) : TeamTrial(input), threads(count) {}

  void run() override {
    const TeamArrays &t = *arrays;
    const int64_t n = t.n;
    if (t.work == TeamWork::lu) {
#pragma omp parallel for num_threads(threads) schedule(static)
      for (int64_t m = 0; m < n; ++m) factor(t.out.get() + 1024 * m, t.pivots.get() + 32 * m);
      return;
    }
#pragma omp parallel for num_threads(threads) schedule(static) collapse(2)
    for (int64_t r = 0; r < n; r += 32)
      for (int64_t c = 0; c < n; c += 32) transpose(n, t.a.get() + r * n + c, t.out.get() + c * n + r);
  }
};

} // namespace

MakeTrial openmp_teams(int threads, const Shared<TeamArrays> &input) { return trial<Loops>(threads, input); }
