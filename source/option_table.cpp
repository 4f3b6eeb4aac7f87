// Every option that has a name, declared once. Defaults come from the structs that the rows set.

#include "source/option_table.h"

#include <inlay/parquet_schema.h>

#include "base/words.h"
#include "source/format_registry.h"
#include "source/option_members.h"

namespace inlay {
namespace {

using enum OptionType;
using Formats = std::vector<std::string_view>;

/// Collects the rows of one topic after another.
struct TableBuilder {
  std::vector<OptionRow> rows{};
  Topic topic{};
  Formats formats{};

  /// The option sets all the members, and the first gives its default.
  template <class First, class... Others>
  void add(Option option, First& first, Others&... others) {
    option.default_value = load(option, first);
    add_setter(option, [option, &first, &others...](const OptionValue& value) {
      store(option, value, first);
      (store(option, value, others), ...);
    });
  }

  void add_setter(Option option, std::function<void(const OptionValue&)> set) {
    rows.push_back({std::move(option), topic, formats, std::move(set)});
  }
};

void add_reshaping(TableBuilder& table, ScanOptions& scan) {
  table.add({"drop", names, "Leave out these columns; a.b is a struct's field"}, scan.drop);
  table.add({"rename", pairs, "New names for columns, as in old=new"}, scan.rename);
}

void add_take(TableBuilder& table, ScanOptions& scan) {
  const Option number{.name = "take", .type = integer};
  table.add_setter({"take", names, "Only the rows of these numbers, counted from 0, in this order", {}, {}, "N,N"},
                   [&scan, row = OptionRow{number, Topic::selection, {}, {}}](const OptionValue& value) {
                     scan.take.emplace();
                     for (const std::string& item : std::get<std::vector<std::string>>(value)) {
                       scan.take->push_back(std::get<std::int64_t>(row.convert(item)));
                     }
                   });
}

void add_int96_unit(TableBuilder& table, ScanOptions& scan) {
  table.add({"int96_unit",
             text,
             "Read INT96 and ORC timestamps in this unit, dropping what is finer",
             {"s", "ms", "us", "ns"}},
            scan.int96_unit);
}

void add_selection(TableBuilder& table, ScanOptions& scan) {
  table.topic = Topic::selection;
  table.add({"columns", names, "Only these columns, in this order; a.b is a struct's field"}, scan.columns);
  add_reshaping(table, scan);
  table.add({"filter", text, "Only the rows where it holds, as in \"year = 2031 AND x > 0\""}, scan.filter);
  table.add({"offset", integer, "Skip so many of the rows that pass"}, scan.offset);
  table.add({"tail", integer, "Only the last rows that pass"}, scan.tail);
  add_take(table, scan);
  table.add({.name = "limit", .type = integer, .help = "Only the first rows that pass", .letter = 'n'}, scan.limit);
  table.add({"prune", flag, "Skip what statistics and indexes rule out; the rows are the same"}, scan.prune);
  table.add({"strings", text, "The layout of text in batches", {"offsets", "view", "dictionary", "auto"}},
            scan.strings);
  add_int96_unit(table, scan);
  table.add({.name = "batch_rows", .type = integer, .help = "The most rows in a batch", .least = 1}, scan.batch_rows);
  table.add({"read_ahead_bytes", size, "The most memory for batches that are read ahead"}, scan.read_ahead_bytes);
}

void add_schema(TableBuilder& table, Settings& settings) {
  const auto set_schema = [&settings](const SchemaFile& given) {
    if (settings.write.message_type || settings.open.schema) {
      fail(ErrorKind::misuse, "give option `schema` or option `schema_file`, not both");
    }
    if (settings.call != Call::write) settings.open.schema = given.schema;
    // A writer that is given a message type stores no Arrow schema, and would lose a time zone.
    const bool says_all = settings.call == Call::write || to_arrow_schema(given.message_type) == given.schema;
    if (says_all) settings.write.message_type = given.message_type;
  };
  table.add_setter({"schema", text, "The columns and their types, as message-type text", {}, "schema-text"},
                   [=](const OptionValue& value) {
                     const MessageType parsed = parse_schema(std::get<std::string>(value), "schema");
                     set_schema({parsed, to_arrow_schema(parsed)});
                   });
  table.add_setter({"schema_file",
                    text,
                    "A file of message-type text, or an .avsc, Avro or Parquet file, whose schema to take",
                    {},
                    "schema",
                    "FILE"},
                   [=](const OptionValue& value) { set_schema(read_schema_file(std::get<std::string>(value))); });
}

void add_input(TableBuilder& table, Settings& settings) {
  DatasetOptions& open = settings.open;
  table.topic = Topic::input;
  table.add({.name = settings.call == Call::copy ? "input_format" : "format",
             .help = "The input's format; else its extension or content tells",
             .choices = {"parquet", "arrow", "arrow-stream", "avro", "orc", "csv", "tsv", "jsonl", "json"},
             .flag = "from",
             .placeholder = "FORMAT",
             .allows_other_choices = true},
            open.format);
  add_schema(table, settings);
  table.add({"partitioning", text, "The types of a folder's keys, as in year:int32/city:string, or none"},
            open.partitioning);
  table.add({"recursive", flag, "Read the folders inside a folder"}, open.recursive);
  table.add(
      {"ignore_prefixes", texts, "Leave out the files and folders whose names start with these", {}, "ignore-prefix"},
      open.ignore_prefixes);
}

void add_database(TableBuilder& table, DatasetOptions& open) {
  table.topic = Topic::database;
  table.add({"table", text, "The table or view to read, such as orders or sales.orders", {}, {}, "NAME"}, open.table);
  table.add({"query", text, "The SQL whose result to read", {}, {}, "SQL"}, open.query);
  table.add({.name = "connections",
             .type = integer,
             .help = "Read a PostgreSQL table on so many, from one snapshot",
             .least = 1},
            open.connections);
}

/// `type` is what stands before a field's name in a schema.
Field parse_column_type(const std::string& column, const std::string& type) {
  try {
    const Schema parsed = to_arrow_schema(parse_schema(fmt::format("message m {{ optional {} value; }}", type)));
    if (parsed.size() == 1 && parsed[0].name == "value") return {column, parsed[0].type, true, parsed[0].metadata};
    fail(ErrorKind::invalid_input, "expected only a type");
  } catch (const Error& error) {
    const std::string& reason = error.message();
    fail(error.kind(), "option `types` gives {} the type {}: {}", quote(column), quote(type),
         reason.substr(0, reason.find('\n')));
  }
}

/// Each text is a format for all columns, or `COLUMN=FORMAT`.
void add_date_format(TableBuilder& table, TextReadOptions& options) {
  Option option{"date_format", texts, "dmy, mdy, ymd, or a pattern such as %d/%m/%y; for one column, as in born=dmy"};
  std::vector<std::string> present = texts_of(options.date_formats);
  if (!options.date_format.empty()) present.push_back('=' + options.date_format);
  if (!present.empty()) option.default_value = present;
  table.add_setter(std::move(option), [&options](const OptionValue& value) {
    options.date_format.clear();
    options.date_formats.clear();
    for (const std::string& entry : texts_of(value)) {
      const std::size_t sign = entry.find('=');
      const bool has_name = sign != std::string::npos && entry.find('%') > sign;
      const std::string format = has_name ? entry.substr(sign + 1) : entry;
      if (has_name && sign != 0) {
        options.date_formats.emplace_back(entry.substr(0, sign), format);
      } else if (!std::exchange(options.date_format, format).empty()) {
        fail(ErrorKind::invalid_input,
             "option `date_format` takes one format for all columns, and others as in born=dmy");
      }
    }
  });
}

void add_text_input(TableBuilder& table, TextReadOptions& options, Call call) {
  table.topic = Topic::text_input;
  table.formats = {"csv", "tsv"};
  table.add({"separator", character, "What stands between cells: a character, tab or none"}, options.separator);
  table.add({"quotes", flag, "Let a double quote at the start of a cell enclose it"}, options.quotes);
  table.add({"escapes",
             text,
             "What backslashes do: nothing, as in Spark's quotes, or as in a database's dump",
             {"none", "quoted", "dump"}},
            options.escapes);
  table.add({"comment", text, "Skip the lines that start with this, or none"}, options.comment);
  table.add({"null_values", texts, "Cells that stand for null", {}, "null"}, options.null_values);
  table.add({"pad_rows", flag, "Fill short rows with nulls"}, options.pad_rows);
  table.formats = {"jsonl", "json"};
  table.add({"rows_at", text, "The dotted path to the array of rows in a JSON document"}, options.rows_at);
  table.add({"row_column", text, "Read each row of JSON whole, as one Variant column of this name", {}, {}, "NAME"},
            options.row_column);
  table.formats = {"csv", "tsv", "jsonl", "json"};
  table.add({"header", flag, "Take the first row as the columns' names; else the rows tell"}, options.header);
  table.add({"skip_lines", integer, "The lines to drop from the top of each file"}, options.skip_lines);
  table.add({"encoding", text, "A name such as windows-1252 or shift_jis; else UTF-8"}, options.encoding);
  // A split has its schema already.
  if (call != Call::split) {
    table.add_setter({"types", pairs, "The types of some columns, as in zip=string; the rest are inferred", {}, "type"},
                     [&options](const OptionValue& value) {
                       options.types.clear();
                       for (const auto& [column, type] : std::get<Metadata>(value)) {
                         options.types.push_back(parse_column_type(column, type));
                       }
                     });
  }
  add_date_format(table, options);
  table.add(
      {"epoch", text, "The unit of numbers in timestamp and date columns, counted from 1970", {"s", "ms", "us", "ns"}},
      options.epoch);
  table.add({"timezone", text, "The zone of times that state none, such as Europe/Oslo"}, options.timezone);
  table.add({"decimal_mark", character, "What stands before a number's fraction", {".", ","}}, options.decimal_mark);
  table.formats = {};
}

/// The options of a whole Parquet file that one column can have too. `Struct` is WriteOptions or ColumnOptions.
template <class Struct>
void add_chunk_options(TableBuilder& table, Struct& options) {
  table.add({"encodings",
             text,
             "With compact, delta and byte-stream-split are weighed too; with newest, also ALP",
             {"portable", "compact", "newest"}},
            options.encodings);
  table.add({"dictionary", flag, "Weigh dictionary encoding"}, options.dictionary);
  table.add({"dictionary_bytes", size, "The size at which a dictionary stops growing"}, options.dictionary_bytes);
  table.add({.name = "page_rows", .type = integer, .help = "The most rows in a page", .least = 1}, options.page_rows);
  table.add({"page_bytes", size, "About the most bytes in a page, before compression"}, options.page_bytes);
  table.add({"statistics", flag, "Record bounds and null counts"}, options.statistics);
  table.add({"bloom_false_positive_rate", number, "The rate that bloom filters are sized for"},
            options.bloom_false_positive_rate);
}

/// `Struct` is DatasetWriteOptions or ColumnOptions.
template <class Struct>
void add_compression(TableBuilder& table, Struct& options) {
  table.add({"compression",
             text,
             "The codec; else snappy for Parquet, Avro and ORC, and none for others",
             {"uncompressed", "snappy", "gzip", "zstd", "lz4", "brotli", "none"}},
            options.compression);
  table.add({.name = "compression_level", .type = integer, .help = "The codec's level", .least = -(1 << 17)},
            options.compression_level);
}

/// `key` is `COLUMN:OPTION`.
ColumnOptions parse_column_option(const std::string& key, const std::string& value) {
  const std::size_t colon = key.rfind(':');
  if (colon == std::string::npos) {
    fail(ErrorKind::invalid_input, "option `column_options` takes keys such as price:compression, not {}", quote(key));
  }
  ColumnOptions column{.column = key.substr(0, colon)};
  TableBuilder table;
  add_compression(table, column);
  add_chunk_options(table, column);
  // In the order of the format's numbers, where 1 is unused. The writer refuses the encodings that are only read.
  table.add({"encoding",
             text,
             "The encoding to use without measuring",
             {"plain", "plain", "plain_dictionary", "rle", "bit_packed", "delta_binary_packed",
              "delta_length_byte_array", "delta_byte_array", "rle_dictionary", "byte_stream_split", "alp"}},
            column.encoding);
  const OptionRow& row = row_named(table.rows, key.substr(colon + 1));
  row.set(row.convert(value));
  return column;
}

/// Each text is one key, or several with commas between them.
void add_sort_keys(TableBuilder& table, std::string_view name, std::string_view help, std::vector<SortKey>& keys) {
  table.add_setter({.name = name, .type = texts, .help = help, .placeholder = "KEYS"},
                   [&keys](const OptionValue& value) {
                     keys.clear();
                     for (const std::string& list : texts_of(value))
                       std::ranges::move(parse_sort_keys(list), std::back_inserter(keys));
                   });
}

void add_file_layout(TableBuilder& table, DatasetWriteOptions& write) {
  add_sort_keys(table, "sort_by", "Sort the rows, within each partition, as in \"symbol, time desc\"", write.sort_by);
  table.add({"max_file_bytes", size, "Write a folder of files of about this size", {}, "max-file-size"},
            write.max_file_bytes);
  table.add({"sync", flag, "Wait for the disk, so that a power cut cannot damage the output"}, write.sync);
  add_compression(table, write);
}

void add_output(TableBuilder& table, DatasetWriteOptions& write) {
  table.topic = Topic::output;
  table.add({.name = "format",
             .help = "The output's format; else its extension tells, or it is Parquet",
             .choices = {"parquet", "arrow", "arrow-stream", "avro", "orc", "csv", "tsv", "jsonl", "json",
                         "spreadsheet", "table"},
             .flag = "to",
             .placeholder = "FORMAT",
             .allows_other_choices = true},
            write.format);
  table.add(
      {.name = "if_exists",
       .help = "What to do if the destination holds data; replace_file refuses only a folder",
       .choices = {"refuse", "append", "replace", "replace_file", "replace_partitions"},
       .shorthands = {{"force", "replace", "Replace the output if it exists", 'f'},
                      {"append", "append", "Add to the Parquet file or the folder that exists, under its schema"},
                      {"replace-partitions", "replace_partitions", "Replace only the partitions that get new rows"}}},
      write.if_exists);
  table.add({"partition_by", names, "Write a folder of key=value folders, by columns or by times such as month(t)"},
            write.partition_by);
  add_file_layout(table, write);
  table.add({"memory_budget", size, "The memory for all partitions of a folder together"}, write.memory_budget);
  table.add({.name = "max_open_files", .type = integer, .help = "The most files of a folder open at once", .least = 1},
            write.max_open_files);
  table.formats = {"parquet", "arrow", "arrow-stream"};
  table.add({"keep_unused_entries", flag, "Also store the dictionary entries that no row uses"},
            write.parquet.keep_unused_entries, write.keep_unused_entries);
  table.formats = {"csv", "tsv", "spreadsheet", "table"};
  table.add({"write_header", flag, "Begin text with a line of column names", {}, "names"}, write.header);
}

/// In a copy, `separator` and `null_values` are the input's.
void add_csv_output(TableBuilder& table, DatasetWriteOptions& write, Call call) {
  const bool is_copy = call == Call::copy;
  table.formats = {"csv", "tsv", "spreadsheet"};
  table.add({is_copy ? "write_separator" : "separator", character, "What stands between the cells of the output"},
            write.separator);
  table.add_setter({is_copy ? "write_null" : "null_values",
                    is_copy ? text : texts,
                    "What stands for null in the output; else an empty cell",
                    {},
                    is_copy ? "" : "null"},
                   [&write](const OptionValue& value) {
                     const std::vector<std::string> given = texts_of(value);
                     if (given.size() > 1)
                       fail(ErrorKind::invalid_input, "for output, option `null_values` takes one text");
                     write.null_text = given.empty() ? "" : given[0];
                   });
}

void add_parquet_output(TableBuilder& table, WriteOptions& parquet) {
  table.topic = Topic::parquet_output;
  table.formats = {"parquet"};
  table.add({.name = "row_group_rows", .type = integer, .help = "The most rows in a row group", .least = 1},
            parquet.row_group_rows);
  table.add({"row_group_bytes", size, "About the most bytes in a row group, as stored"}, parquet.row_group_bytes);
  add_chunk_options(table, parquet);
  table.add({"bloom_filters", names, "The columns that get a bloom filter", {}, "bloom-filter"}, parquet.bloom_filters);
  table.add({"statistics_bytes", size, "Longer bounds of text are shortened to this"}, parquet.statistics_bytes);
  table.add({"page_index", flag, "Write the page index"}, parquet.page_index);
  table.add({"shredding", flag, "Give the frequent paths of a Variant columns of their own"}, parquet.shredding);
  table.add({"page_version", text, "The kind of data page", {"v1", "v2"}}, parquet.page_version);
  table.add({"arrow_schema", flag, "Store the Arrow schema in the footer"}, parquet.arrow_schema);
  table.add({"metadata", pairs, "Keys and values for the footer"}, parquet.metadata);
  add_sort_keys(table, "sorting_columns", "Check and record the order that the rows come in", parquet.sorting_columns);
  table.add_setter(
      {"column_options", pairs, "Options for one column, as in price:compression=zstd", {}, "column-option"},
      [&parquet](const OptionValue& value) {
        for (const auto& [key, setting] : std::get<Metadata>(value)) {
          parquet.columns.push_back(parse_column_option(key, setting));
        }
      });
}

/// Reading and writing share these.
void add_keys(TableBuilder& table, Decryption& reading, Encryption& writing) {
  table.topic = Topic::keys;
  table.formats = {};
  Option key_file{"key_file", text, "A JSON object of key names and hexadecimal keys", {}, {}, "FILE"};
  key_file.default_value = load(key_file, reading.keys.file());
  table.add_setter(std::move(key_file), [&reading, &writing](const OptionValue& value) {
    reading.keys = Keys::from_file(std::get<std::string>(value));
    writing.keys = reading.keys;
  });
  table.add({"aad_prefix", text, "The identity that encrypted files are written with, and must have"},
            reading.aad_prefix, writing.aad_prefix);
}

void add_encryption(TableBuilder& table, Encryption& encryption) {
  table.topic = Topic::encryption;
  table.formats = {"parquet"};
  table.add({"footer_key", text, "Encrypt the output with the key of this name", {}, {}, "NAME"},
            encryption.footer_key);
  table.add({"column_keys", pairs, "Encrypt only these columns, each with its key, as in ssn=pii", {}, "column-key"},
            encryption.column_keys);
  table.add({"plaintext_footer", flag, "Sign the footer and leave it readable"}, encryption.plaintext_footer);
  table.add({"cipher", text, "With aes_gcm_ctr, pages are not authenticated", {"aes_gcm", "aes_gcm_ctr"}},
            encryption.cipher);
  table.add({"store_aad_prefix", flag, "Store the AAD prefix in the file"}, encryption.store_aad_prefix);
  table.add({"wrap_keys", flag, "Use new keys for each file, wrapped by the named ones as in pyarrow and Spark"},
            encryption.wrap_keys);
  table.formats = {};
  table.add({"decrypt", flag, "Write the rows of encrypted files in the clear"}, encryption.decrypt);
}

/// The options that formats from outside the library declare. `Struct` is DatasetOptions or DatasetWriteOptions.
template <class Struct>
void add_declared_options(TableBuilder& table, Struct& options, std::vector<Option> (FileFormat::*declared)() const) {
  table.formats = {};
  const source::FormatRegistry formats(options.formats, {});
  for (const FileFormatPtr& format : formats.added()) {
    for (Option& option : std::invoke(declared, format)) {
      const std::string name(option.name);
      if (options.format_options.contains(name)) option.default_value = options.format_options[name];
      table.add_setter(option, [&options, name](const OptionValue& value) { options.format_options[name] = value; });
    }
  }
}

void add_resources(TableBuilder& table, Settings& settings) {
  Limits& reading = settings.open.limits;
  Limits& text_reading = settings.open.text.limits;
  Limits& writing = settings.write.parquet.limits;
  const auto add_limit = [&](Option option, auto Limits::* limit) {
    table.add(std::move(option), reading.*limit, text_reading.*limit, writing.*limit);
  };
  table.topic = Topic::resources;
  table.formats = {};
  table.add({"threads", integer, "The most threads to use; 0 is one for each core"}, settings.open.threads,
            settings.scan.threads, settings.write.threads);
  table.add({"memory_limit", size, "The most memory to hold; a sort keeps the other rows on disk"},
            settings.open.memory_limit, settings.write.memory_limit);
  if (settings.call != Call::write && settings.call != Call::compact) {
    table.add({"verify_checksums", flag, "Check the checksums that files have"}, settings.open.verify_checksums);
  }
  add_limit({"max_record_bytes", size, "The largest row; for text, 64MiB unless given", {}, "max-row-bytes"},
            &Limits::max_record_bytes);
  add_limit({"max_page_bytes", size, "The largest page"}, &Limits::max_page_bytes);
  add_limit({"max_footer_bytes", size, "The largest footer"}, &Limits::max_footer_bytes);
  add_limit({"max_columns", integer, "The most columns"}, &Limits::max_columns);
  add_limit({"max_nesting", integer, "The deepest nesting"}, &Limits::max_nesting);
}

}  // namespace

std::vector<OptionRow> option_table(Settings& settings) {
  TableBuilder table;
  const Call call = settings.call;
  if (call == Call::read || call == Call::copy) {
    add_selection(table, settings.scan);
    add_input(table, settings);
    add_database(table, settings.open);
    table.topic = Topic::bad_rows;
    table.add({"bad_rows", text, "Go on past bad rows of text or databases, and list them here", {}, {}, "FILE"},
              settings.bad_rows);
    table.add({"max_bad_rows", integer, "Stop at more bad rows than this"}, settings.max_bad_rows);
  }
  if (call == Call::compact) {
    table.topic = Topic::selection;
    add_int96_unit(table, settings.scan);
    table.topic = Topic::output;
    add_file_layout(table, settings.write);
    add_parquet_output(table, settings.write.parquet);
  } else if (call != Call::write) {
    add_text_input(table, settings.open.text, call);
    table.topic = Topic::input;
    add_declared_options(table, settings.open, &FileFormat::options);
  }
  if (call == Call::write || call == Call::copy) {
    add_output(table, settings.write);
    add_csv_output(table, settings.write, call);
    add_declared_options(table, settings.write, &FileFormat::write_options);
    add_parquet_output(table, settings.write.parquet);
  }
  if (call == Call::write) {
    add_schema(table, settings);
    table.topic = Topic::selection;
    table.formats = {};
    add_reshaping(table, settings.scan);
  }
  add_keys(table, settings.open.decryption, settings.write.parquet.encryption);
  if (call != Call::read && call != Call::split) add_encryption(table, settings.write.parquet.encryption);
  add_resources(table, settings);
  return std::move(table.rows);
}

}  // namespace inlay
