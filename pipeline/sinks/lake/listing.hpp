#pragma once

#include "pipeline/sinks/common/tables/listing.hpp"

namespace redoflow {

inline connector_listing lake_listing() {
  using enum connector_option::kind;
  constexpr std::string_view heading =
      "Lakes and typed files (-o iceberg:DIR, delta:DIR, parquet:DIR, orc:DIR, avro:DIR, csv:DIR)";
  constexpr unsigned commands = commands_with_tables;
  constexpr std::string_view misplaced =
      "the options for lakes, such as --partition-by, --catalog and --no-journal, need -o iceberg:DIR, -o "
      "delta:DIR or the like";
  return {
      {"iceberg:", "delta:", "parquet:", "orc:", "avro:", "csv:"},
      "lake",
      with_table_options(
          {{heading, "--partition-by", repeated, "SCHEMA.TABLE=day(COLUMN)",
            "Also year, month, hour, or a bare column; repeatable", commands, misplaced},
           {heading, "--no-journal", flag, "", "Keep only the current rows", commands, misplaced},
           {heading, "--retention", duration, "DURATION", "Keep old versions this long (7d)", commands,
            misplaced},
           {heading, "--index-dir", text, "DIR", "Keep the index of the current rows here", commands,
            misplaced},
           {heading, "--iceberg-version", choice, "2|3", "Position deletes, or deletion vectors (2)",
            commands, misplaced},
           {heading, "--catalog", text, "URL", "An Iceberg REST catalog; -o then names its warehouse",
            commands, misplaced},
           {heading, "--catalog-token-file", secret_file, "FILE", "Has its token (REDOFLOW_CATALOG_TOKEN)",
            commands, misplaced},
           {heading, "--catalog-credential-file", secret_file, "FILE",
            "Has CLIENT:SECRET for OAuth2 (REDOFLOW_CATALOG_CREDENTIAL)", commands, misplaced},
           {heading, "--catalog-token-url", text, "URL", "Where OAuth2 gives tokens (the catalog)", commands,
            misplaced},
           {heading, "--catalog-scope", text, "SCOPE", "The scope of OAuth2 (catalog)", commands, misplaced},
           {heading, "--lake-name", text, "NAME", "Tells lakes in one warehouse apart (lake)", commands,
            misplaced}})};
}

}  // namespace redoflow
