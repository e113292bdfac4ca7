// Confines contenders to two CPUs, however many the machine has.
#pragma once

#include "harness/row.hpp"

Row on_two_cores(Row row);
