#include "harness/fastest.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

namespace {

struct Chosen : Trial {
  std::unique_ptr<Trial> variant;
  std::string name;

  double sample() override { return variant->sample(); }
  Result result() override { return variant->result(); }
  std::string note() override { return name; }
};

} // namespace

std::unique_ptr<Trial> fastest_of(const std::vector<Contender> &variants) {
  auto chosen = std::make_unique<Chosen>();
  double least = std::numeric_limits<double>::infinity();
  for (const Contender &variant : variants) {
    std::unique_ptr<Trial> tried = variant.make();
    const double seconds = std::min({tried->sample(), tried->sample(), tried->sample()}); // the first warms up
    if (seconds >= least) continue;
    least = seconds;
    chosen->variant = std::move(tried);
    chosen->name = variant.name;
  }
  if (!chosen->variant) throw std::runtime_error("no variant of this baseline can run here");
  return chosen;
}
