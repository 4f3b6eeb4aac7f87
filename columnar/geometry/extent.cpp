#include "columnar/geometry/extent.h"

#include <string>

namespace inlay {
namespace geometry {

void include_vertices(const Part& part, Interval& x, Interval& y) noexcept {
  using Pair = double __attribute__((vector_size(2 * sizeof(double))));  // X and Y take one instruction.
  Pair min = {x.min, y.min};
  Pair max = {x.max, y.max};
  const std::size_t stride = part.type.axes() * sizeof(double);
  for (std::size_t i = 0; i < part.size; ++i) {
    const Pair vertex =
        part.is_big_endian ? Pair{part.at(i, 0), part.at(i, 1)} : load<Pair>(part.coordinates + i * stride);
    min = vertex < min ? vertex : min;
    max = vertex > max ? vertex : max;
  }
  x = {min[0], max[0]};
  y = {min[1], max[1]};
}

void Extent::add(std::string_view wkb) noexcept {
  const auto add_type = [this](Type type) {
    shapes_by_dimensions_[static_cast<int>(type.dimensions)][static_cast<int>(type.shape)] = true;
  };
  // The commonest value is also the shortest, so walking it would take most of the time.
  constexpr std::string_view xy_point("\1\1\0\0\0", 5);
  if (wkb.size() == xy_point.size() + 2 * sizeof(double) && wkb.starts_with(xy_point)) {
    axes_[0].include(load<double>(wkb.data() + xy_point.size()));
    axes_[1].include(load<double>(wkb.data() + xy_point.size() + sizeof(double)));
    return add_type({Shape::point, Dimensions::xy});
  }
  const Outline outline = for_each_part(wkb, [this](const Part& part) {
    include_vertices(part, axes_[0], axes_[1]);
    for (std::size_t i = 0; part.type.has_z() && i < part.size; ++i) axes_[2].include(part.at(i, 2));
    for (std::size_t i = 0; part.type.has_m() && i < part.size; ++i) axes_[3].include(part.at(i, part.type.axes() - 1));
  });
  is_well_formed_ = is_well_formed_ && outline.fault.empty();
  if (outline.type) add_type(*outline.type);
}

GeospatialStatistics Extent::statistics() const {
  GeospatialStatistics statistics;
  for (std::size_t dimensions = 0; dimensions < dimension_suffixes.size(); ++dimensions) {
    for (std::size_t shape = 1; shape <= shape_names.size(); ++shape) {
      if (!shapes_by_dimensions_[dimensions][shape]) continue;
      statistics.types.push_back(Type{static_cast<Shape>(shape), static_cast<Dimensions>(dimensions)}.code());
    }
  }
  const auto& [x, y, z, m] = axes_;
  if (x.empty() || y.empty()) return statistics;
  statistics.box = {x.min, y.min, x.max, y.max};
  if (!z.empty()) statistics.z = {z.min, z.max};
  if (!m.empty()) statistics.m = {m.min, m.max};
  return statistics;
}

}  // namespace geometry

std::string geometry_type_name(int code) {
  const std::optional<geometry::Type> type = geometry::Type::from_code(code);
  return type ? std::string(type->name()).append(type->suffix()) : std::to_string(code);
}

}  // namespace inlay
