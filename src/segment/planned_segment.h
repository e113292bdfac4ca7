/* A segment, with what the host must do around it. Before a submit it copies the imports into their slots, and ordinary
 * host memory into pinned memory. Afterwards it sends the exports on, and copies staged results back. */
#ifndef CEXEC_SEGMENT_PLANNED_SEGMENT_H
#define CEXEC_SEGMENT_PLANNED_SEGMENT_H

#include "base/error.h"
#include "base/stop.h"
#include "base/system.h"
#include "segment/segment.h"
#include "segment/variables.h"

typedef enum import_kind { IMPORT_VALUE, IMPORT_ROUND, IMPORT_CONSTANT, IMPORT_VARIABLES } import_kind;

/* A slot that is filled before the segment runs. */
typedef struct import {
  import_kind kind;
  size_t k; /* IMPORT_VALUE: which of the incoming values */
  cx_type_ type;
  size_t offset;           /* of the slot */
  const cx_sender *sender; /* the step that asks for it, or the CX_JUST */
  const kernel_code *code; /* IMPORT_VARIABLES: whose they are */
  char *variables;         /* their values at the latest submit */
} import;

/* A value that the segment sends: one in a slot, or an incoming one. */
typedef struct item {
  cx_type_ type;
  bool is_incoming;
  size_t at; /* the slot's offset, or which incoming value */
} item;

/* A range of ordinary host memory that a device copy reads or writes, and the pinned memory that stands in for it.
 * Rows keep their pitch there, and only they are copied in and out. */
typedef struct staged_range {
  char *host;
  char *pinned;
  size_t bytes;  /* with the gaps */
  bool copy_in;  /* filled before the submit, since the device reads it, or may skip its write */
  bool copy_out; /* copied back once the segment has finished */
  copy_node *copy;
} staged_range;

/* What cx_op_explain adds to the line of a node that the planner has moved. */
typedef struct node_remark {
  const struct node_remark *next;
  const node *node;
  const char *text;
} node_remark;

typedef struct planned_segment {
  segment segment;
  struct planned_segment *next;
  const char *label;
  struct probe *probe; /* NULL unless a tool wants times */
  bool is_traced;
  const node_remark *remarks; /* the latest first */

  import *imports;
  slot_input *inputs; /* one for each import, filled in at each submit */
  size_t import_count;
  item *exports;
  size_t export_count;
  bool sends;    /* it sends its exports; if false, the incoming values go on unchanged */
  bool forwards; /* what it sends is just the incoming values, so nothing is copied */
  bool has_loop;
  bool is_move;         /* it holds no work, and stands for the move to a stream of the caller's */
  bool is_prepared;     /* the back end has something to release */
  bool reads_variables; /* it has an IMPORT_VARIABLES */
  bool reads_host;      /* a kernel may touch ordinary host memory */

  staged_range *staged;
  size_t staged_count;
  char *pinned; /* one block for the loop_signals, the mirror, the failure_report and the staging */
  size_t pinned_bytes;
  const char *mirror; /* where the host finds the slots that are exported; on the CPU, the slots themselves */

  /* run/ keeps these. In a loop, one branch may submit it again while another still waits for the round before. */
  mutex lock;         /* guards the next three */
  uint64_t submitted; /* the serial number of the latest submission */
  uint64_t finished;  /* that of the latest that was seen to finish, whose results have been staged out */
  failure *failure;
  bool has_constants;     /* the constants are in their slots from an earlier submit */
  bool was_recorded;      /* in a graph of the caller's, which may fill the slots at any time between submits */
  stop_listener listener; /* passes a stop request on to a loop on the device */
  stop_node *stop;        /* for its foreign functions, during a submit */
  bool function_failed;   /* the submit's error or stop came from a foreign function */
} planned_segment;

/* NULL if there is none. */
static inline const char *remark_on(const planned_segment *s, const node *n) {
  const node_remark *remark = s->remarks;
  while (remark && remark->node != n) remark = remark->next;
  return remark ? remark->text : NULL;
}

/* Returns the size of the pinned memory, if the staging follows its first `used` bytes. */
size_t staging_measure(planned_segment *s, size_t used);

/* After that, once `s->pinned` is there: points the copies at their staging. */
void staging_place(planned_segment *s, size_t used);

/* Before a submit, fills the staging from the host's memory; after the segment has finished, copies it back. */
void staging_copy_in(const planned_segment *s);
void staging_copy_out(const planned_segment *s);

/* Whether `later` stages in memory that is not ready until the host has seen `earlier` finish. */
bool segment_must_follow_on_host(const planned_segment *later, const planned_segment *earlier);

#endif
