// A block's tile of a stencil loop; see backend/gpu/tiles/plan.h. Each thread keeps a strip of every field in
// registers, and publishes in block memory the cells that other threads read.
#include "launch.hpp"

namespace cx_gpu {

template <class Unit, u32 Bytes> struct cell { Unit units[Bytes / sizeof(Unit)]; };

// With `Wraps`, a strip may cross the end of the grid's period.
template <int Planes, int Rows, int Cols, int Along, int Strip, bool Wraps> class stencil_tile {
public:
  static constexpr u32 WHOLE_STRIP = ~0U >> (32 - Strip);

  CX_GPU_INLINE explicit stencil_tile(const gpu_tile_grid &grid) : position{grid.first[0]}, in_tile{} {
    u32 thread = thread_index(), block = grid.backwards ? block_count() - 1 - block_index() : block_index();
#pragma unroll
    for (int d = 2; d >= Along; --d) {
      in_tile[d] = d == Along ? thread * Strip : thread % extent(d);
      const int tile = d == Along ? block : block % grid.counts[d];
      position[d] = grid.first[d] + tile * (grid.middle.end[d] - grid.middle.begin[d]) + in_tile[d];
      period = grid.period.end[d] - grid.period.begin[d];
      position[d] += position[d] < grid.period.begin[d] ? period : position[d] >= grid.period.end[d] ? -period : 0;
      thread /= extent(d);
      block /= grid.counts[d];
    }
    seam = grid.period.end[Along] - position[Along];
  }

  // A set of the strip's cells has bit k for cell k.
  CX_GPU_INLINE u32 cells_in(const gpu_tile_step &step) const {
    return cells_at(step.positions) & cells_in(step.in_tile, in_tile);
  }

  // A whole strip, the usual case, has no tests between its cells, so their work can overlap.
  template <class Body> CX_GPU_INLINE static void each(u32 cells, Body body) {
    if (cells != WHOLE_STRIP) return each_tested(cells, body);
#pragma unroll
    for (int k = 0; k < Strip; ++k) body(k);
  }

  template <class Body> CX_GPU_INLINE static void each_tested(u32 cells, Body body) {
    if (!cells) return;
#pragma unroll
    for (int k = 0; k < Strip; ++k)
      if (cells >> k & 1) body(k);
  }

  CX_GPU_INLINE long index(int k, int axis, const int *origin) const {
    return position[axis] + (axis == Along ? steps_to(k) : 0) - origin[axis];
  }

  template <class Cell> CX_GPU_INLINE void load(Cell (&strip)[Strip], const gpu_field_view &from) const {
    const u32 cells = cells_in(from);
    const char *at = address_in(from);
#pragma unroll
    for (int k = 0; k < Strip; ++k)
      strip[k] = cells >> k & 1 ? *in_global((const Cell *)(at + steps_to(k) * from.scale[Along])) : Cell{};
  }

  template <class Cell>
  CX_GPU_INLINE void store(const Cell (&strip)[Strip], const gpu_field_view &to, const gpu_tile_grid &grid) const {
    const u32 cells = cells_in(to) & cells_in(grid.middle, in_tile);
    char *at = address_in(to);
#pragma unroll
    for (int k = 0; k < Strip; ++k)
      if (cells >> k & 1) *in_global((Cell *)(at + steps_to(k) * to.scale[Along])) = strip[k];
  }

  // The strip's first cell in the field that starts `offset` bytes into block memory.
  template <class Cell> CX_GPU_INLINE Cell *published(u32 offset) const {
    return (Cell *)(block_memory() + offset) + distance(in_tile[0], in_tile[1], in_tile[2]);
  }

  template <int First, int Last, class Cell> CX_GPU_INLINE static void publish(const Cell (&strip)[Strip], Cell *to) {
#pragma unroll
    for (int k = 0; k < Strip; ++k)
      if (k < First || k >= Strip - Last) to[k * STRIP_STEP] = strip[k];
  }

  template <int Plane, int Row, int Col, class Cell>
  CX_GPU_INLINE static Cell neighbour(const Cell (&strip)[Strip], const Cell *published, int k) {
    const int own = k + (Along == 0 ? Plane : Row);
    if (!Col && (Along == 1 || !Row) && own >= 0 && own < Strip) return strip[own];
    return published[k * STRIP_STEP + distance(Plane, Row, Col)];
  }

private:
  static constexpr int STRIP_STEP = Along == 0 ? Rows * Cols : Cols;
  static constexpr int extent(int d) { return d == 0 ? Planes : d == 1 ? Rows : Cols; }
  static constexpr int distance(int plane, int row, int col) { return (plane * Rows + row) * Cols + col; }
  static constexpr int lesser(int a, int b) { return a < b ? a : b; }
  static constexpr int greater(int a, int b) { return a < b ? b : a; }

  // From the position of the strip's first cell to that of cell k.
  CX_GPU_INLINE int steps_to(int k) const { return Wraps && k >= seam ? k - period : k; }

  // For a strip that starts at `own`, less `back`.
  CX_GPU_INLINE static u32 cells_in(const gpu_box &box, const int *own, int back = 0) {
    const int first = greater(box.begin[Along] - own[Along] + back, 0),
              last = lesser(box.end[Along] - own[Along] + back, Strip);
    bool is_inside = first < last;
#pragma unroll
    for (int d = Along + 1; d < 3; ++d) is_inside &= box.begin[d] <= own[d] && own[d] < box.end[d];
    return is_inside ? ~0U >> (32 - (last - first)) << first : 0;
  }

  CX_GPU_INLINE u32 cells_at(const gpu_box &positions) const {
    return cells_in(positions, position) | (Wraps && seam < Strip ? cells_in(positions, position, period) : 0);
  }

  CX_GPU_INLINE u32 cells_in(const gpu_field_view &view) const {
    return cells_at(view.cells) & ~cells_at(view.skipped);
  }

  CX_GPU_INLINE char *address_in(const gpu_field_view &view) const {
    return (char *)(view.base + position[0] * view.scale[0] + position[1] * view.scale[1] +
                    position[2] * view.scale[2]);
  }

  int position[3], in_tile[3]; // of the strip's first cell
  int period, seam;            // along the strip; and its first cell that lies beyond the period
};

} // namespace cx_gpu
