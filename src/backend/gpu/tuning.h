/* The constants that trade one cost against another. The figures are from the CG and Maxwell benchmarks on Hopper. */
#ifndef CEXEC_GPU_TUNING_H
#define CEXEC_GPU_TUNING_H

#include "lang/limits.h"

enum {
  /* The widest step for each team. A smaller team has quicker barriers and less bandwidth: CG on 2,025 unknowns takes
   * 4.3 us in a block and 5.5 in a cluster; on 16,384, 7.4 in a cluster and 9.0 in a grid; on 32,761, 9.9 and 9.5. */
  BLOCK_ITERATIONS = 2560,
  CLUSTER_ITERATIONS = 24576,

  /* From here a graph's overhead is lost in the round, and bandwidth decides. CG on 2^24 unknowns takes 888 us in a
   * grid and 920 in a graph on an H100, but 700 and 642 on an H200, whose memory needs more loads in flight. */
  GRID_ITERATIONS = 1 << 21,
  MEMORY_LATENCY_NS = 600,

  /* A grid gets a block for this many iterations. More blocks lengthen the barrier, and fewer the step. */
  GRID_BLOCK_ITERATIONS = 512,

  /* Both, where the blocks exchange their sums, for which a grid pays less: CG on 8,100 unknowns takes 5.3 us in a
   * cluster and 6.4 in a grid; on 16,384, 6.8 and 6.4. */
  EXCHANGING_CLUSTER_ITERATIONS = 14336,
  EXCHANGING_BLOCK_ITERATIONS = 256,

  /* Where no round reduces or decides anything, unrolled launches beat all teams but a block, up to this width:
   * Maxwell at 512 x 512 takes 3.9 us against 4.6, and at 1024 x 1024 11.6 against 9.8. */
  SWEEP_ITERATIONS = 1 << 19,

  /* The rounds over which that gain repays a graph that is launched only once. */
  ROUNDS_TO_REPAY_A_GRAPH = 2048,

  /* Launches also beat a grid where a round has this many steps, and this many for each that gathers: an iteration of
   * multigrid at 32 x 32 x 32 takes 68 us against 85. */
  MANY_ROUND_STEPS = 24,
  STEPS_TO_REPAY_A_GATHERING = 8,

  /* What a loop is taken to run, for weighing the steps around it; and the least that is worth unrolling. */
  ASSUMED_ROUNDS = 64,

  /* Local memory for each thread, beyond which a grid loses to kernels that choose their own number of registers. */
  MAX_SPILLED_BYTES = 128,

  /* A persistent kernel takes about 40 ms a step to compile, for each team, where a launch takes 100 to 200 ms. So a
   * longer segment is built only in the form that its sizes need. So is one that holds arrays on the chip, which
   * makes compiling take half as long again. */
  MAX_NODES_BUILT_AHEAD = 24,

  /* A batch of rounds costs about 4 us, and each of its launches adds to the time that building the graph takes. */
  MAX_UNROLLED_LAUNCHES = 128,
  MIN_UNROLLED_ROUNDS = 4,

  /* Launches this long alternate in direction: 6% on Maxwell at 2048 x 2048. Shorter ones fit the L2 cache anyway. */
  MIN_REVERSED_ITERATIONS = 1 << 19,

  /* A GPU starts less than one block a nanosecond, which is too few for light kernels. So in a long launch, a block
   * takes a run of tiles: scaling 2^28 floats then takes 0.85 ms and not 1.27. Heavier kernels lose by it. */
  LIGHT_ITERATION_BYTES = 12,
  MIN_TILES_FOR_RUNS = 8192,
  RUN_SHIFT = 2,

  /* A reduction is unrolled to keep more loads in flight, as far as the copies of its body stay within this many
   * operations. A long body hides its loads by itself, and four copies of one took 1.45 times as long as the same body
   * in a CX_FOR. The `long-body` benchmark watches this. */
  MAX_REDUCTION_UNROLL = 4,
  MAX_UNROLLED_COST = 256,

  /* Accumulators up to this size may be gathered by mail, for which a thread holds several parts in registers. */
  MAX_MAILED_BYTES = 32,

  /* A gathering launch starts only the blocks that fit on the GPU at once. From this many operations it starts several
   * waves of them, which cost little beside the body, and let the GPU even out blocks that take different times. */
  MIN_HEAVY_COST = 2048,
  HEAVY_WAVES = 8,

  /* Bricks are for kernels with this many neighbours, whose column of copies is still short. A brick's rows have up
   * to 2 ^ shift threads. */
  MIN_BRICK_NEIGHBOURS = 3,
  MAX_BRICK_COST = 256,
  BRICK_WIDTH_SHIFT = 6,

  /* The iterations of a thread. In a small range, long columns leave too few threads. */
  COLUMN_LENGTH = 4,
  SHORT_COLUMN_LENGTH = 2,
  MIN_LONG_COLUMN_ITERATIONS = 1 << 20,

  /* A shorter launch needs all its threads. A reduction also gains by having fewer blocks to gather. */
  MIN_BRICK_ITERATIONS = 1 << 21,
  MIN_REDUCED_BRICK_ITERATIONS = 1 << 17,

  /* With more steps than this around such a stencil, a persistent kernel's barriers save more than bricks do. */
  MAX_NODES_BESIDE_SMALL_BRICKS = 24,

  /* A counted loop inside another loop is unrolled whole, and then looks for no stop, if its launches and operations
   * are this few. Its conditional nodes would cost about 15 us. */
  MAX_INLINED_LAUNCHES = 16,
  MAX_INLINED_OPERATIONS_SHIFT = 33,

  /* The same for the outermost loops of a graph that then needs no conditional node, which saves about 30 us a start.
   */
  MAX_STRAIGHT_OPERATIONS_SHIFT = 31,

  /* In bytes. A kernel starts sooner than the copy engine, and one thread sooner than a team. */
  MAX_KERNEL_COPY_BYTES = 64 << 10,
  MAX_LEADER_COPY_BYTES = 256,

  /* A wait spins, and then sleeps for this fraction of the time so far: it is late by at most that share. */
  SPIN_NS = 3000000,
  SLEEP_FRACTION = 128,
  MAX_SLEEP_NS = 1000000,
};

/* What a persistent kernel holds on the chip. */
enum {
  /* One block keeps them in registers, of which a thread has 64. */
  MAX_HELD_ITERATION_BYTES = 48,

  /* Block memory is taken from the first cache. It is not spent on less than this fraction of an array. */
  BLOCK_BYTES_FOR_THE_CACHE = 32 << 10,
  LEAST_HELD_FRACTION = 4,

  /* By a kernel itself, for its accumulators and scalars. */
  LIKELY_DECLARED_BYTES = 4 << 10,

  /* The most neighbouring iterations that a block takes. */
  MAX_RUN_OF_A_BLOCK = 32768
};

/* Array accumulators. */
enum {
  /* Up to here each thread has a copy, so that the bits repeat. The manual promises this size. */
  MAX_PRIVATE_COPY_BYTES = 4096,

  /* Other elements than words are folded under a lock, which is slow while they are few: 512 structs took a second. */
  MAX_PRIVATE_BYTES_WITHOUT_ATOMICS = 256 << 10,

  /* Integers repeat anyway, and atomics on block memory leave room for more threads than longer copies do. */
  MAX_PRIVATE_COUNTER_BYTES = 128,

  /* Each block clears such a copy, and leaves it as a part. */
  MAX_SHARED_BLOCK_COPY_BYTES = 32 << 10,

  /* For the private copies that block memory cannot hold. Fewer threads work if there would be more. */
  MAX_PRIVATE_PARTS_BYTES = 128 << 20,

  /* What a multiprocessor keeps of its block memory for each block. */
  RESERVED_BLOCK_BYTES = 1024
};

/* Tiled loops. */
enum {
  /* In a smaller loop, nobody looks for tiles. */
  MIN_TILED_BYTES = 256 << 10,

  /* In percent. Tiles take memory and compile slowly, so they must be clearly quicker. */
  TILED_SHARE_OF_TIME = 85,

  /* Allocating and freeing the second copy, which a loop that runs just once must repay. */
  TILE_SETUP_NS = 500000,

  /* Times are estimated from these, which were fitted to seven stencils. The operations are a multiprocessor's. */
  LAUNCH_NS = 1000,
  FRAME_LAUNCH_NS = 2800,
  TILE_LATENCY_NS = 1500,
  OPERATIONS_PER_NS = 270,
  OPERATIONS_OF_AN_ACCESS = 8, /* to the device's memory, with its address */
  OPERATIONS_OF_A_SHARED_WORD = 2,
  OPERATIONS_OF_A_STEP = 32, /* for each thread: the bounds and a barrier */

  REGISTERS_IN_MULTIPROCESSOR = 65536,
  SPARE_TILE_REGISTERS = 30, /* of each thread, beside its cells */
  MAX_TILED_ARGUMENT_BYTES = 16000,

  /* Each cell of a strip gets a copy of the kernels' code, and compiling this much of it takes some seconds. */
  MAX_TILED_TEXT_BYTES = 400000,
  TEXT_BYTES_OF_A_SITE = 100 /* stands for the rounds of unrolled loops */
};

/* Teams of lanes. */
enum {
  USUAL_LANES = MIN_WARP_LANES, /* the most whose barrier is free */
  ASSUMED_ROUNDS_OF_A_LANE = 8, /* in a loop of unknown length */

  /* A team is as large as it can be with this share of its lanes' time well spent. Up to a warp, idle lanes are repaid
   * by neighbours that read neighbouring memory. */
  USEFUL_PERCENT_OF_TEAM = 50,
  USEFUL_PERCENT_OF_LARGE_TEAM = 75,
  USEFUL_PERCENT_OF_PAIR = 60, /* half is what it has if it shares nothing */

  /* With more of the outer arrays than this for each lane, block memory limits the threads that run at once. */
  ARRAY_BYTES_OF_A_LANE = 48,
  THREADS_TO_FILL_A_GPU = 1 << 17,

  /* But a lane keeps this much of an array in its registers, so that it uses each load several times: a matrix product
   * in tiles of 32 x 32 takes 1.2 ms with 64 lanes, and 1.9 with 256. */
  ROUNDS_OF_A_REGISTER_TILE = 16,

  /* A driver reserves a local array for every thread that the GPU can hold. So beyond this, even one lane is a team. */
  MAX_ARRAY_BYTES_OF_A_THREAD = 16 << 10,

  /* Told nothing, the compiler fits a light kernel into the fewest registers, and so has few loads in flight. The
   * `uneven-rows` benchmark then takes 1.7 ms, and with this 1.1. Fewer lanes would slow short rows. */
  RESIDENT_LIGHT_LANES = 1536,

  /* A block of a launch has fewer teams if they would take more, so that several blocks fit on a multiprocessor. */
  TEAM_BYTES_OF_A_BLOCK = 32 << 10,

  /* The most block memory that a kernel declares for its accumulators and held scalars. */
  DECLARED_BLOCK_BYTES = 48 << 10,
  MAX_TEAM_EXCHANGE_BYTES = 8 << 10,
  MAX_TEAM_ALIGNMENT = 1 << 10,
  MAX_BARRIERS_OF_TEAMS = 15, /* a block has one more, for itself */

  /* With more lanes than this in a step, a loop is a graph. */
  MAX_PERSISTENT_LANES = 1 << 19,

  MAX_FAR_TEAM_BYTES = 128 << 20 /* of a launch, whose teams' memory does not fit in a block */
};

/* Kernels in plain C, and gates. Most are reasoned from OpenCL's limits. */
enum {
  /* A block has fewer threads if their accumulators would take more of its memory, of which it has at least 32 KiB. */
  MAX_PLAIN_SUMS_BYTES = 12 << 10,

  /* Merging these is unrolled on a GPU. Larger ones would compile slowly. */
  MAX_UNROLLED_SUMS_BYTES = 32,

  /* Some devices count all threads of a launch in 32 bits. */
  MAX_PLAIN_BLOCKS = 1 << 22,

  /* The same on a CPU, for the locals of its threads. They share a stack, of which PoCL does not check the size. */
  MAX_BLOCK_STACK_BYTES = 512 << 10,

  MIN_PLAIN_LANES = 16,
  MAX_PLAIN_ARRAY_BYTES_OF_A_THREAD = 1 << 10,

  /* Eight blocks are taken to fit on a multiprocessor. If only six do, a second wave leaves it mostly idle. So a long
   * gathering launch has 24, which make whole waves of 3, 4, 6 or 8. */
  PLAIN_WAVES = 3,
  MIN_TILES_OF_A_PLAIN_BLOCK = 8,

  /* Beyond this, a launch that only steers is lost in the round. */
  MAX_ITERATIONS_GATHERED_TO_STEER = 1 << 21,

  /* A batch of rounds doubles while it takes less than this, so that a stop is seen within 5 ms. */
  SHORT_BATCH_NS = 1500000,
  LONG_BATCH_NS = 4000000,

  /* What a wait is taken to cost, in short rounds. A skipped round costs as much as a short one, so N rounds in batches
   * of b lose N / b waits and b / 2 rounds. That is least where b * b is twice this times N. */
  ROUNDS_OF_A_WAIT = 2,

  /* A runtime may hold back what is queued until it is flushed. */
  LAUNCHES_BETWEEN_FLUSHES = 32
};

/* A guess, from a sort, that limits how far a loop with a cx_capture is unrolled. */
enum { LAUNCHES_IN_FOREIGN_WORK = 16 };

/* The same for a sweep of tiles, which takes several microseconds at the least: a long batch puts off a stop. */
enum { LAUNCHES_IN_A_SWEEP = 2 };

#endif
