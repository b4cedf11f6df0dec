#include "tests/pipeline/engine/history_model.hpp"

#include <algorithm>

#include "tests/pipeline/engine/history_large_values.hpp"
#include "tests/pipeline/engine/history_session.hpp"
#include "tests/pipeline/engine/history_tables.hpp"

namespace redoflow::testing {
namespace {

using namespace model;

class database {
 public:
  database(std::uint64_t seed, const history_options& options)
      : random_(seed),
        options_(options),
        row_id_terms_(seed % 2 == 0),
        delimiter_(seed % 3 != 0),
        is_self_contained_(seed % 4 < 2) {}

  history play() {
    for (const auto& definition : tables_) out_.tables.put(definition);
    note(row_id_terms_ ? "ROWID terms" : "no ROWID terms");
    session long_lived = begin();
    std::vector<session> sessions;
    for (int left = options_.steps; left > 0; --left) {
      if (random_.one_in(150)) add_column();
      if (random_.one_in(12)) advance(long_lived);
      if (sessions.empty() || (sessions.size() < 5 && random_.one_in(10))) sessions.push_back(begin());
      const auto chosen = sessions.begin() + random_.below(sessions.size());
      if (!chosen->pending.empty() || !random_.one_in(9)) {
        advance(*chosen);
        continue;
      }
      if (sessions.size() > 1) note("interleaving");
      finish(*chosen, random_.one_in(5) ? rollback : commit);
      sessions.erase(chosen);
    }
    if (long_lived.steps.size() > 5) note("long-lived transaction");
    finish(long_lived, commit);
    for (auto& open : sessions) leave_open(open);
    if (!options_.control_rows)
      std::sort(out_.changes.begin(), out_.changes.end(),
                [](const auto& a, const auto& b) { return a.first_row < b.first_row; });
    for (auto definition : tables_) {
      definition.columns[1] = make_column("CODE", "VARCHAR2");
      out_.lenient_tables.put(definition);
    }
    out_.ledger[counter::read] = out_.rows.size();
    return std::move(out_);
  }

 private:
  void note(const std::string& feature) { out_.features.insert(feature); }

  session begin() {
    session made;
    made.number = ++transactions_;
    made.xid = fmt::format("{:02X}001B00{:02X}{:02X}0000", 1 + made.number % 9, made.number % 256,
                           made.number / 256);
    write_control(made, start, "set transaction read write;");
    return made;
  }

  void write_control(const session& by, code what, const char* sql) {
    if (!options_.control_rows) return;
    write_row(by, {what, sql});
    ++out_.ledger[counter::control];
  }

  void write_row(const session& by, dump_row row) {
    scn_ += random_.below(3);
    row.scn = scn_;
    row.time = fmt::format("2031-07-09T18:{:02}:{:02}", scn_ / 600 % 60, scn_ / 10 % 60);
    row.xid = by.xid;
    std::string rest = std::move(row.sql);
    const bool has_text = !rest.empty() && !row.table.empty();
    while (rest.size() > 4000 || (has_text && !rest.empty() && random_.one_in(5))) {
      const std::size_t cut = choose_cut(rest);
      row.sql = rest.substr(0, cut);
      row.continued = true;
      out_.rows.push_back(row);
      ++out_.ledger[counter::continuation];
      rest.erase(0, cut);
    }
    row.sql = rest;
    row.continued = false;
    out_.rows.push_back(row);
  }

  std::size_t choose_cut(const std::string& text) {
    const auto inside_character = [&](std::size_t at) { return (text[at] & 0xc0) == 0x80; };
    const auto inside_quotes = [&](std::size_t at) { return text[at] == '\'' && text[at - 1] == '\''; };
    const std::size_t limit = std::min<std::size_t>(text.size(), 4000);
    std::size_t cut = 1 + random_.below(limit);
    if (random_.one_in(2))
      while (cut < limit && !inside_character(cut) && !inside_quotes(cut)) ++cut;
    if (cut == text.size()) note("empty last piece");
    if (inside_character(cut)) note("cut inside a character");
    if (inside_quotes(cut)) note("cut inside a doubled quote");
    return cut;
  }

  // One row at a time, so that other transactions fall between the rows of an operation.
  void advance(session& by) {
    if (by.pending.empty()) act(by);
    if (by.pending.empty()) return;
    const pending_row next = std::move(by.pending.front());
    by.pending.pop_front();
    const std::size_t first_row = out_.rows.size();
    write_row(by, next.row);
    has_closed_a_statement_ = has_closed_a_statement_ || next.row.code == internal;
    if (!next.starts_change) return;
    model_change& change = changes_[*next.starts_change];
    change.first_row = first_row;
    change.record["scn"] = std::to_string(scn_);
    if (next.row.code != ddl) change.record["time"] = flat_string(out_.rows.back().time);
  }

  void flush(session& by) {
    while (!by.pending.empty()) advance(by);
  }

  void act(session& by) {
    if (random_.one_in(5)) by.savepoints.push_back({by.steps.size(), by.locked});
    if (!by.savepoints.empty() && random_.one_in(6)) {
      if (by.savepoints.size() > 1) note("nested savepoints");
      by.savepoints.resize(1 + random_.below(by.savepoints.size()));
      return roll_back_to(by, by.savepoints.back());
    }
    const int table = random_.one_in(25) ? 2 : random_.pick({0, 0, 1, lob_table});
    if (random_.one_in(3)) return table == lob_table ? insert_with_lobs(by) : insert_row(by, table);
    const std::size_t index = lock_row(by, table);
    if (table == lob_table && !random_.one_in(3)) return change_large_values(by, index);
    if (!random_.one_in(4)) return update_row(by, by.locked[index]);
    delete_row(by, by.locked[index]);
    by.locked.erase(by.locked.begin() + index);
  }

  stored_row new_row(int table) {
    const std::string key = std::to_string(++keys_);
    stored_row row = {table, fmt::format("AAAW1{}AAFAA+/{:05}", table, keys_), {{"ID", enclosed(key), key}}};
    const auto& columns = tables_[table].columns;
    for (std::size_t i = first_free_column; i < columns.size(); ++i)
      if (!is_large(columns[i])) row.cells.push_back(random_cell(random_, columns[i]));
    return row;
  }

  stored_row insert_slot(session& by, int table) {
    stored_row row = new_row(table);
    const auto slot =
        std::find_if(by.freed.begin(), by.freed.end(), [&](auto& r) { return r.table == table; });
    if (slot != by.freed.end()) {
      row.id = slot->id;
      by.freed.erase(slot);
      note("ROW_ID reuse");
    }
    by.locked.push_back(row);
    return row;
  }

  // A row of this transaction, one that an earlier transaction left, or one older than the dump.
  std::size_t lock_row(session& by, int table) {
    for (std::size_t i = by.locked.size(); i-- > 0;)
      if (by.locked[i].table == table && !random_.one_in(3)) return i;
    auto& idle = idle_[table];
    if (idle.empty()) idle.push_back(new_row(table));
    by.locked.push_back(idle.back());
    idle.pop_back();
    return by.locked.size() - 1;
  }

  model_speller speller(int table) {
    const bool alias = random_.one_in(8);
    if (alias) note("alias");
    return {tables_[table].name.name, alias, row_id_terms_, delimiter_};
  }

  // Opens a step; add_row() gives it its rows.
  flat_record& add_step(session& by, const stored_row& row, const char* op, code inverse, std::string undo) {
    const std::string& table = tables_[row.table].name.name;
    by.steps.push_back({changes_.size(), 0, {inverse, std::move(undo), table, row.id, true}});
    changes_.emplace_back().record = {{"op", flat_string(op)},         {"schema", flat_string("PORT")},
                                      {"table", flat_string(table)},   {"xid", flat_string(by.xid)},
                                      {"row_id", flat_string(row.id)}, {"user", flat_string("CLERK")}};
    return changes_.back().record;
  }

  void add_row(session& by, code what, std::string sql, const std::string& row_id) {
    step& last = by.steps.back();
    by.pending.push_back({{what, std::move(sql), last.undo.table, row_id}, {}});
    if (last.rows++ == 0) by.pending.back().starts_change = last.change;
  }

  // Without this row, a change whose rows all have a placeholder never learns its ROW_ID.
  void close_with_internal_row(session& by, const stored_row& row) {
    if (!options_.internal_rows) {
      if (by.pending.back().row.row_id == placeholder) changes_.back().record.erase("row_id");
      return;
    }
    by.pending.push_back({{internal, "", random_.one_in(2) ? "" : tables_[row.table].name.name, row.id}, {}});
    ++out_.ledger[counter::control];
  }

  void maybe_spoil(model_image& cells) {
    if (!options_.bad_values || !random_.one_in(10)) return;
    cells.push_back(text_cell("CODE", "abc"));
    changes_.back().bad = true;
  }

  void insert_row(session& by, int table) {
    stored_row row = insert_slot(by, table);
    const model_speller sql = speller(table);
    flat_record& record = add_step(by, row, "insert", remove, sql.undo_insert(row.id));
    maybe_spoil(row.cells);
    put_image(record, "after", row.cells);
    add_row(by, insert, sql.insert(row.cells), row.id);
  }

  void update_row(session& by, stored_row& row) {
    const bool logs_all = random_.one_in(2);
    const std::size_t surely = 1 + random_.below(row.cells.size() - 1);
    model_image set;
    model_image old;
    model_image terms;
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const bool changes = i == surely || (i > 0 && random_.one_in(4));
      if (changes || logs_all || i == 0) terms.push_back(row.cells[i]);
      if (!changes) continue;
      old.push_back(row.cells[i]);
      const auto& columns = tables_[row.table].columns;
      const auto named = [&](const column& c) { return c.name == row.cells[i].column; };
      row.cells[i] = random_cell(random_, *std::find_if(columns.begin(), columns.end(), named));
      set.push_back(row.cells[i]);
    }
    if (random_.one_in(4)) std::reverse(set.begin(), set.end());
    if (random_.one_in(15)) terms.clear();
    if (terms.size() < row.cells.size()) note(terms.empty() ? "no old values" : "absent columns");
    const model_speller sql = speller(row.table);
    flat_record& record = add_step(by, row, "update", update, sql.update(old, {}, row.id));
    maybe_spoil(set);
    put_update(record, set, terms);
    add_row(by, update, sql.update(set, terms, row.id), row.id);
  }

  void delete_row(session& by, stored_row row) {
    const model_speller sql = speller(row.table);
    flat_record& record = add_step(by, row, "delete", insert, sql.insert(row.cells));
    maybe_spoil(row.cells);
    put_image(record, "before", row.cells);
    add_row(by, remove, sql.remove(row.cells, row.id), row.id);
  }

  large_value_writer writer_for(const stored_row& row) {
    note(is_self_contained_ ? "self-contained LOB rows" : "split LOB rows");
    return {random_, speller(lob_table), row, is_self_contained_};
  }

  model_cell short_value(const std::string& name) {
    return random_cell(random_, make_column(name, name == "SCAN" ? "BLOB" : "CLOB"));
  }

  void insert_with_lobs(session& by) {
    stored_row row = insert_slot(by, lob_table);
    const model_speller sql = speller(lob_table);
    flat_record& record = add_step(by, row, "insert", remove, sql.undo_insert(row.id));
    maybe_spoil(row.cells);
    large_value_writer writer = writer_for(row);
    model_image filled;
    model_image written;
    for (const std::string name : large_columns) {
      const int how = random_.below(4);
      if (is_lob_column(name) || (name == "TERMS" && how < 2))
        row.cells.push_back({name, stand_in(name), flat_string("")});
      if (how == 0) written.push_back(writer.write_whole(name));
      if (how == 1 && name != "SPEC") filled.push_back(short_value(name));
    }
    add_row(by, insert, sql.insert(row.cells), placeholder);
    for (const model_image& cells : {row.cells, written, filled}) {
      put_image(record, "after", cells);
      for (const model_cell& cell : cells) by.locked.back().large_values[cell.column] = cell.sql;
    }
    finish_statement(by, row, writer, filled);
    label(!written.empty() ? "LOB insert with writes" : !filled.empty() ? "LOB fill" : "empty LOB insert");
  }

  void finish_statement(session& by, const stored_row& row, const large_value_writer& writer,
                        const model_image& filled) {
    for (const written_row& each : writer.rows) add_row(by, each.what, each.sql, each.row_id);
    if (filled.empty()) return close_with_internal_row(by, row);
    add_row(by, update, speller(lob_table).update(filled, {row.cells[0]}, row.id), row.id);
  }

  // Right after a change of the same row, large values are folded into that change. The model does not follow
  // that, so it undoes them. That leaves the hardest case for undo: the change before must stay.
  void change_large_values(session& by, std::size_t index) {
    const savepoint before = {by.steps.size(), by.locked};
    stored_row& row = by.locked[index];
    const bool follows_same_row = !by.steps.empty() && by.steps.back().undo.row_id == row.id;
    if (!follows_same_row) update_large_values(by, row, true);
    const savepoint kept = {by.steps.size(), by.locked};
    for (int left = random_.between(follows_same_row ? 1 : 0, 2); left > 0; --left)
      random_.one_in(3) && row.large_values.contains("BODY") && row.large_values["BODY"] != "NULL"
          ? call_dbms_lob(by, row)
          : update_large_values(by, row, false);
    roll_back_to(by, follows_same_row ? before : kept);
  }

  model_cell old_value(stored_row& row, const std::string& name) {
    return {name, row.large_values.try_emplace(name, "NULL").first->second};
  }

  void update_large_values(session& by, stored_row& row, bool may_last) {
    large_value_writer writer = writer_for(row);
    model_image old;
    model_image head;
    model_image written;
    model_image filled;
    const bool has_head = random_.one_in(2);
    const std::size_t surely = random_.below(std::size(large_columns));
    for (std::size_t i = 0; i < std::size(large_columns); ++i) {
      const std::string name = large_columns[i];
      if (i != surely && !random_.one_in(3)) continue;
      old.push_back(old_value(row, name));
      const int how = name == "SPEC" ? 0 : random_.below(3);
      if (has_head && name != "SPEC") head.push_back({name, stand_in(name), flat_string("")});
      if (how == 1 && (has_head || !may_last)) {
        filled.push_back(short_value(name));
      } else if (how != 2 || !has_head || name == "TERMS") {
        written.push_back(writer.write_whole(name));
      }
    }
    model_image terms = {row.cells[0]};
    // Until an INTERNAL row has come, nothing says that the dump has them, so a scalar must show the way.
    if (has_head && (random_.one_in(2) || (options_.internal_rows && !has_closed_a_statement_))) {
      terms.push_back(row.cells[1]);
      old.insert(old.begin(), row.cells[1]);
      head.insert(head.begin(), row.cells[1] = text_cell("NOTE", random_.digits(9)));
    }
    const model_speller sql = speller(lob_table);
    flat_record& record = add_step(by, row, "update", update, sql.update(old, {}, row.id));
    model_image set = head;
    for (const model_image& cells : {written, filled}) {
      for (const model_cell& cell : cells) {
        const auto same = std::find_if(set.begin(), set.end(),
                                       [&](const auto& each) { return each.column == cell.column; });
        (same != set.end() ? *same : set.emplace_back()) = cell;
      }
    }
    put_update(record, set, terms);
    for (const model_cell& cell : set) row.large_values[cell.column] = cell.sql;
    if (!head.empty())
      add_row(by, update, model_speller{sql.table, sql.alias, false, delimiter_}.update(head, terms, ""),
              placeholder);
    finish_statement(by, row, writer, filled);
    label(!filled.empty() ? "update closed by short LOBs"
          : head.empty()  ? "LOB rewrite"
                          : "update with LOB rows");
  }

  void call_dbms_lob(session& by, stored_row& row) {
    const code what = random_.pick({write, trim, erase});
    add_step(by, row, "update", update, speller(lob_table).update({old_value(row, "BODY")}, {}, row.id));
    large_value_writer writer = writer_for(row);
    writer.call(what);
    row.large_values["BODY"] = stand_in("BODY");
    finish_statement(by, row, writer, {});
    label(what == write ? "DBMS_LOB.WRITE" : what == trim ? "DBMS_LOB.TRIM" : "DBMS_LOB.ERASE");
  }

  void label(const char* feature) { labels_[changes_.size() - 1] = feature; }

  void roll_back_to(session& by, const savepoint& point) {
    std::vector<step> undone(by.steps.rbegin(), by.steps.rend() - point.steps);
    for (std::size_t i = 1; i < undone.size(); ++i) {
      if (undone[i - 1].undo.row_id == undone[i].undo.row_id || !options_.internal_rows || !random_.one_in(4))
        continue;
      std::swap(undone[i - 1], undone[i]);
      note("undo out of order");
    }
    for (const step& gone : undone) {
      by.pending.push_back({gone.undo, {}});
      out_.ledger[counter::rolled_back] += gone.rows + 1;
      if (labels_.contains(gone.change)) note("undone " + labels_[gone.change]);
      const auto slot = [&](const table& t) { return t.name.name == gone.undo.table; };
      const int table = std::find_if(tables_.begin(), tables_.end(), slot) - tables_.begin();
      if (gone.undo.code == remove) by.freed.push_back({table, gone.undo.row_id, {}});
    }
    by.steps.resize(point.steps);
    by.locked = point.locked;
  }

  void finish(session& by, code how) {
    if (how == rollback && (!options_.control_rows || random_.one_in(2))) roll_back_to(by, {});
    flush(by);
    write_control(by, how, how == commit ? "commit;" : "rollback;");
    if (how == rollback) {
      for (const step& gone : by.steps) out_.ledger[counter::rolled_back] += gone.rows;
      return note("full rollback");
    }
    publish(by);
    for (const auto& row : by.locked) idle_[row.table].push_back(row);
  }

  void leave_open(session& by) {
    flush(by);
    if (!options_.control_rows) return publish(by);
    for (const step& held : by.steps) out_.ledger[counter::open] += held.rows;
    if (!by.steps.empty()) note("open transaction");
  }

  void publish(const session& by) {
    if (by.steps.empty()) note("empty commit");
    for (const step& kept : by.steps) {
      model_change& change = out_.changes.emplace_back(changes_[kept.change]);
      change.transaction = by.number;
      if (options_.control_rows) change.record["commit_scn"] = std::to_string(scn_);
      for (const auto& definition : tables_)
        if (definition.name.name == kept.undo.table) change.columns_at_commit = definition.columns.size();
      ++out_.ledger[counter::emitted];
      out_.ledger[counter::merged] += kept.rows - 1;
      note(change.record["op"].substr(1) + " " + kept.undo.table);
      if (labels_.contains(kept.change)) note(labels_[kept.change]);
    }
  }

  // A NUMBER, since only a dictionary that followed the DDL reads its quoted values as numbers.
  void add_column() {
    const int table = random_.below(2);
    const std::string name = fmt::format("ADDED_{}", transactions_);
    const std::string sql = fmt::format("alter table {} add ({} number);", speller(table).name(), name);
    session by = begin();
    flat_record& record = add_step(by, {table, "", {}}, "ddl", ddl, "");
    record.erase("row_id");
    record.erase("user");
    record["kind"] = flat_string("alter");
    record["sql"] = flat_string(sql);
    add_row(by, ddl, sql, "");
    finish(by, commit);
    tables_[table].columns.push_back(make_column(name, "NUMBER"));
  }

  dice random_;
  history_options options_;
  bool row_id_terms_;
  bool delimiter_;
  bool is_self_contained_;
  bool has_closed_a_statement_ = false;
  history out_;
  std::vector<table> tables_ = model_tables();
  std::map<int, std::vector<stored_row>> idle_;
  std::vector<model_change> changes_;
  std::map<std::size_t, std::string> labels_;
  std::uint64_t scn_ = 7'100'000'000'000;
  int transactions_ = 0;
  int keys_ = 0;
};

}  // namespace

history make_history(std::uint64_t seed, const history_options& options) {
  return database(seed, options).play();
}

}  // namespace redoflow::testing
