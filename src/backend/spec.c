#include "backend/spec.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_THREADS = 1024, MOST_DEVICE = 1023 };

static const char local_rank[] = "local_rank";

typedef struct option {
  unsigned bit;
  const char *key;
  const char *words[5]; /* none for a number */
  uint64_t least, most;
} option;

static const option known_options[] = {
    {OPTION_COUNT, "count", {NULL}, 1, MOST_THREADS},
    {OPTION_DEVICE, "device", {NULL}, 0, MOST_DEVICE},
    {OPTION_SEED, "seed", {NULL}, 0, UINT64_MAX},
    {OPTION_GPU_MODE, "mode", {"auto", "stream", "graph", "persistent", NULL}, 0, 0},
    {OPTION_QUEUE_MODE, "mode", {"stream", "graph", NULL}, 0, 0},
    {OPTION_FUSE, "fuse", {"on", "off", NULL}, 0, 0},
    {OPTION_TILE, "tile", {"on", "off", NULL}, 0, 0},
    {OPTION_JIT, "jit", {"on", "off", NULL}, 0, 0},
    {OPTION_FMA, "fma", {"on", "off", NULL}, 0, 0},
    {OPTION_CHECK, "check", {"on", "off", NULL}, 0, 0},
};
enum { OPTION_KINDS = sizeof known_options / sizeof *known_options, USAGE_BYTES = 128 };

typedef struct span {
  const char *text;
  int length;
} span;

static bool span_is(span s, const char *word) {
  return strncmp(s.text, word, (size_t)s.length) == 0 && word[s.length] == '\0';
}

static void append(char usage[USAGE_BYTES], const char *separator, const char *text) {
  const size_t used = strlen(usage);
  (void)snprintf(usage + used, USAGE_BYTES - used, "%s%s", separator, text);
}

/* "count=N, fuse=on|off" */
static const char *describe(unsigned accepted, char usage[USAGE_BYTES]) {
  usage[0] = '\0';
  for (const option *o = known_options; o < known_options + OPTION_KINDS; ++o) {
    if (!(accepted & o->bit)) continue;
    append(usage, usage[0] ? ", " : "", o->key);
    append(usage, "=", o->words[0] ? o->words[0] : "N");
    for (int i = 1; o->words[0] && o->words[i]; ++i) append(usage, "|", o->words[i]);
    if (o->bit == OPTION_DEVICE) append(usage, "|", local_rank);
  }
  return accepted ? usage : "no options";
}

/* A number, or the place of a word in the option's list. A count that is only too large is CX_ERR_LIMIT. */
static cx_status read_value(const option *o, span text, uint64_t *value) {
  if (o->words[0]) {
    for (*value = 0; o->words[*value]; ++*value)
      if (span_is(text, o->words[*value])) return CX_OK;
    return CX_ERR_INVALID;
  }
  if (text.length == 0 || strspn(text.text, "0123456789") != (size_t)text.length) return CX_ERR_INVALID;
  bool too_large = false;
  *value = 0;
  for (int i = 0; i < text.length; ++i)
    too_large |= __builtin_mul_overflow(*value, 10, value) || __builtin_add_overflow(*value, text.text[i] - '0', value);
  if (too_large || *value > o->most) return o->bit == OPTION_COUNT ? CX_ERR_LIMIT : CX_ERR_INVALID;
  return *value < o->least ? CX_ERR_INVALID : CX_OK;
}

static void store(spec *out, unsigned bit, uint64_t value) {
  switch (bit) {
  case OPTION_COUNT: out->count = (int)value; break;
  case OPTION_DEVICE: out->device = (int)value; break;
  case OPTION_SEED: out->seed = value; break;
  case OPTION_GPU_MODE: out->mode = (launch_mode)value; break;
  case OPTION_QUEUE_MODE: out->mode = (launch_mode)(MODE_STREAM + value); break;
  case OPTION_TILE: out->untiled = value != 0; break;
  case OPTION_JIT: out->jit = value == 0; break;
  case OPTION_FMA: out->fma = value == 0; break;
  case OPTION_CHECK: out->check = value == 0; break;
  default: out->fuse = value == 0;
  }
}

static cx_status parse_option(const char *name, span text, unsigned accepted, spec *out, cx_error *err) {
  char usage[USAGE_BYTES];
  const span key = {text.text, (int)strcspn(text.text, "=,")};
  const int skipped = key.length + (key.length < text.length);
  const span value_text = {text.text + skipped, text.length - skipped};
  for (const option *o = known_options; o < known_options + OPTION_KINDS; ++o) {
    if (!(accepted & o->bit) || !span_is(key, o->key)) continue;
    out->names_device |= o->bit == OPTION_DEVICE;
    if (o->bit == OPTION_DEVICE && span_is(value_text, local_rank)) {
      out->device = DEVICE_OF_LOCAL_RANK;
      return CX_OK;
    }
    uint64_t value = 0;
    const cx_status status = read_value(o, value_text, &value);
    if (status == CX_OK) store(out, o->bit, value);
    else if (o->words[0])
      error_set(err, status, "%s: bad option \"%.*s\"; write %s", name, text.length, text.text,
                describe(o->bit, usage));
    else
      error_set(err, status, "%s: bad option \"%.*s\"; %s is a whole number from %" PRIu64 " to %" PRIu64 "%s", name,
                text.length, text.text, o->key, o->least, o->most, o->bit == OPTION_DEVICE ? ", or local_rank" : "");
    return status;
  }
  return error_set(err, CX_ERR_INVALID, "%s: unknown option \"%.*s\"; it takes %s", name,
                   text.length < 200 ? text.length : 200, text.text, describe(accepted, usage));
}

cx_status spec_parse(const char *name, const char *options, unsigned accepted, spec *out, cx_error *err) {
  *out = (spec){.mode = accepted & OPTION_QUEUE_MODE ? MODE_GRAPH : MODE_AUTO, .fuse = true};
  while (*options == ',') {
    const span text = {options + 1, (int)strcspn(options + 1, ",")};
    const cx_status status = parse_option(name, text, accepted, out, err);
    if (status != CX_OK) return status;
    options = text.text + text.length;
  }
  return CX_OK;
}
