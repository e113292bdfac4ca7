/* The CX_INCLUDE lines that would give a refused kernel all the macros that it lacks, so that one rebuild is enough.
 *
 * The search follows names and parses nothing: from the conditions that could not be decided, and from the kernel
 * through the declarations and macros that it may use. Listing a name that turns out to be no macro does no harm. */
#include "lang/preprocess/reader.h"

#include "lang/limits.h"

#include <string.h>

/* An error's message must also hold the kernel's name, which is added later, and the words around the names. */
enum { KERNEL_BYTES = 80, WORDING_BYTES = 56, MAX_UNSEEN_BYTES = 200 };

typedef enum name_use { USE_PLAIN, USE_AS_TYPE_OR_CALL, USE_IN_CONDITION, USE_COUNT } name_use;

typedef struct lead {
  struct lead *next;
  token name;
  name_use use;
  const header_file *file; /* whose CX_INCLUDE would list it, or NULL outside the headers */
} lead;

/* For one CX_INCLUDE. */
typedef struct wish_list {
  token_map names; /* those that it lists or should */
  word_list wanted;
} wish_list;

typedef struct search {
  job *job;
  refused_kernel kernel;
  token_map followed, variables;
  bool *is_visited; /* for each declaration */
  lead *first, **end;
  wish_list *wishes; /* for each header */
} search;

static const identifier *find_identifier(const search *s, token name) {
  return token_map_find(&s->kernel.headers->identifiers, name);
}

/* ---- Searching ---- */

/* Returns whether the name is new to the list. */
static bool note(search *s, wish_list *list, token name) {
  const size_t count = list->names.count;
  token_map_enter(s->job, &list->names, name, 1);
  return list->names.count != count;
}

static void note_all(search *s, wish_list *list, const char *text) {
  for (token t = next_token(&text); t.kind != TOKEN_END; t = next_token(&text)) note(s, list, t);
}

static void want(search *s, const header_file *file, token name) {
  wish_list *list = &s->wishes[file->number];
  if (!list->names.count) {
    note_all(s, list,
             "defined _Pragma __VA_ARGS__ __VA_OPT__ __FILE__ __LINE__ __COUNTER__ __FUNCTION__ __PRETTY_FUNCTION__");
    note_all(s, list, file->header->listed.names);
    note_all(s, list, file->header->standard.names);
  }
  if (token_starts_with(name, "__has_") || token_starts_with(name, "__builtin_") || !note(s, list, name)) return;
  word *added = job_alloc(s->job, sizeof *added);
  added->t = name;
  *(list->wanted.last ? &list->wanted.last->next : &list->wanted.first) = added;
  list->wanted.last = added;
}

static void follow(search *s, token name, name_use use, const header_file *file) {
  bool *is_followed = (bool *)token_map_enter(s->job, &s->followed, name, USE_COUNT + 1) + (file ? use : USE_COUNT);
  if (*is_followed) return;
  *is_followed = true;
  *s->end = job_alloc(s->job, sizeof **s->end);
  **s->end = (lead){NULL, name, use, file};
  s->end = &(*s->end)->next;
}

static void follow_lexemes(search *s, const lexeme *first, const lexeme *end, const header_file *file) {
  for (const lexeme *l = first; l != end && l->id != ID_END; ++l) {
    const int before = l == first ? ID_END : l[-1].id;
    if (l->id != ID_NAME || before == '.' || before == OP_ARROW) continue;
    if (is_type_keyword(before) && !is_tag_keyword(before) && (l[1].id == ',' || l[1].id == ')' || l[1].id == '='))
      token_map_enter(s->job, &s->variables, l->t, 1);
    const bool stands_out =
        (l[1].id == '(' || l[1].id == ID_NAME || is_specifier_keyword(l[1].id)) && !is_tag_keyword(before);
    follow(s, l->t, stands_out || l == s->kernel.unknown ? USE_AS_TYPE_OR_CALL : USE_PLAIN, file);
  }
}

static const header_file *file_of(const search *s, const declaration *d) {
  const header_file *file = s->kernel.headers->files;
  while (file && file->header != d->header) file = file->next;
  return file;
}

static void follow_declaration(search *s, const declaration *d) {
  if (!d || s->is_visited[d->number]) return;
  s->is_visited[d->number] = true;
  follow_lexemes(s, d->first, d->end, file_of(s, d));
}

/* In `INLINE(int f(void));` the macro hides the name that is declared, so no search for that name leads here. */
static void follow_wrappers(search *s, const declaration *d) {
  for (const lexeme *l = d->first; d->header && l < d->end; l = lexeme_skip(l))
    if (l->id == ID_NAME && l[1].id == '(' && is_named_like_a_macro(l->t) && lexeme_skip(l + 1)->id == ';' && !d->doubt)
      follow(s, l->t, USE_PLAIN, file_of(s, d));
}

static void follow_body(search *s, const macro *m, const lead *from) {
  for (const word *before = NULL, *w = m->body; w; before = w, w = w->next)
    if (word_is_name(w) && parameter_number(m, w) < 0 && !word_is(before, "##") && !word_is(w->next, "##"))
      follow(s, w->t, from->use == USE_IN_CONDITION ? USE_IN_CONDITION : USE_PLAIN, from->file);
}

static bool is_lacking(const search *s, const lead *l, const identifier *id) {
  if (l->use == USE_IN_CONDITION) return !id->definitions && !id->macro;
  const bool may_have_changed = id->macro && id->macro->doubt && id->macro->unseen != s->kernel.headers->unseen.last;
  if (id->has_lasting_doubt || may_have_changed) return true;
  const declared_name *declared = token_map_find(&s->kernel.user->names, l->name);
  if (id->macro || token_map_find(&s->kernel.library->names, l->name) || token_map_find(&s->variables, l->name) ||
      (declared && (declared->is_own || declared->tag || !is_named_like_a_macro(l->name))))
    return false;
  /* Where a header is missing, other names are more likely its types and functions. */
  return is_named_like_a_macro(l->name) || (l->use == USE_AS_TYPE_OR_CALL && !s->kernel.headers->unseen.first);
}

static void examine(search *s, const lead *l) {
  static const identifier never_met;
  const identifier *id = find_identifier(s, l->name) ? find_identifier(s, l->name) : &never_met;
  if (l->file && is_lacking(s, l, id)) want(s, l->file, l->name);
  for (const macro *m = l->file ? id->definitions : NULL; m; m = m->earlier) follow_body(s, m, l);
  const declared_name *declared = l->use == USE_IN_CONDITION ? NULL : token_map_find(&s->kernel.user->names, l->name);
  if (!declared) return;
  follow_declaration(s, declared->tag);
  for (const mention *m = declared->ordinary; m; m = m->next) follow_declaration(s, m->by);
}

/* ---- Writing ---- */

static size_t count_arguments(const word *call) {
  size_t count = !word_is(call->next->next, ")");
  long depth = 0;
  for (const word *w = call->next->next; w && (depth += token_nesting(w->t)) >= 0; w = w->next)
    count += depth == 0 && word_is(w, ",");
  return count;
}

/* ", N" or ", MAX(a_, b_)". */
static const char *list_item(const search *s, token name) {
  const identifier *id = find_identifier(s, name);
  const macro *m = id ? id->definitions : NULL;
  const char *text = job_print(s->job, ", %.*s", (int)name.length, name.text);
  if (m ? !m->takes_arguments : !id || !id->call) return text;
  const size_t count = m ? m->param_count : count_arguments(id->call);
  text = job_print(s->job, "%s(", text);
  for (size_t k = 0; k < count && k < MAX_MACRO_PARAMS; ++k)
    text = m && m->is_variadic && k + 1 == count ? job_print(s->job, "%s%s...", text, k ? ", " : "")
                                                 : job_print(s->job, "%s%sp%zu_", text, k ? ", " : "", k + 1);
  return job_print(s->job, "%s)", text);
}

/* Where the whole line does not fit in `room`, it gives only the additions, and as many as fit. */
static const char *line_for(const search *s, const header_file *file, size_t room) {
  const char *place = job_print(s->job, "%s:%d", file->origin.file, file->origin.line), *items = "";
  size_t left_out = 0;
  for (const word *w = s->wishes[file->number].wanted.first; w; w = w->next) {
    const char *item = left_out ? "" : list_item(s, w->t);
    if (left_out || strlen(place) + strlen(items) + strlen(item) + WORDING_BYTES > room) ++left_out;
    else items = job_print(s->job, "%s%s", items, item);
  }
  if (!*items) return "";
  const char *whole = job_print(s->job, "replace %s with\nCX_INCLUDE(%s%s)", place, file->header->listed.names, items);
  if (!left_out && strlen(whole) <= room) return whole;
  return job_print(s->job, "add these to the CX_INCLUDE at %s%s\n%s", place,
                   left_out ? job_print(s->job, ", and then %zu more", left_out) : "", items);
}

static const char *unseen_headers(search *s, size_t room) {
  wish_list named = {0};
  const char *text = "";
  for (const word *w = s->kernel.headers->unseen.first; w; w = w->next) {
    if (!note(s, &named, w->t)) continue;
    if (strlen(text) + w->t.length + WORDING_BYTES / 2 > room) return *text ? job_print(s->job, "%s, ...", text) : "";
    text = job_print(s->job, "%s%s%.*s", text, *text ? ", " : "give a CX_INCLUDE to ", SPELLING(w));
  }
  return text;
}

static void find_wishes(search *s) {
  const refused_kernel kernel = s->kernel;
  s->wishes = job_alloc(s->job, (kernel.headers->file_count + 1) * sizeof *s->wishes);
  s->end = &s->first;
  for (const header_file *file = kernel.headers->files; file; file = file->next) {
    for (const word *w = file->undecided.first; w; w = w->next) {
      want(s, file, w->t);
      if (!w->is_final) follow(s, w->t, USE_IN_CONDITION, file);
    }
  }
  if (kernel.text) {
    s->is_visited = job_alloc(s->job, kernel.user->declaration_count + 1);
    follow_lexemes(s, kernel.text, NULL, NULL);
    for (const declaration *d = kernel.user->first; d; d = d->next) follow_wrappers(s, d);
  }
  for (const lead *l = s->first; l; l = l->next) examine(s, l);
}

static size_t room_after(const char *file, const char *text) {
  const size_t used = KERNEL_BYTES + strlen(file) + strlen(text), most = sizeof(cx_error){0}.message;
  return used < most ? most - used : 0;
}

void refuse_with_advice(job *j, refused_kernel kernel, const char *file, int line, const char *message) {
  search s = {.job = j, .kernel = kernel};
  find_wishes(&s);
  const char *joint = ", or ";
  for (const header_file *header = kernel.headers->files; header; header = header->next) {
    const char *advice = line_for(&s, header, room_after(file, message));
    if (!*advice) continue;
    message = job_print(j, "%s%s%s", message, joint, advice);
    joint = "\nand ";
  }
  const size_t room = room_after(file, message);
  const char *unseen = unseen_headers(&s, room < MAX_UNSEEN_BYTES ? room : MAX_UNSEEN_BYTES);
  job_refuse(j, file, line, job_print(j, "%s%s%s", message, *unseen ? joint : "", unseen));
}
