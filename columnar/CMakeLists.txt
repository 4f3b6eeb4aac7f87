inlay_add_layer(columnar USES base encoding schema)
inlay_optimise_for_size(data_type.cpp names.cpp table.cpp variant/fields.cpp variant/sample.cpp)
