/* Answers the requests of test_same_values.py through the C interface. */
#include <redoflow/redoflow.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { batch_max = 256 };

/* Decodes the next word where it stands. */
static redoflow_text take_hex(char** rest) {
  char* const word = strsep(rest, " \n");
  const size_t size = strlen(word) / 2;
  for (size_t i = 0; i < size; ++i) {
    const char pair[] = {word[2 * i], word[2 * i + 1], 0};
    word[i] = (char)strtol(pair, NULL, 16);
  }
  word[size] = 0;
  return (redoflow_text){word, size};
}

static void put_hex(redoflow_text text) {
  putchar(' ');
  for (size_t i = 0; i < text.size; ++i) printf("%02x", (unsigned char)text.data[i]);
}

static void put_parts(const redoflow_field* value) {
  double number;
  redoflow_timestamp time;
  redoflow_interval length;
  if (redoflow_as_double(value, &number) == REDOFLOW_OK) {
    printf("%.17g", number);
  } else if (redoflow_as_timestamp(value, &time) == REDOFLOW_OK) {
    printf("%d,%d,%d,%d,%d,%d,%d", time.year, time.month, time.day, time.hour, time.minute, time.second,
           time.nanosecond);
    if (time.offset_minutes != REDOFLOW_UNKNOWN) printf(",%d", time.offset_minutes);
  } else if (redoflow_as_interval(value, &length) == REDOFLOW_OK) {
    printf("%lld,%lld,%d", (long long)length.months, (long long)length.seconds, length.nanoseconds);
  } else if (value->kind != REDOFLOW_TEXT && value->kind != REDOFLOW_UNAVAILABLE) {
    printf("%.*s", (int)value->size, value->data);
  }
}

static void put_image(const char* name, const redoflow_table* table, const redoflow_field* fields,
                      size_t count) {
  for (const redoflow_field* value = fields; value < fields + count; ++value) {
    printf("%s", name);
    put_hex(table->columns[value->column]->name);
    printf(" %d", value->kind);
    put_hex((redoflow_text){value->data, value->size});
    putchar(' ');
    put_parts(value);
    putchar('\n');
  }
}

static void put_change(const redoflow_change* change) {
  if (change->failure) {
    printf("refused");
    put_hex((redoflow_text){change->failure->message, strlen(change->failure->message)});
    putchar('\n');
    return;
  }
  printf("change %d", change->operation);
  put_hex(change->table->schema);
  put_hex(change->table->name);
  put_hex(change->row_id);
  printf(" %d\n", (change->flags & REDOFLOW_REPAIRED) != 0);
  put_image("before", change->table, change->before, change->before_count);
  put_image("after", change->table, change->after, change->after_count);
  for (size_t i = 0; i < change->changed_count; ++i) {
    printf("changed");
    put_hex(change->table->columns[change->after[change->changed[i]].column]->name);
    putchar('\n');
  }
}

int main(void) {
  static char input[1 << 22];
  input[fread(input, 1, sizeof input - 1, stdin)] = 0;
  redoflow_parser* parser = NULL;
  redoflow_statement batch[batch_max];
  size_t count = 0;
  redoflow_status status = REDOFLOW_OK;
  for (char* rest = input; *rest != 0 && status == REDOFLOW_OK;) {
    const char* const verb = strsep(&rest, " \n");
    if (strcmp(verb, "new") == 0) {
      redoflow_free(parser);
      parser = redoflow_new();
      puts("new");
    } else if (strcmp(verb, "parse") == 0) {
      const redoflow_change* const* changes;
      status = redoflow_parse(parser, batch, count, &changes);
      for (size_t i = 0; i < count && changes; ++i) put_change(changes[i]);
      count = 0;
    } else if (strcmp(verb, "dictionary") == 0) {
      status = redoflow_load_dictionary(parser, take_hex(&rest).data);
    } else {
      const redoflow_text first = take_hex(&rest);
      const redoflow_text second = take_hex(&rest);
      if (strcmp(verb, "option") == 0) {
        status = redoflow_set_option(parser, first.data, second.data);
      } else if (strcmp(verb, "ddl") == 0) {
        status = redoflow_follow_ddl(parser, (redoflow_statement){first, take_hex(&rest)}, second);
      } else if (count < batch_max) {
        batch[count++] = (redoflow_statement){first, second};
      }
    }
  }
  fputs(redoflow_message(parser), stderr);
  redoflow_free(parser);
  return status;
}
