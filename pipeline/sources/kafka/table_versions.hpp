// A worker's dictionary, which it makes from the versions that the raw rows name.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "pipeline/clients/rdkafka/table_version.hpp"
#include "pipeline/clients/rdkafka/topic_reader.hpp"

namespace redoflow::kafka {

class table_versions {
 public:
  struct entry {
    table_version version;
    std::shared_ptr<const table> installed;  // The dictionary's own copy, when it was last put there.
  };

  table_versions(const settings& chosen, std::string topic_name) : reader_(chosen, std::move(topic_name)) {}

  // Throws run_failure.
  entry& find(std::string_view id);
  // Makes the dictionary say what the version says.
  void install(entry& wanted);

  const dictionary& tables() const { return tables_; }
  std::uint64_t version() const { return version_; }

 private:
  topic_reader reader_;
  std::map<std::string, std::string, std::less<>> unopened_;
  std::map<std::string, entry, std::less<>> entries_;
  dictionary tables_;
  std::uint64_t version_ = 1;
};

}  // namespace redoflow::kafka
