/* What OpenCL C takes and refuses, the disk cache, and other vendors' compilers. */
#include "watch.h"

#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 100 };

/* ---- Refusals ---- */

CX_SHARED(
    static int ping(int n); static int pong(int n) { return n ? ping(n - 1) : 0; } static int ping(int n) {
      return pong(n) + 1;
    } static int serve(int n) { return ping(n); })

CX_THEN_KERNEL(recurses, ((int64_t *, x)), { x[0] = serve((int)x[1]); })
CX_THEN_KERNEL(allocates, ((void **, x)), { x[0] = malloc(8); })
CX_THEN_KERNEL(bessel, ((double *, x)), { x[0] = j0(x[1]); })
CX_THEN_KERNEL(prints_from_memory, ((char *, x)), { printf("%s", x); })
CX_THEN_KERNEL(prints_with_a_star, ((int *, x)), { printf("%*d", x[0], x[1]); })

TEST_WITH(kernel_that_needs_what_opencl_c_lacks_is_refused_with_the_cause, NEEDS_OPENCL) {
  cx_scheduler *s = test_open("opencl");
  void *x = device_array(s, N);
  CHECK_REFUSED(s, CX_THEN(recurses, .x = x), CX_ERR_COMPILE, "is a recursive call, which OpenCL C forbids");
  CHECK_REFUSED(s, CX_THEN(allocates, .x = x), CX_ERR_COMPILE, "`malloc(8)` needs a heap");
  CHECK_REFUSED(s, CX_THEN(bessel, .x = x), CX_ERR_COMPILE, "`j0(x[1])` is a Bessel function");
  CHECK_REFUSED(s, CX_THEN(prints_from_memory, .x = x), CX_ERR_COMPILE, "literals for %s");
  CHECK_REFUSED(s, CX_THEN(prints_with_a_star, .x = x), CX_ERR_COMPILE, "compiling.c:");
}

static cl_int refuse_to_build(cl_program handle, cl_uint count, const cl_device_id *ids, const char *options,
                              void (*done)(cl_program, void *), void *user) {
  (void)options;
  return real.BuildProgram(handle, count, ids, "-Dcx_i64=missing_type+", done, user);
}

TEST_WITH(error_holds_the_compilers_own_words, WATCHED) {
  watch_driver(NULL);
  cx_scheduler *s = test_open("opencl");
  int64_t *x = cx_alloc(s, N * sizeof *x);
  test_defer(cx_free, x);
  forget_disk_cache();
  cl.BuildProgram = refuse_to_build;
  cx_error err = {0};
  CHECK_STATUS(cx_run(s, fill(x, N, 1), &err), CX_ERR_COMPILE, &err);
  CHECK_CONTAINS(err.message, "kernels.c:");
  CHECK_CONTAINS(err.message, "the OpenCL compiler refused the generated code: ");
  CHECK_CONTAINS(err.message, "error");
  CHECK_EQ(live_programs, 0);
}

/* ---- Large locals, printing, and the cache ---- */

CX_REDUCE_KERNEL(fills_a_table, (i), ((int, length)), (int64_t, total, CX_SUM), {
  int table[20000];
  for (int k = 0; k < length; ++k) table[k] = k;
  total += table[i % length];
})

TEST_WITH(large_local_array_overflows_no_stack, NEEDS_OPENCL) {
  CHECK_SENDS(test_open("opencl"), CX_REDUCE(fills_a_table, cx_range1(N), .length = 20000), N * (N - 1) / 2);
}

CX_THEN_KERNEL(prints, ((long long, big), (double, half)),
               { printf("$%lld|%5.2lf|%zu|%s|%c%%\n", big, half, sizeof big, "a\"b", 'z'); })

TEST_WITH(printf_takes_the_conversions_of_c, WATCHED) {
  FILE *caught = tmpfile();
  const int saved = dup(STDOUT_FILENO);
  CHECK(caught && dup2(fileno(caught), STDOUT_FILENO) >= 0);
  CHECK_RUN(test_open("opencl"), CX_THEN(prints, .big = 1LL << 40, .half = 0.5));
  CHECK(fflush(stdout) == 0 && dup2(saved, STDOUT_FILENO) >= 0);
  char line[64] = "";
  rewind(caught);
  CHECK(fgets(line, sizeof line, caught));
  CHECK_STR(line, "$1099511627776| 0.50|8|a\"b|z%\n");
  fclose(caught);
}

static int compiles_in_a_new_process(void) {
  fflush(NULL);
  const pid_t child = fork();
  if (child == 0) {
    cx_scheduler *s = test_open("opencl");
    CHECK_SENDS(s, device_emit(7), 7);
    _exit(10 + (int)cx_scheduler_count(s, CX_COUNT_COMPILES));
  }
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
  return WEXITSTATUS(status) - 10;
}

TEST_WITH(later_process_finds_the_kernel_on_disk, WATCHED) {
  CHECK_LE(0, compiles_in_a_new_process());
  CHECK_EQ(compiles_in_a_new_process(), 0);
  forget_disk_cache();
  CHECK_LE(1, compiles_in_a_new_process());
}

/* ---- What suits a GPU ---- */

static atomic_int pointer_arguments;

static bool count_pointer_arguments(opencl_call call) {
  pointer_arguments += call == CALL_SetKernelArgSVMPointer;
  return false;
}

CX_SHARED(typedef struct long_table { int64_t at[600]; } long_table;)
CX_FOR_KERNEL(looks_up, (i), ((int64_t *, x), (long_table, table)), { x[i] = table.at[599]; })

TEST_WITH(parameters_are_passed_by_value_if_they_fit, WATCHED) {
  watch_driver(count_pointer_arguments);
  cx_scheduler *s = test_open("opencl");
  if (!opencl_device_of(s)->gpu.traits.most_plain_param_bytes) test_skip("this runtime is given none by value");
  int64_t *x = device_array(s, N);
  CHECK_SENDS(s, cx_pipe(fill(x, N, 2), sum_of(x, N)), 2 * N);
  CHECK_EQ(pointer_arguments, 0);
  CHECK_RUN(s, CX_FOR(looks_up, cx_range1(N), .x = x, .table = {.at[599] = 3}));
  CHECK_EQ(pointer_arguments, 1);
  CHECK_SENDS(s, sum_of(x, N), 3 * N);
}

CX_FOR_KERNEL(smooths, (y, x), ((int64_t, n), (const double, from, [n][n]), (double, to, [n][n])),
              { to[y][x] = from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]; })

static atomic_int tile_bytes;

static cl_program note_tiles_and_fail(cl_context context, cl_uint count, const char **texts, const size_t *lengths,
                                      cl_int *result) {
  (void)context, (void)count, (void)lengths;
  static const char units[] = "#define BLOCK_MEMORY_UNITS ";
  if (strstr(texts[0], "cexec_tiles")) tile_bytes = 16 * (int)strtol(strstr(texts[0], units) + strlen(units), NULL, 10);
  *result = CL_OUT_OF_RESOURCES;
  return NULL;
}

TEST_WITH(tile_may_take_most_of_the_local_memory_where_a_unit_has_more, WATCHED) {
  enum { SIDE = 2048, LOCAL_BYTES = 48 << 10 };
  watch_driver(NULL);
  cx_scheduler *s = test_open("opencl");
  gpu_traits *traits = &opencl_device_of(s)->gpu.traits;
  *traits = (gpu_traits){.architecture = traits->architecture,
                         .multiprocessors = 16,
                         .bytes_per_ns = 400,
                         .most_plain_lanes = 1,
                         .block_memory_bytes = LOCAL_BYTES - 1,
                         .has_gates = true};
  void *a = cx_alloc(s, sizeof(double[SIDE][SIDE])), *b = cx_alloc(s, sizeof(double[SIDE][SIDE]));
  test_defer(cx_free, a);
  test_defer(cx_free, b);
  forget_disk_cache();
  cl.CreateProgramWithSource = note_tiles_and_fail;
  for (int blocks = 1; blocks <= 2; ++blocks) {
    traits->unit_memory_bytes = blocks * LOCAL_BYTES;
    const cx_range inner = cx_slice2(1, SIDE - 1, 1, SIDE - 1);
    cx_sender *round = cx_pipe(CX_FOR(smooths, inner, .n = SIDE, .from = a, .to = b),
                               CX_FOR(smooths, inner, .n = SIDE, .from = b, .to = a));
    CHECK_REFUSED(s, cx_repeat_n(100, round), CX_ERR_DEVICE, "compiling a kernel");
    CHECK_EQ(tile_bytes, blocks * (16 << 10));
  }
}

/* ---- Clang, for GPUs that are not here ---- */

CX_REDUCE_KERNEL(sums_rows, (i), ((const int64_t *, x), (int64_t *, common)), (int64_t, total, CX_SUM), {
  int64_t staged[64], row = 0;
  CX_EACH(k, 0, 64) staged[k] = x[k];
  CX_EACH_REDUCE(k, 0, 64, row, CX_SUM) row += staged[63 - k];
  if (row < 0) cx_kernel_fail(CX_ERR_INVALID, "negative row", i);
  cx_atomic_add(common, row);
  total += row;
})

CX_SHARED(static const char *const words[] = {"one", "two"};)

CX_REDUCE_KERNEL(counts_letters, (row, col), ((int64_t, bins)), (double, counts, CX_SUM, [bins]),
                 { counts[(words[row % 2][col % 3] + col) % bins] += pow(2, (double)row); })

CX_FOR_KERNEL(blurs, (y, x), ((const float, from, [100][100]), (float, to, [100][100])),
              { to[y][x] = from[y - 1][x] + from[y][x + 1]; })

static cx_sender *blurring(void *a, void *b) {
  const cx_range inner = cx_slice2(1, N - 1, 1, N - 1);
  return cx_repeat_n(8, cx_pipe(CX_FOR(blurs, inner, .from = a, .to = b), CX_FOR(blurs, inner, .from = b, .to = a)));
}

static const char amd_target[] = "--target=amdgcn-amd-amdhsa -mcpu=gfx90a";
static const char nvidia_target[] = "--target=nvptx64-nvidia-nvcl -march=sm_80 -D__NV_CL_C_VERSION=120 "
                                    "-Xclang -target-feature -Xclang +ptx70 "
                                    "-Xclang -cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics";

/* Only NVIDIA's assembler reads the inline PTX. OpenCL's own functions are left for a linker. */
static const char assemble[] = "| sed 's/^.func.* _Z/.extern &/' | ptxas -arch sm_80 -O0 -c -o /dev/null -";
static bool has_assembler;

static void pipe_to_clang(const char *text, const char *target, const char *then) {
  char command[1024];
  snprintf(command, sizeof command, "clang -x cl -cl-std=CL2.0 -nogpulib -w -ferror-limit=3 -O1 -S -o - %s - %s",
           target, then);
  FILE *clang = popen(command, "w"); /* NOLINT(cert-env33-c) */
  CHECK(clang && fputs(text, clang) >= 0);
  CHECK_EQ(pclose(clang), 0);
}

static atomic_int sources_seen, sweeps_seen;

static cl_program compile_with_clang(cl_context context, cl_uint count, const char **texts, const size_t *lengths,
                                     cl_int *result) {
  const bool assembles = has_assembler && !strstr(texts[0], "printf("); /* which Clang calls wrongly */
  pipe_to_clang(texts[0], amd_target, ">/dev/null");
  pipe_to_clang(texts[0], nvidia_target, assembles ? assemble : ">/dev/null");
  ++sources_seen;
  sweeps_seen += strstr(texts[0], "cexec_tiles") != NULL;
  return real.CreateProgramWithSource(context, count, texts, lengths, result);
}

TEST_WITH(generated_source_compiles_for_amd_and_nvidia_gpus, WATCHED) {
  /* NOLINTNEXTLINE(cert-env33-c) */
  if (system("clang --print-targets 2>/dev/null | grep -c -e amdgcn -e nvptx64 | grep -q 2") != 0)
    test_skip("there is no clang that compiles for these GPUs");
  has_assembler = system("command -v ptxas >/dev/null") == 0; /* NOLINT(cert-env33-c) */
  watch_driver(NULL);
  forget_disk_cache();
  cl.CreateProgramWithSource = compile_with_clang;
  cx_scheduler *s = test_open("opencl");
  opencl_device_of(s)->gpu.traits.most_plain_lanes = LAUNCH_THREADS;
  int64_t *x = cx_alloc(s, sizeof *x * N * N);
  test_defer(cx_free, x);
  cx_sender *teams =
      cx_pipe(CX_REDUCE(sums_rows, cx_lanes(cx_range1(N), 64), .x = x, .common = x + 64), device_below(1));
  cx_sender *own = CX_REDUCE(counts_letters, cx_range2(N, N), .bins = 10, .counts = (double *)x);
  cx_sender *shared = CX_REDUCE(counts_letters, cx_range2(N, N), .bins = 1000, .counts = (double *)x);
  cx_op_destroy(connect_on(s, cx_pipe(cx_repeat_until(teams), own, shared, CX_THEN(prints, .big = 1, .half = 2))));
  CHECK_LE(6, sources_seen);
  s->spec.tile_bytes = 1;
  cx_op_destroy(connect_on(s, blurring(x, x + N * N / 2)));
  CHECK_EQ(sweeps_seen, 1);
}
