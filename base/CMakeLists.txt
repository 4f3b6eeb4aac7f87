inlay_add_layer(base LIBRARIES Threads::Threads Iconv::Iconv fmt::fmt simdjson::simdjson PkgConfig::inlay_hwy)
target_include_directories(inlay_base SYSTEM PUBLIC ${inlay_system_includes})
# Kernels are built for AVX2, NEON and the baseline. The later SSE sets gain too little for their size. AVX-512, whose
# many kinds have the bits below AVX2's, and SVE stay off until they have been tested and measured on CPUs that have them.
set(disabled_targets "HWY_SSSE3|HWY_SSE4|(HWY_AVX2-1)|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128")
target_compile_definitions(inlay_base PUBLIC XXH_INLINE_ALL "HWY_DISABLED_TARGETS=(${disabled_targets})")
inlay_optimise_for_size(cgroup.cpp words.cpp)
