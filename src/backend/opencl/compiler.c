#include "backend/opencl/compiler.h"

#include "backend/opencl/kernel.h"
#include "base/error.h"
#include "jit/disk_cache.h"

#include "opencl_files.inc"

enum {
  OPTIONS_BYTES = 128,
  ASSUMED_RESIDENT_BLOCKS = 8 /* on a compute unit, which OpenCL does not tell */
};

/* ---- The source ---- */

/* The text of the device file that a line includes, or NULL. */
static const char *file_included_by(const char *line) {
  static const char directive[] = "#include \"";
  if (strncmp(line, directive, strlen(directive)) != 0) return NULL;
  const char *name = line + strlen(directive);
  for (size_t k = 0; k < sizeof device_file_names / sizeof *device_file_names; ++k) {
    const size_t length = strlen(device_file_names[k]);
    if (strncmp(name, device_file_names[k], length) == 0 && name[length] == '"') return device_file_texts[k];
  }
  return NULL;
}

/* A runtime takes headers only if it compiles and links in separate steps, which is slower. */
static void add_with_includes(text_buffer *out, const char *text) {
  for (const char *line = text, *end; *line; line = end) {
    end = strchrnul(line, '\n');
    end += *end != '\0';
    const char *file = file_included_by(line);
    if (file) add_with_includes(out, file);
    else text_add_bytes(out, line, (size_t)(end - line));
  }
}

static const char *options_of(const opencl_device *d, char options[OPTIONS_BYTES]) {
  (void)snprintf(options, OPTIONS_BYTES, "%s -w%s", d->language,
                 d->rounds_correctly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
  return options;
}

/* ---- Compiling ---- */

/* Keeps the lines that name an error, or all if none does. */
static cx_status report_log(const opencl_device *d, cl_program program, cx_error *err) {
  text_buffer log = {0}, brief = {0};
  size_t size = 0;
  if (cl.GetProgramBuildInfo(program, d->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) == CL_SUCCESS &&
      text_extend(&log, size) &&
      cl.GetProgramBuildInfo(program, d->id, CL_PROGRAM_BUILD_LOG, size, log.data, NULL) == CL_SUCCESS) {
    const char *wanted = strstr(log.data, "error") ? "error" : "";
    char *rest = NULL;
    for (char *line = strtok_r(log.data, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
      if (strstr(line, wanted)) text_printf(&brief, "%s%s", brief.size ? "; " : "", line);
  }
  error_set(err, CX_ERR_COMPILE, "the OpenCL compiler refused the generated code: %s",
            brief.size ? brief.data : "it gave no reason");
  text_free(&log);
  text_free(&brief);
  return CX_ERR_COMPILE;
}

static cx_status build(const opencl_device *d, cl_program program, cx_error *err) {
  char options[OPTIONS_BYTES];
  const cl_int result = cl.BuildProgram(program, 1, &d->id, options_of(d, options), NULL, NULL);
  if (result == CL_BUILD_PROGRAM_FAILURE || result == CL_INVALID_BUILD_OPTIONS) return report_log(d, program, err);
  return opencl_status(result, "compiling a kernel", err);
}

static cx_status read_binary(cl_program program, text_buffer *code, cx_error *err) {
  size_t size = 0;
  cl_int result = cl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  if (result == CL_SUCCESS && !text_extend(code, size)) return error_no_memory(err);
  if (result == CL_SUCCESS)
    result = cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof code->data, (void *)&code->data, NULL);
  return opencl_status(result, "reading a compiled kernel", err);
}

static cx_status compile_source(const opencl_device *d, const char *source, compilation *job, cx_error *err) {
  cl_int result = CL_SUCCESS;
  cl_program program = cl.CreateProgramWithSource(d->context, 1, &source, NULL, &result);
  if (result != CL_SUCCESS) return opencl_status(result, "compiling a kernel", err);
  job->ran_compiler = true;
  cx_status status = build(d, program, err);
  if (status == CX_OK) status = read_binary(program, &job->code, err);
  cl.ReleaseProgram(program);
  return status;
}

static digest disk_key(const opencl_device *d, const compilation *job) {
  char options[OPTIONS_BYTES];
  const digest of_code = digest_add_text(digest_add_text(job->key, job->source), library_checksum);
  return digest_add_text(digest_add_text(digest_add_text(of_code, d->name), d->driver_version), options_of(d, options));
}

static cx_status compile(compilation *job, cx_error *err) {
  const opencl_device *d = opencl_device_at(job->architecture);
  const digest key = disk_key(d, job);
  if (disk_cache_read(key, &job->code)) return CX_OK;
  text_buffer source = {0};
  /* Without contraction the results are C's, however kernels are fused. */
  text_printf(&source, "#pragma OPENCL FP_CONTRACT %s\n", job->fma ? "ON" : "OFF");
  add_with_includes(&source, job->source);
  const cx_status status = source.failed ? error_no_memory(err) : compile_source(d, source.data, job, err);
  text_free(&source);
  if (status == CX_OK) disk_cache_write(key, &job->code);
  return status;
}

const gpu_compiler opencl_compiler = {
    .dialect = {.primitives = "dialect.cl", .prelude = "prelude.cl", .is_plain = true, .builtins = "builtins.cl"},
    .compile = compile,
};

/* ---- Loading ---- */

static cx_status create_kernel(const opencl_device *d, const text_buffer *code, const char *name, opencl_kernel *own,
                               cx_error *err) {
  const unsigned char *binary = (const unsigned char *)code->data;
  cl_int result = CL_SUCCESS;
  cl_program program = cl.CreateProgramWithBinary(d->context, 1, &d->id, &code->size, &binary, NULL, &result);
  if (result != CL_SUCCESS) return opencl_status(result, "loading a kernel", err);
  const cx_status status = build(d, program, err);
  if (status == CX_OK) result = kernel_init(own, program, name);
  cl.ReleaseProgram(program);
  return status == CX_OK ? opencl_status(result, "loading a kernel", err) : status;
}

/* It only decides whether tiles are worthwhile, so a runtime that does not tell costs nothing but time. */
static int spilled_bytes(const opencl_device *d, cl_kernel handle) {
  cl_ulong bytes = 0;
  cl.GetKernelWorkGroupInfo(handle, d->id, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof bytes, &bytes, NULL);
  return bytes < INT_MAX ? (int)bytes : INT_MAX;
}

static cx_status load(gpu_device *device, const text_buffer *code, const char *name, kernel_form form,
                      loaded_kernel *kernel, cx_error *err) {
  const opencl_device *d = CONTAINER_OF(device, opencl_device, gpu);
  opencl_kernel *own = heap_alloc_zero(1, sizeof *own);
  if (!own) return error_no_memory(err);
  const cx_status status = create_kernel(d, code, name, own, err);
  if (status != CX_OK) {
    heap_free(own);
    return status;
  }
  kernel->function = own;
  if (form == FORM_SWEEP && d->type == CL_DEVICE_TYPE_GPU) kernel->local_bytes = spilled_bytes(d, own->handle);
  kernel->resident_blocks = ASSUMED_RESIDENT_BLOCKS;
  return CX_OK;
}

const gpu_driver opencl_loader = {.load = load};
