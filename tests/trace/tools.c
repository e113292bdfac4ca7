/* The tools that the environment attaches, and cexec-info. */
#include "apps/shell.h"
#include "json.h"
#include "names.h"

#include <stdlib.h>
#include <string.h>

/* A program that opens a GPU takes a second, so one mode stands for all. */
enum { TOOLED = ON_SERIAL | ON_THREADS | ON_SHUFFLE | ON_CUDA_AUTO | ON_OPENCL };

#define BESIDE(file) "\"$(dirname \"$(command -v trace-subject)\")\"/" file
#define KOKKOS "KOKKOS_TOOLS_LIBS=" BESIDE("libstrict_connector.so")

static const outcome *subject(const char *environment, const char *scenario) {
  return CHECK_EXIT(shell("%s trace-subject %s %s", environment, scenario, test_spec()), 0, "");
}

static bool fuses(void) { return !strstr(test_spec(), "fuse=off"); }

/* Not strstr: under a sanitizer, each call would check all the rest of the text. */
static int occurrences(const char *text, const char *part) {
  const size_t length = strlen(part);
  int count = 0;
  for (; *text; ++text) count += *text == *part && strncmp(text, part, length) == 0;
  return count;
}

/* ---- Kokkos Tools ---- */

TEST_ON(connector_sees_unfused_kernels_in_their_regions, TOOLED) {
  CHECK_STR(subject(KOKKOS "';/not/loaded.so'", "plain")->out,
            test_is_on(ON_DEVICE)
                ? "alloc Cuda;push outer;push inner;for fill;fence;end;for twice;fence;end;pop;reduce total;fence;end;"
                  "copy 8 Cuda to Host;fence;end;pop;free Cuda;finalize;"
                : "alloc Host;push outer;push inner;for fill;end;for twice;end;pop;reduce total;end;"
                  "copy 8 Host to Host;end;pop;free Host;finalize;");
}

/* The calls for work, without the fences that only a device has. */
static const char *work_seen(const char *scenario) {
  return CHECK_EXIT(shell(KOKKOS " trace-subject %s %s >calls && sed 's/fence;//g' calls", scenario, test_spec()), 0,
                    "")
      ->out;
}

TEST_ON(connector_sees_one_branch_after_the_other, TOOLED) {
  CHECK_CONTAINS(work_seen("branches"),
                 ";push branch;for fill;end;for twice;end;pop;push branch;for fill;end;for twice;end;pop;free");
}

TEST_ON(connector_sees_a_failed_region_close_and_a_skipped_one_not_open, TOOLED) {
  CHECK_CONTAINS(work_seen("failing"), ";push fails;for fill;end;pop;free");
}

TEST_ON(connector_bears_races_threads_empty_names_and_an_early_exit, TOOLED & ~ON_GPU) {
  CHECK_CONTAINS(work_seen("race"), "for fill;end;");
  CHECK_EQ(occurrences(work_seen("two_threads"), "for twice;end;"), 60);
  CHECK_CONTAINS(work_seen("names"), "push (unnamed);push " AWKWARD_NAME ";for fill;");
  if (test_is_on(ON_SERIAL)) CHECK_CONTAINS(work_seen("exits"), "push left open;free Host;pop;finalize;");
}

TEST_ON(branches_that_need_each_other_finish_under_a_connector, ON_SERIAL) {
  CHECK_CONTAINS(work_seen("handshake"), "push asks;push answers;pop;");
}

TEST(connector_that_cannot_be_loaded_is_an_error_at_open) {
  CHECK_EXIT(shell("KOKKOS_TOOLS_LIBS=./absent.so trace-subject plain serial"), 1,
             "KOKKOS_TOOLS_LIBS: ./absent.so: cannot open");
  CHECK_EXIT(shell("KOKKOS_TOOLS_LIBS=libm.so.6 trace-subject plain serial"), 1, "libm.so.6 has no kokkosp_ function");
  CHECK_EXIT(shell("KOKKOS_TOOLS_LIBS= trace-subject plain serial"), 0, "");
}

/* ---- The timeline ---- */

static const char *read_trace(const char *name) {
  static char text[1 << 22];
  CHECK_LT(scratch_read(name, text, sizeof text), sizeof text - 1);
  check_json(text);
  CHECK(strncmp(text, "{\"traceEvents\": [", strlen("{\"traceEvents\": [")) == 0);
  return text;
}

TEST_ON(timeline_has_regions_kernels_and_tracks, TOOLED) {
  CHECK_STR(subject("CEXEC_TRACE=run.json", "plain")->err, "");
  const char *trace = read_trace("run.json");
  CHECK_EQ(occurrences(trace, "\"cat\":\"region\",\"name\":\"outer\""), 2);
  CHECK_CONTAINS(trace, "\"cat\":\"region\",\"name\":\"inner\"");
  CHECK_CONTAINS(trace, fuses() ? "\"kernel\",\"name\":\"fill + twice\"" : "\"kernel\",\"name\":\"twice\"");
  CHECK_CONTAINS(trace, "\"cat\":\"function\",\"name\":\"look\"");
  CHECK_CONTAINS(trace, "\"args\":{\"bytes\":8}");
  CHECK_CONTAINS(trace, "\"args\":{\"name\":\"main thread ");
  CHECK_CONTAINS(trace, "\"dropped_events\": 0}");
  CHECK_EQ(occurrences(trace, " queue 1\"}"), test_is_on(ON_DEVICE));
  CHECK_EQ(occurrences(trace, "\"cat\":\"host wait\""), test_is_on(ON_DEVICE) ? 2 : 0);
}

TEST_ON(names_stay_text_in_the_timeline, TOOLED) {
  subject("CEXEC_TRACE=run.json", "names");
  const char *trace = read_trace("run.json");
  CHECK_CONTAINS(trace, "\"name\":\"a\\\"b\\\\c\\nd\\u0009e*/%s&lt;" AWKWARD_TAIL "\\\\\",");
  CHECK_CONTAINS(trace, "\"cat\":\"region\",\"name\":\"\",");
}

TEST_ON(long_loop_drops_events_and_says_so_but_its_totals_are_whole,
        ON_SERIAL | ON_SHUFFLE_GRAPH | ON_CUDA_AUTO | ON_OPENCL) {
  const outcome *result = subject("CEXEC_TRACE=run.json CEXEC_PROFILE=1", "long_loop");
  CHECK_CONTAINS(result->err, "run.json is incomplete: 3616 events were dropped");
  CHECK_CONTAINS(result->err, "kernel         20000 ");
  const char *trace = read_trace("run.json");
  CHECK_CONTAINS(trace, "\"dropped_events\": 3616}");
  CHECK_EQ(occurrences(trace, "\"cat\":\"kernel\""), 20000 - 3616);
}

TEST_ON(unwritable_trace_is_reported_and_the_work_goes_on, ON_SERIAL) {
  CHECK_CONTAINS(subject("CEXEC_TRACE=no/run.json", "plain")->err, "cannot write no/run.json: No such file");
  CHECK_CONTAINS(subject("CEXEC_TRACE=/dev/full", "plain")->err, "cannot write /dev/full: No space");
}

TEST_ON(trace_is_whole_when_a_tool_ends_the_process, ON_SERIAL) {
  subject("CEXEC_TRACE=run.json", "observer_exits");
  CHECK_CONTAINS(read_trace("run.json"), "\"cat\":\"free\"");
}

TEST_ON(each_process_writes_its_own_trace_or_none, ON_SERIAL) {
  subject("CEXEC_TRACE=one.json", "forks");
  CHECK_EQ(occurrences(read_trace("one.json"), "\"parent\""), 2);
  CHECK_EQ(occurrences(read_trace("one.json"), "\"child\""), 0);
  CHECK_EXIT(shell("CEXEC_TRACE=run-%%p.json trace-subject forks serial & wait $! && mv run-$!.json parent && mv "
                   "run-*.json child"),
             0, "");
  CHECK_EQ(occurrences(read_trace("parent"), "\"child\""), 0);
  CHECK_EQ(occurrences(read_trace("child"), "\"parent\""), 0);
  CHECK_EQ(occurrences(read_trace("child"), "\"child\""), 2);
}

/* ---- The others ---- */

TEST_ON(summary_lists_work_then_waits_and_compiles, TOOLED) {
  const char *table =
      shell("CEXEC_PROFILE=1 trace-subject plain %s 2>&1 | cut -c 1-20,47- | tr -s ' '", test_spec())->out;
  CHECK_CONTAINS(table, "cexec calls name\nregion 1 outer\nregion 1 inner\nkernel 1 ");
  CHECK_CONTAINS(table, fuses() ? "\nkernel 1 fill + twice\n" : "\nkernel 1 twice\n");
  CHECK_CONTAINS(table, "\ncopy 1 cx_copy\nfunction 1 look\nhost wait ");
  CHECK_CONTAINS(table, test_is_on(ON_DEVICE) ? "host wait 2 (in all)\ncompile " : "host wait 0 (in all)\ncompile 0");
  if (test_is_on(ON_DEVICE)) CHECK_CONTAINS(table, "host wait 1 look\n");
}

TEST_ON(nothing_is_printed_unasked, ON_SHUFFLE_GRAPH) {
  CHECK_STR(subject("CEXEC_PROFILE=0 CEXEC_EXPLAIN= CEXEC_TRACE=", "plain")->err, "");
}

TEST_ON(plan_is_printed_at_connect_on_request, ON_SHUFFLE_GRAPH) {
  const char *plan = subject("CEXEC_EXPLAIN=1", "plain")->err;
  CHECK_CONTAINS(plan, "host wait: look is a host function\n");
  CHECK_EQ(occurrences(plan, "2 places where the host waits"), 1);
}

TEST_ON(nvtx_gets_regions_and_segments, TOOLED) {
  if (shell("test -e " BESIDE("libnvtx_tool.so"))->status != 0) test_skip("this cexec was built without NVTX");
  CHECK_STR(
      subject("NVTX_INJECTION64_PATH=" BESIDE("libnvtx_tool.so"), "plain")->out,
      "start 1 outer;start 2 inner;push segment fill;pop;end 2;push segment tota;pop;push segment cx_c;pop;end 1;");
}

TEST(info_lists_schedulers_and_clears_only_its_cache) {
  const char *text = CHECK_EXIT(shell("CEXEC_CACHE_DIR=. CEXEC_SCHEDULER=nonsense cexec-info"), 0, "")->out;
  CHECK_CONTAINS(text, "\nserial        works\nthreads       works\ncuda          ");
  CHECK_CONTAINS(text, "\ndefault       does not work: CEXEC_SCHEDULER: unknown scheduler");
  CHECK_EXIT(shell("cexec-info --clear"), 2, "unknown argument '--clear'");
  scratch_file("0123456789abcdef0123456789abcdef.v1", "kernel");
  scratch_file("thesis.v1", "text");
  CHECK_CONTAINS(shell("CUDA_VISIBLE_DEVICES= CEXEC_CACHE_DIR=. cexec-info")->out, " of at most 128 MiB");
  CHECK_STR(shell("CEXEC_CACHE_DIR=. cexec-info --clear-cache && ls")->out, "The kernel cache is empty.\nthesis.v1\n");
  CHECK_EXIT(shell("CEXEC_CACHE_DIR=thesis.v1 cexec-info --clear-cache"), 2, "thesis.v1 cannot be cleared");
}

TEST(programs_print_their_plans) {
  const char *cg = "cexec-cg --poisson 8 --scheduler shuffle", *maxwell = "cexec-maxwell --size 8 --scheduler shuffle";
  CHECK_CONTAINS(CHECK_EXIT(shell("%s --explain", cg), 0, "")->out, "fused: dot (pipeline.c:");
  CHECK_CONTAINS(CHECK_EXIT(shell("%s --explain=dot", cg), 0, "")->out, "digraph pipeline {");
  CHECK_CONTAINS(CHECK_EXIT(shell("%s --explain", maxwell), 0, "")->out, "where the host waits for a device\n");
  CHECK_EXIT(shell("%s --explain=svg", maxwell), 2, "--explain is text or dot, not 'svg'");
}
