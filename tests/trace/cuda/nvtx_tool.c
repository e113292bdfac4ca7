/* Stands in for Nsight: NVTX loads it, and it logs each range. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

static nvtxRangeId_t start(const char *name) {
  static nvtxRangeId_t last;
  printf("start %d %s;", (int)++last, name);
  return last;
}

static void end(nvtxRangeId_t id) { printf("end %d;", (int)id); }
static int push(const char *name) { return printf("push %.*s;", (int)sizeof "segment fill" - 1, name); }
static int pop(void) { return printf("pop;"); }

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table) {
  const NvtxExportTableCallbacks *callbacks = get_export_table(NVTX_ETID_CALLBACKS);
  NvtxFunctionTable table = NULL;
  unsigned size = 0;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size)) return 0;
  *table[NVTX_CBID_CORE_RangeStartA] = (NvtxFunctionPointer)start;
  *table[NVTX_CBID_CORE_RangeEnd] = (NvtxFunctionPointer)end;
  *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
  *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
  return 1;
}
