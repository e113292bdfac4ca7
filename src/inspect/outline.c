#include "inspect/outline.h"

#include "trace/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL_COLUMNS = 44 };

typedef struct open_line {
  struct open_line *outer;
  line_kind kind;
  int indent;
  unsigned head, join;
  unsigned *ends; /* of a cx_dag: the last node of each step */
} open_line;

void outline_begin(outline *o, bool is_graph, FILE *out) {
  *o = (outline){.out = out, .is_graph = is_graph};
  flockfile(out);
  o->failed = is_graph && !(o->edges = open_memstream(&o->edge_text, &o->edge_bytes));
  if (is_graph)
    (void)fputs("digraph pipeline {\n"
                "graph [fontname=Helvetica fontsize=11 labeljust=l ranksep=0.25 style=rounded color=gray50]\n"
                "node [fontname=Helvetica fontsize=11 shape=box style=filled fillcolor=white height=0.3]\n"
                "edge [fontname=Helvetica fontsize=10 arrowsize=0.7]\n",
                out);
}

/* Breaks long text at spaces. */
static void write_label(FILE *out, char *text) {
  for (char *space; strlen(text) > LABEL_COLUMNS && (space = strchr(text + LABEL_COLUMNS, ' ')); text = space + 1) {
    *space = '\0';
    write_text(out, text, TEXT_DOT);
    (void)fputs("\\l", out);
  }
  write_text(out, text, TEXT_DOT);
  (void)fputs("\\l", out);
}

static void end_label(outline *o) {
  if (o->label_is_open) (void)fputs("\"]\n", o->out);
  o->label_is_open = false;
}

static void write_edge(outline *o, unsigned from, unsigned to, const char *style) {
  if (from == 0) return;
  (void)fprintf(o->edges, "n%u -> n%u [%s label=\" ", from, to, style);
  if (o->barrier) write_label(o->edges, o->barrier);
  (void)fputs("\"]\n", o->edges);
  free(o->barrier);
  o->barrier = NULL;
}

static unsigned add_point(outline *o) {
  (void)fprintf(o->out, "n%u [shape=point height=0.08 fillcolor=black]\n", ++o->nodes);
  return o->nodes;
}

static void add_node(outline *o, const char *style, char *text) {
  write_edge(o, o->tail, ++o->nodes, "");
  o->tail = o->nodes;
  (void)fprintf(o->out, "n%u [%s label=\"", o->tail, style);
  write_label(o->out, text);
  o->label_is_open = true;
}

static void close_line(outline *o) {
  const open_line *line = o->open;
  o->open = line->outer;
  if (line->kind == LINE_FORK) {
    write_edge(o, o->tail, line->join, "arrowhead=none");
    o->tail = line->join;
    return;
  }
  if (line->kind == LINE_LOOP) write_edge(o, o->tail, line->head, "style=dashed constraint=false");
  (void)fputs("}\n", o->out);
}

static void open_holder(outline *o, line_kind kind, char *text) {
  open_line *line = arena_alloc(&o->memory, sizeof *line);
  o->failed |= !line;
  if (!line) return;
  *line = (open_line){.outer = o->open, .kind = kind, .indent = o->indent};
  o->open = line;
  if (kind != LINE_FORK) (void)fprintf(o->out, "subgraph cluster%u {\nlabel=\"", ++o->nodes);
  if (kind == LINE_BLOCK) write_label(o->out, text);
  if (kind != LINE_FORK) (void)fputs("\"\n", o->out);
  if (kind == LINE_BLOCK) return;
  if (kind == LINE_FORK) line->join = add_point(o);
  add_node(o, "style=\"rounded,filled\" fillcolor=lemonchiffon", text);
  line->head = o->tail;
}

/* A branch of a cx_if has its title on its first edge. */
static void begin_part(outline *o, char **text) {
  if (!o->open) return;
  write_edge(o, o->tail, o->open->join, "arrowhead=none");
  o->tail = o->open->head;
  if (strcmp(*text, "and") == 0) return;
  o->barrier = *text;
  *text = NULL;
}

/* May take `*text`. */
static void draw(outline *o, line_kind kind, char **text) {
  if (kind != LINE_FUSED) end_label(o);
  const int kept = kind == LINE_STAGE || kind == LINE_PART ? o->indent : o->indent - 1;
  while (o->open && o->open->indent > kept) close_line(o);
  switch (kind) {
  case LINE_STEP:
  case LINE_STAGE: add_node(o, "", *text); break;
  case LINE_WAIT: add_node(o, "color=firebrick fillcolor=mistyrose penwidth=2", *text); break;
  case LINE_WORK: add_node(o, "fillcolor=aliceblue", *text); break;
  case LINE_FUSED: write_label(o->out, *text); break;
  case LINE_BARRIER:
    o->barrier = *text;
    *text = NULL;
    break;
  case LINE_NOTE:
    (void)fprintf(o->out, "n%u [shape=plain style=\"\" label=\"", ++o->nodes);
    write_label(o->out, *text);
    (void)fputs("\"]\n", o->out);
    write_edge(o, o->tail, o->nodes, "style=invis");
    break;
  case LINE_PART: begin_part(o, text); break;
  default: open_holder(o, kind, *text);
  }
}

void outline_add(outline *o, line_kind kind, const char *format, ...) {
  char *text = NULL;
  va_list args;
  va_start(args, format);
  o->failed = o->failed || vasprintf(&text, format, args) < 0;
  va_end(args);
  if (o->failed) return;
  if (o->is_graph) {
    draw(o, kind, &text);
  } else {
    (void)fprintf(o->out, "%*s", 2 * o->indent, "");
    write_text(o->out, text, TEXT_ONE_LINE);
    (void)fputc('\n', o->out);
  }
  free(text);
}

/* close_line joins the last step, which has no successor. */
static void draw_step(outline *o, const dag *edges, size_t k) {
  end_label(o);
  while (o->open->indent >= o->indent) close_line(o);
  open_line *whole = o->open;
  if (k == 0) whole->ends = arena_alloc(&o->memory, edges->count * sizeof *whole->ends);
  o->failed |= !whole->ends;
  if (!whole->ends) return;
  if (k > 0) whole->ends[k - 1] = o->tail;
  if (k > 0 && dag_steps_count(dag_after(edges, k - 1)) == 0) write_edge(o, o->tail, whole->join, "arrowhead=none");
  o->tail = ++o->nodes;
  (void)fprintf(o->out, "n%u [shape=ellipse label=\"step %u\"]\n", o->tail, dag_number(edges, k));
  const dag_steps before = dag_before(edges, k);
  if (before.begin == before.end) write_edge(o, whole->head, o->tail, "");
  for (const uint32_t *from = before.begin; from < before.end; ++from) write_edge(o, whole->ends[*from], o->tail, "");
}

void outline_add_step(outline *o, const dag *edges, size_t k) {
  if (o->failed) return;
  if (o->is_graph) {
    draw_step(o, edges, k);
    return;
  }
  (void)fprintf(o->out, "%*sstep %u", 2 * o->indent, "", dag_number(edges, k));
  const dag_steps before = dag_before(edges, k);
  for (const uint32_t *from = before.begin; from < before.end; ++from)
    (void)fprintf(o->out, ", %s%u", from == before.begin ? "after " : "", dag_number(edges, *from));
  (void)fputc('\n', o->out);
}

cx_status outline_end(outline *o) {
  end_label(o);
  while (o->open) close_line(o);
  if (o->edges) o->failed |= fclose(o->edges) != 0;
  if (o->is_graph) (void)fprintf(o->out, "%s}\n", o->failed ? "" : o->edge_text);
  free(o->edge_text);
  free(o->barrier);
  arena_free(&o->memory);
  funlockfile(o->out);
  return o->failed ? CX_ERR_NO_MEMORY : ferror(o->out) ? CX_ERR_INVALID : CX_OK;
}
