#include "backend/opencl/device.h"

#include "backend/gpu/kernel_table.h"
#include "backend/opencl/compiler.h"
#include "backend/opencl/gate_copies.h"
#include "backend/opencl/reach.h"
#include "backend/opencl/svm.h"
#include "base/error.h"
#include "base/extremes.h"

#include <stdlib.h>

enum {
  MAX_PLATFORMS = 16,
  NVIDIA_VENDOR_ID = 0x10de,
  GENERIC_ADDRESS_SPACE_SUPPORT = 0x1069, /* a query of OpenCL 3.0, which older headers and devices lack */
  ASSUMED_BYTES_PER_NS_OF_A_UNIT = 24,    /* OpenCL does not tell the memory's speed */
  NVIDIA_UNIT_MEMORY_BYTES = 96 << 10,    /* nor that several work-groups there can each have all the local memory */
  RESERVED_LOCAL_BYTES = 256,             /* a runtime may add some to what a kernel declares */
  RESERVED_PARAMETER_BYTES = 64           /* for the gate, and for what a runtime adds */
};

static mutex opening; /* for all below, but for a device that is ready */
static opencl_device devices[MAX_OPENCL_DEVICES];
static int device_count, gpu_count;

opencl_device *opencl_device_at(int number) { return &devices[number]; }

/* ---- Listing ---- */

/* A platform that is broken is passed over, so that it does not hide the others. */
static cl_int list_of_type(const cl_platform_id *platforms, cl_uint platform_count, cl_device_type type, int *count) {
  for (cl_uint p = 0; p < platform_count && *count < MAX_OPENCL_DEVICES; ++p) {
    cl_device_id ids[MAX_OPENCL_DEVICES];
    cl_uint found = 0;
    const cl_int result = cl.GetDeviceIDs(platforms[p], type, MAX_OPENCL_DEVICES, ids, &found);
    if (result == CL_OUT_OF_HOST_MEMORY) return result;
    for (cl_uint k = 0; result == CL_SUCCESS && k < found && *count < MAX_OPENCL_DEVICES; ++k) {
      devices[*count].id = ids[k];
      devices[(*count)++].type = type;
    }
  }
  return CL_SUCCESS;
}

static cx_status list_devices(cx_error *err) {
  if (device_count > 0) return CX_OK;
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint platform_count = 0;
  cl_int result = cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
  platform_count = result == CL_SUCCESS ? (cl_uint)least(platform_count, MAX_PLATFORMS) : 0;
  int count = 0;
  if (result == CL_SUCCESS) result = list_of_type(platforms, platform_count, CL_DEVICE_TYPE_GPU, &count);
  gpu_count = count;
  if (result == CL_SUCCESS) result = list_of_type(platforms, platform_count, CL_DEVICE_TYPE_ACCELERATOR, &count);
  if (result == CL_SUCCESS) result = list_of_type(platforms, platform_count, CL_DEVICE_TYPE_CPU, &count);
  if (result == CL_OUT_OF_HOST_MEMORY) return opencl_status(result, "opencl: listing the devices", err);
  if ((device_count = count) > 0) return CX_OK;
  return error_set(err, CX_ERR_UNAVAILABLE,
                   "opencl: no device was found; install your vendor's OpenCL runtime, or set OCL_ICD_VENDORS");
}

static cx_status find_devices(cx_error *err) {
  cx_status status = opencl_load(err);
  if (status != CX_OK) return status;
  mutex_lock(&opening);
  status = list_devices(err);
  mutex_unlock(&opening);
  return status;
}

cx_status opencl_count_devices(int *count, cx_error *err) {
  const cx_status status = find_devices(err);
  if (status == CX_OK) *count = gpu_count > 0 ? gpu_count : device_count;
  return status;
}

/* ---- What a device can do ---- */

typedef struct abilities {
  cl_uint vendor, units, address_bits;
  cl_bool has_generic_pointers, is_little_endian;
  cl_device_fp_config floats, doubles;
  cl_ulong local_bytes;
  size_t group_size, parameter_bytes;
  char version[DEVICE_TEXT_BYTES], extensions[1 << 14];
} abilities;

/* A query that the device is too old to know leaves the value as it is. */
static cl_int read_abilities(opencl_device *d, abilities *a) {
#define QUERY(name, value) \
  { name, sizeof(value), &(value) }
  const struct {
    cl_device_info name;
    size_t bytes;
    void *value;
  } queries[] = {QUERY(CL_DEVICE_NAME, d->name),
                 QUERY(CL_DRIVER_VERSION, d->driver_version),
                 QUERY(CL_DEVICE_SVM_CAPABILITIES, d->sharing),
                 QUERY(CL_DEVICE_VENDOR_ID, a->vendor),
                 QUERY(CL_DEVICE_MAX_COMPUTE_UNITS, a->units),
                 QUERY(CL_DEVICE_ADDRESS_BITS, a->address_bits),
                 QUERY(GENERIC_ADDRESS_SPACE_SUPPORT, a->has_generic_pointers),
                 QUERY(CL_DEVICE_ENDIAN_LITTLE, a->is_little_endian),
                 QUERY(CL_DEVICE_SINGLE_FP_CONFIG, a->floats),
                 QUERY(CL_DEVICE_DOUBLE_FP_CONFIG, a->doubles),
                 QUERY(CL_DEVICE_LOCAL_MEM_SIZE, a->local_bytes),
                 QUERY(CL_DEVICE_MAX_WORK_GROUP_SIZE, a->group_size),
                 QUERY(CL_DEVICE_MAX_PARAMETER_SIZE, a->parameter_bytes),
                 QUERY(CL_DEVICE_VERSION, a->version),
                 QUERY(CL_DEVICE_EXTENSIONS, a->extensions)};
#undef QUERY
  for (size_t k = 0; k < sizeof queries / sizeof *queries; ++k) {
    const cl_int result = cl.GetDeviceInfo(d->id, queries[k].name, queries[k].bytes, queries[k].value, NULL);
    if (result != CL_SUCCESS && result != CL_INVALID_VALUE) return result;
  }
  return CL_SUCCESS;
}

/* NVIDIA's driver denies that it has generic pointers, and compiles them all the same. */
static const char *what_it_lacks(const opencl_device *d, const abilities *a) {
  if (!(d->sharing & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)) return "shared virtual memory";
  if (!a->has_generic_pointers && a->vendor != NVIDIA_VENDOR_ID) return "generic pointers";
  if (!a->doubles) return "doubles";
  if (!strstr(a->extensions, "cl_khr_int64_base_atomics") || !strstr(a->extensions, "cl_khr_int64_extended_atomics"))
    return "atomics of 64 bits";
  if (a->address_bits != 64 || !a->is_little_endian) return "little-endian addresses of 64 bits";
  return a->group_size < LAUNCH_THREADS ? "work-groups of 256 items" : NULL;
}

static bool is_pocl(const abilities *a) { return strcasestr(a->version, "pocl") != NULL; }

/* Intel's compiler of 2026 for CPUs crashes on some kernels that take their parameters by value, and a CPU gains
 * nothing by it. PoCL takes them so all the same, since that is where a GPU's code is tested. */
static int most_bytes_by_value(const opencl_device *d, const abilities *a) {
  if (d->type == CL_DEVICE_TYPE_CPU && !is_pocl(a)) return 0;
  return (int)greatest(least((int64_t)a->parameter_bytes, MAX_PARAMETER_BYTES) - RESERVED_PARAMETER_BYTES, 0);
}

/* The code for teams has many. PoCL 7.1's default method compiles some of them wrongly, and others for minutes. */
static bool takes_barriers_in_branches(const abilities *a) {
  const char *method = getenv("POCL_WORK_GROUP_METHOD");
  return !is_pocl(a) || (method && strcmp(method, "cbs") == 0);
}

static cx_status examine(opencl_device *d, cx_error *err) {
  abilities a = {.has_generic_pointers = CL_TRUE};
  const cl_int result = read_abilities(d, &a);
  if (result != CL_SUCCESS) return opencl_status(result, "asking what it can do", err);
  const char *lack = what_it_lacks(d, &a);
  if (lack) return error_set(err, CX_ERR_UNAVAILABLE, "it lacks %s, which cexec needs", lack);
  d->rounds_correctly = a.floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  const int local_bytes = (int)least((int64_t)a.local_bytes, 1 << 20);
  d->gpu.traits =
      (gpu_traits){.architecture = (int)(d - devices),
                   .multiprocessors = (int)a.units,
                   .warp_threads = 1,
                   .bytes_per_ns = (int64_t)a.units * ASSUMED_BYTES_PER_NS_OF_A_UNIT,
                   .block_memory_bytes = local_bytes - RESERVED_LOCAL_BYTES,
                   .unit_memory_bytes = a.vendor == NVIDIA_VENDOR_ID ? NVIDIA_UNIT_MEMORY_BYTES : local_bytes,
                   .most_plain_param_bytes = most_bytes_by_value(d, &a),
                   .most_plain_lanes = takes_barriers_in_branches(&a) ? LAUNCH_THREADS : 1,
                   .most_block_threads = (int)least((int64_t)a.group_size, TEAM_THREADS),
                   .is_cpu = d->type != CL_DEVICE_TYPE_GPU,
                   .has_gates = true};
  return CX_OK;
}

/* ---- Opening ---- */

/* Only compiling shows which version of the language has all that the generated code uses. */
static cx_status choose_language(opencl_device *d, cx_error *err) {
  static const char *const languages[] = {"-cl-std=CL3.0", "-cl-std=CL2.0", "-cl-std=CL3.0 -DCX_WITHOUT_TABLES",
                                          "-cl-std=CL2.0 -DCX_WITHOUT_TABLES"};
  cx_status status = CX_ERR_COMPILE;
  for (size_t k = 0; k < sizeof languages / sizeof *languages && status == CX_ERR_COMPILE; ++k) {
    d->language = languages[k];
    cx_error own;
    status = load_builtin_kernels(&d->gpu, &own);
    if (status != CX_OK && (k == 0 || status != CX_ERR_COMPILE)) error_copy(err, &own);
  }
  if (status == CX_ERR_COMPILE) error_prefix(err, "it lacks generic pointers, or fences across the device");
  return status;
}

/* After a failure, the next call goes on from there. */
static cx_status set_up(opencl_device *d, cx_error *err) {
  d->gpu.compiler = &opencl_compiler;
  d->gpu.driver = &opencl_loader;
  d->gpu.no_pause = d->gpu.pause = &d->unused_pause;
  d->blocks.source = &svm_source;
  cx_status status = examine(d, err);
  cl_int result = CL_SUCCESS;
  if (status == CX_OK && !d->context) d->context = cl.CreateContext(NULL, 1, &d->id, NULL, NULL, &result);
  if (status == CX_OK) status = opencl_status(result, "making a context", err);
  if (status == CX_OK && !d->placeholder)
    status = opencl_status(svm_source.allocate(&d->blocks, 1, USE_DEVICE, &d->placeholder), "allocating memory", err);
  if (status == CX_OK) status = opencl_status(make_gate_copies(d), "allocating memory", err);
  if (status == CX_OK) status = choose_language(d, err);
  atomic_store(&d->is_ready, status == CX_OK);
  return status;
}

static cx_status make_ready(int number, cx_error *err) {
  opencl_device *d = &devices[number];
  mutex_lock(&opening);
  cx_status status = atomic_load(&d->is_ready) ? CX_OK : set_up(d, err);
  if (status != CX_OK && status != CX_ERR_NO_MEMORY) status = CX_ERR_UNAVAILABLE;
  if (status != CX_OK && err) {
    char title[2 * DEVICE_TEXT_BYTES];
    (void)snprintf(title, sizeof title, "opencl: device %d (%s)", number, d->name);
    error_prefix(err, title);
    err->code = status;
  }
  mutex_unlock(&opening);
  return status;
}

cx_status opencl_open_device(spec *wanted, opencl_device **out, cx_error *err) {
  cx_status status = find_devices(err);
  if (status != CX_OK) return status;
  if (wanted->device >= device_count)
    return error_set(err, CX_ERR_UNAVAILABLE, "opencl: there is no device %d; this process sees %d, numbered from 0",
                     wanted->device, device_count);
  status = make_ready(wanted->device, err);
  for (int other = 1; status == CX_ERR_UNAVAILABLE && !wanted->names_device && other < device_count; ++other) {
    if (make_ready(other, NULL) != CX_OK) continue;
    wanted->device = other;
    status = CX_OK;
  }
  if (status != CX_OK) return status;
  *out = &devices[wanted->device];
  atomic_fetch_add(&(*out)->schedulers, 1);
  return CX_OK;
}

void opencl_close_device(opencl_device *d) {
  if (atomic_fetch_sub(&d->schedulers, 1) == 1) block_cache_empty(&d->blocks);
}

cl_int opencl_take_queue(opencl_device *d, cl_command_queue *queue) {
  cl_int result = CL_SUCCESS;
  *queue = take_spare(&d->queues);
  if (!*queue) *queue = cl.CreateCommandQueueWithProperties(d->context, d->id, NULL, &result);
  return result;
}

void opencl_give_back_queue(opencl_device *d, cl_command_queue queue) {
  if (!queue || keep_spare(&d->queues, queue)) return;
  forget_queue(d, queue);
  cl.ReleaseCommandQueue(queue);
}

void opencl_describe(FILE *out) {
  cx_error err;
  if (find_devices(&err) != CX_OK) {
    (void)fputs("OpenCL        no device\n", out);
    return;
  }
  for (int number = 0; number < device_count; ++number) {
    const opencl_device *d = &devices[number];
    (void)fprintf(out, "OpenCL %-6d ", number);
    if (make_ready(number, &err) != CX_OK) (void)fprintf(out, "does not work: %s\n", err.message);
    else
      (void)fprintf(out, "works: %s, %s, %d compute units, driver %s, %s-grained memory, %s\n", d->name,
                    d->type == CL_DEVICE_TYPE_GPU ? "a GPU" : "not a GPU", d->gpu.traits.multiprocessors,
                    d->driver_version, svm_is_coarse(d) ? "coarse" : "fine", d->language);
  }
}
