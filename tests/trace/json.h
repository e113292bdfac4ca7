#ifndef CEXEC_TESTS_TRACE_JSON_H
#define CEXEC_TESTS_TRACE_JSON_H

/* Fails the test unless `text` is exactly one JSON value, made of objects, arrays, strings and numbers. */
void check_json(const char *text);

#endif
