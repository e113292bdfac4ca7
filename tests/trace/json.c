#include "json.h"

#include "harness/harness.h"

#include <string.h>

#define EXPECT(at, condition) ((condition) ? (void)0 : FAIL("this is not JSON: %.60s", at))

static const char *skip_space(const char *at) { return at + strspn(at, " \n"); }

static const char *skip_string(const char *at) {
  EXPECT(at, *at == '"');
  for (++at; *at != '"'; ++at) {
    EXPECT(at, (unsigned char)*at >= ' ');
    if (*at != '\\') continue;
    ++at;
    EXPECT(at, *at == 'u' ? strspn(at + 1, "0123456789abcdef") >= 4 : *at && strchr("\"\\/bfnrt", *at));
  }
  return at + 1;
}

static const char *skip_digits(const char *at) {
  const size_t digits = strspn(at, "0123456789");
  EXPECT(at, digits > 0);
  return at + digits;
}

static const char *skip_value(const char *at) {
  at = skip_space(at);
  if (*at == '"') return skip_string(at);
  if (*at != '{' && *at != '[') {
    at = skip_digits(at);
    return *at == '.' ? skip_digits(at + 1) : at;
  }
  const char closer = *at == '{' ? '}' : ']';
  do {
    if (closer == '}') {
      at = skip_string(skip_space(at + 1));
      EXPECT(at, *at == ':');
    }
    at = skip_space(skip_value(at + 1));
  } while (*at == ',');
  EXPECT(at, *at == closer);
  return at + 1;
}

void check_json(const char *text) {
  const char *end = skip_space(skip_value(text));
  EXPECT(end, *end == '\0');
}
