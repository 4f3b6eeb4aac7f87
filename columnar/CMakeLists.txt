inlay_add_layer(columnar USES base schema LIBRARIES date::date-tz)
inlay_optimise_for_size(table.cpp variant/fields.cpp variant/sample.cpp)
