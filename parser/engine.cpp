#include "parser/engine.hpp"

#include <algorithm>
#include <utility>

#include "grammar/quote_repair.hpp"

namespace redoflow {
namespace {
using grammar::spelling;

constexpr std::uint64_t stamp_step = std::uint64_t{1} << 16;

operation operation_of(grammar::verb action) {
  switch (action) {
    case grammar::verb::insert: return operation::insert;
    case grammar::verb::remove: return operation::remove;
    case grammar::verb::lock: return operation::select_for_update;
    default: return operation::update;
  }
}

}  // namespace

parse_failure describe_syntax_error(const grammar::syntax_error& error, std::string_view sql) {
  const bool truncated = scan::trim(sql.substr(error.offset)).empty();
  parse_failure failure = {truncated ? failure_cause::truncated : failure_cause::unexpected_text,
                           error.offset, std::string(error.expected)};
  failure.cure = truncated
                     ? "the text ends early, so check that the export has the CSF column and whole values"
                     : "check that this is SQL_REDO as LogMiner wrote it";
  return failure;
}

engine::engine(parser_options options, dictionary tables, grammar::reader_settings settings)
    : options_(std::move(options)),
      tables_(std::move(tables)),
      kernel_(*settings.kernel),
      reader_(settings),
      values_(options_, reader_.memory()) {}

void engine::set_dictionary(dictionary tables) {
  tables_ = std::move(tables);
  ++dictionary_epoch_;
}

std::optional<parse_failure> engine::parse(std::string_view sql, record& out, std::string_view pdb) {
  out = {};
  if (std::optional<parse_failure> failure = read_statement(sql, pdb, out.repaired)) return failure;
  table_plan& plan = plan_for(*reader_.result().table);
  try {
    build_record(plan, out);
    return std::nullopt;
  } catch (const value_error& error) {
    return describe(error, plan);
  }
}

std::optional<parse_failure> engine::parse_keeping_all(std::string_view sql, record& out,
                                                       std::string_view pdb) {
  keeps_all_ = true;
  kept_failure_.reset();
  std::optional<parse_failure> failure = parse(sql, out, pdb);
  keeps_all_ = false;
  return kept_failure_ ? kept_failure_ : failure;
}

parse_failure engine::describe(const value_error& error, const table_plan& plan) const {
  const std::string_view cure = error.cure.empty()
                                    ? "check the value at the source, and the column's type in the dictionary"
                                    : error.cure;
  const std::string& column = plan.columns[plan.plans[current_->column].column].name;
  return {failure_cause::bad_value, current_->offset, std::string(error.expected),
          std::string(cure),        plan.name,        column};
}

std::optional<parse_failure> engine::read_statement(std::string_view sql, std::string_view pdb,
                                                    bool& repaired) {
  const std::optional<grammar::syntax_error> error = reader_.read(sql, pdb);
  if (!error) return std::nullopt;

  parse_failure failure = describe_syntax_error(*error, sql);
  if (sql.substr(0, error->offset).find('\'') != std::string_view::npos) {
    failure.cure += options_.repair_quotes
                        ? "; --repair-quotes found no single reading"
                        : "; if a value's quotes were not doubled, --repair-quotes can recover it";
  }
  if (const grammar::table_memory* memory = reader_.result().table) {
    const table_plan& plan = plan_for(*memory);
    failure.table = plan.name;
    if (error->column != 0) failure.column = plan.columns[plan.plans[error->column].column].name;
  }
  if (std::optional<std::string> text = options_.repair_quotes ? grammar::repair_quotes(sql) : std::nullopt) {
    repaired_sql_ = std::move(*text);
    repaired = !reader_.read(repaired_sql_, pdb);
    if (repaired) return std::nullopt;
  }
  return failure;
}

table_plan& engine::plan_for(const grammar::table_memory& memory) {
  if (plans_generation_ != reader_.memory().generation()) plans_.clear();
  plans_generation_ = reader_.memory().generation();
  if (memory.slot >= plans_.size()) plans_.resize(memory.slot + 1);

  std::shared_ptr<table_plan>& plan = plans_[memory.slot];
  if (!plan || plan->dictionary_epoch != dictionary_epoch_) {
    const grammar::qualified_name spelled = grammar::split_table_name(memory.quoted_name);
    table_name name = {memory.scope, std::string(spelled.schema), std::string(spelled.name)};
    std::shared_ptr<const table> definition = find_definition(tables_, name);
    if (!plan || plan->definition != definition) {
      plan = std::make_shared<table_plan>();
      plan->options = &options_;
      static_cast<relation&>(*plan) = {
          std::move(name), std::move(definition), {}, memory.slot, ++plan_serial_};
    }
    plan->dictionary_epoch = dictionary_epoch_;
  }
  if (plan->plans.size() != memory.quoted_columns.size()) plan->catch_up(memory);
  return *plan;
}

void engine::build_record(table_plan& plan, record& out) {
  const grammar::dml_statement& statement = reader_.result();
  values_.begin_record();
  has_unavailable_ = false;
  out.op = operation_of(statement.action);
  out.row_id = statement.row_id;

  // The where clause comes last, so that overlay() finds its positions in `seen`.
  type_list(plan, statement.assigned, assigned_);
  type_list(plan, statement.where, before_);
  out.before = before_.fields();
  out.after = assigned_.fields();
  if (out.op == operation::update) {
    overlay(plan);
    out.after = after_.fields();
    out.changed = changed_;
  }
  out.table = &plan;
  out.has_unavailable = has_unavailable_;
  out.lost_time_of_day = values_.lost_time_of_day();
  out.lost_region = values_.lost_region();
}

// Two passes. The first passes on the values that are their own canonical text, without a branch on their
// kind; the second converts the rest.
void engine::type_list(table_plan& plan, std::span<grammar::item> items, field_list& out) {
  out.size = 0;
  const std::uint64_t stamp = list_stamp_ += stamp_step;
  if (items.empty()) return;
  const scan::padded_text text = reader_.result().text;
  kernel_.classify(text, items);
  out.make_room(items.size());
  if (deferred_.size() < items.size()) deferred_.resize(items.size());

  const column_plan* const plans = plan.plans.data();
  std::uint64_t* const seen = plan.seen.data();
  field* const fields = out.storage.data();
  deferred_value* deferred = deferred_.data();
  std::size_t count = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const grammar::item value = items[i];
    const column_plan how = plans[value.column];
    if (seen[how.column] >= stamp || (how.hidden && !keeps_all_ && !how.misplaced)) [[unlikely]] {
      if (!how.hidden) check_repeat(plan, items, i);
      continue;
    }
    seen[how.column] = stamp + count;

    const unsigned is_null = value.form == spelling::null;
    const unsigned is_quoted = value.form == spelling::quoted;
    const unsigned is_number = unsigned{how.takes_number} &
                               (is_quoted | unsigned{value.form == spelling::bare_number}) &
                               unsigned{(value.traits & grammar::trait::json_number) != 0};
    const unsigned is_text = unsigned{how.takes_text} & is_quoted & unsigned{value.size != 0} &
                             unsigned{(value.traits & grammar::trait::doubled_quotes) == 0};
    const auto kind = static_cast<value_kind>(is_number * static_cast<unsigned>(value_kind::decimal) +
                                              is_text * static_cast<unsigned>(value_kind::text));
    fields[count] = {text.at(value.offset), value.size, how.column, kind,
                     ((value.traits & grammar::trait::short_and_plain) | is_null) != 0};
    *deferred = {static_cast<std::uint16_t>(i), static_cast<std::uint16_t>(count++)};
    deferred += ((is_null | is_number | is_text) ^ 1U) | unsigned{how.misplaced};
  }
  out.size = count;
  for (const deferred_value* next = deferred_.data(); next != deferred; ++next) {
    convert(plan, items[next->item], fields[next->field]);
  }
}

void engine::convert(const table_plan& plan, const grammar::item& value, field& out) {
  const column_plan how = plan.plans[value.column];
  current_ = &value;
  if (how.misplaced) {
    throw value_error{
        "a column name, since the stored order of this table's columns is not known",
        "give a dictionary with SEGMENT_COLUMN_ID, exported after any DDL that could not be followed"};
  }
  typed_value typed;
  try {
    typed = values_.read(value, out.text(), how.type, how.by_position);
  } catch (const value_error& error) {
    if (!keeps_all_) throw;
    if (!how.hidden && !kept_failure_) kept_failure_ = describe(error, plan);
    typed = {value_kind::text, out.text()};
  }
  has_unavailable_ = has_unavailable_ || typed.kind == value_kind::unavailable;
  out = {typed.text.data(), static_cast<std::uint32_t>(typed.text.size()), out.column, typed.kind,
         typed.short_and_plain};
}

// A column may stand twice in a list only with the same value.
void engine::check_repeat(const table_plan& plan, std::span<const grammar::item> items, std::size_t index) {
  const grammar::dml_statement& statement = reader_.result();
  current_ = &items[index];
  const grammar::item& first = *std::find_if(items.begin(), items.end(), [&](const grammar::item& each) {
    return plan.plans[each.column].column == plan.plans[current_->column].column;
  });
  if (first.form != current_->form || first.mask != current_->mask ||
      statement.text_of(first) != statement.text_of(*current_)) {
    throw value_error{"one value for each column", "check that this is SQL_REDO as LogMiner wrote it"};
  }
}

void engine::overlay(table_plan& plan) {
  after_.make_room(before_.size + assigned_.size);
  after_.size =
      std::copy_n(before_.storage.begin(), before_.size, after_.storage.begin()) - after_.storage.begin();
  changed_.clear();
  for (const field& value : assigned_.fields()) {
    const std::uint64_t seen = plan.seen[value.column];
    const std::size_t index = seen >= list_stamp_ ? seen - list_stamp_ : after_.size++;
    after_.storage[index] = value;
    changed_.push_back(index);
  }
}

parser::parser(const parser_options& options, dictionary tables)
    : engine_(std::make_unique<engine>(options, std::move(tables))) {}
parser::parser(parser&&) noexcept = default;
parser& parser::operator=(parser&&) noexcept = default;
parser::~parser() = default;

std::optional<parse_failure> parser::parse(std::string_view sql, record& out, std::string_view pdb) {
  return engine_->parse(sql, out, pdb);
}

}  // namespace redoflow
