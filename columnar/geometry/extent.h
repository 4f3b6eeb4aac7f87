#pragma once

#include <inlay/geospatial.h>

#include <array>
#include <bitset>
#include <cmath>
#include <string_view>

#include "columnar/geometry/wkb.h"

namespace inlay::geometry {

/// The least and the greatest of some coordinates. NaN counts for nothing.
struct Interval {
  double min = HUGE_VAL;
  double max = -HUGE_VAL;

  bool empty() const noexcept { return min > max; }
  void include(double coordinate) noexcept {
    min = coordinate < min ? coordinate : min;
    max = coordinate > max ? coordinate : max;
  }
};

/// Widens the two intervals to hold a part's vertices.
void include_vertices(const Part& part, Interval& x, Interval& y) noexcept;

/// The bounds of the vertices of some geometries, and their types.
class Extent {
 public:
  /// Takes a malformed value as far as it makes sense.
  void add(std::string_view wkb) noexcept;

  bool is_well_formed() const noexcept { return is_well_formed_; }
  /// X, Y, Z and M.
  const std::array<Interval, 4>& axes() const noexcept { return axes_; }
  GeospatialStatistics statistics() const;

 private:
  std::array<Interval, 4> axes_;
  std::array<std::bitset<shape_names.size() + 1>, dimension_suffixes.size()> shapes_by_dimensions_;
  bool is_well_formed_ = true;
};

}  // namespace inlay::geometry
