inlay_add_layer(compression USES base LIBRARIES Snappy::snappy ZLIB::ZLIB PkgConfig::inlay_codecs)
target_compile_definitions(inlay_compression PRIVATE INLAY_USE_ISAL=$<BOOL:${INLAY_USE_ISAL}>)
