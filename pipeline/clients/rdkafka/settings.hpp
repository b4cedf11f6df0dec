// What the user says about Kafka: an address, and librdkafka's properties. No message repeats either as
// it was given, since a password may stand in it.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace redoflow::kafka {

// kafka://HOST:PORT[,HOST:PORT...]/PREFIX
struct address {
  std::string brokers;
  std::string prefix;

  static bool is_one(std::string_view text) { return text.starts_with("kafka://"); }
  // Throws usage_error.
  static address of(std::string_view text);
};

using properties = std::map<std::string, std::string>;

// Both throw usage_error, and replace what `into` has. A file has one NAME=VALUE on each line,
// and may not give a name two values.
void read_property(std::string_view text, std::string_view place, properties& into);
void read_property_file(const std::string& path, properties& into);

struct settings {
  address target;
  properties given;
  int partitions = -1;  // Of the topics that this run creates; -1 leaves it open.
  std::function<void(const std::string&)> warn;

  // For a text of librdkafka or of a broker.
  std::string without_secrets(std::string text) const;
};

}  // namespace redoflow::kafka
