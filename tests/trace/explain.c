/* Plans as graphs. */
#include "harness/kernels.h"
#include "names.h"

#include <stdlib.h>
#include <string.h>

enum { N = 100 };

static const char *explain(cx_scheduler *s, cx_sender *work, const char *format) {
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  cx_op *op = connect_on(s, work);
  CHECK_EQ(cx_op_explain(op, format, out), CX_OK);
  cx_op_destroy(op);
  fclose(out);
  test_defer(free, text);
  return text;
}

/* Every string ends on its line, and the first brace is closed by the last. */
static void check_well_formed(const char *dot) {
  int depth = 0;
  bool quoted = false;
  for (const char *at = strchr(dot, '{'); *at; ++at) {
    CHECK(!quoted || *at != '\n');
    if (quoted && *at == '\\') ++at;
    else if (*at == '"') quoted = !quoted;
    else if (!quoted) depth += (*at == '{') - (*at == '}');
    CHECK(depth > 0 || strcmp(at, "}\n") == 0 || strcmp(at, "\n") == 0);
  }
  CHECK_EQ(depth, 0);
}

static void check_graph(cx_scheduler *s) {
  int64_t *x = device_array(s, N), *y = device_array(s, N);
  cx_sender *choice = cx_pipe(device_load(x), device_below(1), cx_if(cx_pass(), mirror(y, x, N)));
  cx_sender *round = cx_pipe(fill(x, N, 1), add_to(x, N, 1), mirror(y, x, N), choice);
  const char *dot =
      explain(s, cx_pipe(cx_repeat_n(3, round), cx_when_all(host_emit(1), cx_finally(fill(x, N, 0)))), "dot");
  check_well_formed(dot);
  CHECK_CONTAINS(dot, "label=\"segment on shuffle, queue ");
  CHECK_CONTAINS(dot, "100 iterations\\lfused: ");
  CHECK_CONTAINS(dot, "label=\" barrier: ");
  CHECK_CONTAINS(dot, "label=\"host wait: ");
  CHECK_CONTAINS(dot, "style=dashed");
}

TEST(graph_shows_segments_queues_fused_groups_and_waits) {
  check_graph(test_open("shuffle,mode=graph"));
  check_graph(test_open("shuffle,mode=stream"));
}

TEST_ON(dag_is_drawn_with_its_edges, ON_SERIAL | ON_SHUFFLE_GRAPH) {
  int64_t *x = device_array(s, N);
  cx_sender *const steps[] = {fill(x, N, 1), fill(x, N, 2), cx_pass()};
  cx_sender *graph = cx_dag(steps, 3, (const cx_edge[]){{2, 0}, {1, 0}}, 2);
  CHECK_CONTAINS(explain(s, cx_ref(graph), "text"), "step 0, after 1, 2\n");
  const char *dot = explain(s, graph, "dot");
  check_well_formed(dot);
  unsigned long nodes[3];
  char text[64];
  for (int k = 0; k < 3; ++k) {
    snprintf(text, sizeof text, "label=\"step %d\"", k);
    CHECK_CONTAINS(dot, text);
    const char *line = strstr(dot, text);
    while (*line != '\n') --line;
    nodes[k] = strtoul(line + 2, NULL, 10);
  }
  snprintf(text, sizeof text, "\nn%lu -> n%lu ", nodes[2], nodes[0]);
  CHECK_CONTAINS(dot, text);
}

TEST(body_of_a_split_is_shown_once) {
  cx_sender *shared = cx_split(cx_label("inner", host_emit(1)));
  cx_sender *both = cx_when_all(cx_ref(shared), shared);
  const char *text = explain(NULL, cx_ref(both), "text");
  CHECK_CONTAINS(text, "inner");
  CHECK(!strstr(strstr(text, "inner") + 1, "inner"));
  check_well_formed(explain(NULL, cx_ref(both), "dot"));
  CHECK_SENDS(NULL, cx_ref(both), 1, 1);
  CHECK_CONTAINS(explain(NULL, both, "text"), "never runs again");
}

TEST(graph_joins_the_branches_of_a_fork) {
  const char *dot = explain(NULL, cx_pipe(cx_when_all(just(1), just(2)), just(3)), "dot");
  enum { JOIN = 1, FORK, LEFT, RIGHT, AFTER };
  static const int edges[][2] = {{FORK, LEFT}, {FORK, RIGHT}, {LEFT, JOIN}, {RIGHT, JOIN}, {JOIN, AFTER}};
  for (size_t k = 0; k < COUNT_OF(edges); ++k) {
    char edge[32];
    snprintf(edge, sizeof edge, "\nn%d -> n%d ", edges[k][0], edges[k][1]);
    CHECK_CONTAINS(dot, edge);
  }
}

TEST(names_stay_text_in_plans) {
  const char *dot = explain(NULL, cx_pipe(cx_label(AWKWARD_NAME, just(1)), cx_label("", just(2))), "dot");
  check_well_formed(dot);
  CHECK_CONTAINS(dot, "label=\"a\\\"b\\\\c\\nd\\\\x09e*/%s&amp;lt;" AWKWARD_TAIL "\\\\: cx_just");
  CHECK_CONTAINS(explain(NULL, cx_label(AWKWARD_NAME, just(1)), "text"),
                 "a\"b\\c\\nd\\x09e*/%s&lt;" AWKWARD_TAIL "\\: ");
}
