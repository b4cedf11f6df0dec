/* redoflow's C interface: a batch of LogMiner statements in, typed changes out.
 *
 * Lifetimes. The library keeps no pointer to an argument, but a change points into its statement's text and
 * into the parser. So it is valid while that text is unchanged, and until the parser's next call of
 * redoflow_parse or redoflow_free. The caller frees nothing but the parser.
 *
 * Threads. One thread at a time may use a parser, and it may be another one each time. Parsers share nothing.
 * Any number of threads may read changes while these are valid. The library starts no thread.
 *
 * Errors. No call throws, exits or prints. One that fails changes neither options nor tables.
 *
 * Stability. Numbers and members never change. Later releases may add enumerators, and may add members at the
 * end of each struct that says so; never allocate or copy one of those.
 */
#ifndef REDOFLOW_REDOFLOW_H
#define REDOFLOW_REDOFLOW_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum redoflow_status {
  REDOFLOW_OK = 0,
  REDOFLOW_BAD_ARGUMENT = 1, /* A null pointer, an unknown option, or a value that it cannot take. */
  REDOFLOW_CANNOT_OPEN = 2,
  REDOFLOW_BAD_INPUT = 3,
  REDOFLOW_NO_MEMORY = 4,
  REDOFLOW_INTERNAL_ERROR = 5
} redoflow_status;

/* UTF-8 that may hold NUL, and is not ended by one. */
typedef struct redoflow_text {
  const char* data;
  size_t size;
} redoflow_text;

typedef struct redoflow_statement {
  redoflow_text sql; /* A whole SQL_REDO, with its CSF pieces joined. */
  redoflow_text pdb; /* The row's SRC_CON_NAME; may be empty. */
} redoflow_statement;

/* Each value is checked, and given as canonical text. A column that was not logged has no field. */
typedef enum redoflow_kind {
  REDOFLOW_NULL = 0,
  REDOFLOW_DECIMAL = 1,              /* -0.075, 1.5E+100 */
  REDOFLOW_BINARY_FLOAT = 2,         /* 6.25 */
  REDOFLOW_BOOLEAN = 3,              /* true */
  REDOFLOW_NON_FINITE = 4,           /* NaN, Infinity, -Infinity */
  REDOFLOW_TEXT = 5,                 /* UTF-8 */
  REDOFLOW_BYTES = 6,                /* 0a1bff */
  REDOFLOW_DATE = 7,                 /* 2031-07-09T18:05:42 */
  REDOFLOW_TIMESTAMP = 8,            /* 2031-07-09T18:05:42.250000000 */
  REDOFLOW_ZONED_TIMESTAMP = 9,      /* 2031-07-09T18:05:42.250000000+05:30 */
  REDOFLOW_YEAR_MONTH_INTERVAL = 10, /* P4Y7M */
  REDOFLOW_DAY_SECOND_INTERVAL = 11, /* -P12DT6H30M15.500000000S */
  REDOFLOW_UNAVAILABLE = 12          /* The redo does not hold the value. The text is what stood for it. */
} redoflow_kind;

typedef struct redoflow_field {
  const char* data; /* Never null. */
  uint32_t size;
  uint16_t column; /* An index into redoflow_table.columns. */
  uint8_t kind;    /* A redoflow_kind. */
} redoflow_field;

#define REDOFLOW_UNKNOWN INT32_MIN

/* May grow. */
typedef struct redoflow_column {
  redoflow_text name;
  redoflow_text type;   /* Oracle's name without sizes; empty when the dictionary lacks the column. */
  int32_t precision;    /* Or REDOFLOW_UNKNOWN, as are the next two. */
  int32_t scale;        /* For a timestamp, its fraction digits. */
  int32_t nullable;     /* 0 or 1. */
  int32_t key_position; /* From 1 in the primary key, else 0. */
} redoflow_column;

/* May grow. */
typedef struct redoflow_table {
  redoflow_text pdb, schema, name;
  const redoflow_column* const* columns; /* The dictionary's, then any others met so far. */
  size_t column_count;
  /* For the caller's own cache: `slot` is small and reused, and one parser gives the same `serial` only to
   * the same names and columns. */
  uint64_t serial;
  uint32_t slot;
} redoflow_table;

typedef enum redoflow_cause {
  REDOFLOW_TRUNCATED = 0,
  REDOFLOW_UNEXPECTED_TEXT = 1,
  REDOFLOW_BAD_VALUE = 2,
  REDOFLOW_BAD_ENCODING = 3,
  REDOFLOW_OVER_LIMIT = 4
} redoflow_cause;

/* Never holds a row's values, so it is safe to log. May grow. */
typedef struct redoflow_failure {
  const char* message; /* Place, cause and cure, on one line that is ended by NUL. */
  size_t offset_bytes; /* From the start of the statement. */
  int32_t cause;       /* A redoflow_cause. */
} redoflow_failure;

typedef enum redoflow_operation {
  REDOFLOW_INSERT = 0,
  REDOFLOW_UPDATE = 1,
  REDOFLOW_DELETE = 2,
  REDOFLOW_SELECT_FOR_UPDATE = 3
} redoflow_operation;

typedef enum redoflow_flag {
  REDOFLOW_REPAIRED = 1,         /* Read only after undoubled quotes were repaired. */
  REDOFLOW_LOST_TIME_OF_DAY = 2, /* A date's mask has no time, so the value reads as midnight. */
  REDOFLOW_LOST_REGION = 4       /* Never set: an unknown region is an error. */
} redoflow_flag;

/* May grow. */
typedef struct redoflow_change {
  const redoflow_failure* failure; /* Null, or why the statement was refused; all else is then zero. */
  const redoflow_table* table;
  int32_t operation;    /* A redoflow_operation. */
  uint32_t flags;       /* Of redoflow_flag. */
  redoflow_text row_id; /* The statement's ROWID term; may be empty. */
  const redoflow_field* before;
  size_t before_count;
  /* For an update, `before` in its order with the set list laid over it, then the set list's other columns.
   */
  const redoflow_field* after;
  size_t after_count;
  const uint16_t* changed; /* The set list, as indexes into `after`. */
  size_t changed_count;
} redoflow_change;

/* Calendar fields as Oracle holds them (Julian before 1582), except that N BC is year 1-N. */
typedef struct redoflow_timestamp {
  int32_t year, month, day, hour, minute, second, nanosecond;
  int32_t offset_minutes; /* Or REDOFLOW_UNKNOWN. */
} redoflow_timestamp;

/* Both parts of a day-second interval carry its sign. */
typedef struct redoflow_interval {
  int64_t months, seconds;
  int32_t nanoseconds;
} redoflow_interval;

typedef struct redoflow_parser redoflow_parser;

const char* redoflow_version(void);

/* Gives null when memory is short. A parser gets faster on the tables that it meets, so reuse it. */
redoflow_parser* redoflow_new(void);
void redoflow_free(redoflow_parser* parser); /* Takes null too. */

/* After a call that takes a parser and gives a status: why it failed, or else its warnings, one on each line.
 * Never null, and valid until the next such call. */
const char* redoflow_message(const redoflow_parser* parser);

/* The names are those of the command line without "--": db-time-zone, db-charset, db-national-charset,
 * date-language, date-format, timestamp-format, timestamp-tz-format, year-pivot, repair-quotes ("true" or
 * "false"), max-statement-size (in bytes), max-columns, max-nesting, and encoding, which is that of the
 * dictionary files that are loaded afterwards. */
redoflow_status redoflow_set_option(redoflow_parser* parser, const char* name, const char* value);

/* Adds the tables of an ALL_TAB_COLS export or a script of DDL. */
redoflow_status redoflow_load_dictionary(redoflow_parser* parser, const char* path);

/* Applies one DDL statement to the tables. `owner`, the row's SEG_OWNER, is for a name without a schema. DDL
 * that is not about a table does nothing, and DDL whose effect is unknown gives a warning. */
redoflow_status redoflow_follow_ddl(redoflow_parser* parser, redoflow_statement ddl, redoflow_text owner);

/* Points `*changes` at one change for each statement. A statement that is refused does not fail the call or
 * touch its neighbours: its change has a failure. When the call fails, `*changes` is null. */
redoflow_status redoflow_parse(redoflow_parser* parser, const redoflow_statement* statements, size_t count,
                               const redoflow_change* const** changes);

/* The parts of a change's field. Each gives REDOFLOW_BAD_ARGUMENT for a field of another kind. */
redoflow_status redoflow_as_double(const redoflow_field* field, double* out); /* Not for a decimal. */
redoflow_status redoflow_as_timestamp(const redoflow_field* field, redoflow_timestamp* out);
redoflow_status redoflow_as_interval(const redoflow_field* field, redoflow_interval* out);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
