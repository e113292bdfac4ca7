#include "cpu/two_cores.hpp"

#include <sched.h>
#include <system_error>

namespace {

// While one exists, the calling thread keeps to two CPUs. Threads that it starts meanwhile do so for ever.
class Confinement {
  cpu_set_t allowed{};

public:
  Confinement() {
    cpu_set_t two{};
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
      for (int cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&two) < 2; ++cpu)
        if (CPU_ISSET(cpu, &allowed)) CPU_SET(cpu, &two);
    if (sched_setaffinity(0, sizeof two, &two) != 0)
      throw std::system_error(errno, std::generic_category(), "keeping to two CPUs");
  }
  Confinement(const Confinement &) = delete;
  ~Confinement() { sched_setaffinity(0, sizeof allowed, &allowed); }
};

class Confined : public Trial {
  std::unique_ptr<Trial> inner;

public:
  explicit Confined(const MakeTrial &make) {
    const Confinement confinement;
    inner = make();
  }

  double sample() override {
    const Confinement confinement;
    return inner->sample();
  }

  Result result() override { return inner->result(); }
};

} // namespace

Row on_two_cores(Row row) {
  for (Contender &contender : row.contenders) contender.make = trial<Confined>(contender.make);
  return row;
}
