#ifndef CEXEC_TESTS_TRACE_NAMES_H
#define CEXEC_TESTS_TRACE_NAMES_H

/* Everything that could end a string in JSON, DOT or C++, good UTF-8, and bytes that are not UTF-8. */
#define AWKWARD_NAME "a\"b\\c\nd\te*/%s&lt;\xC3\xA9\xF0\x9F\x98\x80\xFF\xED\xA0\x80\\"
#define AWKWARD_TAIL "\xC3\xA9\xF0\x9F\x98\x80\xEF\xBF\xBD\xEF\xBF\xBD\xEF\xBF\xBD\xEF\xBF\xBD"

#endif
