#include "gpu/teams/rows.hpp"

#include "gpu/device.cuh"
#include "subjects/team_rows.hpp"

namespace {

constexpr unsigned all_lanes = ~0U;

// A warp for each block, and a lane for each of its rows.
__global__ void factor(double *blocks, int32_t *pivots) {
  __shared__ double a[32][33];
  double *block = blocks + blockIdx.x * 1024L;
  const int lane = threadIdx.x;
  for (int i = 0; i < 32; ++i) a[i][lane] = block[32 * i + lane];
  __syncwarp();
  for (int k = 0; k < 32; ++k) {
    double size = lane >= k ? fabs(a[lane][k]) : -1;
    int row = lane;
    for (int distance = 16; distance; distance /= 2) {
      const double other_size = __shfl_xor_sync(all_lanes, size, distance);
      const int other_row = __shfl_xor_sync(all_lanes, row, distance);
      if (other_size > size || (other_size == size && other_row < row)) size = other_size, row = other_row;
    }
    if (lane == 0) pivots[32 * blockIdx.x + k] = row;
    __syncwarp();
    const double moved = a[k][lane];
    a[k][lane] = a[row][lane];
    a[row][lane] = moved;
    __syncwarp();
    if (lane > k) {
      const double multiple = a[lane][k] /= a[k][k];
      for (int j = k + 1; j < 32; ++j) a[lane][j] -= multiple * a[k][j];
    }
    __syncwarp();
  }
  for (int i = 0; i < 32; ++i) block[32 * i + lane] = a[i][lane];
}

__global__ void multiply_rows(int n, const int32_t *__restrict__ start, const int32_t *__restrict__ columns,
                              const double *__restrict__ values, const double *__restrict__ x, double *y) {
  const int i = blockIdx.x * (block_threads / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
  if (i >= n) return;
  double sum = 0;
  for (int k = start[i] + lane; k < start[i + 1]; k += 32) sum += values[k] * x[columns[k]];
  for (int distance = 16; distance; distance /= 2) sum += __shfl_down_sync(all_lanes, sum, distance);
  if (lane == 0) y[i] = sum;
}

// In blocks of 32 x 8 threads.
__global__ void transpose(int n, const double *__restrict__ a, double *__restrict__ b) {
  __shared__ double tile[32][33];
  const int x = threadIdx.x, r = 32 * blockIdx.y, c = 32 * blockIdx.x;
#pragma unroll
  for (int step = 0; step < 32; step += 8) tile[threadIdx.y + step][x] = a[(r + threadIdx.y + step) * n + c + x];
  __syncthreads();
#pragma unroll
  for (int step = 0; step < 32; step += 8) b[(c + threadIdx.y + step) * n + r + x] = tile[x][threadIdx.y + step];
}

// Tiles of 64 x 64, of which each of 16 x 16 threads keeps 4 x 4 sums.
__global__ void multiply_tiles(int n, const double *__restrict__ a, const double *__restrict__ b, double *product) {
  __shared__ double left[64][17], right[16][64];
  const int x = threadIdx.x, y = threadIdx.y, r = 64 * blockIdx.y, c = 64 * blockIdx.x;
  double sum[4][4] = {};
  for (int first = 0; first < n; first += 16) {
    for (int part = 0; part < 64; part += 16) {
      left[y + part][x] = a[(r + y + part) * n + first + x];
      right[y][x + part] = b[(first + y) * n + c + x + part];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 16; ++k)
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) sum[i][j] += left[y + 16 * i][k] * right[k][x + 16 * j];
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j) product[(r + y + 16 * i) * n + c + x + 16 * j] = sum[i][j];
}

class ByHand : public TeamTrial {
  Stream stream;

public:
  using TeamTrial::TeamTrial;

  void run() override {
    const TeamArrays &t = *arrays;
    const int n = static_cast<int>(t.n);
    if (t.work == TeamWork::lu) factor<<<n, 32, 0, stream>>>(t.out.get(), t.pivots.get());
    else if (t.work == TeamWork::sparse)
      multiply_rows<<<blocks_for(32 * t.n), block_threads, 0, stream>>>(n, t.start.get(), t.columns.get(), t.a.get(),
                                                                        t.b.get(), t.out.get());
    else if (t.work == TeamWork::transpose)
      transpose<<<dim3(n / 32, n / 32), dim3(32, 8), 0, stream>>>(n, t.a.get(), t.out.get());
    else multiply_tiles<<<dim3(n / 64, n / 64), dim3(16, 16), 0, stream>>>(n, t.a.get(), t.b.get(), t.out.get());
    stream.wait();
  }
};

Row against(const char *baseline, TeamWork work, int64_t n, const Specs &specs) {
  auto [row, arrays] = team_row(work, n, specs);
  row.contenders.push_back({baseline, trial<ByHand>(arrays)});
  return row;
}

} // namespace

std::vector<Row> team_rows(const Specs &specs) {
  return {against("a warp for each block", TeamWork::lu, 16384, specs),
          against("a warp for each row", TeamWork::sparse, 1 << 20, specs),
          against("shared tiles", TeamWork::transpose, 4096, specs),
          against("shared tiles", TeamWork::product, 2048, specs)};
}
