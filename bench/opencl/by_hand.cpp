// Conjugate gradients by hand, with the scalars on the device, and one wait for each iteration. An iteration is eight
// kernels, or three if they are fused.
#include "opencl/by_hand.hpp"

#include "subjects/handles.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <cstdio>

namespace {

constexpr size_t group_size = 256, most_groups = 1024;

constexpr size_t scalar_count = 4; // r·r comes first

constexpr const char *source = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define KERNEL __kernel __attribute__((reqd_work_group_size(256, 1, 1))) void
#define IN(type) __global const type *restrict
#define OUT __global double *restrict
enum { RR, ALPHA, BETA, EARLIER_RR };

double total_of_group(double own, __local double *all) {
  all[get_local_id(0)] = own;
  for (int half_way = 128; half_way > 0; half_way /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < half_way) all[get_local_id(0)] = own += all[get_local_id(0) + half_way];
  }
  return own;
}

double total_of_parts(int count, IN(double) parts, __local double *all) {
  double sum = 0;
  for (int k = get_local_id(0); k < count; k += 256) sum += parts[k];
  return total_of_group(sum, all);
}

KERNEL start(int n, IN(double) b, OUT x, OUT r, OUT p) {
  const int i = get_global_id(0);
  if (i < n) x[i] = 0, r[i] = p[i] = b[i];
}

KERNEL multiply(int n, IN(int) row_start, IN(int) columns, IN(double) values, IN(double) p, OUT ap) {
  const int i = get_global_id(0);
  if (i >= n) return;
  double sum = 0;
  for (int k = row_start[i], end = row_start[i + 1]; k < end; ++k) sum += values[k] * p[columns[k]];
  ap[i] = sum;
}

KERNEL dot_parts(int n, __global const double *u, __global const double *v, OUT parts) {
  __local double all[256];
  double sum = 0;
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += u[i] * v[i];
  sum = total_of_group(sum, all);
  if (get_local_id(0) == 0) parts[get_group_id(0)] = sum;
}

KERNEL find_alpha(int count, IN(double) parts, OUT scalars) {
  __local double all[256];
  const double pap = total_of_parts(count, parts, all);
  if (get_local_id(0) == 0) scalars[ALPHA] = scalars[RR] / pap;
}

KERNEL find_beta(int count, IN(double) parts, OUT scalars) {
  __local double all[256];
  const double rr = total_of_parts(count, parts, all);
  if (get_local_id(0) == 0) scalars[BETA] = rr / scalars[RR], scalars[RR] = rr;
}

KERNEL add_scaled(int n, OUT to, double sign, IN(double) scalars, IN(double) v) {
  const int i = get_global_id(0);
  if (i < n) to[i] += sign * scalars[ALPHA] * v[i];
}

KERNEL update_p(int n, OUT p, IN(double) scalars, IN(double) r) {
  const int i = get_global_id(0);
  if (i < n) p[i] = r[i] + scalars[BETA] * p[i];
}

// Fused. Each group adds up the parts of the kernel before it, so that no kernel is needed for a scalar.

double total_for_all(int count, IN(double) parts, __local double *all) {
  total_of_parts(count, parts, all);
  barrier(CLK_LOCAL_MEM_FENCE);
  const double total = all[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return total;
}

KERNEL multiply_and_dot(int n, IN(int) row_start, IN(int) columns, IN(double) values, IN(double) p, OUT ap, OUT parts) {
  __local double all[256];
  double pap = 0;
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
    double sum = 0;
    for (int k = row_start[i], end = row_start[i + 1]; k < end; ++k) sum += values[k] * p[columns[k]];
    ap[i] = sum;
    pap += p[i] * sum;
  }
  pap = total_of_group(pap, all);
  if (get_local_id(0) == 0) parts[get_group_id(0)] = pap;
}

KERNEL update_and_dot(int n, OUT x, OUT r, IN(double) p, IN(double) ap, IN(double) pap_parts, OUT parts, OUT scalars) {
  __local double all[256];
  const double alpha = scalars[RR] / total_for_all(get_num_groups(0), pap_parts, all);
  double rr = 0;
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
    const double rest = r[i] - alpha * ap[i];
    x[i] += alpha * p[i];
    r[i] = rest;
    rr += rest * rest;
  }
  rr = total_of_group(rr, all);
  if (get_local_id(0) == 0) parts[get_group_id(0)] = rr;
  if (get_global_id(0) == 0) scalars[EARLIER_RR] = scalars[RR];
}

KERNEL find_p(int n, OUT p, IN(double) r, IN(double) parts, OUT scalars) {
  __local double all[256];
  const double rr = total_for_all(get_num_groups(0), parts, all), beta = rr / scalars[EARLIER_RR];
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) p[i] = r[i] + beta * p[i];
  if (get_global_id(0) == 0) scalars[RR] = rr;
}
)";

void check(cl_int result) {
  if (result != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(result));
}

// Calls a function whose last parameter takes the error.
template <class Function, class... Args> auto created(Function function, Args... args) {
  cl_int result = CL_SUCCESS;
  const auto handle = function(args..., &result);
  check(result);
  return handle;
}

cl_device_id find_device() {
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  if (clGetPlatformIDs(platforms.size(), platforms.data(), &count) != CL_SUCCESS) return nullptr;
  cl_device_id device = nullptr;
  for (const cl_device_type type : {cl_device_type{CL_DEVICE_TYPE_GPU}, cl_device_type{CL_DEVICE_TYPE_ALL}})
    for (size_t k = 0; k < std::min<size_t>(count, platforms.size()); ++k)
      if (clGetDeviceIDs(platforms[k], type, 1, &device, nullptr) == CL_SUCCESS) return device;
  return nullptr;
}

using Memory = Handle<_cl_mem, clReleaseMemObject>;

// A kernel whose arguments are set.
struct Launch {
  Handle<_cl_kernel, clReleaseKernel> kernel;
  size_t groups;
};

class HandWritten : public Trial {
  CgProblem problem;
  std::shared_ptr<Poisson> system = problem.system();
  cl_int n = system->a.n;
  cl_device_id device = find_device();
  Handle<_cl_context, clReleaseContext> context{created(clCreateContext, nullptr, 1, &device, nullptr, nullptr)};
  Handle<_cl_command_queue, clReleaseCommandQueue> queue{created(clCreateCommandQueue, context.get(), device, 0)};
  Handle<_cl_program, clReleaseProgram> program;
  std::vector<Memory> arrays;
  cl_mem x = nullptr, scalars = nullptr;
  std::vector<Launch> first_steps, iteration;
  int64_t done = 0;

  template <class T> cl_mem array(size_t count, T *values) {
    const cl_mem_flags flags = CL_MEM_READ_WRITE | (values ? CL_MEM_COPY_HOST_PTR : 0);
    return arrays.emplace_back(created(clCreateBuffer, context.get(), flags, count * sizeof(T), values)).get();
  }

  cl_mem doubles(size_t count) { return array<double>(count, nullptr); }

  template <class... Args> void add(std::vector<Launch> &list, const char *name, size_t groups, Args... args) {
    list.push_back({decltype(Launch::kernel)(created(clCreateKernel, program.get(), name)), groups});
    cl_uint place = 0;
    (check(clSetKernelArg(list.back().kernel.get(), place++, sizeof args, &args)), ...);
  }

  // Returns r·r.
  double run(const std::vector<Launch> &list) {
    for (const Launch &launch : list) {
      const size_t items = launch.groups * group_size;
      check(clEnqueueNDRangeKernel(queue.get(), launch.kernel.get(), 1, nullptr, &items, &group_size, 0, nullptr,
                                   nullptr));
    }
    double value = 0;
    check(clEnqueueReadBuffer(queue.get(), scalars, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr));
    return value;
  }

public:
  HandWritten(CgProblem given, Fusion fusion) : problem(std::move(given)) {
    const char *text = source;
    program.reset(created(clCreateProgramWithSource, context.get(), 1, &text, nullptr));
    check(clBuildProgram(program.get(), 1, &device, "", nullptr, nullptr));
    const size_t groups = (n + group_size - 1) / group_size, dot_groups = std::min(groups, most_groups);
    const auto part_count = static_cast<cl_int>(dot_groups);
    cl_mem row_start = array(n + 1, system->a.row_start), columns = array(system->entries(), system->a.columns);
    cl_mem values = array(system->entries(), system->a.values), b = array(n, system->b.data());
    cl_mem r = doubles(n), p = doubles(n), ap = doubles(n), parts = doubles(dot_groups);
    x = doubles(n);
    scalars = array(scalar_count, std::array<double, scalar_count>{1}.data());
    add(first_steps, "start", groups, n, b, x, r, p);
    add(first_steps, "dot_parts", dot_groups, n, r, r, parts);
    add(first_steps, "find_beta", 1, part_count, parts, scalars);
    if (fusion == Fusion::by_hand) {
      cl_mem pap_parts = doubles(dot_groups);
      add(iteration, "multiply_and_dot", dot_groups, n, row_start, columns, values, p, ap, pap_parts);
      add(iteration, "update_and_dot", dot_groups, n, x, r, p, ap, pap_parts, parts, scalars);
      add(iteration, "find_p", dot_groups, n, p, r, parts, scalars);
      return;
    }
    add(iteration, "multiply", groups, n, row_start, columns, values, p, ap);
    add(iteration, "dot_parts", dot_groups, n, p, ap, parts);
    add(iteration, "find_alpha", 1, part_count, parts, scalars);
    add(iteration, "add_scaled", groups, n, x, 1.0, scalars, p);
    add(iteration, "add_scaled", groups, n, r, -1.0, scalars, ap);
    add(iteration, "dot_parts", dot_groups, n, r, r, parts);
    add(iteration, "find_beta", 1, part_count, parts, scalars);
    add(iteration, "update_p", groups, n, p, scalars, r);
  }

  double sample() override {
    return seconds_of([&] {
      done = 0;
      for (double residual = run(first_steps); problem.goes_on(done, residual); ++done) residual = run(iteration);
    });
  }

  Result result() override {
    std::vector<double> solution(n);
    check(clEnqueueReadBuffer(queue.get(), x, CL_TRUE, 0, n * sizeof(double), solution.data(), 0, nullptr, nullptr));
    return cg_result_of(problem, done, solution.data());
  }
};

} // namespace

MakeTrial opencl_cg(const CgProblem &problem, Fusion fusion) { return trial<HandWritten>(problem, fusion); }

bool introduce_opencl() {
  cl_device_id device = find_device();
  std::array<char, 256> name{};
  if (device) check(clGetDeviceInfo(device, CL_DEVICE_NAME, name.size(), name.data(), nullptr));
  std::printf("%s\n", device ? name.data() : "No OpenCL device, so its benchmarks are skipped");
  return device != nullptr;
}
