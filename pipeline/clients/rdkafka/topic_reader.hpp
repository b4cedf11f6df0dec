// Reads the committed messages of one of redoflow's own topics, which have one partition. It joins no group.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "pipeline/clients/rdkafka/client.hpp"

namespace redoflow::kafka {

// Every call throws `failure`.
class topic_reader {
 public:
  topic_reader(const settings& chosen, std::string name);
  topic_reader(const topic_reader&) = delete;
  topic_reader& operator=(const topic_reader&) = delete;
  ~topic_reader() { stop(); }

  const std::string& name() const { return name_; }
  // The first offset, and the one after the last.
  std::pair<std::int64_t, std::int64_t> extent() const;
  void seek(std::int64_t offset);
  // Null at the end. A later call sees what has come since.
  message_ptr next();

 private:
  void stop();

  std::string name_;
  client client_;
  topic_ptr topic_;
  std::int64_t offset_ = RD_KAFKA_OFFSET_BEGINNING;
  bool is_fetching_ = false;
};

}  // namespace redoflow::kafka
