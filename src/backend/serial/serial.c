/* `serial`: each step runs on the thread that reaches it. */
#include "backend/cpu/execute.h"

const backend serial_backend = {
    .name = "serial", .prepare = cpu_prepare, .release = cpu_release, .explain = cpu_explain};
