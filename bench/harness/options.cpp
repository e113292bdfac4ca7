#include "harness/options.hpp"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <getopt.h>
#include <stdexcept>

namespace {

void print_usage(const char *program, const Options &defaults) {
  std::printf("usage: %s [OPTION]... [GROUP]...\n"
              "  --list           list the rows and their contenders\n"
              "  --size N         only rows of this size\n"
              "  --only NAME      only contenders whose name starts with NAME\n"
              "  --spec SPEC      also run cexec on this scheduler\n"
              "  --rounds N       samples of each contender (default %d)\n"
              "  --limit SECONDS  give up a contender whose turn takes longer (default %d)\n"
              "  --csv FILE       also write the figures to FILE\n"
              "--size, --only and --spec may be repeated.\n",
              program, defaults.rounds, defaults.limit_seconds);
}

int positive(const std::string &option, const char *text) {
  char *end = nullptr;
  const long long value = std::strtoll(text, &end, 10);
  if (*end || value < 1 || value > INT_MAX)
    throw std::invalid_argument(option + " needs a positive whole number, not '" + text + "'");
  return static_cast<int>(value);
}

template <class Filter, class Matches> bool passes(const Filter &filter, Matches matches) {
  return filter.empty() || std::any_of(filter.begin(), filter.end(), matches);
}

template <class T, class Wanted> void keep(std::vector<T> &list, Wanted wanted) {
  list.erase(std::stable_partition(list.begin(), list.end(), wanted), list.end());
}

} // namespace

Options parse_options(int argc, char **argv, const Options &defaults) {
  const option known[] = {{"list", no_argument, nullptr, 'l'},         {"size", required_argument, nullptr, 'n'},
                          {"only", required_argument, nullptr, 'o'},   {"spec", required_argument, nullptr, 's'},
                          {"rounds", required_argument, nullptr, 'r'}, {"limit", required_argument, nullptr, 't'},
                          {"csv", required_argument, nullptr, 'c'},    {"help", no_argument, nullptr, 'h'},
                          {nullptr, no_argument, nullptr, 0}};
  Options options = defaults;
  for (int code; (code = getopt_long(argc, argv, "h", known, nullptr)) != -1;) {
    switch (code) {
    case 'l': options.list = true; break;
    case 'n': options.sizes.push_back(positive("--size", optarg)); break;
    case 'o': options.only.emplace_back(optarg); break;
    case 's': options.specs.emplace_back(optarg); break;
    case 'r': options.rounds = positive("--rounds", optarg); break;
    case 't': options.limit_seconds = positive("--limit", optarg); break;
    case 'c': options.csv = optarg; break;
    case 'h': print_usage(argv[0], defaults); std::exit(EXIT_SUCCESS);
    default: throw std::invalid_argument("see --help");
    }
  }
  options.groups.assign(argv + optind, argv + argc);
  return options;
}

std::vector<Row> Options::select(std::vector<Row> rows) const {
  for (const std::string &group : groups)
    if (std::none_of(rows.begin(), rows.end(), [&](const Row &row) { return row.group == group; }))
      throw std::invalid_argument("there is no group '" + group + "'; see --list");
  for (Row &row : rows)
    keep(row.contenders, [&](const Contender &contender) {
      return passes(only, [&](const std::string &start) { return contender.name.rfind(start, 0) == 0; });
    });
  keep(rows, [&](const Row &row) {
    return !row.contenders.empty() && passes(groups, [&](const std::string &group) { return row.group == group; }) &&
           passes(sizes, [&](int64_t size) { return row.size == size; });
  });
  if (rows.empty()) throw std::invalid_argument("no row passes the filters; see --list");
  return rows;
}
