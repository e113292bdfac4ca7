/* `serial`: each step runs on the thread that reaches it. */
#include "backend/cpu/execute.h"
#include "backend/cpu/jit.h"

const backend serial_backend = {.name = "serial",
                                .options = OPTION_JIT | OPTION_FMA,
                                .open = jit_open,
                                .prepare = cpu_prepare,
                                .release = cpu_release,
                                .explain = cpu_explain};
