// The edge of the C interface: checks pointers, and turns each exception into a status and a message.
#include "redoflow/redoflow.h"

#include <cxxabi.h>

#include <new>
#include <stdexcept>

#include "pipeline/base/errors.hpp"
#include "tools/bindings/c/batch_parser.hpp"
#include "tools/bindings/c/change_batch.hpp"

struct redoflow_parser {
  redoflow::c::batch_parser parser;
  std::string message;
  bool lacks_memory = false;  // A flag, since storing that message would allocate.
};

namespace redoflow::c {
namespace {

template <typename Work>
redoflow_status try_work(redoflow_parser& handle, const Work& work) {
  const auto fail = [&](redoflow_status status, const std::exception& error) {
    handle.message = printable(error.what());
    return status;
  };
  try {
    for (const std::string& warning : work(handle.parser)) handle.message += printable(warning) + '\n';
    return REDOFLOW_OK;
  } catch (const cannot_open& error) {
    return fail(REDOFLOW_CANNOT_OPEN, error);
  } catch (const std::invalid_argument& error) {
    return fail(REDOFLOW_BAD_ARGUMENT, error);
  } catch (const std::runtime_error& error) {
    return fail(REDOFLOW_BAD_INPUT, error);
  } catch (const std::logic_error& error) {
    return fail(REDOFLOW_INTERNAL_ERROR, error);
  }
}

template <typename Work>
redoflow_status guarded(redoflow_parser* handle, const Work& work) {
  if (handle == nullptr) return REDOFLOW_BAD_ARGUMENT;
  handle->message.clear();
  handle->lacks_memory = false;
  try {
    return try_work(*handle, work);
  } catch (const std::bad_alloc&) {
    handle->lacks_memory = true;
    return REDOFLOW_NO_MEMORY;
  } catch (const abi::__forced_unwind&) {
    throw;  // pthread_cancel, which aborts the process when it is caught.
  } catch (...) {
    return REDOFLOW_INTERNAL_ERROR;
  }
}

void require(bool is_given, const char* name) {
  if (!is_given) throw std::invalid_argument(std::string(name) + " is a null pointer");
}

void require(redoflow_text text, const char* name) { require(text.data != nullptr || text.size == 0, name); }

template <typename Parts, typename Read>
redoflow_status read_field(const redoflow_field* given, Parts* out, const Read& read) {
  if (given == nullptr || given->data == nullptr || out == nullptr) return REDOFLOW_BAD_ARGUMENT;
  try {
    *out = read(field{given->data, given->size, given->column, static_cast<value_kind>(given->kind)});
    return REDOFLOW_OK;
  } catch (const std::bad_alloc&) {
    return REDOFLOW_NO_MEMORY;
  } catch (...) {
    return REDOFLOW_BAD_ARGUMENT;
  }
}

}  // namespace
}  // namespace redoflow::c

using namespace redoflow::c;

const char* redoflow_version() { return REDOFLOW_VERSION; }

redoflow_parser* redoflow_new() { return new (std::nothrow) redoflow_parser; }

void redoflow_free(redoflow_parser* parser) { delete parser; }

const char* redoflow_message(const redoflow_parser* parser) {
  if (parser == nullptr) return "the parser is a null pointer";
  return parser->lacks_memory ? "out of memory. Cure: give smaller batches." : parser->message.c_str();
}

redoflow_status redoflow_set_option(redoflow_parser* parser, const char* name, const char* value) {
  return guarded(parser, [&](batch_parser& self) {
    require(name != nullptr, "the option's name");
    require(value != nullptr, "the option's value");
    self.set_option(name, value);
    return batch_parser::warnings();
  });
}

redoflow_status redoflow_load_dictionary(redoflow_parser* parser, const char* path) {
  return guarded(parser, [&](batch_parser& self) {
    require(path != nullptr, "the path");
    return self.load_dictionary(path);
  });
}

redoflow_status redoflow_follow_ddl(redoflow_parser* parser, redoflow_statement ddl, redoflow_text owner) {
  return guarded(parser, [&](batch_parser& self) {
    for (const redoflow_text& text : {ddl.sql, ddl.pdb, owner}) require(text, "a text with a size");
    return self.follow_ddl(view_of(ddl.sql), view_of(ddl.pdb), view_of(owner));
  });
}

redoflow_status redoflow_parse(redoflow_parser* parser, const redoflow_statement* statements, size_t count,
                               const redoflow_change* const** changes) {
  if (changes != nullptr) *changes = nullptr;
  return guarded(parser, [&](batch_parser& self) {
    require(changes != nullptr, "the place for the changes");
    require(statements != nullptr || count == 0, "the array of statements");
    const std::span batch(statements, count);
    for (const redoflow_statement& each : batch) {
      for (const redoflow_text& text : {each.sql, each.pdb}) require(text, "a text with a size");
    }
    *changes = self.parse(batch);
    return batch_parser::warnings();
  });
}

redoflow_status redoflow_as_double(const redoflow_field* field, double* out) {
  return read_field(field, out, [](const redoflow::field& value) { return value.as_double(); });
}

redoflow_status redoflow_as_timestamp(const redoflow_field* field, redoflow_timestamp* out) {
  return read_field(field, out, [](const redoflow::field& value) {
    const redoflow::timestamp time = value.as_timestamp();
    return redoflow_timestamp{
        time.year,   time.month,  time.day,        time.hour,
        time.minute, time.second, time.nanosecond, time.offset_minutes.value_or(REDOFLOW_UNKNOWN)};
  });
}

redoflow_status redoflow_as_interval(const redoflow_field* field, redoflow_interval* out) {
  return read_field(field, out, [](const redoflow::field& value) {
    const redoflow::interval length = value.as_interval();
    return redoflow_interval{length.months, length.seconds, length.nanoseconds};
  });
}
