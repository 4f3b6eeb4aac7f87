inlay_add_layer(dataset USES avro base compute io ipc metadata parquet source text SMALL EXCEPT partitioner.cpp time_key.cpp)
