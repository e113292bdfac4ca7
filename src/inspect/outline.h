/* Indented lines, written as text or drawn as a graph in Graphviz's DOT. */
#ifndef CEXEC_INSPECT_OUTLINE_H
#define CEXEC_INSPECT_OUTLINE_H

#include "base/arena.h"
#include "base/dag.h"

#include <cexec/status.h>

#include <stdio.h>

typedef enum line_kind {
  LINE_STEP,
  LINE_WAIT,
  LINE_WORK,
  LINE_FUSED,   /* joins the line before it */
  LINE_BARRIER, /* lies between two pieces of work */
  LINE_NOTE,
  /* These hold the deeper lines that follow. */
  LINE_BLOCK,
  LINE_LOOP,
  LINE_STAGE, /* the next part of the loop before it, such as the body after the test */
  LINE_FORK,
  LINE_PART /* the next branch of the fork before it */
} line_kind;

typedef struct outline {
  FILE *out;
  int indent;
  bool is_graph, failed;

  /* The rest is for a graph. */
  arena memory;
  struct open_line *open; /* the innermost line that holds the current one */
  FILE *edges;            /* they come last, since an edge would draw its ends into the cluster around it */
  char *edge_text;
  size_t edge_bytes;
  unsigned nodes;
  unsigned tail;      /* the node that the next one follows, or 0 */
  bool label_is_open; /* fused kernels may still be added to the label of `tail` */
  char *barrier;      /* the label of the next edge */
} outline;

/* The stream stays locked until outline_end, so that two outlines do not mix. */
void outline_begin(outline *o, bool is_graph, FILE *out);
void outline_add(outline *o, line_kind kind, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* The title of step `k` of a graph. These come in order, one level below a LINE_FORK, and hold the deeper lines. */
void outline_add_step(outline *o, const dag *edges, size_t k);

cx_status outline_end(outline *o);

#endif
