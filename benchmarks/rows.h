#pragma once

#include <algorithm>
#include <cstddef>
#include <ctime>
#include <limits>

/// Millions of rows for each second of processor time, in the best of a few runs.
template <class Run>
double best_rate(std::size_t rows, Run run, int turns = 5) {
  std::clock_t best = std::numeric_limits<std::clock_t>::max();
  for (int turn = 0; turn < turns; ++turn) {
    const std::clock_t start = std::clock();
    run();
    best = std::min(best, std::clock() - start);
  }
  return static_cast<double>(rows) / static_cast<double>(best) * CLOCKS_PER_SEC / 1e6;
}
