#include "columnar/geometry/overlap.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "base/fail.h"
#include "columnar/geometry/extent.h"

namespace inlay::geometry {
namespace {

constexpr double radians_per_degree = std::numbers::pi / 180;

std::optional<BoundingBox> planar_box(const Part& part) noexcept {
  Interval x;
  Interval y;
  include_vertices(part, x, y);
  if (x.empty() || y.empty()) return std::nullopt;
  return BoundingBox{x.min, y.min, x.max, y.max};
}

/// A place on the unit sphere, whose north pole is at z = 1.
struct Direction {
  double x = 0;
  double y = 0;
  double z = 0;

  static Direction of(double longitude, double latitude) noexcept {
    const double radius = std::cos(latitude * radians_per_degree);
    return {radius * std::cos(longitude * radians_per_degree), radius * std::sin(longitude * radians_per_degree),
            std::sin(latitude * radians_per_degree)};
  }
  Direction cross(const Direction& other) const noexcept {
    return {y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x};
  }
};

/// The bounding box of a path of great-circle arcs.
class SphericalPath {
 public:
  SphericalPath(double longitude, double latitude) noexcept
      : last_(0, longitude), west_(last_), east_(last_), last_latitude_(latitude), latitudes_{latitude, latitude} {}

  void go_to(double longitude, double latitude) noexcept {
    const double step = longitude - last_.second;
    const int crossing = step < -180 ? 1 : step > 180 ? -1 : 0;
    include_summit(Direction::of(last_.second, last_latitude_), Direction::of(longitude, latitude));
    add_area(step + 360 * crossing, latitude);
    last_ = {last_.first + crossing, longitude};
    last_latitude_ = latitude;
    west_ = std::min(west_, last_);
    east_ = std::max(east_, last_);
    latitudes_.include(latitude);
  }

  /// A ring that goes round the globe encloses the pole on its smaller side.
  BoundingBox box(bool is_ring) const noexcept {
    BoundingBox box{west_.second, latitudes_.min, east_.second, latitudes_.max};
    if (is_ring && last_.first != 0) {
      const bool is_northern = (area_from_equator_ > 0) == (last_.first > 0);
      return {-180, is_northern ? box.ymin : -90, 180, is_northern ? 90 : box.ymax};
    }
    const bool is_all_round = east_ >= Longitude(west_.first + 1, west_.second);
    return is_all_round ? BoundingBox{-180, box.ymin, 180, box.ymax} : box;
  }

 private:
  /// How often the path has crossed the antimeridian eastwards, and degrees. Adding the two up would round.
  using Longitude = std::pair<std::int64_t, double>;

  /// An arc that rises at one end and falls at the other has its circle's highest or lowest point between them.
  void include_summit(const Direction& a, const Direction& b) noexcept {
    const Direction normal = a.cross({b.x - a.x, b.y - a.y, b.z - a.z});  // Precise also where b is close to a.
    const double first_rise = normal.cross(a).z;
    const double last_rise = normal.cross(b).z;
    if (first_rise * last_rise >= 0) return;
    const double summit = std::atan2(std::hypot(normal.x, normal.y), std::abs(normal.z)) / radians_per_degree;
    latitudes_.include(std::copysign(summit, first_rise));
  }

  /// Half the signed area between the next arc and the equator.
  void add_area(double degrees_east, double latitude) noexcept {
    const auto half_tangent = [](double degrees) { return std::tan(degrees * radians_per_degree / 2); };
    const double a = half_tangent(last_latitude_);
    const double b = half_tangent(latitude);
    area_from_equator_ += std::atan2(half_tangent(degrees_east) * (a + b), 1 + a * b);
  }

  Longitude last_;
  Longitude west_;
  Longitude east_;
  double last_latitude_;
  Interval latitudes_;
  double area_from_equator_ = 0;
};

std::optional<BoundingBox> spherical_box(const Part& part) noexcept {
  std::optional<SphericalPath> path;
  for (std::size_t i = 0; i < part.size; ++i) {
    const double longitude = std::remainder(part.at(i, 0), 360);
    const double latitude = part.at(i, 1);
    if (std::isnan(longitude) || !std::isfinite(latitude)) continue;
    if (path) {
      path->go_to(longitude, latitude);
    } else {
      path.emplace(longitude, latitude);
    }
  }
  if (!path) return std::nullopt;
  return path->box(part.type.shape == Shape::polygon);
}

}  // namespace

bool overlaps(std::string_view wkb, const BoundingBox& box, Edges edges) {
  bool is_found = false;
  const Outline outline = for_each_part(wkb, [&](const Part& part) {
    if (is_found || part.is_hole) return;
    const std::optional<BoundingBox> own = edges == Edges::planar ? planar_box(part) : spherical_box(part);
    is_found = own && own->overlaps(box);
  });
  if (!outline.fault.empty()) {
    fail(ErrorKind::invalid_input, "the filter needs geometries, but a value is not ISO WKB: {}", outline.fault);
  }
  return is_found;
}

}  // namespace inlay::geometry
