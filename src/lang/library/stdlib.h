/* What a device has of <stdlib.h>, <string.h> and <stdio.h>, and cexec's own functions for kernels. */

void *malloc(size_t);
void free(void *);
void *memcpy(void *, const void *, size_t);
void *memset(void *, int, size_t);
int printf(const char *, ...);
int cx_print_error(const char *, ...);

int abs(int x) { return x < 0 ? -x : x; }
long labs(long x) { return x < 0 ? -x : x; }
long long llabs(long long x) { return x < 0 ? -x : x; }
long imaxabs(long x) { return x < 0 ? -x : x; }

#define DIVISION(name, type) \
  typedef struct {           \
    type quot, rem;          \
  } name##_t;                \
  name##_t name(type a, type b) { return (name##_t){a / b, a % b}; }

DIVISION(div, int)
DIVISION(ldiv, long)
DIVISION(lldiv, long long)

int puts(const char *text) { return printf("%s\n", text); }
int putchar(int c) { return printf("%c", c), (unsigned char)c; }

void *memmove(void *to, const void *from, size_t count) {
  if ((char *)to < (const char *)from)
    for (size_t k = 0; k < count; ++k) ((char *)to)[k] = ((const char *)from)[k];
  else
    while (count--) ((char *)to)[count] = ((const char *)from)[count];
  return to;
}

int memcmp(const void *a, const void *b, size_t count) {
  const unsigned char *x = a, *y = b;
  for (size_t k = 0; k < count; ++k)
    if (x[k] != y[k]) return x[k] - y[k];
  return 0;
}

void *memchr(const void *bytes, int wanted, size_t count) {
  for (const unsigned char *at = bytes; count--; ++at)
    if (*at == (unsigned char)wanted) return (void *)at;
  return 0;
}

size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length]) ++length;
  return length;
}

int strncmp(const char *a, const char *b, size_t count) {
  for (size_t k = 0; k < count; ++k)
    if (a[k] != b[k] || !a[k]) return (unsigned char)a[k] - (unsigned char)b[k];
  return 0;
}

int strcmp(const char *a, const char *b) { return strncmp(a, b, -1); }
char *strchr(const char *text, int wanted) { return memchr(text, wanted, strlen(text) + 1); }
char *strcpy(char *to, const char *from) { return memcpy(to, from, strlen(from) + 1); }
char *strcat(char *to, const char *from) { return strcpy(to + strlen(to), from), to; }

size_t strnlen(const char *text, size_t most) {
  const char *end = memchr(text, 0, most);
  return end ? end - text : most;
}

char *strncpy(char *to, const char *from, size_t count) {
  const size_t length = strnlen(from, count);
  memset(to + length, 0, count - length);
  return memcpy(to, from, length);
}

char *strrchr(const char *text, int wanted) {
  for (size_t k = strlen(text) + 1; k--;)
    if ((unsigned char)text[k] == (unsigned char)wanted) return (char *)text + k;
  return 0;
}

char *strstr(const char *text, const char *part) {
  for (const size_t length = strlen(part); strncmp(text, part, length); ++text)
    if (!*text) return 0;
  return (char *)text;
}

size_t strspn(const char *text, const char *set) {
  size_t length = 0;
  while (text[length] && strchr(set, text[length])) ++length;
  return length;
}

size_t strcspn(const char *text, const char *set) {
  size_t length = 0;
  while (!strchr(set, text[length])) ++length;
  return length;
}

/* ---- cexec's ---- */

#define CEXEC_DETAIL_API_H /* which needs the system's headers, and has nothing for a kernel */
#include <cexec/status.h>

/* The emitter passes the context first. */
void cx_kernel_fail(cx_status, const char *, int64_t);

#define ATOMICS(suffix, type)                     \
  type cx_atomic_add_##suffix(type *, type);      \
  type cx_atomic_min_##suffix(type *, type);      \
  type cx_atomic_max_##suffix(type *, type);      \
  type cx_atomic_exchange_##suffix(type *, type); \
  type cx_atomic_cas_##suffix(type *, type, type);

#define INTEGER_ATOMICS(suffix, type)        \
  ATOMICS(suffix, type)                      \
  type cx_atomic_and_##suffix(type *, type); \
  type cx_atomic_or_##suffix(type *, type);  \
  type cx_atomic_xor_##suffix(type *, type);

INTEGER_ATOMICS(int_, int)
INTEGER_ATOMICS(uint_, unsigned)
INTEGER_ATOMICS(long_, long)
INTEGER_ATOMICS(ulong_, unsigned long)
INTEGER_ATOMICS(llong_, long long)
INTEGER_ATOMICS(ullong_, unsigned long long)
ATOMICS(float_, float)
ATOMICS(double_, double)

/* Nanoseconds, for the tracer's marks. */
int64_t cx_clock_(void);
