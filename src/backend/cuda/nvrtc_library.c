/* A machine often has several NVRTCs, and each major version drops old GPUs. So the search goes on past those that do
 * not suit, and GPUs of different ages may end up with different ones. */
#include "backend/cuda/nvrtc_library.h"

#include "backend/cuda/driver.h"
#include "base/error.h"
#include "base/system.h"
#include "base/text.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARCHITECTURES = 256, MAX_REMEMBERED = 8, REASON_BYTES = 160 };

/* ---- Judging one library ---- */

static bool targets(const nvrtc_library *nvrtc, int architecture, char reason[REASON_BYTES]) {
  int count = 0, known[MAX_ARCHITECTURES] = {0};
  if (nvrtc->GetNumSupportedArchs(&count) != NVRTC_SUCCESS || count < 1 || count > MAX_ARCHITECTURES ||
      nvrtc->GetSupportedArchs(known) != NVRTC_SUCCESS) {
    snprintf(reason, REASON_BYTES, "does not list the GPUs that it supports");
    return false;
  }
  for (int k = 0; k < count; ++k)
    if (known[k] == architecture) return true;
  snprintf(reason, REASON_BYTES, "is too %s for this GPU", architecture < known[0] ? "new" : "old");
  return false;
}

/* If not, `reason` completes a sentence about it. */
static bool suits(const nvrtc_library *nvrtc, int architecture, char reason[REASON_BYTES]) {
  if (1000 * nvrtc->major + 10 * nvrtc->minor < MIN_CUDA_VERSION) {
    snprintf(reason, REASON_BYTES, "is older than 12.4");
    return false;
  }
  if (driver_is_loaded() && nvrtc->major > cu.version / 1000) {
    snprintf(reason, REASON_BYTES, "is too new for a driver for CUDA %d.%d", cu.version / 1000, cu.version % 1000 / 10);
    return false;
  }
  return targets(nvrtc, architecture, reason);
}

static bool find_function(void *library, const char *name, void *slot) {
  void *address = dlsym(library, name);
  memcpy(slot, &address, sizeof address);
  return address != NULL;
}

static bool find_functions(void *library, nvrtc_library *nvrtc) {
  bool whole = true;
#define FIND(function) whole = whole && find_function(library, "nvrtc" #function, &nvrtc->function);
  NVRTC_FUNCTIONS(FIND)
#undef FIND
  return whole && nvrtc->Version(&nvrtc->major, &nvrtc->minor) == NVRTC_SUCCESS;
}

/* ---- The search ---- */

typedef struct search {
  int architecture;
  int major; /* of the libraries being tried */
  nvrtc_library *found;
  text_buffer rejections; /* "; NVRTC 13.0 is too new for this GPU", once for each version */
} search;

static void reject(search *s, const char *reason) {
  char sentence[2 * REASON_BYTES];
  snprintf(sentence, sizeof sentence, "; NVRTC %d.%d %s", s->found->major, s->found->minor, reason);
  if (!s->rejections.data || !strstr(s->rejections.data, sentence)) text_add(&s->rejections, sentence);
}

/* `folder` ends in a slash, or is empty for the loader's path. */
static bool try_folder(search *s, const char *folder) {
  char path[PATH_MAX], reason[REASON_BYTES];
  snprintf(path, sizeof path, "%slibnvrtc.so.%d", folder, s->major);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) return false;
  const bool is_whole = find_functions(library, s->found);
  if (!is_whole || !suits(s->found, s->architecture, reason)) {
    if (is_whole) reject(s, reason);
    dlclose(library);
    return false;
  }
  /* NVRTC asks for this by name alone, and would not find it outside the loader's path. */
  snprintf(path, sizeof path, "%slibnvrtc-builtins.so.%d.%d", folder, s->found->major, s->found->minor);
  dlopen(path, RTLD_NOW | RTLD_LOCAL);
  return true;
}

/* `root` is taken literally, and `pattern` as a glob. */
static bool try_below(search *s, const char *root, const char *pattern) {
  if (!root || !*root) return false;
  text_buffer whole = {0};
  for (; *root; ++root) text_printf(&whole, "%s%c", strchr("*?[]{}\\", *root) ? "\\" : "", *root);
  text_add(&whole, pattern);
  s->rejections.failed |= whole.failed;
  glob_t folders = {0};
  bool found = false;
  if (!whole.failed && glob(whole.data, GLOB_BRACE, NULL, &folders) == 0)
    for (size_t k = 0; k < folders.gl_pathc && !found; ++k) found = try_folder(s, folders.gl_pathv[k]);
  globfree(&folders);
  text_free(&whole);
  return found;
}

#define IN_TOOLKIT "/{lib64,lib}/"
#define FROM_PIP "/lib/python3*/{site,dist}-packages/nvidia/{cuda_nvrtc,cu[0-9]*}/lib/"

static bool try_everywhere(search *s) {
  const char *conda = secure_getenv("CONDA_PREFIX");
  return try_folder(s, "") || try_below(s, secure_getenv("CUDA_HOME"), IN_TOOLKIT) ||
         try_below(s, secure_getenv("CUDA_PATH"), IN_TOOLKIT) || try_below(s, TOOLKIT_LIBRARY_DIR, "/") ||
         try_below(s, "/usr/local", "/{cuda,cuda-*}" IN_TOOLKIT) ||
         try_below(s, secure_getenv("VIRTUAL_ENV"), FROM_PIP) || try_below(s, conda, IN_TOOLKIT) ||
         try_below(s, conda, FROM_PIP) || try_below(s, secure_getenv("HOME"), "/.local" FROM_PIP) ||
         try_below(s, "/usr", "{/local,}" FROM_PIP);
}

static cx_status explain_failure(const search *s, cx_error *err) {
  if (s->rejections.failed) return error_no_memory(err);
  const int architecture = s->architecture;
  /* CUDA 13 begins at Turing. */
  const bool needs_12 = architecture < 75 || (driver_is_loaded() && cu.version < 13000);
  return error_set(err, CX_ERR_UNAVAILABLE,
                   "cuda: no NVRTC (libnvrtc.so) for compute capability %d.%d was found%s; install that of CUDA %s, "
                   "from the toolkit, conda or pip (%s), or set CUDA_HOME",
                   architecture / 10, architecture % 10, s->rejections.data ? s->rejections.data : "",
                   needs_12 ? "12.4 to 12.9" : "13", needs_12 ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc");
}

static cx_status load(int architecture, nvrtc_library *found, cx_error *err) {
  const int majors[] = {CUDA_VERSION / 1000, 13, 12};
  search s = {.architecture = architecture, .found = found};
  bool loaded = false;
  for (size_t k = 0; k < sizeof majors / sizeof *majors && !loaded; ++k) {
    s.major = majors[k];
    loaded = (k == 0 || s.major != majors[0]) && try_everywhere(&s);
  }
  const cx_status status = loaded ? CX_OK : explain_failure(&s, err);
  text_free(&s.rejections);
  return status;
}

/* ---- What earlier searches found ---- */

static mutex lock; /* for these two; not held during a search, since loading a library runs its constructors */
static nvrtc_library remembered[MAX_REMEMBERED];
static size_t remembered_count;

__attribute__((constructor)) static void guard_lock(void) { mutex_guard_fork(&lock); }

cx_status nvrtc_find(int architecture, nvrtc_library *found, cx_error *err) {
  if (architecture < MIN_ARCHITECTURE)
    return error_set(err, CX_ERR_UNAVAILABLE,
                     "cuda: this GPU is too old: it has compute capability %d.%d, and 7.0 (Volta) or later is needed",
                     architecture / 10, architecture % 10);
  mutex_lock(&lock);
  const size_t count = remembered_count;
  mutex_unlock(&lock);
  char reason[REASON_BYTES];
  for (size_t k = 0; k < count; ++k) {
    *found = remembered[k];
    if (suits(found, architecture, reason)) return CX_OK;
  }
  const cx_status status = load(architecture, found, err);
  mutex_lock(&lock);
  if (status == CX_OK && remembered_count < MAX_REMEMBERED) remembered[remembered_count++] = *found;
  mutex_unlock(&lock);
  return status;
}
