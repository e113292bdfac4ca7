/* CEXEC_TRACE: the Trace Event format, which Perfetto opens. Events go straight to the file, so memory stays small. */
#include "trace/names.h"
#include "trace/text.h"
#include "trace/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio_ext.h>
#include <string.h>
#include <unistd.h>

enum {
  /* About 120 MB, which a browser still opens. */
  MOST_EVENTS = 1000000,
  TRACK_NAME_BYTES = 96
};

static char pattern[PATH_MAX], path[PATH_MAX];
static FILE *out;
static bool opens_at_first_event;
static int process;
static uint64_t written, dropped;
static name_table tracks;

static void complain(int cause) {
  (void)fprintf(stderr, "cexec: CEXEC_TRACE: cannot write %s: %s\n", path, strerror(cause));
}

static bool expand_pattern(void) {
  size_t used = 0;
  for (const char *p = pattern; *p && used < sizeof path; ++p) {
    const bool is_process = p[0] == '%' && p[1] == 'p';
    used += (size_t)(is_process ? snprintf(path + used, sizeof path - used, "%d", process)
                                : snprintf(path + used, sizeof path - used, "%c", *p));
    p += is_process;
  }
  return used < sizeof path - 1;
}

static void open_file(void) {
  opens_at_first_event = false;
  process = getpid();
  errno = ENAMETOOLONG;
  if (!expand_pattern() || !(out = fopen(path, "we"))) {
    complain(errno);
    return;
  }
  (void)fprintf(out, "{\"traceEvents\": [\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"",
                process);
  write_text(out, program_invocation_short_name, TEXT_JSON);
  (void)fputs("\"}}", out);
}

/* Work on one track must nest, so each branch of a fork has its own. 0 if there is no room for another. */
static size_t find_track(const trace_event *e) {
  char name[TRACK_NAME_BYTES];
  const int thread = e->thread ? e->thread : gettid();
  const int used = e->queue
                       ? snprintf(name, sizeof name, "%.60s", e->queue)
                       : snprintf(name, sizeof name, "%s %d", thread == process ? "main thread" : "thread", thread);
  if (e->branch > 0) (void)snprintf(name + used, sizeof name - (size_t)used, ", branch %u", e->branch);
  const size_t known = tracks.count;
  const name_entry *track = name_table_find(&tracks, 0, name);
  if (track && track->number > known)
    (void)fprintf(out, ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%zu,\"args\":{\"name\":\"%s\"}}",
                  process, process + track->number, name);
  return track ? process + track->number : 0;
}

static void write_microseconds(const char *key, int64_t nanoseconds) {
  (void)fprintf(out, ",\"%s\":%" PRId64 ".%03d", key, nanoseconds / 1000, (int)(nanoseconds % 1000));
}

static void begin_record(const cx_event *e, char phase, size_t track, int64_t time) {
  (void)fprintf(out, ",\n{\"ph\":\"%c\",\"cat\":\"%s\",\"name\":\"%s", phase, event_kind_name(e->kind),
                e->kind == CX_EVENT_HOST_WAIT ? "host wait: " : "");
  write_text(out, e->name, TEXT_JSON);
  (void)fprintf(out, "\",\"pid\":%d,\"tid\":%zu", process, track);
  write_microseconds("ts", time);
}

/* Such a region belongs to no one thread, and a compile to none that is known. */
static bool is_free_range(const trace_event *e) {
  return (e->shown.kind == CX_EVENT_REGION && !e->queue) || e->shown.kind == CX_EVENT_COMPILE;
}

static void write_event(const trace_event *e, size_t track) {
  const cx_event *shown = &e->shown;
  if (is_free_range(e)) {
    begin_record(shown, 'b', track, shown->begin_ns);
    (void)fprintf(out, ",\"id\":%" PRIu64 "}", written);
    begin_record(shown, 'e', track, shown->end_ns);
    (void)fprintf(out, ",\"id\":%" PRIu64 "}", written);
    return;
  }
  begin_record(shown, 'X', track, shown->begin_ns);
  write_microseconds("dur", shown->end_ns - shown->begin_ns);
  if (shown->bytes > 0) (void)fprintf(out, ",\"args\":{\"bytes\":%" PRIu64 "}", shown->bytes);
  else if (shown->count > 1) (void)fprintf(out, ",\"args\":{\"count\":%" PRIu64 "}", shown->count);
  (void)fputc('}', out);
}

static void report(const trace_event *e) {
  if (opens_at_first_event) open_file();
  if (!out) return;
  const size_t track = e->is_total || written == MOST_EVENTS ? 0 : find_track(e);
  if (track) write_event(e, track);
  written += track != 0;
  dropped += track ? 0 : e->is_total ? e->shown.count : 1;
}

static void finish(void) {
  if (!out) return;
  (void)fprintf(out, "\n], \"displayTimeUnit\": \"ns\", \"otherData\": {\"dropped_events\": %" PRIu64 "}}\n", dropped);
  const bool failed = ferror(out);
  errno = EIO;
  if (fclose(out) != 0 || failed) complain(errno);
  else if (dropped > 0)
    (void)fprintf(stderr, "cexec: CEXEC_TRACE: %s is incomplete: %" PRIu64 " events were dropped\n", path, dropped);
  name_table_clear(&tracks);
}

/* What the parent has buffered is the parent's to write. A child has a file only if it can have its own. */
static void forked(void) {
  if (out) {
    __fpurge(out);
    (void)fclose(out);
  }
  out = NULL;
  written = dropped = 0;
  name_table_restart(&tracks);
  opens_at_first_event = strstr(pattern, "%p") != NULL;
}

const trace_sink *timeline_attach(const char *wanted) {
  static const trace_sink sink = {.needs = TRACE_TIMES, .report = report, .forked = forked, .finish = finish};
  (void)snprintf(pattern, sizeof pattern, "%s", wanted);
  open_file();
  return out ? &sink : NULL;
}
