#include "columnar/structs.h"

#include "base/bits.h"

namespace inlay {

Array masked(const Array& array, BitSpan is_kept, const AllocatorPtr& allocator) {
  if (array.null_count() == array.length()) return array;
  ArrayParts parts = array.parts();
  BitmapBuilder validity(allocator);
  validity.append(parts.offset, false);
  validity.append_both(is_kept, array.null_count() != 0 ? array.validity() : is_kept);
  parts.validity = validity.finish();
  parts.null_count.reset();
  return Array(std::move(parts));
}

Array field_with_nulls(const Array& parent, std::size_t index, const AllocatorPtr& allocator) {
  return parent.null_count() == 0 ? parent.field(index) : masked(parent.field(index), parent.validity(), allocator);
}

}  // namespace inlay
