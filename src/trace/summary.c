/* CEXEC_PROFILE: a table of totals at exit. */
#include "trace/names.h"
#include "trace/text.h"
#include "trace/trace.h"

#include <inttypes.h>
#include <stdlib.h>

/* In the order of the table. The last two have a total, which is printed even if it is nothing. */
static const cx_event_kind kinds[] = {CX_EVENT_REGION,   CX_EVENT_KERNEL,    CX_EVENT_COPY,
                                      CX_EVENT_FUNCTION, CX_EVENT_HOST_WAIT, CX_EVENT_COMPILE};
enum { KINDS = sizeof kinds / sizeof *kinds };

static name_table rows;
static name_entry unlisted[KINDS];
static bool is_idle_child;

static void report(const trace_event *e) {
  for (int k = 0; k < KINDS; ++k) {
    if (kinds[k] != e->shown.kind) continue;
    name_entry *row = kinds[k] == CX_EVENT_COMPILE ? NULL : name_table_find(&rows, k, e->shown.name);
    if (!row) row = &unlisted[k];
    row->calls += e->shown.count;
    row->nanoseconds += e->shown.end_ns - e->shown.begin_ns;
    is_idle_child = false;
  }
}

static int longest_first(const void *left, const void *right) {
  const name_entry *a = *(name_entry *const *)left;
  const name_entry *b = *(name_entry *const *)right;
  return (a->nanoseconds < b->nanoseconds) - (a->nanoseconds > b->nanoseconds);
}

static void print_row(FILE *out, int k, const name_entry *row, const char *name) {
  (void)fprintf(out, "%-9s %10" PRIu64 " %12.3f %12.2f  ", event_kind_name(kinds[k]), row->calls,
                1e-6 * (double)row->nanoseconds, row->calls ? 1e-3 * (double)row->nanoseconds / (double)row->calls : 0);
  write_text(out, name, TEXT_ONE_LINE);
  (void)fputc('\n', out);
}

static void print_kind(FILE *out, int k) {
  name_entry total = unlisted[k];
  for (size_t i = 0; i < rows.count; ++i) {
    const name_entry *row = rows.entries[i];
    if (row->kind != k) continue;
    print_row(out, k, row, row->name);
    total.calls += row->calls;
    total.nanoseconds += row->nanoseconds;
  }
  if (unlisted[k].calls > 0 && kinds[k] != CX_EVENT_COMPILE) print_row(out, k, &unlisted[k], "(other names)");
  if (kinds[k] == CX_EVENT_HOST_WAIT || kinds[k] == CX_EVENT_COMPILE) print_row(out, k, &total, "(in all)");
}

static void finish(void) {
  if (is_idle_child) return;
  qsort((void *)rows.entries, rows.count, sizeof *rows.entries, longest_first);
  char *table = NULL;
  size_t bytes = 0;
  FILE *out = open_memstream(&table, &bytes); /* written at once, so that the tables of several processes do not mix */
  if (!out) return;
  (void)fprintf(out, "%-9s %10s %12s %12s  name\n", "cexec", "calls", "total ms", "mean us");
  for (int k = 0; k < KINDS; ++k) print_kind(out, k);
  if (fclose(out) == 0) (void)fputs(table, stderr);
  free(table);
  name_table_clear(&rows);
}

static void forked(void) {
  name_table_restart(&rows);
  for (int k = 0; k < KINDS; ++k) unlisted[k] = (name_entry){0};
  is_idle_child = true;
}

const trace_sink *summary_attach(void) {
  static const trace_sink sink = {.needs = TRACE_TIMES, .report = report, .forked = forked, .finish = finish};
  return &sink;
}
