inlay_add_layer(compute USES base columnar io metadata)
inlay_optimise_for_size(bind.cpp column_path.cpp conjuncts.cpp expression.cpp filter_parser.cpp junctions.cpp
                        merge_types.cpp pruning.cpp row_sorter.cpp sort_key.cpp variant_path.cpp)
