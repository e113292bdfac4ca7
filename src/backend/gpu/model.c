#include "backend/gpu/model.h"

#include "backend/gpu/generate.h"
#include "backend/gpu/tuning.h"

/* Guesses, which no benchmark has set. A step of a graph costs what a launch does, so light kernels never gain. */
enum {
  NS_PER_OPERATION_OF_A_THREAD = 4,
  LINK_BYTES_PER_NS = 25,
  LIKELY_LANES = 256,
  EDGE_NS = 2500,
  BUILDING_NS_OF_A_NODE = 10000,
  LEAST_GAIN_NS = 20000 /* also repays the conditional nodes that a brief loop needs once it holds a fork */
};

bool model_gpu(launch_mode mode, int multiprocessors, int64_t bytes_per_ns, machine *out) {
  *out = (machine){.threads = (double)multiprocessors * OPERATIONS_PER_NS * NS_PER_OPERATION_OF_A_THREAD,
                   .ns_per_operation = NS_PER_OPERATION_OF_A_THREAD,
                   .bytes_per_ns = (double)bytes_per_ns,
                   .link_bytes_per_ns = LINK_BYTES_PER_NS,
                   .most_lanes = LIKELY_LANES,
                   .launch_ns = LAUNCH_NS,
                   .task_ns = LAUNCH_NS,
                   .edge_ns = EDGE_NS,
                   .least_gain_ns = LEAST_GAIN_NS,
                   .most_share = 0.95,
                   .build_ns = mode == MODE_AUTO ? BUILDING_NS_OF_A_NODE : 0,
                   .resident_nodes = mode == MODE_AUTO ? MAX_PERSISTENT_NODES : 0,
                   .most_resident_share = 0.6};
  return (mode == MODE_AUTO || mode == MODE_GRAPH) && multiprocessors > 0 && bytes_per_ns > 0;
}
