/* The nodes and edges that the driver is given for a cx_dag. */
#include "support.h"

#include "backend/cuda/driver.h"

#include <string.h>

enum { MAX_NODES = 64, N = 100 };

/* A node's handle is the address of its entry. */
typedef struct recorded_node {
  CUgraph graph;
  bool is_kernel;
  uint64_t ancestors; /* a bit for each node */
} recorded_node;

static recorded_node nodes[MAX_NODES];
static int node_count;
static char body; /* its address stands for the graph of a conditional node */

static CUresult record_node(CUgraphNode *added, CUgraph graph, const CUgraphNode *after, const CUgraphEdgeData *edges,
                            size_t count, CUgraphNodeParams *params) {
  static CUgraph bodies[] = {(CUgraph)&body};
  (void)edges;
  CHECK_LT(node_count, MAX_NODES);
  recorded_node *n = &nodes[node_count++];
  *n = (recorded_node){graph, params->type == CU_GRAPH_NODE_TYPE_KERNEL, 0};
  for (size_t k = 0; k < count; ++k) {
    const recorded_node *earlier = (const recorded_node *)(void *)after[k];
    CHECK(earlier && earlier->graph == graph);
    for (size_t other = 0; other < k; ++other) CHECK(after[other] != after[k]);
    n->ancestors |= earlier->ancestors | UINT64_C(1) << (earlier - nodes);
  }
  if (params->type == CU_GRAPH_NODE_TYPE_CONDITIONAL) params->conditional.phGraph_out = bodies;
  *added = (CUgraphNode)n;
  return CUDA_SUCCESS;
}

/* For each kernel of the outer graph, or of a loop's body: the digits of the kernels that it follows, and a comma. */
static const char *order_of_kernels(bool in_body) {
  static char text[256];
  int kernels[MAX_NODES], count = 0;
  char *end = text;
  for (int k = 0; k < node_count; ++k) {
    if (!nodes[k].is_kernel || (nodes[k].graph == (CUgraph)&body) != in_body) continue;
    for (int earlier = 0; earlier < count; ++earlier)
      if (nodes[k].ancestors >> kernels[earlier] & 1) *end++ = (char)('0' + earlier);
    *end++ = ',';
    kernels[count++] = k;
  }
  *end = '\0';
  return text;
}

/* An N, which no forks and joins can make, with empty steps and a fork in it. */
static cx_sender *graph_of_five_kernels(int64_t *x) {
  cx_sender *const steps[] = {add_to(x, N, 1), add_to(x, N, 1), cx_pass(),
                              add_to(x, 0, 1), add_to(x, N, 1), cx_when_all(add_to(x, N, 1), add_to(x, N, 1))};
  const cx_edge edges[] = {{0, 2}, {0, 3}, {2, 4}, {3, 4}, {1, 4}, {1, 4}, {1, 5}};
  return cx_dag(steps, COUNT_OF(steps), edges, COUNT_OF(edges));
}

TEST_WITH(dag_is_one_graph_with_just_its_own_edges, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=graph,fuse=off");
  int64_t *x = device_array(s, N);
  cu.GraphAddNode = record_node;
  const uint64_t graphs = cx_scheduler_count(s, CX_COUNT_GRAPH_SUBMITS);
  CHECK_RUN(s, graph_of_five_kernels(x));
  CHECK_STR(order_of_kernels(false), ",,01,1,1,");
  node_count = 0;
  CHECK_RUN(s, cx_pipe(add_to(x, N, 1), graph_of_five_kernels(x), add_to(x, N, 1)));
  CHECK_STR(order_of_kernels(false), ",0,0,012,02,02,012345,");
  node_count = 0;
  CHECK_RUN(s, cx_repeat_until(cx_pipe(graph_of_five_kernels(x), cx_iteration(), device_at_least(3))));
  CHECK(strncmp(order_of_kernels(true), ",,01,1,1,01234,", 15) == 0);
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_GRAPH_SUBMITS) - graphs, 3);
}
