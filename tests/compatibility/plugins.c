/* Plugins that come and go, while the library stays. */
#include "backend/backend.h"
#include "harness/internal.h"
#include "plugin.h"
#include "run/reuse/kept_plans.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct loaded_plugin {
  void *handle;
  const plugin *plugin;
} loaded_plugin;

static loaded_plugin load(const char *headers, int value) {
  char path[4096] = "";
  CHECK(readlink("/proc/self/exe", path, sizeof path - 100) > 0);
  sprintf(strrchr(path, '/'), "/plugins/%s%d.so", headers, value);
  void *handle = dlopen(path, RTLD_NOW);
  if (!handle) FAIL("%s", dlerror());
  return (loaded_plugin){handle, dlsym(handle, "the_plugin")};
}

static const char *const versions[] = {"current", "released"};

TEST_ON(plugins_that_replace_one_another_each_get_their_own_results, ON_ALL) {
  int *x = cx_alloc(s, PLUGIN_ELEMENTS * sizeof *x);
  test_defer(cx_free, x);
  for (int round = 0; round < 8; ++round) {
    const int value = 1 + round % 2;
    const loaded_plugin loaded = load(versions[round / 4], value);
    int64_t twos = -1, total = -1;
    CHECK_RUN(s, loaded.plugin->work(x, &twos, &total));
    CHECK_EQ(twos, value == 2 ? PLUGIN_ELEMENTS : 0);
    CHECK_EQ(total, value * value * PLUGIN_ELEMENTS);
    CHECK_EQ(dlclose(loaded.handle), 0);
  }
}

/* More come and go than there is room for, so the last are kept only if the plans of the first have been dropped. */
TEST_ON(a_plugin_gets_no_plan_that_was_kept_for_an_unloaded_one, ON_DEVICE | OWN_PROCESS) {
  int *x = cx_alloc(s, PLUGIN_ELEMENTS * sizeof *x);
  test_defer(cx_free, x);
  for (int round = 0; round < MAX_KEPT_PLANS + 4; ++round) {
    const int value = 1 + round % 2;
    const loaded_plugin loaded = load(versions[round / 2 % 2], value);
    const uint64_t hits = kept_plan_hits(s);
    for (int run = 0; run < 3; ++run) {
      int64_t total = -1;
      CHECK_RUN(s, loaded.plugin->kernels_alone(x, &total));
      CHECK_EQ(total, value * value * PLUGIN_ELEMENTS);
    }
    CHECK(kept_plan_hits(s) > hits || s->spec.check);
    CHECK_EQ(dlclose(loaded.handle), 0);
  }
}

TEST_ON(plans_of_an_unloaded_plugin_go_at_the_next_run_of_a_known_kernel, ON_DEVICE | OWN_PROCESS) {
  if (s->spec.check) test_skip("check=on keeps no plans");
  int *x = cx_alloc(s, PLUGIN_ELEMENTS * sizeof *x);
  test_defer(cx_free, x);
  int64_t total = -1;
  CHECK_RUN(s, CX_FILL(x, 1, 0));
  const loaded_plugin loaded = load("current", 1);
  for (int run = 0; run < 2; ++run) CHECK_RUN(s, loaded.plugin->kernels_alone(x, &total));
  CHECK_EQ(kept_plan_count(s), 1);
  CHECK_EQ(dlclose(loaded.handle), 0);
  CHECK_RUN(s, CX_FILL(x, 2, 0));
  CHECK_EQ(kept_plan_count(s), 0);
}

static int live_attachments;

static void detach(attachment *self) {
  (void)self;
  --live_attachments;
}

static void attach_to(const kernel_info *kernel) {
  static attachment counted = {detach};
  attachment_slot *const slots[] = {&kernel->memo->effects, &kernel->source->parsed};
  for (int k = 0; k < 2; ++k) {
    CHECK(attachment_get(slots[k]) == NULL);
    ++live_attachments;
    CHECK(attachment_publish(slots[k], &counted) == &counted);
  }
}

CX_SHARED(enum {STEP = 1};)
CX_FOR_KERNEL(increment, (i), ((int *, x)), { x[i] += STEP; })
CX_FOR_KERNEL(decrement, (i), ((int *, x)), { x[i] -= STEP; })

/* Keeps the next plugin from this address. */
static void occupy(const void *address) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  void *start = (char *)address - (uintptr_t)address % page;
  CHECK(mmap(start, page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

TEST(what_was_learnt_about_an_unloaded_plugin_is_freed_wherever_the_next_is_loaded) {
  attach_to(KERNEL(increment));
  for (int round = 0; round < 40; ++round) {
    const loaded_plugin loaded = load(versions[round / 2 % 2], 1 + round % 2);
    const void *anchor = loaded.plugin->kernel->memo;
    attach_to(test_read_kernel(loaded.plugin->kernel));
    CHECK_EQ(live_attachments, 4);
    CHECK_EQ(dlclose(loaded.handle), 0);
    if (round >= 20) occupy(anchor);
  }
}

TEST(what_version_0_1_did_not_record_is_zero) {
  const kernel_info *kernel = test_read_kernel(load("released", 1).plugin->kernel);
  CHECK(memcmp(&kernel->compiler, &(compiler_facts){0}, sizeof kernel->compiler) == 0);
  CHECK_EQ(kernel->source->blocks->pack, 0);
  CHECK_EQ(kernel->params[0].pointee_size, 4); /* from the type that it did record */
  CHECK(!kernel->params[0].shape && !kernel->source->preprocessed && !kernel->source->variables);
}

TEST(kernels_of_one_file_share_its_source_and_each_is_read_once) {
  CHECK(KERNEL(increment)->source == KERNEL(decrement)->source);
  const kernel_info *first = KERNEL(increment);
  CHECK(KERNEL(increment) == first);
}
